"""One metric over the seeds of a method. All the seeds of a case are resampled together, as one unit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....judge.statistics import bootstrap_rates, mean_of_defined, percent, rates_from_sums, sample_sd
from ..results import Row
from ..tables import Number
from ..tallies import Tally, metric_value, rate_keys, tally_matrix


@dataclass(frozen=True)
class SeedScores:
    """What each unit adds to one metric under each seed, as an array of shape (seeds, units, rates, 2)."""

    matrices: np.ndarray

    @classmethod
    def of(cls, metric: str, rows: Sequence[Row], tallies_by_seed: Sequence[dict[str, Tally]]) -> "SeedScores":
        """Collects a metric from each seed's tallies. `rows` are any one seed's, and give the cases and their units."""
        return cls(np.stack([tally_matrix(rate_keys(metric), rows, tallies) for tallies in tallies_by_seed]))

    @property
    def values(self) -> np.ndarray:
        """Returns each seed's score, from 0 to 1. An undefined one is NaN."""
        return metric_value(rates_from_sums(self.matrices.sum(axis=1)))

    @property
    def mean(self) -> float:
        """Returns the mean of the seeds' scores that are defined, or NaN."""
        return float(mean_of_defined(self.values))

    @property
    def unit_means(self) -> np.ndarray:
        """Returns what each unit adds on average over the seeds, with shape (units, rates, 2)."""
        return self.matrices.mean(axis=0)

    def resampled_means(self) -> np.ndarray:
        """Returns `mean` in each bootstrap resample of the units. Every seed, of every method, gets the same draws."""
        return mean_of_defined(np.stack([metric_value(bootstrap_rates(matrix)) for matrix in self.matrices]))


def summarise_seeds(rates: np.ndarray) -> Number:
    """Returns the mean and the sample standard deviation of the seeds' rates, in percent, leaving out each NaN."""
    defined_count = int(np.count_nonzero(~np.isnan(rates)))
    is_partial = 0 < defined_count < len(rates)
    return Number(
        percent(mean_of_defined(rates)), sd=percent(sample_sd(rates)), n=defined_count if is_partial else None
    )


def partial_notes(numbers: Sequence[Number]) -> list[str]:
    """Returns the note that explains `(n=2)`, if any of the numbers has it."""
    if all(number.n is None for number in numbers):
        return []
    return ["Where a score is undefined for some seeds, n is the number of seeds that its mean is over."]
