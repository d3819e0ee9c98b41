"""Opens results: a run's own, StateBench's `eval.json` or WorldState-Bench's `metrics.json`."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from ...errors import InputError
from ...harness.analysis.bench_export import SIDES
from ...media.files import read_json
from ...state.values import MAX_DOCUMENT_BYTES, Foreign, explain
from ..cases import Benchmark, Dataset, category_key
from ..reports.results import FILE, Generation, GradedAnswer, Results, Row, Setup, status_of
from .statebench import group_of

_Rate = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
_SCORED = {"ses", "scs", "error", "outcome_ok"}
_NO_CLIP = "The results have no row for it."


class _Detail(Foreign):
    category: str
    answer: str | None = None
    reason: str = ""
    passed: bool | None = Field(default=None, alias="pass")


class _Evaluated(Foreign):
    id: str
    difficulty: str = "uncategorised"
    error: str = ""
    ses: bool | None = None
    scs: _Rate | None = None
    state_correct_score: _Rate | None = None
    no_violation_score: _Rate | None = None
    details: dict[str, _Detail] = Field(default_factory=dict)

    def row(self) -> Row:
        facts: Any = {"id": self.id, "category": category_key(self.difficulty)}
        if self.error or self.ses is None:
            return Row(**facts, status="unscored", reason=self.error or "It has no ses.")
        marks = [GradedAnswer(kind="exposure", passed=self.ses)]
        for name, detail in self.details.items():
            if (group := group_of(detail.category)) and group != "exposure":
                passed = (detail.answer or "").lower() == "yes" if detail.passed is None else detail.passed
                marks.append(
                    GradedAnswer(kind=group, question=name, answer=detail.answer, passed=passed, reason=detail.reason)
                )
        given = {"scs": self.scs, "state": self.state_correct_score, "violation": self.no_violation_score}
        rates = {} if marks[1:] else {name: rate for name, rate in given.items() if rate is not None}
        return Row(**facts, status="scored", marks=tuple(marks), rates=rates)


class _Judged(Foreign):
    clip_id: str
    case_id: str = ""
    family: str = "uncategorised"
    outcome_ok: bool
    counter_ok: bool
    outcome_answer: str | None = None
    counter_answer: str | None = None
    any_unanswered: bool = False

    def row(self) -> Row:
        marks = (
            GradedAnswer(
                kind="outcome", answer=self.outcome_answer, passed=None if self.any_unanswered else self.outcome_ok
            ),
            GradedAnswer(kind="counter", answer=self.counter_answer, passed=self.counter_ok),
        )
        pair = self.case_id or self.clip_id.rpartition("-")[0]
        return Row(id=self.clip_id, pair=pair, category=self.family, status=status_of(marks), marks=marks)


def open_results(path: Path, dataset: Dataset | None = None) -> Results:
    """The official tools leave out cases that have no clip; `dataset` brings them back, as failures."""
    if path.is_dir():
        found = [file for name in (FILE, "eval.json", "metrics.json") if (file := path / name).is_file()]
        if not found:
            raise InputError(f"{path}: there is no {FILE}, eval.json or metrics.json. If it is a run, let it finish.")
        path = found[0]
    data = read_json(path, "results", MAX_DOCUMENT_BYTES)
    results = Results.of_json(data, path) if isinstance(data, dict) and "format" in data else _official(data, path)
    if len({row.id for row in results.rows}) < len(results.rows):
        raise InputError(f"{path}: a case has more than one row. Keep one for each.")
    if dataset is None:
        return results
    known = {row.id: row for row in results.rows}
    if dataset.benchmark != results.setup.benchmark or not any(case.id in known for case in dataset.cases):
        raise InputError(f"{path}: none of these results is for a case of {dataset.source}.")
    absent = {"status": "no_clip", "reason": _NO_CLIP}
    rows = [
        known[case.id].but(types=case.types)
        if case.id in known
        else Row.model_validate(
            {"id": case.id, "category": case.category, "pair": case.pair, "types": case.types, **absent}
        )
        for case in dataset.cases
    ]
    return results.but(rows=tuple(rows))


def _official(data: Any, path: Path) -> Results:
    entries = data.get("rows") if isinstance(data, dict) else data
    if not isinstance(entries, list) or not any(isinstance(e, dict) and e.keys() & _SCORED for e in entries):
        raise InputError(f"{path}: this has no rows of a run, an eval.json or a metrics.json.")
    benchmark: Benchmark = "worldstate-bench" if isinstance(data, dict) else "statebench"
    rows = []
    for number, entry in enumerate(entries, 1):
        try:
            rows.append((_Judged if isinstance(data, dict) else _Evaluated).model_validate(entry).row())
        except ValidationError as error:
            raise InputError(f"{path}, row {number}: {explain(error)}") from error
    ids = {row.id for row in rows}
    rows += [
        Row(id=f"{row.pair}-{side}", pair=row.pair, category=row.category, status="no_clip", reason=_NO_CLIP)
        for row in rows
        for side in SIDES
        if row.pair and row.id in (f"{row.pair}-{each}" for each in SIDES) and f"{row.pair}-{side}" not in ids
    ]
    name = path.resolve().parent.name if path.stem in ("eval", "metrics") else path.stem
    return Results(setup=Setup(benchmark=benchmark, generation=Generation(method=name)), rows=tuple(rows))
