"""The `worldstate story` command, which makes a storyboard and a film from a shot list."""

from pathlib import Path
from typing import Annotated

import typer

from ..backends.catalogue import catalogue
from ..judge.checklist import DEFAULT_JUDGE_FRAMES
from ..media.images import read_image
from ..media.video import sample_frames
from ..pipeline.record import Settings
from ..story.folder import StoryResult, check_clip_survives, make_story
from ..story.planning import DEFAULT_STEPS, MAX_STEPS, Story
from ..story.saved_inputs import DirectionRequests, DirectionsFile, update_cast
from ..story.script import Script, load_script
from .shared import options
from .shared.console import Terminal, command
from .shared.option_groups import with_option_groups

# The panels that group the options in the help.
_START = "To start from"
_DIRECTIONS = "Directions, which are kept in the folder's directions.txt"


def _repeated(name: str, text: str, panel: str) -> object:
    """Returns an option that may be given several times."""
    return typer.Option(name, help=f"{text}; repeat for more.", rich_help_panel=panel)


@with_option_groups
def make_story_film(
    script: Annotated[Path, typer.Argument(help="One shot to a line, with CUT: before a cut; or ST-Bench's JSON.")],
    out: Annotated[Path | None, typer.Option(help="The story's folder; by default out/<script>.")] = None,
    plan: Annotated[bool, typer.Option("--plan", help="Only list the shots. No model is loaded.")] = False,
    storyboard: Annotated[
        bool, typer.Option("--storyboard", help="Make the states and keyframes, and no video.")
    ] = False,
    image: Annotated[Path | None, typer.Option(help="The film's first frame.", rich_help_panel=_START)] = None,
    clip: Annotated[Path | None, typer.Option(help="A clip that the film begins with.", rich_help_panel=_START)] = None,
    references: Annotated[
        list[str] | None, _repeated("--reference", "NAME=PICTURE of a character or prop", _START)
    ] = None,
    redo: Annotated[list[str] | None, _repeated("--redo", "N, N=SEED or N=PROMPT", _DIRECTIONS)] = None,
    corrections: Annotated[
        list[str] | None, _repeated("--correct", "As in '3: key inside drawer'", _DIRECTIONS)
    ] = None,
    keyframes: Annotated[
        list[str] | None, _repeated("--keyframe", "N:first=PICTURE or N:end=PICTURE", _DIRECTIONS)
    ] = None,
    approve: Annotated[
        list[str] | None, _repeated("--approve", "Pin the keyframes of N, N-M or all", _DIRECTIONS)
    ] = None,
    release: Annotated[
        list[str] | None, _repeated("--release", "Drop all of a shot's directions but its seed", _DIRECTIONS)
    ] = None,
    seed: options.Seed = 0,
    width: options.Side = 0,
    height: options.Side = 0,
    length: options.Length = 0,
    max_steps: Annotated[
        int, typer.Option(min=1, max=MAX_STEPS, help="For a shot whose keyframes are far apart.")
    ] = DEFAULT_STEPS,
    hold_colour: options.HoldColour = True,
    edit_attempts: options.Attempts = options.DEFAULT_SETTINGS.edit_attempts,
    render_attempts: options.Attempts = options.DEFAULT_SETTINGS.render_attempts,
    on_failure: options.Failure = "keep",
    frames: options.JudgeFrames = DEFAULT_JUDGE_FRAMES,
    *,
    models: options.FilmOptions,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Make one film from a shot list. Repeating the command redoes only what has changed."""
    with command(as_json) as terminal:
        shot_list = load_script(script)
        if plan:
            _print_plan(shot_list, terminal)
            return
        folder = out or Path("out") / script.stem
        store = options.open_cache(cache)
        if clip:
            check_clip_survives(clip, folder)

        requests = DirectionRequests(
            release=release or (),
            approve=approve or (),
            corrections=corrections or (),
            redo=redo or (),
            keyframes=keyframes or (),
        )
        directions_file = DirectionsFile(folder, shot_list)
        for warning in directions_file.warnings():
            terminal.say(warning)
        directions_file.check_approval(requests)
        options.make_output_folder(folder, store)
        directions_file.add(requests, seed, store)

        settings = Settings(
            seed=seed,
            width=width,
            height=height,
            length=length,
            edit_attempts=edit_attempts,
            render_attempts=render_attempts,
            on_failure=on_failure,
            judge_frames=frames,
            hold_colour=hold_colour,
        )
        if clip:
            sample_frames(clip, 1)  # An unreadable clip is reported here, under its own name.
        story = Story(
            script=shot_list,
            directions=directions_file.directions(),
            settings=settings,
            image=read_image(image) if image else None,
            clip=store.put_file(clip) if clip else None,
            cast=update_cast(folder, references or (), store),
            max_steps=max_steps,
        )

        choice = models.choice()
        backends = choice.open(store, terminal, render=not storyboard)
        # With --storyboard the renderer is not opened, but the keyframes are still painted to suit it.
        renderer_name, _ = choice.source("renderer")
        result = make_story(
            story,
            backends,
            folder,
            terminal.monitor,
            locate=folder.joinpath,
            on_planned=directions_file.save,
            canvas=catalogue().model(renderer_name).canvas if storyboard else None,
        )
        _print_result(result, terminal)


def _print_plan(script: Script, terminal: Terminal) -> None:
    shots = [{"prompt": shot.prompt, "cut": shot.cut} for shot in script.shots]
    lines = []
    for number, shot in enumerate(script.shots, 1):
        cut_mark = "CUT: " if shot.cut else ""
        lines.append(f"{number}. {cut_mark}{shot.prompt}")
    terminal.result({"shots": shots}, "\n".join(lines))


def _print_result(result: StoryResult, terminal: Terminal) -> None:
    files = {name: str(path) for name, path in result.files.items()}
    document = {
        "shots": [panel.model_dump(mode="json") for panel in result.board.shots],
        "frames": result.frames,
        "draft": result.draft,
        "notes": result.board.notes,
        "files": files,
    }
    labels = {"film": "Draft film" if result.draft else "Film", "storyboard": "Storyboard", "report": "Report"}
    file_lines = [f"{label}: {files[name]}" for name, label in labels.items() if name in files]
    terminal.result(document, "\n".join([result.describe(), *file_lines]))
