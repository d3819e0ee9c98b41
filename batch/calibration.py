"""How often a VLM's parse, update and verdict are right on the probes, and the threshold that suits its verdicts."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..backends.protocols import VLM, Monitor, Reasoner
from ..judge.statistics import interval, rates_of, resampled
from ..media.store import Store
from ..pipeline.reports.pages import write_page
from ..probes.kinds import Probe
from ..probes.trials import ProbeRunner, Trial
from ..state.values import Document, FrozenMap
from .reports.tables import Table, cell

FILE = "calibration.json"
WRONG_ENDINGS = ("empty", "wrong_object", "duplicate", "no_reveal")
MEASURES = {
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
CONDITIONS = {
    "product": "WorldState",
    "baseline": "Baseline",
    "blank": "WorldState, blank",
    "blank_baseline": "Baseline, blank",
}
_BINS = 5


class Calibration(Document):
    format: Literal["worldstate/calibration@1"] = "worldstate/calibration@1"
    vlm: str
    threshold: float
    """Fitted on these same probes, as is the accuracy that goes with it."""
    balanced_accuracy_at_threshold: float
    measured_at: float = 0.5
    """The threshold that the measures use."""
    seeds: tuple[int, ...]
    measures: FrozenMap[Any]
    """By condition, group and measure: `value` and `ci`, in percent."""
    trials: FrozenMap[FrozenMap[Trial]]
    """By condition and probe."""


def _tally(trial: Trial, threshold: float = 0.5) -> list[tuple[float, float]]:
    """Numerators and denominators, for `_rates` to read by position."""
    scores, odds = trial.scores, trial.first_option
    tally = [(float(right or 0), float(right is not None)) for right in (trial.parse, trial.update, trial.chain)]
    tally += [
        (scores["right"] > threshold, 1),
        (sum(scores[name] > threshold for name in WRONG_ENDINGS), len(WRONG_ENDINGS)),
    ]
    tally += [
        (scores["moment"] <= threshold, 1),
        (sum(a > b for a, b in zip(odds[::2], odds[1::2], strict=True)), len(odds) / 2),
    ]
    tally.append((sum(odds) - len(odds) / 2, len(odds)))
    # The right clip weighs as much as the wrong ones together.
    weighted = [(scores["right"], 1, 0.5), *((scores[name], 0, 0.5 / len(WRONG_ENDINGS)) for name in WRONG_ENDINGS)]
    for number in range(_BINS):
        tally.append((sum(w * (p - truth) for p, truth, w in weighted if min(_BINS - 1, int(p * _BINS)) == number), 1))
    return tally


def _rates(rates: np.ndarray) -> dict[str, np.ndarray]:
    parse, update, chain, passed, false_pass, caught, endings, bias = rates.T[:8]
    found = (
        parse,
        update,
        chain,
        (passed + 1 - false_pass) / 2,
        false_pass,
        caught,
        np.abs(rates.T[8:]).sum(axis=0),
        endings,
        bias,
    )
    return dict(zip(MEASURES, found, strict=True))


def summarise(trials: Sequence[Trial], threshold: float = 0.5) -> dict[str, Any]:
    units = np.array([_tally(trial, threshold) for trial in trials], float)
    values, samples = _rates(rates_of(units.sum(axis=0))), _rates(resampled(units))
    return {
        "probes": len(trials),
        **{
            name: {
                "value": None if np.isnan(value) else round(100 * float(value), 4),
                "ci": [round(100 * bound, 4) for bound in bounds] if (bounds := interval(samples[name])) else None,
            }
            for name, value in values.items()
        },
    }


def best_threshold(trials: Sequence[Trial]) -> float:
    """Midway between two scores. Among equally good ones, the nearest to one half."""
    scores = np.unique([trial.scores[name] for trial in trials for name in ("right", *WRONG_ENDINGS)])

    def merit(threshold: float) -> tuple[float, float]:
        sums = np.sum([_tally(trial, threshold)[3:5] for trial in trials], axis=0)
        return round(sums[0, 0] / sums[0, 1] - sums[1, 0] / sums[1, 1], 9), -abs(threshold - 0.5)

    return round(float(np.clip(max([0.5, *(scores[1:] + scores[:-1]) / 2], key=merit), 0.01, 0.99)), 4)


def calibrate(
    vlm: VLM,
    store: Store,
    probes: Sequence[Probe],
    dataset: Path,
    controls: bool,
    monitor: Monitor,
    at: float = 0.5,
    reasoner: Reasoner | None = None,
) -> Calibration:
    seeing, blind = (ProbeRunner(vlm, reasoner, store, dataset, monitor, blank) for blank in (False, True))
    ways: dict[str, Callable[[Probe], Trial]] = {"product": seeing.product}
    ways |= {"baseline": seeing.baseline, "blank": blind.product, "blank_baseline": blind.baseline} if controls else {}
    trials: dict[str, dict[str, Trial]] = {name: {} for name in ways}
    for number, probe in enumerate(probes, 1):
        monitor.report(f"Probe {number} of {len(probes)}: {probe.name}")
        for name, way in ways.items():
            trials[name][probe.name] = way(probe)
    groups: dict[str, list[str]] = {}
    for grouping in (lambda p: "all", lambda p: p.category, lambda p: p.family):
        for probe in probes:
            groups.setdefault(grouping(probe), []).append(probe.name)
    own = list(trials["product"].values())
    threshold = best_threshold(own)
    return Calibration(
        vlm=vlm.name,
        threshold=threshold,
        balanced_accuracy_at_threshold=summarise(own, threshold)["balanced_accuracy"]["value"],
        measured_at=at,
        seeds=tuple(sorted({probe.seed for probe in probes})),
        measures={
            name: {group: summarise([each[probe] for probe in members], at) for group, members in groups.items()}
            for name, each in trials.items()
        },
        trials=trials,
    )


def calibration_tables(found: Calibration) -> list[Table]:
    tables = []
    for condition, groups in found.measures.items():
        shown = [name for name in MEASURES if groups["all"][name]["value"] is not None]
        rows = [
            [group, *(cell(row[name]["value"], row[name]["ci"]) for name in shown), str(row["probes"])]
            for group, row in groups.items()
        ]
        title = f"{CONDITIONS[condition]}: {found.vlm} at {found.measured_at}, in percent with 95% intervals"
        tables.append(Table(title, ["Probes of", *(MEASURES[name] for name in shown), "Count"], rows))
    return tables


def write_calibration(found: Calibration, folder: Path) -> None:
    found.save(folder / FILE, Store(folder))
    template = Path(__file__).with_name("calibration.html")
    write_page(folder / "report.html", template, media="statebench/", found=found, tables=calibration_tables(found))
