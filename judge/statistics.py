"""Intervals and tests for rates. A rate is a sum of numerators over a sum of denominators, one of each for a unit."""

from collections.abc import Callable, Iterator

import numpy as np

RESAMPLES = 2000
_BLOCK = 250

Interval = tuple[float, float]


def _weights(count: int) -> Iterator[np.ndarray]:
    """How often each unit is drawn. Always the same, so that scoring twice gives one interval."""
    random = np.random.default_rng(0)
    for _ in range(RESAMPLES // _BLOCK):
        draws = random.integers(count, size=(_BLOCK, count)) + count * np.arange(_BLOCK)[:, None]
        yield np.bincount(draws.ravel(), minlength=_BLOCK * count).reshape(_BLOCK, count).astype(float)


def resampled(units: np.ndarray) -> np.ndarray:
    """From units by rates by 2, the rates in each resample. All share the draws; an undefined one is NaN."""
    flat = units.reshape(len(units), -1)
    sums = np.concatenate([weights @ flat for weights in _weights(len(units))]).reshape(RESAMPLES, -1, 2)
    return rates_of(sums)


def interval(samples: np.ndarray) -> Interval | None:
    """The middle 95%."""
    defined = samples[~np.isnan(samples)]
    if not len(defined):
        return None
    low, high = np.percentile(defined, (2.5, 97.5))
    return float(low), float(high)


def rates_of(sums: np.ndarray) -> np.ndarray:
    """The last axis has a numerator and a denominator. An undefined rate is NaN."""
    return np.divide(sums[..., 0], sums[..., 1], out=np.full(sums.shape[:-1], np.nan), where=sums[..., 1] > 1e-9)


def permutation_p(first: np.ndarray, second: np.ndarray, statistic: Callable[[np.ndarray], np.ndarray]) -> float:
    """Two-sided, for a statistic of rates on the same units: how often swapping units gives as large a gap."""
    moves = (second - first)[(first != second).any(axis=(1, 2))]
    exact = 2 ** len(moves) <= RESAMPLES
    if exact:
        swaps = (np.arange(2 ** len(moves))[:, None] >> np.arange(len(moves))) & 1
    else:
        swaps = np.random.default_rng(0).integers(2, size=(RESAMPLES, len(moves)), dtype=np.int8)
        swaps[0] = 0
    moved = np.tensordot(swaps, moves, 1)
    gaps = np.abs(statistic(rates_of(second.sum(axis=0) - moved)) - statistic(rates_of(first.sum(axis=0) + moved)))
    return float((~(gaps < gaps[0] - 1e-12)).mean())


def mcnemar(gained: int, lost: int) -> float:
    """Exact and two-sided, from the discordant pairs."""
    from scipy.stats import binomtest

    return float(binomtest(gained, gained + lost).pvalue) if gained + lost else 1.0
