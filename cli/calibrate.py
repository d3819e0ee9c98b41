"""The `worldstate calibrate` command, which tests a VLM on rendered probes and finds its threshold."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from ..batch.calibration import CALIBRATION_FILE, calibrate, calibration_tables, write_calibration
from ..batch.reports.tables import markdown
from ..pipeline.earlier_results import keeping_earlier
from ..probes.datasets import write_datasets
from ..probes.kinds import KINDS, make_probes
from .shared import options
from .shared.console import command
from .shared.option_groups import with_option_groups


@with_option_groups
def calibrate_vlm(
    out: options.Out = Path("out/calibration"),
    count: Annotated[int, typer.Option(min=1, max=100, help="Probes of each kind, from --seed on.")] = 2,
    kinds: Annotated[list[str] | None, typer.Option("--kind", help=f"Only these: {', '.join(KINDS)}.")] = None,
    controls: Annotated[bool, typer.Option(help="Also run the plain baseline, and both on blank video.")] = True,
    probes_only: Annotated[bool, typer.Option("--probes-only", help="Write the datasets, and load no model.")] = False,
    seed: Annotated[int, typer.Option(min=0, max=10**9, help="Of the first probe.")] = 0,
    *,
    models: options.JudgeOptions,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Measure how often a VLM parses, updates and judges correctly, on rendered probes."""
    with command(as_json) as terminal, ExitStack() as held:
        probes = make_probes(count, seed, kinds or ())
        store = options.open_cache(cache)
        choice = models.choice()
        held.enter_context(options.hold_output_folder(out, store, "calibration"))
        backends = choice.open(store, terminal, edit=False, render=False, read=not probes_only)
        files = write_datasets(probes, out, terminal.monitor)
        if probes_only:
            terminal.result({"files": _as_strings(files)}, f"The probes are in {out}.")
            return

        calibration = calibrate(
            backends.reader,
            store,
            probes,
            dataset=files["statebench"],
            controls=controls,
            monitor=terminal.monitor,
            threshold=choice.threshold,
            reasoner=backends.reasoner,
            vlm_identity=choice.calibration_identity("vlm"),
        )
        with keeping_earlier([out / CALIBRATION_FILE], terminal.say):
            files.update(write_calibration(calibration, out))
        document = {**calibration.model_dump(mode="json"), "files": _as_strings(files)}
        tables = markdown(calibration_tables(calibration))
        advice = f"To judge with the threshold {calibration.threshold}, add: --threshold {files['calibration']}"
        terminal.result(document, f"{tables}\n\n{advice}\nReport: {files['report']}")


def _as_strings(files: dict[str, Path]) -> dict[str, str]:
    return {name: str(path) for name, path in files.items()}
