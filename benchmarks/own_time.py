"""Measures the time that a story spends outside its models, and how often it compresses each frame.

The models cost nothing: they hand back real footage, and pass every check. Each shot has 81 frames at 832x480, and its
colour is held. The whole story is timed, from its script to its film and report. The target is 2.5 times one libx264
encode of each shot.

Run with: python benchmarks/own_time.py VIDEO
"""

import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import chain, cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

import av
import numpy as np

from worldstate.backends.catalogue import Canvas
from worldstate.backends.protocols import EditRequest, Monitor, Rendering, RenderRequest
from worldstate.benchmarks.model_changes import LoggingVLM
from worldstate.media.codec.encoder import VideoEncoder
from worldstate.media.colour import NEUTRAL_GRADE, apply_grade
from worldstate.media.images import Picture, cover
from worldstate.media.video import read_frames
from worldstate.pipeline.cache import Cache
from worldstate.pipeline.loop import Backends
from worldstate.pipeline.record import Settings
from worldstate.story.directions import read_directions
from worldstate.story.folder import make_story
from worldstate.story.planning import Story
from worldstate.story.script import read_script

WIDTH, HEIGHT = 832, 480
LENGTH = 81
FPS = 16
SHOT_COUNT = 4
REPEATS = 3
DRIFT = NEUTRAL_GRADE + np.column_stack([0.03 * np.eye(3), (-1, -4, -7)])
"""Each clip is given this, so that there is colour to correct."""

Clip = Sequence[Picture]


class FreeEditor:
    """Returns the first frame of the footage for a new picture, and the end of each clip in turn for an edit."""

    name = identity = "free-editor"
    max_references = 2
    draft = False

    def __init__(self, clips: Sequence[Clip]) -> None:
        self._first_frame = clips[0][0]
        self._end_frames = (clip[-1] for clip in clips)

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        """Returns the frame."""
        if request.purpose == "change":
            return next(self._end_frames)
        return self._first_frame


class FreeRenderer:
    """Returns the next of some clips that are ready."""

    name = identity = "free-renderer"
    draft = False
    takes_control = False
    canvas = Canvas(width=WIDTH, height=HEIGHT, multiple=16, length=LENGTH, length_step=4, fps=FPS)

    def __init__(self, clips: Sequence[Clip]) -> None:
        self._clips = iter(clips)

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        """Returns the clip."""
        return Rendering(iter(next(self._clips)))


class Time(NamedTuple):
    """Seconds by the clock, and seconds of all the processor's cores together."""

    clock: float
    processor: float

    @classmethod
    def now(cls) -> "Time":
        """Returns the time since an arbitrary start."""
        return cls(time.perf_counter(), time.process_time())

    def until_now(self) -> "Time":
        """Returns how much has passed since this time."""
        now = self.now()
        return Time(now.clock - self.clock, now.processor - self.processor)


def read_clips(video: Path) -> list[Clip]:
    """Returns a clip for each shot. The footage plays forwards and backwards, so that a short video has no cut."""
    new_frames = LENGTH - 1
    frame_count = SHOT_COUNT * new_frames + 1
    footage = [apply_grade(cover(frame, (WIDTH, HEIGHT)), DRIFT) for frame in islice(read_frames(video), frame_count)]
    frames = list(islice(cycle(chain(footage, footage[-2:0:-1])), frame_count))
    return [frames[start : start + LENGTH] for start in range(0, frame_count - 1, new_frames)]


def time_encoding(clips: Sequence[Clip]) -> Time:
    """Returns how long libx264 takes for the clips, at crf 16. Turning pictures into YUV frames is not counted."""
    converted = [[av.VideoFrame.from_image(frame).reformat(format="yuv420p") for frame in clip] for clip in clips]
    with tempfile.TemporaryDirectory() as scratch:
        start = Time.now()
        for frames in converted:
            with av.open(Path(scratch, "clip.mp4"), "w") as container:
                stream = container.add_stream("libx264", FPS, {"crf": "16"}, width=WIDTH, height=HEIGHT)
                for frame in [*frames, None]:
                    container.mux(stream.encode(frame))
        return start.until_now()


def time_story(clips: Sequence[Clip]) -> tuple[Time, int]:
    """Returns how long a story of these clips takes, and how many frames its film has."""
    script = read_script("\n".join(f"Mara lifts a gem{number}." for number in range(SHOT_COUNT)))
    settings = Settings(hold_colour=True, edit_attempts=1, render_attempts=1)
    story = Story(script, read_directions("", SHOT_COUNT), settings, max_steps=1)
    vlm = LoggingVLM(calls=[], rejected_share=0, remote=False)
    editor = FreeEditor(clips)
    with tempfile.TemporaryDirectory() as scratch:
        backends = Backends(Cache(Path(scratch, "cache")), vlm, editor, FreeRenderer(clips), vlm)
        start = Time.now()
        result = make_story(story, backends, Path(scratch, "story"), Monitor())
        return start.until_now(), result.frames


def compressions_per_frame(clips: Sequence[Clip]) -> float:
    """Returns how many frames a story compresses with loss, for each frame of its film."""
    with patch.object(VideoEncoder, "_to_yuv", autospec=True, side_effect=VideoEncoder._to_yuv) as to_yuv:
        _, film_length = time_story(clips)
    return to_yuv.call_count / film_length


def main() -> None:
    """Prints the median ratios of several runs, and the number of compressions."""
    if len(sys.argv) != 2:
        sys.exit("Give one video.")
    clips = read_clips(Path(sys.argv[1]))
    print(f"Compressions for each frame of the film: {compressions_per_frame(clips):.2f}")
    runs = [(time_story(clips)[0], time_encoding(clips)) for _ in range(REPEATS)]
    for kind in Time._fields:
        ratios = [getattr(ours, kind) / getattr(baseline, kind) for ours, baseline in runs]
        seconds = median(getattr(ours, kind) for ours, _ in runs) / SHOT_COUNT
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"By the {kind}: {seconds:.2f} s a shot, {median(ratios):.2f} times one encode ({spread})")


if __name__ == "__main__":
    main()
