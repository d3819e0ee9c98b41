"""`worldstate bench judge`, which judges and scores a folder of finished clips."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ...batch.evaluation import Evaluation, describe_generation
from ...batch.exchange.folder_method import folder_method
from ...pipeline.record import MAX_SEED
from ..shared import options
from ..shared.console import command
from ..shared.option_groups import with_option_groups
from .bench_options import (
    CaseOptions,
    DatasetPath,
    JudgingOptions,
    MeasureOptions,
    PlacementOptions,
    TwinPromptOption,
    given_seed,
)
from .running import run_and_report

ClipSeed = Annotated[
    int, typer.Option(min=0, max=MAX_SEED, show_default=False, help="That the clips were made with, to be recorded.")
]


@with_option_groups
def judge(
    context: typer.Context,
    dataset: DatasetPath,
    *,
    videos: Annotated[Path, typer.Option(help="A method's clips, in the benchmark's layout or as exported.")],
    out: options.Out,
    selection: CaseOptions,
    twin_prompt: TwinPromptOption = None,
    judging: JudgingOptions,
    where: PlacementOptions,
    seed: ClipSeed = 0,
    models: options.JudgeOptions,
    measures: MeasureOptions,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Judge and score clips that were made elsewhere."""
    with command(as_json) as terminal:
        stage_cache = options.open_cache(cache)
        cases = selection.open(dataset, stage_cache, videos)
        method = folder_method(videos, cases, twin_prompt, given_seed(context))
        model_choice = replace(models.choice(), judge=judging.judge)
        evaluation = Evaluation(
            dataset=cases,
            method=method,
            generation=describe_generation(method),
            models=model_choice,
            placement=where.placement(measures),
            protocol=judging.protocol,
            judge_frames=judging.frames,
            poses=measures.poses,
        )
        run_and_report(evaluation, model_choice, out, stage_cache, terminal)
