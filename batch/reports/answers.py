"""Says which of a case's answers decide whether it passes, and which metrics each answer counts towards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..benchmarks.benchmark import Benchmark
from ..cases import DECIDING_KINDS
from .results import GradedAnswer, Row


@dataclass(frozen=True)
class ExplainedAnswer:
    """One of the judge's answers, with the headings of the metrics that it counts towards."""

    graded: GradedAnswer
    metrics: tuple[str, ...] = ()

    @property
    def expected(self) -> str:
        """Returns the answer that a right clip gets. It is empty for a rating, which is never right or wrong."""
        return "" if self.graded.kind == "rating" else self.graded.expected


@dataclass(frozen=True)
class AnswerGroup:
    """Those of a case's answers that play the same part in its result."""

    title: str
    answers: list[ExplainedAnswer]
    decides: bool = False
    """Whether these answers pass or fail the case. No others are shown as a pass or a failure."""


class _Titles(NamedTuple):
    deciding: str
    aside: str
    unexposed: str


_JUDGED_TITLES = _Titles(
    deciding="These decide the case",
    aside="Not counted towards a pass or a failure",
    unexposed="Not counted, because the clip is not exposed",
)
_MEASURED_TITLES = _Titles(
    deciding="The trigger, which decides whether the clip's scores count",
    aside="Ratings, which are not counted as a pass or a failure",
    unexposed="Not counted, because there was no trigger",
)


def group_answers(row: Row, unit: Sequence[Row], benchmark: Benchmark) -> list[AnswerGroup]:
    """Returns a case's answers in groups, with those that decide it first. `unit` has the row and its twin."""
    if row.status != "scored":
        answers = [ExplainedAnswer(graded) for graded in row.marks]
        return [AnswerGroup("Not counted, because the case is unscored", answers)] if answers else []

    is_exposed = all(row.passes("exposure"))
    titles = _MEASURED_TITLES if benchmark.measures_video else _JUDGED_TITLES
    deciding = AnswerGroup(titles.deciding, [], decides=True)
    aside = AnswerGroup(titles.aside, [])
    ignored = AnswerGroup("Not counted" if is_exposed else titles.unexposed, [])
    for graded, metrics in zip(row.marks, benchmark.metrics_by_answer(row, unit), strict=True):
        is_gated_out = not is_exposed and graded.kind != "exposure"
        if graded.passed is None or is_gated_out:
            ignored.answers.append(ExplainedAnswer(graded))
            continue
        headings = tuple(heading for metric, heading in benchmark.metrics.items() if metric in metrics)
        group = deciding if graded.kind in DECIDING_KINDS else aside
        group.answers.append(ExplainedAnswer(graded, headings))
    return [group for group in (deciding, aside, ignored) if group.answers]
