"""Answers questions for a small VLM, which can manage only one short question about one frame at a time."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from num2words import num2words

from ..backends.protocols import VLM, Monitor, View, p_yes
from ..media.images import Picture, image_hash
from ..media.moments import changed_cells, coarse_grid
from ..state.checklist import FrameCheck, Question
from ..state.state import name_words
from .frame_questions import FrameQuestion, When
from .motion import MIN_CHANGE, is_frozen

MAX_MIDDLE_FRAMES = 2
"""How many frames, beside the last, are searched for something that may happen at any time."""
OVERCOUNT_BIAS = 2.3
"""A small model leans to larger numbers. One too many must be this much likelier than the right number."""
MAX_COUNTED = 8
"""Above this, a small model can tell only that a number is far out."""
NEUTRAL_AGREEMENT = 0.6
"""How far a small model agrees with a statement that the frame neither shows nor rules out."""

_MIN_DISAGREEMENT = 1e-6
_NEGATIONS = {"no", "not", "nobody", "nothing", "none"}
_ONE_QUALITY = re.compile(r"(?P<thing>the .+) is (?P<quality>\w+)\.?", re.IGNORECASE)


def informative_frames(frames: Sequence[Picture], most: int = MAX_MIDDLE_FRAMES) -> list[Picture]:
    """Returns the frames that show most of what neither the first nor the last does, in order, and then the last."""
    grids = [coarse_grid(frame) for frame in frames]
    # For each frame, the cells that look like no frame that is accounted for.
    novel_cells = [changed_cells(grid, grids[0]) & changed_cells(grid, grids[-1]) for grid in grids]
    chosen: list[int] = []
    while len(chosen) < most:
        novel_areas = [cells.mean() for cells in novel_cells]
        if max(novel_areas) <= MIN_CHANGE:
            break
        best = int(np.argmax(novel_areas))
        chosen.append(best)
        novel_cells = [cells & changed_cells(grid, grids[best]) for cells, grid in zip(novel_cells, grids, strict=True)]
    middle_frames = [frames[index] for index in sorted(chosen)]
    return [*middle_frames, frames[-1]]


class FrameChecker:
    """Asks a small VLM about single frames of one clip, and combines its answers into a probability for a question.

    A probability is None where the model cannot tell.
    """

    def __init__(self, vlm: VLM, frames: Sequence[Picture], monitor: Monitor) -> None:
        self._vlm = vlm
        self._frames = frames
        self._monitor = monitor
        # What has been asked already. Agreements and results are keyed by the `id` of a frame.
        self._views: dict[str, View] = {}
        self._agreements: dict[tuple[int, str], float] = {}
        self._check_results: dict[tuple[int, FrameCheck], float | None] = {}

    def p_yes(self, question: Question) -> float | None:
        """Returns the probability of yes for a question that comes with its own frame checks.

        All of them must hold: in the last frame or, for a violation anywhere in the clip, in any one frame.
        """
        if question.group == "exposure":
            return self._p_exposed(question.glances)
        if question.scope == "clip" and question.group == "violation":
            frames: Sequence[Picture] = self._informative_frames
        else:
            frames = self._frames[-1:]
        return _combine([self._p_all_hold(frame, question.glances) for frame in frames], max)

    def p_reworded(self, question: Question, reworded: FrameQuestion) -> float | None:
        """Returns the probability of yes for a question that the reasoner has reworded for single frames."""
        when = _when_to_look(question, reworded)
        frames = self._frames_at(when)
        if reworded.checks:
            probabilities = [self._p_all_hold(frame, reworded.checks) for frame in frames]
        else:
            probabilities = [self._p_statement(frame, reworded.if_yes, [reworded.if_no]) for frame in frames]
        if when == "all the time":
            return _combine(probabilities, min)
        return _combine(probabilities, max)

    def p_statements(self, question: Question) -> dict[str, float]:
        """Returns the probability of each option, where the options are statements about the last frame.

        What the expected statement does not get goes to its strongest rival.
        """
        frame = self._frames[-1]
        rivals = [option for option in question.options if option != question.expected]
        p_expected = self._p_statement(frame, question.expected, rivals)
        strongest_rival = min(rivals, key=lambda rival: self._p_statement(frame, question.expected, [rival]))
        probabilities = dict.fromkeys(question.options, 0.0)
        probabilities[question.expected] = p_expected
        probabilities[strongest_rival] = 1 - p_expected
        return probabilities

    @cached_property
    def is_frozen(self) -> bool:
        """Whether nothing in the clip moves. A single picture is not frozen, since it has no motion to lack."""
        return len(self._frames) > 1 and is_frozen(self._frames)

    @cached_property
    def _informative_frames(self) -> list[Picture]:
        return informative_frames(self._frames)

    def _frames_at(self, when: When) -> Sequence[Picture]:
        if when == "at the end":
            return self._frames[-1:]
        if when == "at the start":
            return self._frames[:1]
        return [self._frames[0], *self._informative_frames]

    def _view(self, frame: Picture) -> View:
        key = image_hash(frame)
        if key not in self._views:
            self._views[key] = self._vlm.view([frame], self._monitor)
        return self._views[key]

    def _p_exposed(self, checks: Sequence[FrameCheck]) -> float | None:
        """Motion is not enough. The last frame must also show one of the things that the action leads to."""
        if self.is_frozen:
            return 0.0
        return _combine([self._p_check(self._frames[-1], check) for check in checks], max)

    def _p_statement(self, frame: Picture, statement: str, rivals: Sequence[str]) -> float:
        """Returns the probability that the statement, and none of its rivals, is true of the frame.

        A small model agrees with a denial as readily as with its opposite, so only assertions are put to it.
        """
        rival_agreements = [self._agreement(frame, rival) for rival in rivals if not _is_denial(rival)]
        if _is_denial(statement) and rival_agreements:
            return _share(NEUTRAL_AGREEMENT, max(rival_agreements))
        probability = _share(self._agreement(frame, statement), max([NEUTRAL_AGREEMENT, *rival_agreements]))
        if len(rivals) != 1:
            return probability

        # Where one word tells the statements apart, asking which of the two words holds gives a second opinion.
        own = _ONE_QUALITY.fullmatch(statement)
        other = _ONE_QUALITY.fullmatch(rivals[0])
        if own is None or other is None or own["thing"] != other["thing"]:
            return probability
        thing = own["thing"][len("the ") :]
        second_opinion = self._p_quality(frame, thing, own["quality"], other["quality"])
        return (probability + second_opinion) / 2

    def _p_quality(self, frame: Picture, thing: str, quality: str, opposite: str) -> float:
        """Asks which of two qualities a thing has. It asks in both orders, since an unsure model goes by position."""
        view = self._view(frame)
        as_first = view.choose([f"Is the {thing} {quality} or {opposite}?"], (quality, opposite))[0]
        as_second = view.choose([f"Is the {thing} {opposite} or {quality}?"], (opposite, quality))[1]
        return (as_first + as_second) / 2

    def _agreement(self, frame: Picture, statement: str) -> float:
        key = (id(frame), statement)
        if key not in self._agreements:
            question = f"Is this true of the image: {statement.rstrip('.')}?"
            self._agreements[key] = p_yes(self._view(frame), question)
        return self._agreements[key]

    def _p_all_hold(self, frame: Picture, checks: Sequence[FrameCheck]) -> float | None:
        return _combine([self._p_check(frame, check) for check in checks], min)

    def _p_check(self, frame: Picture, check: FrameCheck) -> float | None:
        key = (id(frame), check)
        if key not in self._check_results:
            self._check_results[key] = self._run_check(frame, check)
        return self._check_results[key]

    def _run_check(self, frame: Picture, check: FrameCheck) -> float | None:
        match check.ask:
            case "change":
                return 0.0 if self.is_frozen else 1.0
            case "seen":
                return p_yes(self._view(frame), check.presence)
            case "unseen":
                p_seen = self._p_check(frame, check.but(ask="seen")) or 0.0
                return 1 - p_seen
            case "open":
                return self._p_quality(frame, check.one, "open", "closed")
            case "closed":
                return 1 - self._p_quality(frame, check.one, "open", "closed")
            case "left" | "right":
                return self._p_side(frame, check)
            case "count" | "more":
                return self._p_count(frame, check)

    def _p_side(self, frame: Picture, check: FrameCheck) -> float:
        """A small model cannot tell left from right, but it can tell which half of the frame has the thing."""
        middle = frame.width // 2
        left_half = frame.crop((0, 0, middle, frame.height))
        right_half = frame.crop((middle, 0, frame.width, frame.height))
        p_left = p_yes(self._view(left_half), check.presence)
        p_right = p_yes(self._view(right_half), check.presence)
        if check.ask == "left":
            return _share(p_left, p_right)
        return _share(p_right, p_left)

    def _p_count(self, frame: Picture, check: FrameCheck) -> float | None:
        """Compares the statement of the expected number with those of the numbers beside it."""

        def odds_of(count: int) -> float:
            agreement = self._agreement(frame, _count_statement(check, count))
            return agreement / max(1 - agreement, _MIN_DISAGREEMENT)

        expected_odds = odds_of(check.count)
        if check.count > MAX_COUNTED:
            far_fewer_odds = max(odds_of(1), odds_of(check.count // 3))
            p_roughly_right = _share(expected_odds, far_fewer_odds)
            if check.ask == "count" and p_roughly_right < 0.5:
                return p_roughly_right
            return None
        if check.ask == "more":
            return _share(odds_of(check.count + 1) / OVERCOUNT_BIAS, expected_odds)
        neighbours = [count for count in (check.count - 1, check.count + 1) if count > 0]
        return _share(expected_odds, max(odds_of(count) for count in neighbours))


def _when_to_look(question: Question, reworded: FrameQuestion) -> When:
    """A scope that the question was given counts for more than the time that the reasoner read in it."""
    if question.scope == "end":
        return "at the end"
    if question.scope == "start":
        return "at the start"
    # Some frame nearly always shows the right number by chance, so an exact count is taken at the end.
    is_exact_count = bool(reworded.checks) and reworded.checks[-1].ask == "count"
    if is_exact_count and reworded.when == "any time":
        return "at the end"
    return reworded.when


def _count_statement(check: FrameCheck, count: int) -> str:
    if count == 1:
        return f"there is exactly one {check.one}"
    return f"there are exactly {num2words(count)} {check.many}"


def _is_denial(statement: str) -> bool:
    return not _NEGATIONS.isdisjoint(name_words(statement))


def _share(weight: float, rival_weight: float) -> float:
    """Returns the first weight's share of the two."""
    total = weight + rival_weight
    if total == 0:
        return 0.0
    return weight / total


def _combine(probabilities: Sequence[float | None], pick: Callable[[Sequence[float]], float]) -> float | None:
    """Returns the least or greatest probability, or None if an unknown one could have turned the answer round."""
    known = [probability for probability in probabilities if probability is not None]
    if len(known) == len(probabilities):
        return pick(known)
    yes_if_unknown_is_false = pick([*known, 0.0]) > 0.5
    yes_if_unknown_is_true = pick([*known, 1.0]) > 0.5
    if known and yes_if_unknown_is_false == yes_if_unknown_is_true:
        return pick(known)
    return None
