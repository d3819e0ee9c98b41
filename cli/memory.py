"""The `worldstate memory` command, which scores how well one video or story remembers what it has shown."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from ..backends.features import FeatureModels, parse_model_overrides
from ..errors import InputError
from ..memory.dimensions import select_dimensions
from ..memory.footage import VideoContext
from ..memory.scoring import MemoryJudge, ScoreRequest, VideoFile, score_video
from ..pipeline.earlier_results import keeping_earlier
from ..pipeline.reports.memory import SCORE_FILE, write_memory_report
from ..scene.camera_commands import CAMERA_COMMANDS
from ..story.shot_times import read_rendered_story
from .shared import options
from .shared.console import command
from .shared.option_groups import with_option_groups


@with_option_groups
def score_memory(
    video: Annotated[Path, typer.Argument(help="A video, or a story's folder.")],
    out: Annotated[Path | None, typer.Option(help="A folder for memory.json, the plot and a report.")] = None,
    prompts: Annotated[list[str] | None, typer.Option("--prompt", help="One for each equal segment.")] = None,
    subject: Annotated[str, typer.Option(help="The object that leaves and comes back.")] = "",
    camera: Annotated[str, typer.Option(help=f"Its command: {', '.join(CAMERA_COMMANDS)}.")] = "",
    geometry: Annotated[Path | None, typer.Option(help="A results.npz with depth and poses.")] = None,
    poses: options.PosesOption = "world-to-camera",
    only: Annotated[
        list[str] | None, typer.Option(help="A dimension, or human, object, environment, causal, story.")
    ] = None,
    judge: Annotated[bool, typer.Option(help="Ask the VLM for the trigger and the two ratings.")] = True,
    swaps: options.MeasureModels = None,
    seed: options.Seed = 0,
    *,
    models: options.ReaderOptions,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Score what a long video remembers, and plot where it drifts."""
    with command(as_json) as terminal, ExitStack() as held:
        store = options.open_cache(cache)
        is_story = video.is_dir()
        if is_story and prompts:
            raise InputError("A story has its own prompts. Leave out --prompt, or give its film.mp4.")
        if out:
            held.enter_context(options.hold_output_folder(out, store, "memory"))
        if is_story:
            video, context = read_rendered_story(video)
        else:
            context = VideoContext(captions=prompts or ())
        if is_story and not only:
            # A story's own three dimensions need no VLM.
            only = ["story"]
            judge = False

        def open_judge() -> MemoryJudge | None:
            backends = models.choice().open(store, terminal, edit=False, render=False, read=judge)
            if backends.vlm is None:
                return None
            return MemoryJudge(backends.vlm, backends.reasoner, store)

        request = ScoreRequest(
            video=VideoFile(video),
            dimensions=select_dimensions(only or ()),
            context=context.but(subject=subject, camera=camera),
            geometry_file=geometry,
            poses=poses,
        )
        features = FeatureModels(parse_model_overrides(swaps or ()), terminal.monitor)
        report = score_video(request, features, terminal.monitor, open_judge)

        text = report.describe()
        if out:
            with keeping_earlier([out / SCORE_FILE], terminal.say):
                page = write_memory_report(report, video.name, out, store)
            text += f"\nReport: {page}"
        terminal.result({**report.score.model_dump(mode="json"), "notes": report.notes}, text)
