"""Turns the trials of a calibration into rates with intervals, and finds the threshold that suits a VLM's verdicts."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..backends.protocols import DEFAULT_THRESHOLD
from ..judge.statistics import bootstrap_rates, percent, percent_bounds, rates_from_sums
from ..probes.trials import Trial

METRIC_TITLES = {
    "parse": "Parse",
    "update": "Update",
    "chain": "Both",
    "balanced_accuracy": "Judge",
    "false_pass": "False pass",
    "moment_caught": "Moment caught",
    "calibration_error": "Calibration error",
    "two_endings": "Two endings",
    "order_bias": "Order bias",
}

_WRONG_ENDINGS = ("empty", "wrong_object", "duplicate", "no_reveal")
_CONFIDENCE_BINS = ("bin_0_20", "bin_20_40", "bin_40_60", "bin_60_80", "bin_80_100")
_MIN_THRESHOLD = 0.01
_MAX_THRESHOLD = 0.99
_THRESHOLD_DECIMALS = 4


class _Ratio(NamedTuple):
    """One trial's part in a rate, which is the sum of the numerators over the sum of the denominators."""

    numerator: float
    denominator: float


def summarise(trials: Sequence[Trial], threshold: float = DEFAULT_THRESHOLD) -> dict[str, Any]:
    """Returns the number of `probes`, and for each metric its `value` and 95% interval `ci` in percent."""
    tallies = [_tally(trial, threshold) for trial in trials]
    rate_names = list(tallies[0])
    ratios = np.array([list(tally.values()) for tally in tallies], float)
    observed_rates = dict(zip(rate_names, rates_from_sums(ratios.sum(axis=0)), strict=True))
    resampled_rates = dict(zip(rate_names, bootstrap_rates(ratios).T, strict=True))
    values = _metrics(observed_rates)
    samples = _metrics(resampled_rates)

    summary: dict[str, Any] = {"probes": len(trials)}
    for metric in METRIC_TITLES:
        summary[metric] = {"value": percent(values[metric]), "ci": percent_bounds(samples[metric])}
    return summary


def best_threshold(trials: Sequence[Trial]) -> float:
    """Returns the threshold with the best balanced accuracy on these trials.

    It is the default, or lies midway between two scores. Of equally good ones, it is the nearest to the default.
    """
    right_scores = np.array([trial.scores["right"] for trial in trials])
    wrong_scores = np.concatenate([_wrong_scores(trial) for trial in trials])
    distinct_scores = np.union1d(right_scores, wrong_scores)
    midpoints = (distinct_scores[1:] + distinct_scores[:-1]) / 2

    def rank(threshold: float) -> tuple[float, float]:
        true_pass_rate = np.mean(right_scores > threshold)
        false_pass_rate = np.mean(wrong_scores > threshold)
        # Rounding lets thresholds that are equally good tie.
        separation = round(float(true_pass_rate - false_pass_rate), 9)
        return separation, -abs(threshold - DEFAULT_THRESHOLD)

    best = max([DEFAULT_THRESHOLD, *midpoints], key=rank)
    return round(float(np.clip(best, _MIN_THRESHOLD, _MAX_THRESHOLD)), _THRESHOLD_DECIMALS)


def _metrics(rates: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Returns the rates of `_tally`, with the two metrics that are derived from them."""
    balanced_accuracy = (rates["true_pass"] + 1 - rates["false_pass"]) / 2
    calibration_error = np.abs([rates[name] for name in _CONFIDENCE_BINS]).sum(axis=0)
    return {**rates, "balanced_accuracy": balanced_accuracy, "calibration_error": calibration_error}


def _tally(trial: Trial, threshold: float) -> dict[str, _Ratio]:
    """Returns one trial's part in each rate."""
    probabilities = trial.first_option
    with_right_first = probabilities[::2]
    with_wrong_first = probabilities[1::2]
    right_preferred = [right > wrong for right, wrong in zip(with_right_first, with_wrong_first, strict=True)]
    # A VLM with no bias gives the first option one half on average, since each option is first once.
    excess_for_first = sum(probabilities) - len(probabilities) / 2
    return {
        "parse": _share([trial.parse]),
        "update": _share([trial.update]),
        "chain": _share([trial.chain]),
        "true_pass": _share([trial.scores["right"] > threshold]),
        "false_pass": _share([score > threshold for score in _wrong_scores(trial)]),
        "moment_caught": _share([trial.scores["moment"] <= threshold]),
        "two_endings": _share(right_preferred),
        "order_bias": _Ratio(excess_for_first, len(probabilities)),
        **_overconfidence_by_bin(trial),
    }


def _share(outcomes: Sequence[bool | None]) -> _Ratio:
    """Returns how many outcomes are true, out of those that were tried."""
    tried = [outcome for outcome in outcomes if outcome is not None]
    return _Ratio(numerator=tried.count(True), denominator=len(tried))


def _wrong_scores(trial: Trial) -> list[float]:
    return [trial.scores[ending] for ending in _WRONG_ENDINGS]


def _overconfidence_by_bin(trial: Trial) -> dict[str, _Ratio]:
    """Returns by how much the scores in each bin exceed the truth, which is 1 for the right clip and 0 for the rest."""
    # The right clip weighs as much as the wrong ones together.
    right_weight = 0.5
    wrong_weight = right_weight / len(_WRONG_ENDINGS)
    excess = dict.fromkeys(_CONFIDENCE_BINS, 0.0)
    right_score = trial.scores["right"]
    excess[_confidence_bin(right_score)] += right_weight * (right_score - 1)
    for score in _wrong_scores(trial):
        excess[_confidence_bin(score)] += wrong_weight * score
    return {name: _Ratio(amount, denominator=1) for name, amount in excess.items()}


def _confidence_bin(score: float) -> str:
    bin_count = len(_CONFIDENCE_BINS)
    return _CONFIDENCE_BINS[min(int(score * bin_count), bin_count - 1)]
