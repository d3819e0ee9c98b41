"""Yields the frames of an export's videos, at the film's size and rate. Only a few frames are in memory at once."""

from collections.abc import Callable, Iterator

from PIL import Image

from ...errors import InputError
from ...media.images import Picture, Size, cover
from ...media.marks import is_storyboard, label_draft, mark_storyboard
from .edit import Edit, PlacedShot
from .shots import Footage, OtherTake


def shot_frames(edit: Edit, placed: PlacedShot) -> Iterator[Picture]:
    """Yields a shot's frames, without its transitions."""
    mark = _draft_mark(placed.shot.footage)
    return map(mark, _unmarked_frames(placed, edit.size))


def frames_with_handles(edit: Edit, placed: PlacedShot) -> Iterator[Picture]:
    """Yields a shot's frames, with the first and the last held for as long as its dissolves reach beyond it."""
    for index, frame in enumerate(shot_frames(edit, placed)):
        if index == 0:
            yield from [frame] * placed.dissolve_in
        yield frame
    yield from [frame] * placed.dissolve_out


def take_frames(edit: Edit, placed: PlacedShot, take: OtherTake) -> Iterator[Picture]:
    """Yields the frames of one of a shot's other takes."""
    footage = take.footage
    length = edit.take_length(placed, take)
    frames = _fitted(footage.play().frames, footage.length, length, edit.size, placed.take_file(take))
    return map(_draft_mark(footage), frames)


def film_frames(edit: Edit) -> Iterator[Picture]:
    """Yields the film. A dissolve mixes in the held frame of the shot across the cut, so it takes no time."""
    black = Image.new("RGB", edit.size)
    frame_before = black
    for position, placed in enumerate(edit.shots):
        mark = _draft_mark(placed.shot.footage)
        frame_after = black
        if placed.dissolve_out:
            frame_after = next(_unmarked_frames(edit.shots[position + 1], edit.size))
        for index, frame in enumerate(_unmarked_frames(placed, edit.size)):
            frames_left = placed.length - 1 - index
            mixed = _mix(frame, frame_before, _own_share(index, placed.fade_in, placed.dissolve_in))
            mixed = _mix(mixed, frame_after, _own_share(frames_left, placed.fade_out, placed.dissolve_out))
            yield mark(mixed)
        frame_before = frame if placed.dissolve_out else black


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
