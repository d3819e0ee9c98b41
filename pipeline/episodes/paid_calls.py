"""Counts the paid calls that a game's turns will make."""

from collections.abc import Sequence
from typing import NamedTuple

from ..loop import Backends
from ..paid.calls import PaidCalls
from ..paid.dry_run import WouldCall
from ..record import Record, Settings


class UnfilmedTurn(NamedTuple):
    """A turn that the rules have worked out, and that is not finished."""

    settings: Settings
    is_cut: bool


def add_turns(
    calls: PaidCalls, progress: Record | WouldCall, turns: Sequence[UnfilmedTurn], backends: Backends
) -> None:
    """Counts these turns. `progress` is the record of the first, or else the call that paints its first frame."""
    first_turn, *later_turns = turns
    if isinstance(progress, WouldCall):
        calls.add_call(backends.editor, progress)
        calls.add_new_shot(first_turn.settings, backends)
        is_certain = True
    else:
        is_certain = calls.add_shot(progress, backends) is not None

    for turn in later_turns:
        if turn.is_cut:
            is_certain = False  # Scenes are filmed side by side, so an earlier run may have got further with this one.
            calls.add(backends.editor, least=0, most=1)
        calls.add_new_shot(turn.settings, backends, is_certain)


def add_unknown_turn(calls: PaidCalls, settings: Settings, backends: Backends) -> None:
    """Counts a turn that may need nothing, or a first frame and every attempt."""
    calls.add(backends.editor, least=0, most=1)
    calls.add_new_shot(settings, backends, is_certain=False)
