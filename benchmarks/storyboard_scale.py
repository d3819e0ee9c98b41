"""Times the storyboard panel in a real ComfyUI and Chromium, with a story of 100 shots against one of 10.

Ten times the shots should take at most 3 times as long to open, and at most twice as long to scroll by a screen.
It needs what the editor's tests need. Run with: python benchmarks/storyboard_scale.py
"""

import shutil
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Page, sync_playwright

from worldstate.backends.draft import DraftEditor, DraftRenderer
from worldstate.benchmarks.story_scale import PropLister, growing_script, growing_story
from worldstate.pipeline.cache import Cache
from worldstate.pipeline.loop import Backends
from worldstate.pipeline.record import Settings
from worldstate.story.folder import make_story

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from conftest import NO_GPU, NO_TRAFFIC

from support.comfy import find_comfyui, serve
from support.editor import open_editor

SHOT_COUNTS = (10, 100)
ROUNDS = 5

_OPEN = """async ([script, folder]) => {
  const node = LiteGraph.createNode("WorldStateStory");
  app.graph.clear();
  app.graph.add(node);
  const widget = (name) => node.widgets.find((other) => other.name === name);
  widget("script").value = script;
  widget("folder").value = folder;
  await painted();
  const start = performance.now();
  widget("Open storyboard").callback();
  while (!document.querySelector(".sb-card")) await new Promise((resolve) => setTimeout(resolve));
  await painted();
  return performance.now() - start;
}"""
_SCROLL = """async () => {
  const cards = document.querySelector(".sb-scrolling");
  const times = [];
  while (cards.scrollTop + cards.clientHeight < cards.scrollHeight - 1) {
    const start = performance.now();
    cards.scrollTop += cards.clientHeight;
    await painted();
    times.push(performance.now() - start);
  }
  document.querySelector("dialog.sb").close();
  return times;
}"""
# The tests' editor slows requestAnimationFrame down. A new observer is called in the browser's own next frame.
_DEFINE_PAINTED = """() => {
  window.painted = () => new Promise((resolve) => {
    const observer = new ResizeObserver(() => setTimeout(() => resolve(observer.disconnect())));
    observer.observe(document.body);
  });
}"""


class Times(NamedTuple):
    """Milliseconds until the page is painted."""

    first_opening: float
    """When the server has read nothing of the story yet."""
    opening: float
    screen: float
    """For scrolling by one screen."""


def film_story(shot_count: int, output: Path, cache: Cache) -> None:
    """Films a small draft, whose cast grows by three with every two shots."""
    story = replace(growing_story(shot_count), settings=Settings(width=384, length=5))
    backends = Backends(cache, editor=DraftEditor(), renderer=DraftRenderer(), reasoner=PropLister())
    make_story(story, backends, output / str(shot_count))


def time_panel(page: Page, shot_count: int) -> Times:
    """Opens the story's panel several times, and scrolls to its end each time."""
    openings = []
    screens = []
    for _ in range(ROUNDS + 1):
        openings.append(page.evaluate(_OPEN, [growing_script(shot_count), str(shot_count)]))
        screens += page.evaluate(_SCROLL)
    return Times(openings[0], statistics.median(openings[1:]), statistics.median(screens))


def main() -> None:
    """Prints each time for both stories, and their ratio."""
    with tempfile.TemporaryDirectory() as scratch, serve(find_comfyui(), Path(scratch)) as server:
        for shot_count in SHOT_COUNTS:
            film_story(shot_count, server.output, Cache(Path(scratch, "cache")))
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*NO_TRAFFIC, *NO_GPU])
            page = open_editor(server, browser)
            page.evaluate(_DEFINE_PAINTED)
            short, long = (time_panel(page, shot_count) for shot_count in SHOT_COUNTS)
    for name, few, many in zip(Times._fields, short, long, strict=True):
        print(f"{name.replace('_', ' ')}: {few:.0f} ms and {many:.0f} ms; {many / few:.1f} times")


if __name__ == "__main__":
    main()
