"""`worldstate bench export`, which writes the cases' inputs for a model that runs elsewhere."""

from ...batch.external_methods import INDEX_FILE, export_inputs
from ...pipeline.earlier_results import keeping_earlier
from ..shared import options
from ..shared.console import command
from ..shared.option_groups import with_option_groups
from .bench_options import CaseOptions, DatasetPath, TwinPromptOption


@with_option_groups
def export(
    dataset: DatasetPath,
    *,
    out: options.Out,
    selection: CaseOptions,
    twin_prompt: TwinPromptOption = None,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Write each case's inputs, and nothing else, for a model that runs elsewhere."""
    with command(as_json) as terminal:
        stage_cache = options.open_cache(cache)
        cases = selection.open(dataset, stage_cache)
        with options.hold_output_folder(out, stage_cache, "inputs"), keeping_earlier([out / INDEX_FILE], terminal.say):
            index = export_inputs(cases, twin_prompt, out, terminal.monitor)
        errors = [f"{entry['id']}: {entry['error']}" for entry in index if "error" in entry]
        exported_count = len(index) - len(errors)
        summary = f"{exported_count} cases are in {out / 'inputs'}. Name each clip after its folder, plus .mp4."
        terminal.result({"out": str(out), "cases": index}, "\n".join([*errors, summary]))
