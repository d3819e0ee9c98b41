"""Gives the parts of an export's videos, at the film's size and rate. Only a few frames are in memory at once.

Footage that the export does not change is given as its clips, which are then copied and not compressed again.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import repeat

from PIL import Image

from ...errors import InputError
from ...media.images import Picture, Size, cover
from ...media.joining import Part
from ...media.marks import is_storyboard, label_draft, mark_storyboard
from .edit import Edit, PlacedShot
from .shots import Footage, OtherTake


def shot_parts(edit: Edit, placed: PlacedShot) -> Sequence[Part]:
    """Returns a shot without its transitions."""
    footage = placed.shot.footage
    if not placed.processed and _fits(footage, placed.length, edit):
        return footage.parts()
    return [map(_draft_mark(footage), _unmarked_frames(placed, edit.size))]


def parts_with_handles(edit: Edit, placed: PlacedShot) -> Iterator[Part]:
    """Yields a shot, with its first and last frames held for as long as its dissolves reach beyond it."""
    mark = _draft_mark(placed.shot.footage)
    if placed.dissolve_in:
        yield repeat(mark(_first_frame(placed, edit.size)), placed.dissolve_in)
    yield from shot_parts(edit, placed)
    if placed.dissolve_out:
        yield repeat(mark(_last_frame(placed, edit.size)), placed.dissolve_out)


def take_parts(edit: Edit, placed: PlacedShot, take: OtherTake) -> Sequence[Part]:
    """Returns one of a shot's other takes."""
    footage = take.footage
    length = edit.take_length(placed, take)
    if _fits(footage, length, edit):
        return footage.parts()
    frames = _fitted(footage.play().frames, footage.length, length, edit.size, placed.take_file(take))
    return [map(_draft_mark(footage), frames)]


def film_parts(edit: Edit, position: int) -> Sequence[Part]:
    """Returns the shot at this position as it is in the film, with its fades and dissolves."""
    placed = edit.shots[position]
    if placed.fade_in or placed.fade_out or placed.dissolve_in or placed.dissolve_out:
        return [_frames_with_transitions(edit, position)]
    return shot_parts(edit, placed)


def _fits(footage: Footage, length: int, edit: Edit) -> bool:
    return (footage.length, footage.size, footage.rate) == (length, edit.size, edit.rate)


def _frames_with_transitions(edit: Edit, position: int) -> Iterator[Picture]:
    """A dissolve mixes in the held frame of the shot across the cut, so it takes no time."""
    placed = edit.shots[position]
    frame_before = frame_after = Image.new("RGB", edit.size)
    if placed.dissolve_in:
        frame_before = _last_frame(edit.shots[position - 1], edit.size)
    if placed.dissolve_out:
        frame_after = _first_frame(edit.shots[position + 1], edit.size)
    mark = _draft_mark(placed.shot.footage)
    for index, frame in enumerate(_unmarked_frames(placed, edit.size)):
        frames_left = placed.length - 1 - index
        mixed = _mix(frame, frame_before, _own_share(index, placed.fade_in, placed.dissolve_in))
        mixed = _mix(mixed, frame_after, _own_share(frames_left, placed.fade_out, placed.dissolve_out))
        yield mark(mixed)


def _first_frame(placed: PlacedShot, size: Size) -> Picture:
    return next(_unmarked_frames(placed, size))


def _last_frame(placed: PlacedShot, size: Size) -> Picture:
    (frame,) = deque(_unmarked_frames(placed, size), maxlen=1)
    return frame


def _own_share(distance: int, fade: int, dissolve: int) -> float:
    """Returns how much of the picture is the shot's own, this many frames from one of its ends."""
    if distance < fade:
        return distance / fade
    if distance < dissolve:
        return (dissolve + distance + 0.5) / (2 * dissolve)
    return 1


def _mix(frame: Picture, other: Picture, own_share: float) -> Picture:
    if own_share == 1:
        return frame
    return Image.blend(other, frame, own_share)


def _unmarked_frames(placed: PlacedShot, size: Size) -> Iterator[Picture]:
    if placed.processed:
        return _fitted(placed.processed.frames(), placed.processed.length, placed.length, size, placed.file)
    footage = placed.shot.footage
    return _fitted(footage.play().frames, footage.length, placed.length, size, placed.file)


def _fitted(frames: Iterator[Picture], count: int, length: int, size: Size, name: str) -> Iterator[Picture]:
    """Repeats or drops frames evenly, so that `count` become `length`. The last is kept, for the next shot to go on."""
    yielded = 0
    for number, frame in enumerate(frames, 1):
        due = min(length, number * length // count)
        if due > yielded:
            yield from [cover(frame, size)] * (due - yielded)
            yielded = due
    if yielded < length:
        raise InputError(f"{name} cannot be made, because its clip is damaged. Restore the clip, or film it again.")


def _draft_mark(footage: Footage) -> Callable[[Picture], Picture]:
    """Returns what draws a draft's mark again, since cropping, fading or another model may have spoiled it."""
    if not footage.draft:
        return lambda frame: frame
    if is_storyboard(next(footage.play().frames)):
        return mark_storyboard
    return label_draft
