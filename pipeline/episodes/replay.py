"""Makes the replay film of a game: its clips joined together, with the HUD drawn over them."""

from functools import lru_cache, partial

from ...backends.protocols import SILENT, Monitor
from ...errors import InputError
from ...harness.game import Play
from ...harness.hud import Caption, hud_layer
from ...media.images import Picture, Size
from ...media.store import Store
from ..joins.splice import Film, Segment, splice

# The HUD moves from the old values to the new between these fractions of a turn's clip.
_CHANGE_START = 0.5
_CHANGE_END = 0.7


def replay_film(play: Play, store: Store, monitor: Monitor = SILENT) -> Film:
    """Returns the film of all of a game's filmed turns, whose clips are in `store`."""
    # The HUD is the same on most neighbouring frames.
    draw_hud = lru_cache(maxsize=1)(partial(_draw_hud, play))

    def overlay_hud(turn_index: int, frame: Picture, clip_fraction: float) -> Picture:
        layer = draw_hud(turn_index, _change_progress(clip_fraction), frame.size)
        frame.paste(layer, mask=layer)
        return frame

    turns = play.game.turns
    segments = []
    for index, turn in enumerate(turns):
        if not turn.clip:
            continue
        follows_a_clip = index > 0 and turns[index - 1].clip is not None
        is_cut = turn.cut or not follows_a_clip
        segments.append(Segment(store.get_clip(turn.clip), is_cut, partial(overlay_hud, index)))
    if not segments:
        raise InputError("No turn of this game has been filmed yet.")
    return splice(segments, monitor)._replace(draft=play.game.draft)


def _change_progress(clip_fraction: float) -> float:
    """Returns how far the HUD has moved from the old values to the new, from 0 to 1."""
    progress = (clip_fraction - _CHANGE_START) / (_CHANGE_END - _CHANGE_START)
    return min(1.0, max(0.0, progress))


def _draw_hud(play: Play, turn_index: int, progress: float, size: Size) -> Picture:
    turns = play.game.turns
    turn = turns[turn_index]
    before = turns[turn_index - 1].state.ledger if turn_index > 0 else play.start
    after = turn.state.ledger
    ledger = {path: _interpolate(before[path], value, progress) for path, value in after.items()}
    if turn.cut and "place" in after:
        ledger["place"] = after["place"]  # The whole clip is in the new place.

    ending_text = ""
    is_last_turn = turn_index == len(turns) - 1
    if is_last_turn and progress == 1 and play.ending:
        ending_text = play.world.endings[play.ending].says or play.ending

    caption = Caption(turn=turn_index + 1, action=turn.said or turn.action, story=turn.story, fired=turn.fired)
    return hud_layer(play.world, ledger, caption, size, ending_text)


def _interpolate(old: object, new: object, progress: float) -> object:
    """Moves an int smoothly. Any other value, a bool included, switches half way."""
    if type(old) is int and type(new) is int:
        return old + (new - old) * progress
    return new if progress >= 0.5 else old
