"""Measures how often `bench compare` finds a gap between two methods that are equally good. See docs/figures.md."""

import argparse
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from worldstate.batch.reports.comparison.seed_scores import SeedScores
from worldstate.batch.reports.tallies import metric_value
from worldstate.judge.statistics import mcnemar_p, permutation_p, welch_p

LEVEL = 0.05


@dataclass(frozen=True)
class Scenario:
    """Made-up pass-or-fail results. A clip's log-odds of passing are a sum of normal effects."""

    units: int
    seeds: tuple[int, int]
    log_odds: float = 0.0
    method_sd: float = 1.5
    """How much each case suits each method, under all its seeds."""
    run_sd: float = 0.0
    """How much a seed moves a whole run."""
    exposed: float = 1.0
    """The share of clips that count, as with a score that is conditional on exposure."""

    def draw(self, random: np.random.Generator) -> list[SeedScores]:
        """Returns the results of both methods."""
        difficulty = random.normal(self.log_odds, 1, self.units)
        sides = []
        for seed_count in self.seeds:
            shape = (seed_count, self.units)
            fit = random.normal(0, self.method_sd, self.units)
            luck = random.normal(0, self.run_sd, (seed_count, 1))
            passes = random.random(shape) < expit(difficulty + fit + luck)
            counts = random.random(shape) < self.exposed
            matrices = np.zeros((*shape, 2, 2))
            matrices[:, :, 0, 0] = passes & counts
            matrices[:, :, 0, 1] = counts
            sides.append(SeedScores(matrices))
        return sides


SCENARIOS = {
    "50 cases, 3 seeds each": Scenario(50, (3, 3)),
    "200 cases, 3 seeds each": Scenario(200, (3, 3)),
    "50 cases, 3 seeds each, of which 60% are exposed": Scenario(50, (3, 3), exposed=0.6),
    "50 cases, 1 seed against 5": Scenario(50, (1, 5)),
    "20 cases that mostly pass, 1 seed against 5": Scenario(20, (1, 5), log_odds=3, method_sd=0),
    "200 cases, 3 seeds each, and no case suits a method": Scenario(200, (3, 3), method_sd=0),
    "The same, and a seed moves a whole run": Scenario(200, (3, 3), method_sd=0, run_sd=0.3),
}


def p_values(a: SeedScores, b: SeedScores) -> list[float | None]:
    """Returns p, p over seeds, the larger of the two, and the p of a McNemar test that takes seeds for cases."""
    pooled = None
    if a.matrices.shape == b.matrices.shape and a.matrices[:, :, 0, 1].all():
        changes = b.matrices[:, :, 0, 0] - a.matrices[:, :, 0, 0]
        pooled = mcnemar_p(gained=int((changes > 0).sum()), lost=int((changes < 0).sum()))
    over_cases = permutation_p(a.unit_means, b.unit_means, metric_value)
    over_seeds = welch_p(a.values, b.values)
    both = None if over_seeds is None else max(over_cases, over_seeds)
    return [over_cases, over_seeds, both, pooled]


def main() -> None:
    """Prints, for each scenario, the percentage of trials in which each p-value is at most `LEVEL`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    print("| Made-up results | p | p over seeds | Both | Seeds taken for cases |\n|---|---|---|---|---|")
    for name, scenario in SCENARIOS.items():
        random = np.random.default_rng(0)
        found = np.array([p_values(*scenario.draw(random)) for _ in range(trials)], dtype=float)
        cells = ["" if np.isnan(column).all() else f"{np.mean(column <= LEVEL):.1%}" for column in found.T]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
