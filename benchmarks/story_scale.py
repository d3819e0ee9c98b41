"""A story of 100 shots against one of 10. Memory should be within 1.2 times, and the time for a shot level."""

import multiprocessing
import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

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


class Lister:
    """Lists the numbered props of a shot and finds no change, so that no model's memory hides the story's own."""

    name = identity = "lister"

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        props = re.findall(r"[a-z]+[0-9]+", question.rpartition("Shot: ")[2])
        return f"People: Mara\nThings: {', '.join(props)}" if form.startswith("People:") else "nothing"

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        return [0.0] * len(options)


def measured(shots: int) -> tuple[float, float]:
    """The whole process's peak in MB, and seconds for a shot. The cast grows by three with every two shots."""
    lines = [
        f"CUT: Mara finds a gem{n} and a box{n} near a rock{n}.\nShe puts the gem{n} in the box{n}."
        for n in range(shots // 2)
    ]
    story = Story(read_script("\n".join(lines)), read_directions("", shots), Settings(hold_colour=True))
    process, sizes = psutil.Process(), set[int]()
    watch = Monitor(check_cancel=lambda: sizes.add(process.memory_info().rss >> 20))
    with tempfile.TemporaryDirectory() as scratch:
        began = time.perf_counter()
        make_story(
            story,
            Backends(Cache(Path(scratch, "cache")), None, DraftEditor(), DraftRenderer(), Lister()),
            Path(scratch, "out"),
            watch,
        )
        return max(sizes), (time.perf_counter() - began) / shots


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        (memory, seconds), (more_memory, more_seconds) = pool.map(measured, (10, 100), chunksize=1)
    print(f"Memory: {memory:.0f} MB and {more_memory:.0f} MB; {more_memory / memory:.2f} times")
    print(f"A shot: {seconds:.2f} s and {more_seconds:.2f} s; {more_seconds / seconds:.2f} times")
