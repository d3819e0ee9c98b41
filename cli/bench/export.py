"""`worldstate bench export`, which writes the cases' inputs for a model that runs elsewhere."""

from typing import Annotated

import typer

from ...batch.benchmarks.registry import find_benchmark
from ...batch.evaluation import DEFAULT_SETTINGS
from ...batch.exchange.export import Export, exporting_method
from ...batch.exchange.folder import describe_export
from ...batch.method_lookup import twin_prompt_warnings
from ...judge.checklist import DEFAULT_JUDGE_FRAMES
from ..shared import options
from ..shared.console import command
from ..shared.option_groups import with_option_groups
from .bench_options import (
    CaseOptions,
    DatasetPath,
    Loaders,
    MeasureOptions,
    PlacementOptions,
    ReadFrames,
    SelfCheck,
    TrustHistory,
    TwinPromptOption,
    given_seed,
)

_METHOD_HELP = "A built-in method, such as stateagent: write what its renderer would get, and not the history."


@with_option_groups
def export(
    context: typer.Context,
    dataset: DatasetPath,
    *,
    out: options.Out,
    method: Annotated[str | None, typer.Option(help=_METHOD_HELP)] = None,
    selection: CaseOptions,
    twin_prompt: TwinPromptOption = None,
    seed: options.Seed = 0,
    edit_attempts: options.Attempts = DEFAULT_SETTINGS.edit_attempts,
    self_check: SelfCheck = True,
    trust_history: TrustHistory = True,
    read_frames: ReadFrames = DEFAULT_JUDGE_FRAMES,
    where: PlacementOptions,
    loaders: Loaders = None,
    models: options.FilmOptions,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Write each case's inputs, or a method's future frames and prompts, for a model that runs elsewhere."""
    with command(as_json) as terminal:
        stage_cache = options.open_cache(cache)
        cases = selection.open(dataset, stage_cache)
        model_choice = models.choice()
        planned = Export(
            dataset=cases,
            method=exporting_method(method, find_benchmark(cases.benchmark), twin_prompt),
            for_renderer=method is not None,
            settings=DEFAULT_SETTINGS.but(seed=seed, edit_attempts=edit_attempts, judge_frames=read_frames),
            is_seed_given=given_seed(context) is not None,
            self_check=self_check,
            trust_history=trust_history,
            models=model_choice,
            placement=where.placement(MeasureOptions(), loaders),
        )
        for warning in [*twin_prompt_warnings(planned.method, twin_prompt), *planned.warnings()]:
            terminal.say(warning)
        with options.hold_output_folder(out, stage_cache, "inputs"):
            if not planned.placement.servers:
                model_choice.fetch(planned.roles, terminal)
            index = planned.run(out, stage_cache, terminal.monitor, terminal.say)
        terminal.result({"out": str(out), **index}, describe_export(index, out))
