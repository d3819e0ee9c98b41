"""Calibrates a VLM: runs it on the probes, records how often it is right, and writes the report."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from ..backends.protocols import DEFAULT_THRESHOLD, VLM, Monitor, Reasoner
from ..media.store import Store
from ..pipeline.reports.pages import write_page
from ..probes.probe import Probe
from ..probes.trials import ProbeRunner, Trial
from ..state.values import Document, FrozenMap
from .calibration_metrics import METRIC_TITLES, best_threshold, summarise
from .reports.tables import Table, format_with_interval

CALIBRATION_FILE = "calibration.json"
_CONDITION_TITLES = {
    "product": "WorldState",
    "baseline": "Baseline",
    "blank": "WorldState, blank",
    "blank_baseline": "Baseline, blank",
}


class Calibration(Document):
    """How one VLM did on the probes, and the threshold that suits its verdicts."""

    format: Literal["worldstate/calibration@1"] = "worldstate/calibration@1"
    vlm: str
    threshold: float
    """It is fitted on these same probes, as is the accuracy that goes with it."""
    balanced_accuracy_at_threshold: float
    measured_at: float = DEFAULT_THRESHOLD
    """The threshold at which `measures` was computed."""
    seeds: tuple[int, ...]
    measures: FrozenMap[Any]
    """By condition, group of probes and metric: `value` and `ci`, in percent."""
    trials: FrozenMap[FrozenMap[Trial]]
    """By condition and probe."""
    vlm_identity: str = ""
    """Tells the VLM from another of the same name. It is empty where it was not recorded."""


def calibrate(
    vlm: VLM,
    store: Store,
    probes: Sequence[Probe],
    *,
    dataset: Path,
    controls: bool,
    monitor: Monitor,
    threshold: float = DEFAULT_THRESHOLD,
    reasoner: Reasoner | None = None,
    vlm_identity: str = "",
) -> Calibration:
    """Runs a VLM on probes whose clips are in the StateBench folder `dataset`, and measures it at `threshold`.

    With `controls`, a plain baseline is run too, and both are also run on blank video.
    """
    runner = ProbeRunner(vlm, reasoner, store, dataset, monitor)
    conditions = {"product": runner.run_worldstate}
    if controls:
        blank_runner = ProbeRunner(vlm, reasoner, store, dataset, monitor, blank=True)
        conditions["baseline"] = runner.run_baseline
        conditions["blank"] = blank_runner.run_worldstate
        conditions["blank_baseline"] = blank_runner.run_baseline
    trials = _run_trials(probes, conditions, monitor)

    worldstate_trials = list(trials["product"].values())
    fitted_threshold = best_threshold(worldstate_trials)
    fitted_summary = summarise(worldstate_trials, fitted_threshold)
    return Calibration(
        vlm=vlm.name,
        threshold=fitted_threshold,
        balanced_accuracy_at_threshold=fitted_summary["balanced_accuracy"]["value"],
        measured_at=threshold,
        seeds=tuple(sorted({probe.seed for probe in probes})),
        measures={condition: _summarise_groups(probes, trials[condition], threshold) for condition in conditions},
        trials=trials,
        vlm_identity=vlm_identity,
    )


def _run_trials(
    probes: Sequence[Probe], conditions: Mapping[str, Callable[[Probe], Trial]], monitor: Monitor
) -> dict[str, dict[str, Trial]]:
    """Returns the trials by condition and probe."""
    trials: dict[str, dict[str, Trial]] = {condition: {} for condition in conditions}
    for number, probe in enumerate(probes, 1):
        monitor.report(f"Probe {number} of {len(probes)}: {probe.name}")
        for condition, run_trial in conditions.items():
            trials[condition][probe.name] = run_trial(probe)
    return trials


def _summarise_groups(probes: Sequence[Probe], trials: Mapping[str, Trial], threshold: float) -> dict[str, Any]:
    """Returns a summary of all the trials, then one for each category, and then one for each family."""
    groups = {"all": [trials[probe.name] for probe in probes]}
    for probe in probes:
        groups.setdefault(probe.category, []).append(trials[probe.name])
    for probe in probes:
        groups.setdefault(probe.family, []).append(trials[probe.name])
    return {group: summarise(members, threshold) for group, members in groups.items()}


def calibration_tables(calibration: Calibration) -> list[Table]:
    """Returns a table for each condition, with a row for each group of probes."""
    tables = []
    for condition, summaries in calibration.measures.items():
        metrics = [metric for metric in METRIC_TITLES if summaries["all"][metric]["value"] is not None]
        header = ["Probes of", *(METRIC_TITLES[metric] for metric in metrics), "Count"]
        rows = []
        for group, summary in summaries.items():
            cells = [format_with_interval(summary[metric]["value"], summary[metric]["ci"]) for metric in metrics]
            rows.append([group, *cells, str(summary["probes"])])
        subject = f"{calibration.vlm} at {calibration.measured_at}"
        title = f"{_CONDITION_TITLES[condition]}: {subject}, in percent with 95% intervals"
        tables.append(Table(title, header, rows))
    return tables


def write_calibration(calibration: Calibration, folder: Path) -> dict[str, Path]:
    """Writes the calibration and its report beside the probes' `statebench` folder, and returns their paths by name."""
    files = {"calibration": folder / CALIBRATION_FILE, "report": folder / "report.html"}
    calibration.save(files["calibration"], Store(folder))
    write_page(
        files["report"],
        Path(__file__).with_name("calibration.html"),
        media="statebench/",
        calibration=calibration,
        tables=calibration_tables(calibration),
        pass_threshold=calibration.measured_at,
    )
    return files
