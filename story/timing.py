"""Works out how many clips a shot takes and how long each is, so that the film keeps to the script's times.

A video model makes only certain lengths. A timed shot is therefore rendered a little too long, and its last clip is
trimmed. Each clip of a shot starts on the last frame of the one before, and the film has that frame only once.
"""

import math
from typing import NamedTuple

from ..backends.catalogue import Canvas

_FEWEST_FRAMES = 2


class ClipLength(NamedTuple):
    """The frames of one clip, not counting those of a lead-in that are dropped again."""

    rendered: int
    kept: int = 0
    """How many are kept, from the first. 0 keeps them all."""


def frames_to_film(seconds: float, cut: bool, canvas: Canvas) -> int:
    """Returns the length of a timed shot as one clip. Unless it follows a cut, its first frame is not in the film."""
    frames = max(1, round(seconds * canvas.fps))
    if not cut:
        frames += 1
    return max(_FEWEST_FRAMES, frames)


def fewest_clips(seconds: float | None, cut: bool, canvas: Canvas, length: int) -> int:
    """Returns how many clips a shot needs for none to be too long for the model.

    `length` is the user's setting. If it is above the model's usual limit, it raises that limit.
    """
    if seconds is None:
        return 1
    frames = frames_to_film(seconds, cut, canvas)
    if cut and frames <= canvas.max_length:
        return 1
    longest_after_lead_in = canvas.max_length - (canvas.lead_in - 1)
    longest = max(longest_after_lead_in, canvas.length, canvas.length_for(length))
    return math.ceil((frames - 1) / (longest - 1))


def most_clips(seconds: float | None, cut: bool, canvas: Canvas, length: int) -> int:
    """Returns how many of the model's shortest clips fit in a shot."""
    if seconds is None:
        return max(1, (canvas.length_for(length) - canvas.length_offset) // canvas.length_step)
    shortest = canvas.length_step + canvas.length_offset
    return max(1, (frames_to_film(seconds, cut, canvas) - 1) // (shortest - 1))


def clip_lengths(seconds: float | None, cut: bool, canvas: Canvas, length: int, count: int) -> list[ClipLength]:
    """Divides a shot among `count` clips. A shot that the script does not time has `length` frames."""
    if seconds is None:
        return [ClipLength(frames) for frames in canvas.lengths_for(length, parts=count)]

    lengths = []
    frames_to_add = frames_to_film(seconds, cut, canvas) - 1
    for clips_left in range(count, 0, -1):
        starts_afresh = cut and clips_left == count
        repeated = 0 if starts_afresh else canvas.lead_in - 1
        even_share = math.ceil(frames_to_add / clips_left)
        rendered = canvas.length_at_least(even_share + 1 + repeated) - repeated
        # Each later clip must be left a frame to add.
        added = max(1, min(rendered - 1, frames_to_add - (clips_left - 1)))
        kept = added + 1
        # With a lead-in the count is always given, since the clip before may turn out to have no tail.
        keeps_all = kept == rendered and not repeated
        lengths.append(ClipLength(rendered, kept=0 if keeps_all else kept))
        frames_to_add -= added
    return lengths
