"""Says which of a case's answers decide whether it passes, and which metrics each answer counts towards."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..benchmarks.benchmark import Benchmark
from .results import DECIDING_KINDS, GradedAnswer, Row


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


def group_answers(row: Row, unit: Sequence[Row], benchmark: Benchmark) -> list[AnswerGroup]:
    """Returns a case's answers in groups, with those that decide it first. `unit` has the row and its twin."""
    if row.status != "scored":
        answers = [ExplainedAnswer(graded) for graded in row.marks]
        return [AnswerGroup("Not counted, because the case is unscored", answers)] if answers else []

    is_exposed = all(row.passes("exposure"))
    deciding = AnswerGroup("These decide the case", [], decides=True)
    aside = AnswerGroup("Not counted towards a pass or a failure", [])
    ignored = AnswerGroup("Not counted" if is_exposed else "Not counted, because the exposure failed", [])
    for graded, metrics in zip(row.marks, benchmark.metrics_by_answer(row, unit), strict=True):
        is_gated_out = not is_exposed and graded.kind != "exposure"
        if graded.passed is None or is_gated_out:
            ignored.answers.append(ExplainedAnswer(graded))
            continue
        headings = tuple(heading for metric, heading in benchmark.metrics.items() if metric in metrics)
        group = deciding if graded.kind in DECIDING_KINDS else aside
        group.answers.append(ExplainedAnswer(graded, headings))
    return [group for group in (deciding, aside, ignored) if group.answers]
