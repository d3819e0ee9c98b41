"""Turns the difference between two states into what to paint and what to check. No model is involved."""

import re

from ...state.state import State
from ...state.transition import ReferenceImage, Transition
from ...state.words import called, joined, sentence
from .checklist import exposed_by, exposure_question, must_see, never_see
from .differences import Difference
from .ending import names_hidden, plain_ending

_KEEP = {
    (False, False): "Keep the camera, the light and all else as they are.",
    (False, True): "Keep the camera and every identity. The light changes as the action says.",
    (True, False): "The view may move. Keep the light, the style and every identity.",
    (True, True): "The view and the light may change. Keep the style and every identity.",
}
"""By whether the camera moves, and whether the light changes."""
_CLAUSE_END = re.compile(r"[,.;](?: and| then)?(?: |$)| (?:and|then|as|while) ")


def ground(
    before: State, after: State, action: str, camera_moves: bool = False, relights: bool = False, ends_on: str = ""
) -> Transition:
    """`ends_on` is the reasoner's description of the end picture. Without one, plain sentences are used."""
    difference = Difference.between(before, after)
    has_ending = bool(difference.shown or ends_on)
    ends_on = ends_on or plain_ending(difference)
    ending = ends_on if has_ending else ""
    return Transition(
        before=before,
        after=after,
        action=action,
        exposure=exposure_question(difference, action),
        exposed_by=exposed_by(difference),
        must_see=must_see(difference),
        never_see=never_see(difference),
        references=tuple(
            ReferenceImage(entity=entity.id, label=called(entity), frame=reference.frame, stale=reference.stale)
            for entity in difference.shown
            for reference in entity.references[:1]
        ),
        ends_on=ends_on,
        edit_instruction=_edit_instruction(difference, action, ending, camera_moves, relights),
        video_prompt=video_prompt(action, ending if difference.shown else ""),
        camera_moves=camera_moves,
        relights=relights,
    )


def video_prompt(action: str, ending: str) -> str:
    return f"{sentence(action)} The shot ends like this: {ending}" if ending else sentence(action)


def _edit_instruction(difference: Difference, action: str, ending: str, camera_moves: bool, relights: bool) -> str:
    """An editor paints whatever it reads of, so an action that names a hidden thing is left out.

    If the light changes, its other clauses are kept, since only they say how.
    """
    if names_hidden(difference.after, action):
        clauses = [each for each in _CLAUSE_END.split(action) if not names_hidden(difference.after, each)]
        action = ", ".join(filter(None, clauses)) if relights else ""
    if action:
        parts = [f"Edit Picture 1 to show the moment right after this: {sentence(action)}", ending]
    else:
        parts = ["Edit Picture 1 to show a later moment.", ending]
    if difference.leaving:
        parts.append(sentence(f"take {joined([called(entity) for entity in difference.leaving])} out of the picture"))
    return " ".join(filter(None, [*parts, _KEEP[camera_moves, relights]]))
