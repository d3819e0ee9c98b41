"""Answers a question by its glances: one short question about one frame at a time, which a small VLM can manage."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image

from ..backends.protocols import VLM, Monitor, View, p_yes
from ..media.images import Picture, image_hash
from ..state.checklist import Glance, Question

TELLING = 2
"""Frames, beside the last, in which something forbidden is looked for."""
DOUBT = 2.3
"""Asked "how many", a small model leans to more. One too many must be this much likelier than the right number."""
_MOST = 9
_GRID, _STEP, _LEAST = (96, 64), 28, 0.002


def _cells(frame: Picture) -> np.ndarray:
    return np.asarray(frame.convert("RGB").resize(_GRID, Image.Resampling.BOX), np.int16)


def _unlike(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.abs(first - second).max(axis=2) > _STEP


def is_frozen(frames: Sequence[Picture]) -> bool:
    first = _cells(frames[0])
    return all(_unlike(first, _cells(frame)).mean() <= _LEAST for frame in frames[1:])


def telling_frames(frames: Sequence[Picture], most: int = TELLING) -> list[Picture]:
    """Those that show most of what neither the first nor the last does, in order, and then the last."""
    cells = [_cells(frame) for frame in frames]
    new, chosen = [_unlike(each, cells[0]) & _unlike(each, cells[-1]) for each in cells], list[int]()
    while len(chosen) < most and max(areas := [each.mean() for each in new]) > _LEAST:
        chosen.append(int(np.argmax(areas)))
        new = [unseen & _unlike(each, cells[chosen[-1]]) for unseen, each in zip(new, cells, strict=True)]
    return [*(frames[index] for index in sorted(chosen)), frames[-1]]


class Glancer:
    def __init__(self, vlm: VLM, frames: Sequence[Picture], monitor: Monitor) -> None:
        self._vlm, self._frames, self._monitor = vlm, frames, monitor
        self._views: dict[str, View] = {}
        self._answers: dict[tuple[int, Glance], float] = {}
        self._telling = cache(lambda: telling_frames(frames))

    def p_yes(self, question: Question) -> float:
        """Every glance must hold: in the last frame or, for a question about the whole clip, in any one."""
        anywhere = question.scope == "clip" and question.group == "violation"
        frames = self._telling() if anywhere else self._frames[-1:]
        return max(min(self._once(frame, glance) for glance in question.glances) for frame in frames)

    def _once(self, frame: Picture, glance: Glance) -> float:
        if (id(frame), glance) not in self._answers:
            self._answers[id(frame), glance] = self._look(frame, glance)
        return self._answers[id(frame), glance]

    def _view(self, frame: Picture) -> View:
        if (key := image_hash(frame)) not in self._views:
            self._views[key] = self._vlm.view([frame], self._monitor)
        return self._views[key]

    def _look(self, frame: Picture, glance: Glance) -> float:
        seen = Glance(ask="seen", one=glance.one, many=glance.many, count=glance.count)
        match glance.ask:
            case "change":
                return float(not is_frozen(self._frames))
            case "seen":
                return p_yes(self._view(frame), glance.presence)
            case "unseen":
                return 1 - self._once(frame, seen)
            case "open" | "closed":
                orders = (("open", "closed"), ("closed", "open"))
                odds = [self._view(frame).choose([f"Is the {glance.one} {a} or {b}?"], (a, b)) for a, b in orders]
                opened = (odds[0][0] + odds[1][1]) / 2
                return opened if glance.ask == "open" else 1 - opened
            case "left" | "right":
                # It cannot tell left from right, but it can tell which half has the thing.
                edges = ((0, frame.width // 2), (frame.width // 2, frame.width))
                left, right = (
                    p_yes(self._view(frame.crop((a, 0, b, frame.height))), glance.presence) for a, b in edges
                )
                return (left if glance.ask == "left" else right) / (left + right or 1)
        if glance.count >= _MOST:
            return float(glance.ask == "count")
        numbers = [str(number) for number in range(1, min(_MOST, glance.count + 2) + 1)]
        return _counted(glance, self._view(frame).choose([f"How many {glance.many} are in this image?"], numbers))


def _counted(glance: Glance, odds: list[float]) -> float:
    right, more = odds[glance.count - 1], max(odds[glance.count :]) / DOUBT
    if glance.ask == "more":
        return more / (right + more or 1)
    return right / (right + max([more, *odds[: glance.count - 1]]) or 1)
