"""Keeps the last frames of a clip without loss, and hands them to the renderer of the next one as its lead-in."""

from collections.abc import Sequence
from pathlib import Path

from ...backends.catalogue import Canvas
from ...judge.cuts import find_cuts
from ...media.endings import Ending, read_ending
from ...media.images import Size, shrink
from ...media.store import Store
from ...media.video import read_header
from ...state.state import State, Tail
from ...state.transition import Transition
from ..record import Record
from .motion import FRAMES_EACH_SIDE

HISTORY_SECONDS = 1.0
"""How much of the user's own clip is kept, before it is known which renderer will go on from it."""

_MAX_HISTORY_SIDE = 1920


def tail_length(canvas: Canvas) -> int:
    """Returns how many frames a tail needs: for this renderer's lead-in, and for measuring the motion at the seam."""
    return max(canvas.lead_in, FRAMES_EACH_SIDE)


def last_lasting_cut(cuts: Sequence[int]) -> int:
    """Returns the frame at which a clip's last view begins. Two cuts in a row are a flash, and the view goes on."""
    lasting = [cut for cut in cuts if cut - 1 not in cuts and cut + 1 not in cuts]
    return max(lasting, default=0)


def store_tail(store: Store, ending: Ending, last_frame: str) -> Tail:
    """Stores an ending as the tail that leads up to the frame with this hash."""
    sound = None if ending.sound is None else [ending.sound]
    clip, _ = store.put_clip(ending.frames, ending.fps, sound=sound, lossless=True)
    return Tail(clip=clip, ends_on=last_frame)


def tail_before(transition: Transition) -> Tail | None:
    """Returns the tail that a shot goes on from. After a cut, or on another first frame, there is none."""
    tail = transition.before.tail
    if tail is None or transition.cut or tail.ends_on != transition.before.last_frame:
        return None
    return tail


def read_tail(store: Store, tail: Tail, canvas: Canvas, size: Size) -> Ending:
    """Returns as much of a tail as a clip on this canvas can use, at the canvas's rate and at this size."""
    return Ending.read(store.get_clip(tail.clip)).last(tail_length(canvas), canvas.fps, size)


def with_ending(state: State, store: Store, ending: Ending | None) -> State:
    """Returns the state with the end of the user's own clip as its tail. What comes before a cut in it is left out."""
    if ending is None or state.last_frame is None:
        return state.but(tail=None)
    last_cut = last_lasting_cut(find_cuts(ending.frames))
    size = shrink(ending.frames[-1], _MAX_HISTORY_SIDE).size
    ending = ending.last(len(ending.frames) - last_cut, ending.fps, size)
    return state.but(tail=store_tail(store, ending, state.last_frame))


def with_ending_of(state: State, store: Store, video: Path) -> State:
    """Returns the state with the end of a video file as its tail. Its last frame must be that of the video."""
    return with_ending(state, store, read_ending(video, HISTORY_SECONDS))


def with_tail_cut_down(record: Record, store: Store, canvas: Canvas) -> Record:
    """Returns the record with no more of a tail than its renderer can use, so that its folder stays small."""
    transition = record.transition
    tail = tail_before(transition)
    if tail is not None:
        size = canvas.size_for(transition.before.boundary(store).size, record.settings.width, record.settings.height)
        header = read_header(store.get_clip(tail.clip))
        if header.size != size or header.length > tail_length(canvas):
            tail = store_tail(store, read_tail(store, tail, canvas, size), tail.ends_on)
    transition = transition.but(before=transition.before.but(tail=tail), after=transition.after.but(tail=None))
    return record.but(transition=transition)
