"""Turns the difference between two states into a transition: what to paint and what to check. No model is involved."""

import re

from ...state.state import State
from ...state.transition import ReferenceImage, Transition
from ...state.words import as_sentence, join_with_and, noun_phrase
from ..reading.clauses import split_actions, split_sentences
from .checklist import exposure_checks, exposure_question, must_see, never_see
from .differences import Difference
from .ending import plain_ending
from .faithfulness import names_hidden_entity


def build_transition(
    before: State,
    after: State,
    action: str,
    camera_moves: bool = False,
    relights: bool = False,
    ends_on: str = "",
    place: str = "",
) -> Transition:
    """Returns the transition between two states, with the prompts for the editor and renderer and the judge's checks.

    `ends_on` is the reasoner's description of the end picture. Without one, plain sentences are used. `place` is the
    name of a story's place, if the shot has one.
    """
    difference = Difference.between(before, after)
    ending = ends_on or plain_ending(difference)
    # If nothing appears or changes, a plain ending only lists the background, which the editor need not be told.
    editor_ending = ending if difference.shown or ends_on else ""
    video_prompt = f"{as_sentence(action)} {ending_for_renderer(difference, ending)}".strip()
    return Transition(
        before=before,
        after=after,
        action=action,
        exposure=exposure_question(difference, action),
        exposed_by=exposure_checks(difference),
        must_see=must_see(difference),
        never_see=never_see(difference),
        references=_reference_images(difference),
        ends_on=ending,
        edit_instruction=_edit_instruction(difference, action, editor_ending, camera_moves, relights, place),
        video_prompt=video_prompt,
        camera_moves=camera_moves,
        relights=relights,
    )


def ending_for_renderer(difference: Difference, ending: str) -> str:
    """Returns the sentences that tell a video model how the shot ends, or '' if nothing appears or changes."""
    if difference.shown and ending:
        return f"The shot ends like this: {ending}"
    return ""


def _reference_images(difference: Difference) -> tuple[ReferenceImage, ...]:
    """Returns the best reference of each entity that must be painted and has one."""
    images = []
    for entity in difference.shown:
        if entity.references:
            best = entity.references[0]
            images.append(
                ReferenceImage(entity=entity.id, label=noun_phrase(entity), frame=best.frame, stale=best.stale)
            )
    return tuple(images)


def _edit_instruction(
    difference: Difference, action: str, ending: str, camera_moves: bool, relights: bool, place: str
) -> str:
    action = _action_for_editor(difference.after, action, relights, place)
    if action:
        sentences = [f"Edit Picture 1 to show the moment right after this: {as_sentence(action)}"]
    else:
        sentences = ["Edit Picture 1 to show a later moment."]
    if ending:
        sentences.append(ending)
    if difference.leaving:
        names = join_with_and([noun_phrase(entity) for entity in difference.leaving])
        sentences.append(as_sentence(f"take {names} out of the picture"))
    sentences.append(_what_to_keep(camera_moves, relights))
    return " ".join(sentences)


def _action_for_editor(state: State, action: str, relights: bool, place: str) -> str:
    """Returns the action, or '' if it names a hidden thing, since an editor paints whatever it reads of.

    If the light changes, the action's other clauses are kept, since only they say how.
    """
    if _names_hidden(state, action, place) and not relights:
        return ""
    return clauses_naming_nothing_hidden(state, action, place)


def clauses_naming_nothing_hidden(state: State, action: str, place: str = "") -> str:
    """Returns the action without those of its clauses that name a hidden entity."""
    if not _names_hidden(state, action, place):
        return action
    sentences = []
    for sentence in split_sentences(action):
        clauses = split_actions(sentence)
        sentences.append(", ".join(clause for clause in clauses if not _names_hidden(state, clause, place)))
    return " ".join(as_sentence(sentence) for sentence in sentences if sentence)


def _names_hidden(state: State, text: str, place: str) -> bool:
    """The 'toy shop' that a shot is set in does not name the toy that is hidden there."""
    without_place = re.sub(re.escape(place), "", text, flags=re.IGNORECASE)
    return names_hidden_entity(state, without_place)


def _what_to_keep(camera_moves: bool, relights: bool) -> str:
    if camera_moves and relights:
        return "The view and the light may change. Keep the style and every identity."
    if camera_moves:
        return "The view may move. Keep the light, the style and every identity."
    if relights:
        return "Keep the camera and every identity. The light changes as the action says."
    return "Keep the camera, the light and all else as they are."
