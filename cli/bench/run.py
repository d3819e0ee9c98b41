"""`worldstate bench run`, which generates, judges and scores a dataset's cases."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ...batch.evaluation import DEFAULT_SETTINGS, Evaluation, describe_generation
from ...batch.method_lookup import built_in_methods, find_method, twin_prompt_warnings
from ...judge.checklist import DEFAULT_JUDGE_FRAMES
from ...pipeline.record import Settings
from ..shared import options
from ..shared.console import command
from ..shared.option_groups import with_option_groups
from .bench_options import (
    CaseOptions,
    DatasetPath,
    JudgingOptions,
    Loaders,
    MeasureOptions,
    PlacementOptions,
    ReadFrames,
    SelfCheck,
    TrustHistory,
    TwinPromptOption,
    given_seed,
)
from .running import run_and_report

_METHOD_HELP = f"{', '.join(built_in_methods())}; a workflow's .json; file.py:function; or a folder of clips."


@with_option_groups
def run(
    context: typer.Context,
    dataset: DatasetPath,
    *,
    method: Annotated[str, typer.Option(help=_METHOD_HELP)],
    out: options.Out,
    selection: CaseOptions,
    twin_prompt: TwinPromptOption = None,
    seed: options.Seed = 0,
    width: options.Side = 0,
    height: options.Side = 0,
    length: options.Length = 0,
    edit_attempts: options.Attempts = DEFAULT_SETTINGS.edit_attempts,
    render_attempts: options.Attempts = DEFAULT_SETTINGS.render_attempts,
    control_strength: options.ControlStrength = DEFAULT_SETTINGS.control_strength,
    self_check: SelfCheck = True,
    trust_history: TrustHistory = True,
    read_frames: ReadFrames = DEFAULT_JUDGE_FRAMES,
    judging: JudgingOptions,
    where: PlacementOptions,
    loaders: Loaders = None,
    models: options.FilmOptions,
    measures: MeasureOptions,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Generate, judge and score a dataset's cases. Repeating the command resumes it."""
    with command(as_json) as terminal:
        stage_cache = options.open_cache(cache)
        cases = selection.open(dataset, stage_cache, videos=Path(method))
        chosen_method = find_method(method, cases, twin_prompt, given_seed(context))
        for warning in twin_prompt_warnings(chosen_method, twin_prompt):
            terminal.say(warning)
        settings = Settings(
            seed=seed,
            width=width,
            height=height,
            length=length,
            edit_attempts=edit_attempts,
            render_attempts=render_attempts,
            judge_frames=read_frames,
            control_strength=control_strength,
        )
        generation = describe_generation(chosen_method, settings, self_check=self_check, trust_history=trust_history)
        model_choice = replace(models.choice(), judge=judging.judge)
        evaluation = Evaluation(
            dataset=cases,
            method=chosen_method,
            generation=generation,
            models=model_choice,
            placement=where.placement(measures, loaders),
            protocol=judging.protocol,
            judge_frames=judging.frames,
            poses=measures.poses,
        )
        run_and_report(evaluation, model_choice, out, stage_cache, terminal)
