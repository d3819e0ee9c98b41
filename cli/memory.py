"""`worldstate memory`."""

from itertools import accumulate
from pathlib import Path
from typing import Annotated

import typer

from ..backends.features import Features, read_swaps
from ..errors import InputError
from ..media.images import write_png
from ..media.store import Store
from ..media.video import duration, measure, read_frames
from ..memory.footage import CAMERA_ACTIONS, VideoContext, frame_count, read_footage
from ..memory.geometry import read_geometry
from ..memory.plot import plot
from ..memory.score import DRAFT, chosen, score_video
from ..pipeline.reports.pages import write_page
from ..story.folder import saved_board
from .shared import options
from .shared.console import command
from .shared.option_groups import with_option_groups


def _story(folder: Path) -> tuple[Path, VideoContext]:
    board = saved_board(folder)
    if board is None or not board.shots[0].clips:
        raise InputError(f"{folder}: this is not the folder of a rendered story. Give that, or a video.")
    store, shots = Store(folder), board.shots
    lengths = [sum(measure(store.clip_path(clip)).length - 1 for clip in shot.clips) + shot.cut for shot in shots]
    ends = [*accumulate(lengths, initial=measure(store.clip_path(board.first_clip)).length if board.first_clip else 0)]
    return folder / "film.mp4", VideoContext(
        captions=[s.prompt for s in shots], bounds=[end / ends[-1] for end in ends[1:-1]]
    )


@with_option_groups
def score_memory(
    video: Annotated[Path, typer.Argument(help="A video, or a story's folder.")],
    out: Annotated[Path | None, typer.Option(help="A folder for memory.json, the plot and a report.")] = None,
    prompts: Annotated[list[str] | None, typer.Option("--prompt", help="One for each equal segment.")] = None,
    subject: Annotated[str, typer.Option(help="The object that leaves and comes back.")] = "",
    camera: Annotated[str, typer.Option(help=f"Its command: {', '.join(CAMERA_ACTIONS)}.")] = "",
    geometry: Annotated[Path | None, typer.Option(help="A results.npz with depth and poses.")] = None,
    poses: options.PosesOption = "world-to-camera",
    only: Annotated[
        list[str] | None, typer.Option(help="A dimension, or human, object, environment, causal, story.")
    ] = None,
    judge: Annotated[bool, typer.Option(help="Ask the VLM for the trigger and the two ratings.")] = True,
    swaps: options.Swaps = None,
    seed: options.Seed = 0,
    *,
    models: options.ReaderOptions,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Score what a long video remembers, and plot where it drifts."""
    with command(as_json) as terminal:
        is_story, store = video.is_dir(), options.open_cache(cache)
        if is_story and prompts:
            raise InputError("A story has its own prompts. Leave out --prompt, or give its film.mp4.")
        if out:
            options.make_out(out, store)
        video, brief = _story(video) if is_story else (video, VideoContext(captions=prompts or ()))
        names, brief = chosen(only or (["story"] if is_story else [])), brief.but(subject=subject, camera=camera)
        known = read_geometry(geometry, poses, frame_count(brief)) if geometry else None
        footage = read_footage(
            lambda: read_frames(video), brief, Features(read_swaps(swaps or ()), terminal.monitor), known
        )
        choice = models.choice()
        backends = choice.open(store, terminal, edit=False, render=False, read=judge and bool(only or not is_story))
        found = score_video(footage, names, backends.vlm, store, terminal.monitor, backends.reasoner)
        draft = measure(video).draft
        notes = [DRAFT] * draft + found.notes
        if out:
            found.save(out / "memory.json", store)
            write_png(out / "memory.png", plot(found.scores, duration(video)))
            write_page(
                out / "memory.html",
                Path(__file__).parents[1] / "pipeline" / "reports" / "memory.html",
                name=video.name,
                found=found,
                notes=notes,
            )
        text = "\n".join([*notes[:draft], found.describe(), *([f"Report: {out / 'memory.html'}"] if out else [])])
        terminal.result({**found.model_dump(mode="json"), "notes": notes}, text)
