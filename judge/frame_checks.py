"""Answers questions for a small VLM, which can manage one short question about one frame at a time."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from num2words import num2words

from ..backends.protocols import VLM, Monitor, View, p_yes
from ..media.images import Picture, image_hash
from ..media.moments import cells_of, unlike
from ..state.checklist import FrameCheck, Question
from ..state.state import name_words
from .opposites import FrameQuestion, When

TELLING = 2
"""Frames, beside the last, in which something that may happen at any time is looked for."""
DOUBT = 2.3
"""A small model leans to more. One too many must be this much likelier than the right number."""
MAX_COUNTED = 8
"""Above this, a small model can tell only that a number is far out."""
USUAL_AGREEMENT = 0.6
"""How far a small model agrees with a statement that the frame neither shows nor rules out."""

_LEAST_CHANGE = 0.002
_NEGATIONS = {"no", "not", "nobody", "nothing", "none"}
_ONE_QUALITY = re.compile(r"(?P<thing>the .+) is (?P<quality>\w+)\.?", re.IGNORECASE)


def is_frozen(frames: Sequence[Picture]) -> bool:
    first = cells_of(frames[0])
    return all(unlike(first, cells_of(frame)).mean() <= _LEAST_CHANGE for frame in frames[1:])


def telling_frames(frames: Sequence[Picture], most: int = TELLING) -> list[Picture]:
    """Those that show most of what neither the first nor the last does, in order, and then the last."""
    cells = [cells_of(frame) for frame in frames]
    new = [unlike(each, cells[0]) & unlike(each, cells[-1]) for each in cells]
    chosen: list[int] = []
    while len(chosen) < most:
        areas = [each.mean() for each in new]
        if max(areas) <= _LEAST_CHANGE:
            break
        chosen.append(int(np.argmax(areas)))
        new = [unseen & unlike(each, cells[chosen[-1]]) for unseen, each in zip(new, cells, strict=True)]
    return [*(frames[index] for index in sorted(chosen)), frames[-1]]


def _share(belief: float, rival: float) -> float:
    return belief / (belief + rival or 1)


def _is_denial(statement: str) -> bool:
    return not _NEGATIONS.isdisjoint(name_words(statement))


class FrameChecker:
    """Looks at the frames of one clip. A belief is None where the model cannot tell."""

    def __init__(self, vlm: VLM, frames: Sequence[Picture], monitor: Monitor) -> None:
        self._vlm, self._frames, self._monitor = vlm, frames, monitor
        self._views: dict[str, View] = {}
        self._answers: dict[tuple[int, FrameCheck | str], float | None] = {}

    def p_yes(self, question: Question) -> float | None:
        """By the question's own glances. All must hold: in the last frame or, for a violation, in any one."""
        if question.group == "exposure":
            return self._p_exposed(question.glances)
        anywhere = question.scope == "clip" and question.group == "violation"
        frames = self._telling if anywhere else self._frames[-1:]
        return _best([self._all_hold(frame, question.glances) for frame in frames], max)

    def p_recast(self, question: Question, check: FrameQuestion) -> float | None:
        """A scope that the question was given counts for more than the time that the reasoner read in it."""
        times: dict[str, When] = {"end": "at the end", "start": "at the start"}
        when = times.get(question.scope, check.when)
        if check.glances:
            # Some frame nearly always shows the right number by chance, so an exact count is taken at the end.
            if when == "any time" and check.glances[-1].ask == "count":
                when = "at the end"
            beliefs = [self._all_hold(frame, check.glances) for frame in self._frames_for(when)]
        else:
            beliefs = [self._p_first(frame, check.yes, [check.no]) for frame in self._frames_for(when)]
        return _best(beliefs, min if when == "all the time" else max)

    def p_statements(self, question: Question) -> dict[str, float]:
        """For a question whose options are statements about the last frame. The strongest rival takes the rest."""
        frame = self._frames[-1]
        rivals = [option for option in question.options if option != question.expected]
        belief = self._p_first(frame, question.expected, rivals)
        strongest = min(rivals, key=lambda rival: self._p_first(frame, question.expected, [rival]))
        return dict.fromkeys(question.options, 0.0) | {question.expected: belief, strongest: 1 - belief}

    @cached_property
    def is_frozen(self) -> bool:
        """A single picture is not: it has no motion to lack."""
        return len(self._frames) > 1 and is_frozen(self._frames)

    @cached_property
    def _telling(self) -> list[Picture]:
        return telling_frames(self._frames)

    def _frames_for(self, when: When) -> Sequence[Picture]:
        if when == "at the end":
            return self._frames[-1:]
        if when == "at the start":
            return self._frames[:1]
        return [self._frames[0], *self._telling]

    def _p_exposed(self, glances: Sequence[FrameCheck]) -> float | None:
        """Motion is not enough. The last frame must also show one of the things that the action leads to."""
        if self.is_frozen:
            return 0.0
        return _best([self._once(self._frames[-1], frame_check) for frame_check in glances], max)

    def _p_first(self, frame: Picture, statement: str, rivals: Sequence[str]) -> float:
        """A small model agrees with a denial as readily as with its opposite, so only assertions are put to it."""
        asserted = [self._agreement(frame, rival) for rival in rivals if not _is_denial(rival)]
        if _is_denial(statement) and asserted:
            return _share(USUAL_AGREEMENT, max(asserted))
        belief = _share(self._agreement(frame, statement), max([USUAL_AGREEMENT, *asserted]))
        # Where one word tells the statements apart, asking which of the two words holds gives a second opinion.
        pair = [_ONE_QUALITY.fullmatch(each) for each in (statement, *rivals)]
        if len(pair) == 2 and pair[0] and pair[1] and pair[0]["thing"] == pair[1]["thing"]:
            thing = pair[0]["thing"][len("the ") :]
            return (belief + self._p_either(frame, thing, pair[0]["quality"], pair[1]["quality"])) / 2
        return belief

    def _p_either(self, frame: Picture, thing: str, quality: str, opposite: str) -> float:
        """Asked in both orders, since a model that cannot tell goes by position."""
        view = self._view(frame)
        as_first = view.choose([f"Is the {thing} {quality} or {opposite}?"], (quality, opposite))[0]
        as_second = view.choose([f"Is the {thing} {opposite} or {quality}?"], (opposite, quality))[1]
        return (as_first + as_second) / 2

    def _agreement(self, frame: Picture, statement: str) -> float:
        if (id(frame), statement) not in self._answers:
            question = f"Is this true of the image: {statement.rstrip('.')}?"
            self._answers[id(frame), statement] = p_yes(self._view(frame), question)
        return self._answers[id(frame), statement] or 0.0

    def _all_hold(self, frame: Picture, glances: Sequence[FrameCheck]) -> float | None:
        return _best([self._once(frame, frame_check) for frame_check in glances], min)

    def _once(self, frame: Picture, frame_check: FrameCheck) -> float | None:
        if (id(frame), frame_check) not in self._answers:
            self._answers[id(frame), frame_check] = self._look(frame, frame_check)
        return self._answers[id(frame), frame_check]

    def _view(self, frame: Picture) -> View:
        key = image_hash(frame)
        if key not in self._views:
            self._views[key] = self._vlm.view([frame], self._monitor)
        return self._views[key]

    def _look(self, frame: Picture, frame_check: FrameCheck) -> float | None:
        match frame_check.ask:
            case "change":
                return float(not self.is_frozen)
            case "seen":
                return p_yes(self._view(frame), frame_check.presence)
            case "unseen":
                return 1 - (self._once(frame, frame_check.but(ask="seen")) or 0.0)
            case "open" | "closed":
                opened = self._p_either(frame, frame_check.one, "open", "closed")
                return opened if frame_check.ask == "open" else 1 - opened
            case "left" | "right":
                # It cannot tell left from right, but it can tell which half has the thing.
                edges = ((0, frame.width // 2), (frame.width // 2, frame.width))
                halves = [frame.crop((start, 0, end, frame.height)) for start, end in edges]
                left, right = (p_yes(self._view(half), frame_check.presence) for half in halves)
                return _share(left, right) if frame_check.ask == "left" else _share(right, left)
        return self._p_number(frame, frame_check)

    def _p_number(self, frame: Picture, frame_check: FrameCheck) -> float | None:
        """Compares the statement of the right number with those of the numbers beside it."""

        def odds(count: int) -> float:
            things = (
                f"is exactly one {frame_check.one}"
                if count == 1
                else f"are exactly {num2words(count)} {frame_check.many}"
            )
            agreement = self._agreement(frame, f"there {things}")
            return agreement / max(1 - agreement, 1e-6)

        count, right = frame_check.count, odds(frame_check.count)
        if count > MAX_COUNTED:
            rough = _share(right, max(odds(1), odds(count // 3)))
            return rough if frame_check.ask == "count" and rough < 0.5 else None
        if frame_check.ask == "more":
            return _share(odds(count + 1) / DOUBT, right)
        return _share(right, max(odds(other) for other in (count - 1, count + 1) if other))


def _best(beliefs: Sequence[float | None], pick: Callable[[Sequence[float]], float]) -> float | None:
    """The least or the greatest belief. None, if one that is unknown could have turned the answer round."""
    known = [belief for belief in beliefs if belief is not None]
    if len(known) == len(beliefs):
        return pick(known)
    lowest, highest = pick([*known, 0.0]), pick([*known, 1.0])
    return pick(known) if known and (lowest > 0.5) == (highest > 0.5) else None
