"""How much of a video model's colour drift is removed, on real footage cut into 12 segments. The target is 90%."""

import sys
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from worldstate.media.colour import difference, graded
from worldstate.media.images import Picture
from worldstate.media.video import read_frames
from worldstate.pipeline.cache import Cache
from worldstate.pipeline.joins.seams import colour_grades, hold_colour, ramp
from worldstate.pipeline.record import Take
from worldstate.state.state import State
from worldstate.state.transition import Transition

SEGMENTS, SPAN = 12, 6
CONTRAST, TINT = 1.05, (3, 0, -3)
"""Added by each segment."""


def drifted(frame: Picture, amount: float) -> Picture:
    gain = CONTRAST**amount
    return graded(frame, np.column_stack([np.eye(3) * gain, 128 * (1 - gain) + np.multiply(TINT, amount)]))


def removed(footage: list[Picture], cache: Cache, gradual: bool = False, chained: bool = True) -> tuple[float, float]:
    """The share of the per-pixel error against the clean footage that is gone: before encoding, and after.

    Chained, a segment inherits the error of the frame that it is given to start on, as a model's does. Otherwise each
    has all the drift so far, whatever was corrected, and what that clips cannot come back.
    """
    state, errors = State(last_frame=cache.put(footage[0]), anchor=cache.put(footage[0])), []
    for number in range(SEGMENTS):
        clean = footage[number * SPAN : (number + 1) * SPAN + 1]
        amounts = [index / SPAN if gradual else 1 for index in range(SPAN + 1)]
        frames = uncorrected = [drifted(frame, number + amount) for frame, amount in zip(clean, amounts, strict=True)]
        if chained:
            inherited = (np.asarray(state.boundary(cache), float) - np.asarray(clean[0])).mean(axis=(0, 1))
            given = [Image.fromarray((np.asarray(f) + inherited).round().clip(0, 255).astype(np.uint8)) for f in clean]
            frames = [drifted(frame, amount) for frame, amount in zip(given, amounts, strict=True)]
        (clip, length), (width, height) = cache.put_clip(frames, 16), clean[0].size
        take = Take(
            clip=clip, last_frame=cache.put(frames[-1]), seed=0, width=width, height=height, length=length, fps=16
        )
        shot = Transition(before=state, after=state, action="", edit_instruction="", video_prompt="")
        grades = colour_grades(cache, take, shot)
        corrected = list(ramp(iter(frames), length, grades.opening, grades.closing))
        take = hold_colour(cache, take, shot)
        state = state.but(last_frame=take.last_frame)
        for truth, *versions in zip(
            clean, uncorrected, corrected, read_frames(cache.clip_path(take.clip)), strict=True
        ):
            errors.append([difference(version, truth) for version in versions])
    before, exact, encoded = np.mean(errors, axis=0)
    return float(1 - exact / before), float(1 - encoded / before)


def opening_frames(video: Path) -> list[Picture]:
    """Every third frame."""
    return list(islice(read_frames(video), 0, 3 * SEGMENTS * SPAN + 1, 3))


if __name__ == "__main__":
    for video in map(Path, sys.argv[1:] or sys.exit("Give one or more videos of at least 217 frames.")):
        for chained in (True, False):
            for gradual in (False, True):
                with tempfile.TemporaryDirectory() as scratch:
                    exact, encoded = removed(opening_frames(video), Cache(Path(scratch)), gradual, chained)
                kind = f"{'chained' if chained else 'unchained'}, {'gradual' if gradual else 'in steps'}"
                print(f"{video.name}, {kind}: {exact:.1%}, and {encoded:.1%} after H.264")
