"""The benchmarks' metrics, their intervals, and the comparison of two runs."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ...errors import InputError
from ...judge.statistics import interval, mcnemar, permutation_p, rates_of, resampled
from ...memory.dimensions import MBENCH, STORY, m_score
from ..cases import MEASURED, Benchmark
from .results import Results, Row

METRICS: dict[Benchmark, dict[str, str]] = {
    "statebench": {"ses": "SES", "sc": "SC", "hr": "HR", "scs": "SCS", "scs_all": "SCS-All"},
    "worldstate-bench": {
        "end_follow": "EndFollow",
        "pair_follow": "PairFollow",
        "twin_contrast": "TwinContrast",
        "strict": "Strict",
        "cnt_absent": "CntAbsent",
        "pair_strict": "PairStrict",
        "initial": "Initial scene",
        "action": "Action",
    },
    "mbench": {name: name.removesuffix("_consistency").replace("_", " ").capitalize() for name in MBENCH},
    "st-bench": {name: name.replace("_", " ").capitalize() for name in STORY},
}
_PASS_OR_FAIL = {"ses", *METRICS["worldstate-bench"]}

Tally = dict[str, tuple[float, float]]
"""What one case adds to each metric's numerator and denominator."""


def _continuation(row: Row, pooled: bool) -> Tally:
    """Equations 6 to 9 of the StateAgent paper. They pool questions; its table, like its code, averages cases."""
    if row.status == "unscored":
        return {}
    if row.status == "no_clip" or not all(row.passes("exposure")):
        return {"ses": (0, 1), "scs_all": (0, 1)}
    answers = {"state": [*row.passes("state")], "violation": [*row.passes("violation")]}
    answers["scs"] = answers["state"] + answers["violation"]
    rates = {**row.rates, **{name: sum(passes) / len(passes) for name, passes in answers.items() if passes}}
    tally: Tally = {"ses": (1, 1), **({"scs_all": (rates["scs"], 1)} if "scs" in rates else {})}
    for metric, name in (("sc", "state"), ("hr", "violation"), ("scs", "scs")):
        if name in rates:
            weight = len(answers[name]) if pooled else 1
            tally[metric] = weight * (1 - rates[name] if metric == "hr" else rates[name]), weight
    return tally


def _twin(row: Row) -> dict[str, bool]:
    if row.status != "scored":
        return dict.fromkeys(("end_follow", "cnt_absent", "strict"), False) if row.status == "no_clip" else {}
    follows, absent = all(row.passes("outcome")), all(row.passes("counter"))
    beside = {kind: all(passes) for kind in ("initial", "action") if (passes := [*row.passes(kind)])}
    return {"end_follow": follows, "cnt_absent": absent, "strict": follows and absent, **beside}


def _pair(rows: Sequence[Row]) -> dict[str, bool]:
    """A twin without a clip fails the pair, whatever became of the other."""
    statuses = {row.status for row in rows}
    if len(rows) != 2 or statuses != {"scored"}:
        failed = len(rows) == 2 and "no_clip" in statuses
        return dict.fromkeys(("pair_follow", "pair_strict", "twin_contrast"), False) if failed else {}
    first, second = map(_twin, rows)
    answers = [mark.answer for row in rows for mark in row.marks if mark.kind == "outcome"]
    return {
        "pair_follow": first["end_follow"] and second["end_follow"],
        "pair_strict": first["strict"] and second["strict"],
        **({} if None in answers else {"twin_contrast": answers[0] != answers[1]}),
    }


def _measured(row: Row) -> Tally:
    """Coverage is of the cases that have a trigger, and reliability of those that met it, or have none."""
    gated, triggered = row.id.endswith(":text"), row.status == "scored" and all(row.passes("exposure"))
    tally: Tally = {}
    for name in row.dimensions if row.status != "unscored" else ():
        tally |= {f"{name} coverage": (triggered, 1)} if gated else {}
        value = 0.0 if row.status == "no_clip" and not gated else row.rates.get(name)
        tally |= (
            {}
            if value is None
            else {f"{name} score": (value, 1), **({name: (value, 1)} if triggered or not gated else {})}
        )
    return tally


def _parts(metric: str) -> list[str]:
    """The rates that a metric is made of."""
    return [metric, f"{metric} coverage"]


def _combined(rates: np.ndarray) -> np.ndarray:
    """The rate itself or, where it has a coverage, the M-Score."""
    reliability, coverage = rates[..., 0], rates[..., 1]
    gated = np.where(np.isnan(reliability) & (coverage > 0), np.nan, m_score(coverage, reliability))
    return np.where(np.isnan(coverage), reliability, gated)


def _grouped(rows: Iterable[Row], key: Callable[[Row], str | None]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        if (name := key(row)) is not None:
            groups.setdefault(name, []).append(row)
    return groups


def units(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """What is sampled as one: a case, or a pair of twins."""
    return _grouped(rows, lambda row: row.pair or row.id)


def tallies(benchmark: Benchmark, rows: Sequence[Row], pooled: bool = False) -> dict[str, Tally]:
    """By case. A pair's own metrics go with its first twin."""
    if benchmark in MEASURED:
        absent = {name for row in rows for name in row.lacking} - {
            n for row in rows if row.clip for n in row.dimensions
        }
        return {row.id: _measured(row.but(dimensions=[n for n in row.dimensions if n not in absent])) for row in rows}
    if benchmark == "statebench":
        return {row.id: _continuation(row, pooled) for row in rows}
    passes = {row.id: _twin(row) for row in rows}
    for twins in units(rows).values():
        passes[min(row.id for row in twins)] |= _pair(twins)
    return {name: {metric: (passed, 1) for metric, passed in each.items()} for name, each in passes.items()}


def _matrix(metrics: Iterable[str], rows: Sequence[Row], by_case: dict[str, Tally]) -> np.ndarray:
    """Units by metrics by 2, in an order that does not depend on the file's."""
    groups, names = units(rows), list(metrics)
    matrix = np.zeros((len(groups), len(names), 2))
    for index, name in enumerate(sorted(groups)):
        for row in groups[name]:
            matrix[index] += [by_case[row.id].get(metric, (0, 0)) for metric in names]
    return matrix


def _percent(value: Any) -> float | None:
    return None if value is None or np.isnan(value) else round(100 * float(value), 6)


def _bounds(samples: np.ndarray) -> list[float | None] | None:
    return [*map(_percent, found)] if (found := interval(samples)) else None


def _summary(benchmark: Benchmark, rows: Sequence[Row], pooled: bool = False) -> tuple[dict[str, Any], dict[str, Any]]:
    metrics = METRICS[benchmark]
    matrix = _matrix([part for metric in metrics for part in _parts(metric)], rows, tallies(benchmark, rows, pooled))
    values = _combined(rates_of(matrix.sum(axis=0)).reshape(-1, 2))
    samples = _combined(resampled(matrix).reshape(-1, len(metrics), 2))
    return dict(zip(metrics, map(_percent, values), strict=True)), dict(
        zip(metrics, map(_bounds, samples.T), strict=True)
    )


def _memory(rows: Sequence[Row]) -> dict[str, dict[str, float | None]]:
    """What each M-Score is made of. `score` is the mean over all videos, triggered or not."""
    by_case, found = tallies("mbench", rows), {}
    for name in MBENCH:
        rates = rates_of(_matrix([*_parts(name), f"{name} score"], rows, by_case).sum(axis=0))
        figures = *rates, None if np.isnan(rates[1]) else _combined(rates)
        found[name] = dict(zip(("reliability", "coverage", "score", "m_score"), map(_percent, figures), strict=True))
    return found


def counts(rows: Sequence[Row]) -> dict[str, int]:
    found = Counter(row.status for row in rows)
    return {"cases": len(rows), **{status: found[status] for status in ("scored", "no_clip", "unscored")}}


def score(results: Results) -> dict[str, Any]:
    """In percent. `intervals` and `counts` have the shape of the scores that they belong to."""
    benchmark, rows = results.setup.benchmark, results.rows
    categories = _grouped(rows, lambda row: row.category)
    types = {
        f"{kind}: {name}": group
        for kind in dict.fromkeys(kind for row in rows for kind in row.types)
        for name, group in _grouped(rows, lambda row, kind=kind: row.types.get(kind)).items()  # type: ignore[misc]
    }
    scores: dict[str, Any] = {"benchmark": benchmark, "method": results.setup.generation.method}
    scores |= {"judge": results.judge, "protocol": results.setup.protocol}
    intervals: dict[str, Any] = {}
    for name, pooled in (("overall", False), ("pooled", True)):
        scores[name], intervals[name] = _summary(benchmark, rows, pooled)
    sections = (("by_category", categories, False), ("pooled_by_category", categories, True), ("by_type", types, False))
    for name, groups, pooled in sections:
        summaries = {key: _summary(benchmark, group, pooled) for key, group in groups.items()}
        scores[name], intervals[name] = ({key: pair[part] for key, pair in summaries.items()} for part in (0, 1))
    scores |= {"memory": _memory(rows)} if benchmark == "mbench" else {}
    counted = {name: {key: counts(group) for key, group in groups.items()} for name, groups, _ in sections[::2]}
    return {**scores, "intervals": intervals, "counts": {**counts(rows), **counted}, "notes": results.notes}


def compare(first: Results, second: Results) -> dict[str, dict[str, Any]]:
    """Second minus first, in points, on the cases that neither left unscored."""
    benchmark = first.setup.benchmark
    if second.setup.benchmark != benchmark:
        raise InputError(f"One run is of {benchmark} and the other of {second.setup.benchmark}, so no case is shared.")
    shared = set.intersection(*({row.id for row in run.rows if row.status != "unscored"} for run in (first, second)))
    if not shared:
        raise InputError("These runs have no scored case in common.")
    sides = [[row for row in run.rows if row.id in shared] for run in (first, second)]
    before, after = (tallies(benchmark, rows) for rows in sides)
    compared = {}
    for metric in METRICS[benchmark]:
        both = [name for name in shared if metric in before[name] and metric in after[name]]
        exact = metric in _PASS_OR_FAIL
        # A rate that is conditional on exposure keeps each run's own exposed cases, as its score does.
        kept = set(both) if exact else shared
        a, b = ({name: side[name] if name in kept else {} for name in shared} for side in (before, after))
        matrices = [_matrix(_parts(metric), sides[0], side) for side in (a, b)]
        old, new = (_combined(rates_of(matrix.sum(axis=0))) for matrix in matrices)
        entry: dict[str, Any] = {"delta": None, "ci": None, "p": None, "test": "mcnemar" if exact else "permutation"}
        if not np.isnan(new - old):
            differences = _combined(resampled(matrices[1])) - _combined(resampled(matrices[0]))
            moves = Counter(after[name][metric][0] - before[name][metric][0] for name in both)
            p = mcnemar(moves[1], moves[-1]) if exact else permutation_p(matrices[0], matrices[1], _combined)
            entry |= {"delta": _percent(new - old), "ci": _bounds(differences), "p": p}
        compared[metric] = {**entry, "a": _percent(old), "b": _percent(new), "cases": len(shared)}
        compared[metric]["counts"] = {"a": counts(first.rows), "b": counts(second.rows)}
    return compared
