"""Says what may be done with the pictures and clips of a back end. This is the one place that knows what draft means.

A back end only says whether it is a `draft`, and each attempt that it makes is saved with that flag. The stages ask
`capabilities_of` about the one thing that they are about to do, and never test the flag themselves.
"""

from dataclasses import dataclass, replace
from typing import Protocol

from ..backends.draft import DraftEditor, DraftRenderer
from ..errors import InputError


class HasDraftFlag(Protocol):
    """An editor or a renderer, or something that was saved from one: a still, a take, a verdict or a storyboard."""

    @property
    def draft(self) -> bool:
        """Whether it is, or came from, a draft back end."""


@dataclass(frozen=True)
class Capabilities:
    """What the loop may do with one kind of output."""

    can_judge: bool
    """It shows what happens, so a VLM can be asked about it."""
    can_measure: bool
    """Its pixels are evidence: they can be compared with other frames, searched for cuts and read into the ledger."""
    can_retry: bool
    """Another seed gives another result."""
    can_correct_colour: bool
    """Its colours may be graded. A draft's marks must keep theirs, to be recognised."""
    can_carry_on: bool
    """It is a finished picture, which a later shot can start from."""
    can_contain_storyboard: bool
    """A storyboard may be its end frame, since captions do no harm in it."""


_REAL = Capabilities(
    can_judge=True,
    can_measure=True,
    can_retry=True,
    can_correct_colour=True,
    can_carry_on=True,
    can_contain_storyboard=False,
)

_STORYBOARD = Capabilities(
    can_judge=False,
    can_measure=False,
    can_retry=False,
    can_correct_colour=False,
    can_carry_on=False,
    can_contain_storyboard=True,
)

_SCENE_PREVIEW = replace(_STORYBOARD, can_judge=True)


def capabilities_of(source: HasDraftFlag, shows_scene: bool = False) -> Capabilities:
    """Returns what may be done with a back end's output, or with an attempt that it made.

    `shows_scene` is true for a clip of a shot that has a 3D scene. A draft draws that scene, and has no need of words.
    """
    if not source.draft:
        return _REAL
    if shows_scene:
        return _SCENE_PREVIEW
    return _STORYBOARD


def capabilities_of_model(name: str, shows_scene: bool = False) -> Capabilities:
    """Returns what may be done with the output of an editor or a renderer that has not been opened yet.

    The name may also be that of a user's function or a hosted model, which is never a draft.
    """
    for backend in (DraftEditor, DraftRenderer):
        if name == backend.name:
            return capabilities_of(backend, shows_scene)
    return _REAL


def check_future_frame(editor: str, renderer: str, other_remedy: str) -> None:
    """Raises InputError if the renderer of this name could not end on a frame from this editor."""
    if capabilities_of_model(editor).can_carry_on or capabilities_of_model(renderer).can_contain_storyboard:
        return
    raise InputError(
        f"The editor, {editor}, paints only a storyboard, which cannot be a keyframe for {renderer}: its captions "
        f"would end up in the film. Use a real editor, or {other_remedy}."
    )
