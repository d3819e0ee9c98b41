"""The labels by which a report says what became of each case, and filters the cases."""

from dataclasses import dataclass

from ..benchmarks.benchmark import Benchmark
from .results import FailedStage, Row


@dataclass(frozen=True)
class Outcome:
    """One label of a case."""

    label: str
    style: str = ""
    """'pass', 'fail', or empty for a case that is neither."""
    meaning: str = ""
    """Empty where the terms of the scores already explain it."""

    @property
    def slug(self) -> str:
        """Returns the label as a name that CSS can use."""
        return self.label.replace(" ", "-")


def _failure(stage: FailedStage, cause: str) -> Outcome:
    return Outcome(f"failed in {stage}", "fail", cause)


_PASSED = Outcome("passed", "pass", "Every answer that decides the case is the expected one.")
_MEASURED = Outcome("measured", "", "The clip gets a score on each dimension, in place of a pass or a failure.")
_NO_TRIGGER = Outcome("no trigger", "fail", "The clip lowers coverage, and its own scores count only in All videos.")
_FAILED_IN: dict[FailedStage | None, Outcome] = {
    None: Outcome(
        "failed",
        "fail",
        "An answer that decides the case is wrong, or there is no clip. The stage at fault is not known.",
    ),
    "input": _failure("input", "One of the case's own files is missing or unreadable."),
    "parse": _failure("parse", "The likely cause is the state that was read from the history, or an error there."),
    "update": _failure("update", "The likely cause is the predicted state, or an error in predicting it."),
    "edit": _failure("edit", "The likely cause is the future frame, which is wrong too or could not be painted."),
    "render": _failure("render", "The judge fails the clip, or it is missing. No earlier stage was found at fault."),
}
_NO_CLIP = Outcome("no clip", "fail")
_UNSCORED = Outcome("unscored")

OUTCOMES = (_PASSED, _MEASURED, _NO_TRIGGER, *_FAILED_IN.values(), _NO_CLIP, _UNSCORED)
"""Every label, in the order in which a report lists them."""


def outcomes_of(row: Row, benchmark: Benchmark) -> list[Outcome]:
    """Returns a case's labels. One that has no clip also has the stage that failed."""
    if row.status == "unscored":
        return [_UNSCORED]
    if row.status == "no_clip":
        return [_NO_CLIP, _FAILED_IN[row.failed_stage]]
    if benchmark.measures_video:
        return [_NO_TRIGGER if row.failed else _MEASURED]
    return [_FAILED_IN[row.failed_stage] if row.failed else _PASSED]
