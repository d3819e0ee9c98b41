"""Measures how a story's cost grows with its length, by making one of 10 shots and one of 100.

The longer should need at most 1.2 times the memory, and about the same time for each shot.

Run with: python benchmarks/story_scale.py
"""

import multiprocessing
import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from worldstate.backends.draft import DraftEditor, DraftRenderer
from worldstate.backends.prompts import Prompt
from worldstate.backends.protocols import Monitor
from worldstate.pipeline.cache import Cache
from worldstate.pipeline.loop import Backends
from worldstate.pipeline.record import Settings
from worldstate.story.directions import read_directions
from worldstate.story.folder import make_story
from worldstate.story.planning import Story
from worldstate.story.script import read_script

SHOT_COUNTS = (10, 100)
_BYTES_PER_MB = 1 << 20


class PropLister:
    """A stand-in for a reasoner, so that no model's memory hides the story's own. It only lists a shot's props."""

    name = "lister"
    identity = "lister"

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        """Returns the numbered props when asked who and what is in a shot, and otherwise that nothing changes."""
        if not form.startswith("People:"):
            return "nothing"
        shot = question.rpartition("Shot: ")[2]
        props = re.findall(r"[a-z]+[0-9]+", shot)
        return f"People: Mara\nThings: {', '.join(props)}"

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        """Returns no probability for any option."""
        return [0.0] * len(options)


class Cost(NamedTuple):
    """What one story took."""

    peak_mb: float
    """Of the whole process."""
    seconds_per_shot: float


def growing_script(shot_count: int) -> str:
    """Returns a script whose cast grows by three with every two shots."""
    lines = []
    for scene in range(shot_count // 2):
        lines.append(f"CUT: Mara finds a gem{scene} and a box{scene} near a rock{scene}.")
        lines.append(f"She puts the gem{scene} in the box{scene}.")
    return "\n".join(lines)


def growing_story(shot_count: int) -> Story:
    """Returns the story of that script."""
    script = read_script(growing_script(shot_count))
    return Story(script, read_directions("", shot_count), Settings(hold_colour=True))


def measure_cost(shot_count: int) -> Cost:
    """Makes a story of so many shots with the draft back ends, and returns what it took."""
    story = growing_story(shot_count)
    process = psutil.Process()
    peak_mb = 0

    def sample_memory() -> None:
        nonlocal peak_mb
        peak_mb = max(peak_mb, process.memory_info().rss // _BYTES_PER_MB)

    with tempfile.TemporaryDirectory() as scratch:
        start_time = time.perf_counter()
        cache = Cache(Path(scratch, "cache"))
        backends = Backends(cache, editor=DraftEditor(), renderer=DraftRenderer(), reasoner=PropLister())
        make_story(story, backends, Path(scratch, "out"), Monitor(check_cancel=sample_memory))
        seconds = time.perf_counter() - start_time
    return Cost(peak_mb, seconds / shot_count)


def main() -> None:
    """Measures each story in a process of its own, and prints the comparison."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        short, long = pool.map(measure_cost, SHOT_COUNTS, chunksize=1)
    memory_ratio = long.peak_mb / short.peak_mb
    time_ratio = long.seconds_per_shot / short.seconds_per_shot
    print(f"Memory: {short.peak_mb:.0f} MB and {long.peak_mb:.0f} MB; {memory_ratio:.2f} times")
    print(f"A shot: {short.seconds_per_shot:.2f} s and {long.seconds_per_shot:.2f} s; {time_ratio:.2f} times")


if __name__ == "__main__":
    main()
