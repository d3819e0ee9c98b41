"""Counts how often the editor, the VLM and the renderer change places while a story is made.

Each story is made twice: stage by stage, and shot by shot, which is how it goes when the VLM is on a server. The models
are stand-ins that log their calls, and the two films must have the same keyframes and last frames.

Run with: python benchmarks/model_changes.py
"""

import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from worldstate.backends.canvas import default_canvas
from worldstate.backends.prompts import Prompt
from worldstate.backends.protocols import EditRequest, Monitor, Part, Rendering, RenderRequest, Reply
from worldstate.benchmarks.story_scale import PropLister, growing_story
from worldstate.errors import ModelError
from worldstate.media.images import Picture, image_hash
from worldstate.pipeline.cache import Cache
from worldstate.pipeline.loop import Backends
from worldstate.pipeline.record import Settings
from worldstate.story.folder import make_story

STORIES = ((12, 0.0), (24, 0.0), (12, 0.2))
"""The number of scenes, of two shots each, and the share of pictures and clips that the VLM rejects."""
_SETTINGS = Settings(width=96, height=64, length=5, judge_frames=2)
_QUESTIONS_TO_DENY = ("be seen?", "ever more than", "nothing inside")
_PATCH = (40, 24, 56, 40)


def _noise(size: tuple[int, int], *inputs: object) -> Picture:
    random = np.random.default_rng(zlib.crc32(repr(inputs).encode()))
    blocks = Image.fromarray(random.integers(0, 256, (8, 12, 3), dtype=np.uint8))
    return blocks.resize(size, Image.Resampling.NEAREST)


def _with_patch(frame: Picture, *inputs: object) -> Picture:
    patched = frame.copy()
    patched.paste(_noise(frame.size, *inputs).crop(_PATCH), _PATCH)
    return patched


@dataclass
class LoggingEditor:
    """An editor whose picture depends on all of its inputs, as a real one's does."""

    calls: list[str]
    name: str = "editor"
    identity: str = "editor"
    max_references: int = 2
    draft: bool = False

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        """Returns a new picture or, for the end of a shot, the same one with a patch on it."""
        self.calls.append(self.name)
        inputs = (request.instruction, request.seed, *map(image_hash, (request.frame, *request.references)))
        if request.purpose == "change":
            return _with_patch(request.frame, inputs)
        return _noise(request.frame.size, inputs)


@dataclass
class LoggingRenderer:
    """A renderer that holds the first frame, and ends on the last with a patch that depends on the seed."""

    calls: list[str]
    name: str = "renderer"
    identity: str = "renderer"
    draft: bool = False
    takes_control: bool = False
    canvas = default_canvas()

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        """Returns the clip."""
        self.calls.append(self.name)
        end = _with_patch(request.last or request.first, request.seed)
        return Rendering([*[request.first] * (request.length - 1), end])


@dataclass
class LoggingView:
    """What the VLM sees of one picture or clip, which it finds either right or wrong."""

    calls: list[str]
    is_right: bool

    def choose(self, question: Sequence[Part], options: Sequence[str]) -> list[float]:
        """Returns the answer that a right picture should get, or else the other."""
        self.calls.append("vlm")
        expects_yes = not any(words in str(question[-1]) for words in _QUESTIONS_TO_DENY)
        return [0.9, 0.1] if expects_yes == self.is_right else [0.1, 0.9]

    def reply(self, question: Sequence[Part], schema: type[Reply], max_tokens: int) -> Reply:
        """Declines to rewrite a prompt, so a retry goes on without that."""
        self.calls.append("vlm")
        raise ModelError("The stand-in writes nothing.")


@dataclass
class LoggingVLM(PropLister):
    """A VLM that does its own reasoning, and rejects a share of what it is shown."""

    calls: list[str]
    rejected_share: float
    remote: bool
    small: bool = field(default=False, init=False)

    def view(self, context: Sequence[Part], monitor: Monitor) -> LoggingView:
        """Returns a view whose verdict depends only on the last picture."""
        picture = context[-1]
        assert not isinstance(picture, str)
        chance = zlib.crc32(picture.tobytes()) / 2**32
        return LoggingView(self.calls, is_right=chance >= self.rejected_share)

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        """Returns the props of a shot."""
        self.calls.append("vlm")
        return super().write(prompt, question, form, monitor, attempt)


class Run(NamedTuple):
    """What making one story took, and what came of it."""

    changes: int
    paintings: int
    clips: int
    pictures: list[str | None]


def run_story(scene_count: int, rejected_share: float, shot_by_shot: bool) -> Run:
    """Makes a story in a temporary folder, with an empty cache."""
    calls: list[str] = []
    vlm = LoggingVLM(calls, rejected_share, remote=shot_by_shot)
    story = replace(growing_story(2 * scene_count), settings=_SETTINGS)
    with tempfile.TemporaryDirectory() as scratch:
        backends = Backends(Cache(Path(scratch, "cache")), vlm, LoggingEditor(calls), LoggingRenderer(calls), vlm)
        board = make_story(story, backends, Path(scratch, "out")).board
    pictures: list[str | None] = []
    for shot in board.shots:
        assert rejected_share or shot.status == "pass", shot.flags
        pictures += [*shot.keyframes, *(take.last_frame for take in shot.takes)]
    changes = sum(earlier != later for earlier, later in pairwise(calls))
    return Run(changes, calls.count("editor"), calls.count("renderer"), pictures)


def main() -> None:
    """Prints a line for each story."""
    for scene_count, rejected_share in STORIES:
        staged = run_story(scene_count, rejected_share, shot_by_shot=False)
        in_order = run_story(scene_count, rejected_share, shot_by_shot=True)
        assert staged.pictures == in_order.pictures, "the pictures differ"
        print(
            f"{scene_count} scenes, {rejected_share:.0%} rejected: {staged.changes} changes, and {in_order.changes} "
            f"shot by shot; {staged.paintings} and {in_order.paintings} paintings; "
            f"{staged.clips} and {in_order.clips} clips"
        )


if __name__ == "__main__":
    main()
