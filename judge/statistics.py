"""Confidence intervals and significance tests for rates.

A unit is what is sampled independently, such as a case or a pair of twins. Each unit adds a numerator and a denominator
to each rate, so data is an array of shape (units, rates, 2). A rate is the sum of its numerators over the sum of its
denominators.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

RESAMPLES = 2000

_RESAMPLES_PER_BLOCK = 250
"""Resamples are drawn in blocks, to bound memory."""
_SEED = 0
"""The draws are always the same, so that scoring twice gives one result."""
_PERCENTILES = (2.5, 97.5)
_MIN_DENOMINATOR = 1e-9
_ROUNDING_ERROR = 1e-12
_PERCENT_DECIMALS = 6

Interval = tuple[float, float]


def rates_from_sums(sums: np.ndarray) -> np.ndarray:
    """Returns the rates for an array whose last axis is a numerator and a denominator. An undefined rate is NaN."""
    numerators = sums[..., 0]
    denominators = sums[..., 1]
    undefined = np.full(sums.shape[:-1], np.nan)
    return np.divide(numerators, denominators, out=undefined, where=denominators > _MIN_DENOMINATOR)


def bootstrap_rates(units: np.ndarray) -> np.ndarray:
    """Returns the rates in each bootstrap resample of the units, with shape (resamples, rates).

    All the rates share the same draws. An undefined rate is NaN.
    """
    flat_units = units.reshape(len(units), -1)
    sums = np.concatenate([counts @ flat_units for counts in _draw_counts(len(units))])
    return rates_from_sums(sums.reshape(RESAMPLES, -1, 2))


def crossed_bootstrap_rate(sums: np.ndarray) -> np.ndarray:
    """Returns one rate in each resample of an array of shape (rows, columns, 2), such as cases by raters.

    The rows and the columns are drawn independently, since the values in one row are alike, and so are those in one
    column. This is the pigeonhole bootstrap, whose intervals err on the wide side.
    """
    random = np.random.default_rng(_SEED)
    row_counts, column_counts = (random.multinomial(n, np.full(n, 1 / n), size=RESAMPLES) for n in sums.shape[:2])
    column_sums = np.tensordot(row_counts, sums, 1)
    return rates_from_sums((column_counts[..., None] * column_sums).sum(axis=1))


def _draw_counts(unit_count: int) -> Iterator[np.ndarray]:
    """Yields, for each block of resamples, how often each resample draws each unit."""
    random = np.random.default_rng(_SEED)
    shape = (_RESAMPLES_PER_BLOCK, unit_count)
    # Each resample gets a range of bins of its own, so that one call counts the whole block.
    first_bins = unit_count * np.arange(_RESAMPLES_PER_BLOCK)[:, None]
    for _ in range(RESAMPLES // _RESAMPLES_PER_BLOCK):
        bins = random.integers(unit_count, size=shape) + first_bins
        counts = np.bincount(bins.ravel(), minlength=bins.size)
        yield counts.reshape(shape).astype(float)


def confidence_interval(samples: np.ndarray) -> Interval | None:
    """Returns the range of the middle 95% of the samples, or None if they are all NaN."""
    defined = samples[~np.isnan(samples)]
    if len(defined) == 0:
        return None
    low, high = np.percentile(defined, _PERCENTILES)
    return float(low), float(high)


def permutation_p(first: np.ndarray, second: np.ndarray, statistic: Callable[[np.ndarray], np.ndarray]) -> float:
    """Returns the two-sided p-value of the gap in a statistic of rates, between two runs on the same units.

    That is how often swapping units between the runs gives a gap as large as the real one.
    """
    unit_differs = (first != second).any(axis=(1, 2))
    differences = (second - first)[unit_differs]
    swapped_amounts = np.tensordot(_swap_patterns(len(differences)), differences, 1)
    second_scores = statistic(rates_from_sums(second.sum(axis=0) - swapped_amounts))
    first_scores = statistic(rates_from_sums(first.sum(axis=0) + swapped_amounts))
    gaps = np.abs(second_scores - first_scores)
    real_gap = gaps[0]
    # Negating "smaller" makes an undefined gap count as a large one.
    is_smaller = gaps < real_gap - _ROUNDING_ERROR
    return float((~is_smaller).mean())


def _swap_patterns(unit_count: int) -> np.ndarray:
    """Returns rows of 0 and 1 that say which units are swapped: every pattern if they are few, or else a sample.

    The first row swaps nothing.
    """
    pattern_count = 2**unit_count
    if pattern_count <= RESAMPLES:
        # Row n holds the binary digits of n.
        return (np.arange(pattern_count)[:, None] >> np.arange(unit_count)) & 1
    patterns = np.random.default_rng(_SEED).integers(2, size=(RESAMPLES, unit_count), dtype=np.int8)
    patterns[0] = 0
    return patterns


def mcnemar_p(gained: int, lost: int) -> float:
    """Returns the exact two-sided p-value of McNemar's test, from the counts of the two kinds of discordant pair."""
    from scipy.stats import binomtest

    discordant = gained + lost
    if discordant == 0:
        return 1.0
    return float(binomtest(gained, discordant).pvalue)


def welch_p(first: np.ndarray, second: np.ndarray) -> float | None:
    """Returns the two-sided p-value of Welch's t-test on two sets of scores, leaving out each NaN.

    It is None if either has fewer than two scores, or neither varies.
    """
    from scipy.stats import ttest_ind_from_stats

    summaries = [(mean_of_defined(scores), sample_sd(scores), (~np.isnan(scores)).sum()) for scores in (first, second)]
    deviations = np.array([sd for _, sd, _ in summaries])
    if np.isnan(deviations).any() or deviations.max() < _ROUNDING_ERROR:
        return None
    return float(ttest_ind_from_stats(*summaries[0], *summaries[1], equal_var=False).pvalue)


def mean_of_defined(values: np.ndarray) -> np.ndarray:
    """Returns the mean along the first axis, leaving out each NaN. Where nothing is left, it is NaN."""
    counts = (~np.isnan(values)).sum(axis=0)
    return rates_from_sums(np.stack([np.nansum(values, axis=0), counts], axis=-1))


def sample_sd(values: np.ndarray) -> float:
    """Returns the standard deviation with n - 1 as its divisor, leaving out each NaN. Of fewer than two, it is NaN."""
    defined = values[~np.isnan(values)]
    if len(defined) < 2:
        return np.nan
    return float(defined.std(ddof=1))


def percent(rate: Any) -> float | None:
    """Returns a rate in percent, or None if it is None or NaN."""
    if rate is None or np.isnan(rate):
        return None
    return round(100 * float(rate), _PERCENT_DECIMALS)


def percent_bounds(samples: np.ndarray) -> list[float | None] | None:
    """Returns the 95% interval of a rate's bootstrap samples in percent, or None if the rate is undefined."""
    bounds = confidence_interval(samples)
    if bounds is None:
        return None
    return [percent(bound) for bound in bounds]
