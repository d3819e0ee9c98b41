"""Finds, without a model, where a clip jumps to another view, and measures how far apart two keyframes are."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image

from ..media.images import Picture
from ..state.checklist import Answer, Question, Verdict

_GRID = (32, 18)
_CONTRAST_PERCENTILE = 70
_MIN_CONTRAST = 6
"""In 8-bit levels. It keeps the grain of a flat picture from being magnified."""
_CELL_TOLERANCE = 0.7
"""How far a cell may change, in units of its picture's contrast, and still count as the same."""

_MIN_JUMP = 0.25
"""The share of the picture that must differ from one frame to the next at a cut."""
_MIN_ABRUPTNESS = 3.0
"""By how many times that share must exceed the usual one around it, so that a fast pan is no cut."""
_NEIGHBOURS = 4
"""How many frames on each side say what is usual."""


def _layout(frame: Picture) -> np.ndarray:
    """Returns a coarse grid free of brightness, contrast and tint, so that a light going out changes little."""
    grid = frame.resize(_GRID, Image.Resampling.BOX, reducing_gap=2)
    cells = np.asarray(grid.convert("RGB"), np.float32)
    centred = cells - np.median(cells, axis=(0, 1))
    contrast = np.percentile(np.abs(centred), _CONTRAST_PERCENTILE, axis=(0, 1))
    return centred / (contrast + _MIN_CONTRAST)


def _share_changed(first: np.ndarray, second: np.ndarray) -> float:
    change_per_cell = np.abs(first - second).max(axis=2)
    return float((change_per_cell > _CELL_TOLERANCE).mean())


def layout_distance(first: Picture, second: Picture) -> float:
    """Returns the share of the picture, from 0 to 1, whose layout differs between two frames."""
    return _share_changed(_layout(first), _layout(second))


class CutFinder:
    """Finds the cuts in a clip that it is given one frame at a time."""

    def __init__(self) -> None:
        self._previous_layout: np.ndarray | None = None
        self._changes: list[float] = []

    def add_frame(self, frame: Picture) -> None:
        """Takes the clip's next frame."""
        layout = _layout(frame)
        if self._previous_layout is not None:
            self._changes.append(_share_changed(self._previous_layout, layout))
        self._previous_layout = layout

    @property
    def cuts(self) -> tuple[int, ...]:
        """The frames that begin another view, counted from 0."""
        return tuple(index + 1 for index in range(len(self._changes)) if self._is_cut(index))

    def _is_cut(self, index: int) -> bool:
        """Returns whether the change from frame `index` to the next is both large and abrupt."""
        earlier = self._changes[max(0, index - _NEIGHBOURS) : index]
        later = self._changes[index + 1 : index + 1 + _NEIGHBOURS]
        if not earlier and not later:
            return False
        usual_change = float(np.median(earlier + later))
        return self._changes[index] > max(_MIN_JUMP, _MIN_ABRUPTNESS * usual_change)


def find_cuts(frames: Iterable[Picture]) -> tuple[int, ...]:
    """Returns the frames of a clip that begin another view, counted from 0."""
    finder = CutFinder()
    for frame in frames:
        finder.add_frame(frame)
    return finder.cuts


def with_cuts(verdict: Verdict, cuts: Sequence[int]) -> Verdict:
    """Returns the verdict with a failure added if there are cuts. A clip that jumps fails, whatever else is true."""
    if not cuts:
        return verdict
    question = Question(
        text=f"Is it one unbroken shot? It cuts at frame {cuts[0]}.",
        group="violation",
        remedy="It is one continuous shot from one camera.",
    )
    failure = Answer(question=question, status="fail", answer="no")
    return Verdict.of((*verdict.answers, failure), verdict.judge, verdict.draft)
