"""The replay film: a game's clips joined, with the HUD over them."""

from functools import lru_cache, partial

from ...backends.protocols import SILENT, Monitor
from ...errors import InputError
from ...harness.game import Play
from ...harness.hud import Caption, hud_layer
from ...media.images import Picture, Size
from ...media.store import Store
from ..joins.splice import Film, Segment, splice

_CHANGE = (0.5, 0.7)
"""The part of a turn in which the HUD moves from the old values to the new."""


def film_frames(play: Play, store: Store, monitor: Monitor = SILENT) -> Film:
    turns = play.game.turns

    @lru_cache(maxsize=1)
    def layer(index: int, part: float, size: Size) -> Picture:
        turn, before = turns[index], turns[index - 1].state.ledger if index else play.start
        ledger = {path: _between(before[path], value, part) for path, value in turn.state.ledger.items()}
        ledger |= {"place": turn.state.ledger["place"]} if turn.cut and "place" in ledger else {}
        ending = play.ending if part == 1 and index + 1 == len(turns) else None
        says = (play.world.endings[ending].says or ending) if ending else ""
        return hud_layer(
            play.world, ledger, Caption(index + 1, turn.said or turn.action, turn.story, turn.fired), size, says
        )

    def with_hud(index: int, frame: Picture, time: float) -> Picture:
        drawn = layer(index, min(1.0, max(0.0, (time - _CHANGE[0]) / (_CHANGE[1] - _CHANGE[0]))), frame.size)
        frame.paste(drawn, mask=drawn)
        return frame

    segments = [
        Segment(store.clip_path(turn.clip), turn.cut or not turns[index - 1].clip, partial(with_hud, index))
        for index, turn in enumerate(turns)
        if turn.clip
    ]
    if not segments:
        raise InputError("No turn of this game has been filmed yet.")
    return splice(segments, monitor)._replace(draft=play.game.draft)


def _between(old: object, new: object, part: float) -> object:
    if type(old) is int and type(new) is int:
        return old + (new - old) * part
    return new if part >= 0.5 else old
