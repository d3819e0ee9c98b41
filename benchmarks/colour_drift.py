"""Measures how much of a video model's colour drift is removed. The target is 90%.

Real footage is cut into 12 segments, and each is given a little more contrast and tint, as a model would give it.

Run with: python benchmarks/colour_drift.py VIDEO...
"""

import sys
import tempfile
from itertools import islice, product
from pathlib import Path

import numpy as np
from PIL import Image

from worldstate.benchmarks.replay import Replay
from worldstate.media.colour import apply_grade, mean_difference
from worldstate.media.images import Picture
from worldstate.media.video import read_frames
from worldstate.pipeline.cache import Cache
from worldstate.pipeline.joins.seams import ColourTarget, colour_grades, ramp_grade
from worldstate.pipeline.record import Settings, Take
from worldstate.pipeline.rendering import render_take
from worldstate.state.state import State

SEGMENTS = 12
NEW_FRAMES_PER_SEGMENT = 6
"""A segment also repeats the last frame of the one before."""
FRAME_STRIDE = 3
FPS = 16
CONTRAST_PER_SEGMENT = 1.05
TINT_PER_SEGMENT = (3, 0, -3)
MID_GREY = 128


def drifted(frame: Picture, amount: float) -> Picture:
    """Returns a frame with the drift of `amount` segments."""
    gain = CONTRAST_PER_SEGMENT**amount
    offset = MID_GREY * (1 - gain) + np.multiply(TINT_PER_SEGMENT, amount)
    return apply_grade(frame, np.column_stack([np.eye(3) * gain, offset]))


def removed(footage: list[Picture], cache: Cache, gradual: bool = False, chained: bool = True) -> tuple[float, float]:
    """Returns the share of the per-pixel error against the clean footage that is gone: before encoding, and after.

    A segment's drift builds up over its frames if it is `gradual`, and otherwise comes all at once.

    If they are `chained`, a segment inherits the error of the frame that it is given to start on, as a model's does.
    Otherwise each has all the drift so far, whatever was corrected, and what that clips cannot come back.
    """
    if gradual:
        amounts = [index / NEW_FRAMES_PER_SEGMENT for index in range(NEW_FRAMES_PER_SEGMENT + 1)]
    else:
        amounts = [1.0] * (NEW_FRAMES_PER_SEGMENT + 1)
    first_frame = cache.put(footage[0])
    state = State(last_frame=first_frame, anchor=first_frame)
    uncorrected_errors = []
    corrected_errors = []
    encoded_errors = []
    for segment in range(SEGMENTS):
        start = segment * NEW_FRAMES_PER_SEGMENT
        clean = footage[start : start + NEW_FRAMES_PER_SEGMENT + 1]
        uncorrected = _drift_frames(clean, [segment + amount for amount in amounts])
        generated = uncorrected
        if chained:
            generated = _drift_frames(_inherit_error(clean, state.boundary(cache)), amounts)
        corrected, take = _correct(generated, state, cache)
        encoded = list(read_frames(cache.clip_path(take.clip)))
        state = state.but(last_frame=take.last_frame)

        uncorrected_errors += _frame_errors(uncorrected, clean)
        corrected_errors += _frame_errors(corrected, clean)
        encoded_errors += _frame_errors(encoded, clean)
    drift = np.mean(uncorrected_errors)
    return float(1 - np.mean(corrected_errors) / drift), float(1 - np.mean(encoded_errors) / drift)


def _drift_frames(frames: list[Picture], amounts: list[float]) -> list[Picture]:
    return [drifted(frame, amount) for frame, amount in zip(frames, amounts, strict=True)]


def _inherit_error(clean: list[Picture], start_frame: Picture) -> list[Picture]:
    """Returns a clean segment shifted by the mean colour error of the frame that it must start on."""
    error = np.asarray(start_frame, float) - np.asarray(clean[0])
    mean_error = error.mean(axis=(0, 1))
    shifted = []
    for frame in clean:
        pixels = (np.asarray(frame) + mean_error).round().clip(0, 255)
        shifted.append(Image.fromarray(pixels.astype(np.uint8)))
    return shifted


def _correct(frames: list[Picture], state: State, cache: Cache) -> tuple[list[Picture], Take]:
    """Corrects a segment's colour, and returns its frames before encoding and the take that the pipeline keeps."""
    width, height = frames[0].size
    target = ColourTarget(str(state.last_frame), str(state.anchor), change_is_meant=False)
    grades = colour_grades(cache, frames[0], frames[-1], target)
    corrected = list(ramp_grade(iter(frames), len(frames), grades.opening, grades.closing))
    renderer = Replay(frames, FPS)
    settings = Settings(width=width, height=height, hold_colour=True)
    take = render_take(renderer, cache, state.boundary(cache), None, "", settings, colour_target=target)
    return corrected, take


def _frame_errors(frames: list[Picture], clean: list[Picture]) -> list[float]:
    return [mean_difference(frame, clean_frame) for frame, clean_frame in zip(frames, clean, strict=True)]


def opening_frames(video: Path) -> list[Picture]:
    """Returns every third frame from the start of a video, as many as the segments need."""
    stop = FRAME_STRIDE * SEGMENTS * NEW_FRAMES_PER_SEGMENT + 1
    return list(islice(read_frames(video), 0, stop, FRAME_STRIDE))


def main() -> None:
    """Prints the share of the drift that is removed, for each video and each way of drifting."""
    videos = [Path(argument) for argument in sys.argv[1:]]
    if not videos:
        sys.exit("Give one or more videos of at least 217 frames.")
    for video, chained, gradual in product(videos, (True, False), (False, True)):
        with tempfile.TemporaryDirectory() as scratch:
            exact, encoded = removed(opening_frames(video), Cache(Path(scratch)), gradual=gradual, chained=chained)
        chaining = "chained" if chained else "unchained"
        pace = "gradual" if gradual else "in steps"
        print(f"{video.name}, {chaining}, {pace}: {exact:.1%}, and {encoded:.1%} after H.264")


if __name__ == "__main__":
    main()
