"""Tallies, the form in which a benchmark scores its cases, and the arrays from which metrics are computed.

A metric is a sum of numerators over a sum of denominators. If a benchmark also tallies the metric's coverage, the
metric is the M-Score of the two rates.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ...memory.dimensions import m_score
from .results import Row

Tally = dict[str, tuple[float, float]]
"""What one case adds to each metric's numerator and denominator. It leaves out a metric that it does not count in."""


def coverage_key(metric: str) -> str:
    """Returns the key under which a metric's coverage is tallied."""
    return f"{metric} coverage"


def rate_keys(metric: str) -> list[str]:
    """Returns the keys of the rates that a metric is made of, in the order that `metric_value` takes them."""
    return [metric, coverage_key(metric)]


def metric_value(rates: np.ndarray) -> np.ndarray:
    """Returns a metric from its rate and its coverage, which are on the last axis. An undefined value is NaN.

    It is the M-Score where there is a coverage, and otherwise the rate itself.
    """
    reliability = rates[..., 0]
    coverage = rates[..., 1]
    is_covered_but_unmeasured = np.isnan(reliability) & (coverage > 0)
    m_scores = np.where(is_covered_but_unmeasured, np.nan, m_score(coverage, reliability))
    return np.where(np.isnan(coverage), reliability, m_scores)


def group_rows(rows: Iterable[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    """Groups rows by a key, in the order in which the keys first appear."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def group_by_unit(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Groups rows into what is resampled as a whole: single cases, or pairs of twins."""
    return group_rows(rows, lambda row: row.unit)


def tally_matrix(keys: Sequence[str], rows: Sequence[Row], tallies: dict[str, Tally]) -> np.ndarray:
    """Returns each unit's numerator and denominator for each key, as an array of shape (units, keys, 2).

    The units are sorted, so that a bootstrap does not depend on the order of the rows in a file.
    """
    units = group_by_unit(rows)
    matrix = np.zeros((len(units), len(keys), 2))
    for index, unit in enumerate(sorted(units)):
        for row in units[unit]:
            tally = tallies[row.id]
            matrix[index] += [tally.get(key, (0, 0)) for key in keys]
    return matrix
