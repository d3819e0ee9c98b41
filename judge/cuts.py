"""Checks that need no model: whether a clip jumps, and how far apart two keyframes are."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image

from ..media.images import Picture
from ..state.checklist import Answer, Question, Verdict

_GRID = (32, 18)
_JUMP = 0.25
"""The share of the picture that must differ from one frame to the next."""
_ABRUPT = 3.0
"""And by how many times more than it does around them, so that a fast pan is no cut."""
_AROUND = 4


def _layout(frame: Picture) -> np.ndarray:
    """Free of brightness, contrast and tint, so that a light going out changes little."""
    cells = np.asarray(frame.convert("RGB").resize(_GRID, Image.Resampling.BOX), np.float32)
    centred = cells - np.median(cells, axis=(0, 1))
    return centred / (np.percentile(np.abs(centred), 70, axis=(0, 1)) + 6)


def _apart(first: np.ndarray, second: np.ndarray) -> float:
    return float((np.abs(first - second).max(axis=2) > 0.7).mean())


def distance(first: Picture, second: Picture) -> float:
    """From 0 to 1: the share of the picture whose layout differs."""
    return _apart(_layout(first), _layout(second))


class CutFinder:
    """Is shown a clip's frames one at a time."""

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._steps: list[float] = []

    def see(self, frame: Picture) -> None:
        layout = _layout(frame)
        if self._previous is not None:
            self._steps.append(_apart(self._previous, layout))
        self._previous = layout

    @property
    def cuts(self) -> tuple[int, ...]:
        """The frames that begin another view, counted from 0."""
        steps, found = self._steps, []
        for at, step in enumerate(steps):
            around = steps[max(0, at - _AROUND) : at] + steps[at + 1 : at + 1 + _AROUND]
            if around and step > max(_JUMP, _ABRUPT * float(np.median(around))):
                found.append(at + 1)
        return tuple(found)


def find_cuts(frames: Iterable[Picture]) -> tuple[int, ...]:
    finder = CutFinder()
    for frame in frames:
        finder.see(frame)
    return finder.cuts


def with_cuts(verdict: Verdict, cuts: Sequence[int]) -> Verdict:
    """A clip that jumps has failed, whatever else is true of it."""
    if not cuts:
        return verdict
    text = f"Is it one unbroken shot? It cuts at frame {cuts[0]}."
    question = Question(text=text, group="violation", remedy="It is one continuous shot from one camera.")
    return Verdict.of(
        (*verdict.answers, Answer(question=question, status="fail", answer="no")), verdict.judge, verdict.draft
    )
