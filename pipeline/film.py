"""The replay film: a game's clips joined, with the HUD over them."""

from collections.abc import Iterator

from ..backends.protocols import SILENT, Monitor
from ..errors import InputError
from ..harness.game import Play, Turn
from ..harness.hud import Caption, hud_layer
from ..harness.variables import Ledger
from ..media.images import Picture, Size, cover
from ..media.store import Store
from ..media.video import measure, read_frames

_CHANGE = (0.5, 0.7)
"""The part of a turn in which the HUD moves from the old values to the new."""


def film_frames(play: Play, store: Store, monitor: Monitor = SILENT) -> tuple[Iterator[Picture], float, bool]:
    """The frames, their rate and whether any is a draft. The frame that two clips share appears once."""
    first = next(play.game.clips(), None)
    if first is None:
        raise InputError("No turn of this game has been filmed yet.")
    size, fps, *_ = measure(store.clip_path(first))
    return _frames(play, store, size, monitor), fps, play.game.draft


def _frames(play: Play, store: Store, size: Size, monitor: Monitor) -> Iterator[Picture]:
    before, joined = play.start, False
    for number, turn in enumerate(play.game.turns, 1):
        if turn.clip:
            monitor.report("Drawing the HUD", number - 1, len(play.game.turns))
            ending = play.ending if number == len(play.game.turns) else None
            says = (play.world.endings[ending].says or ending) if ending else ""
            frames = _turn_frames(
                play, turn, Caption(number, turn.said or turn.action, turn.story, turn.fired), says, before, store, size
            )
            if joined and not turn.cut:
                next(frames)
            yield from frames
        before, joined = turn.state.ledger, turn.clip is not None


def _turn_frames(
    play: Play, turn: Turn, caption: Caption, ending: str, before: Ledger, store: Store, size: Size
) -> Iterator[Picture]:
    path = store.clip_path(str(turn.clip))
    length, drawn, layer = measure(path).length, None, None
    for index, frame in enumerate(read_frames(path)):
        part = min(1.0, max(0.0, (index / max(1, length - 1) - _CHANGE[0]) / (_CHANGE[1] - _CHANGE[0])))
        if layer is None or part != drawn:
            ledger = {path: _between(before[path], value, part) for path, value in turn.state.ledger.items()}
            ledger |= {"place": turn.state.ledger["place"]} if turn.cut and "place" in ledger else {}
            layer, drawn = hud_layer(play.world, ledger, caption, size, ending if part == 1 else ""), part
        frame = cover(frame, size)
        frame.paste(layer, mask=layer)
        yield frame


def _between(old: object, new: object, part: float) -> object:
    if type(old) is int and type(new) is int:
        return old + (new - old) * part
    return new if part >= 0.5 else old
