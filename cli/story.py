"""The `worldstate story` command, which makes a storyboard and a film from a shot list."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ..backends.catalogue import catalogue
from ..judge.checklist import DEFAULT_JUDGE_FRAMES
from ..media.images import read_image
from ..media.store import Store
from ..media.video import check_clip
from ..pipeline.cache import Cache
from ..pipeline.loop import Backends
from ..pipeline.model_loader import ModelLoader
from ..pipeline.model_selection import FILM_ROLES
from ..story.folder import make_story
from ..story.planning import DEFAULT_STEPS, MAX_STEPS, Story
from ..story.project.outputs import check_clip_survives
from ..story.project.recovery import saved_settings
from ..story.project.result import StoryResult
from ..story.project.saved_inputs import DirectionRequests, DirectionsFile, update_cast
from ..story.project.settings import SETTINGS_FILE, StorySettings
from ..story.renderers import ShotRenderer
from ..story.reports.plan import describe_plan, plan_document
from ..story.script import load_script
from .shared import options
from .shared.console import Terminal, command
from .shared.option_groups import with_option_groups
from .shared.shot_renderers import choices_by_name, read_shot_renderers, with_absolute_folder

# The panels that group the options in the help.
_START = "To start from"
_DIRECTIONS = "Directions, which are kept in the folder's directions.txt"


def _repeated(name: str, text: str, panel: str) -> object:
    """Returns an option that may be given several times."""
    return typer.Option(name, help=f"{text}; repeat for more.", rich_help_panel=panel)


@with_option_groups
def make_story_film(
    context: typer.Context,
    script: Annotated[Path, typer.Argument(help="Plain lines, Fountain, Markdown, CSV or JSON.")],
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
        list[str] | None, _repeated("--keyframe", "N:first=PICTURE, N:end=PICTURE or N:end=none", _DIRECTIONS)
    ] = None,
    approve: Annotated[
        list[str] | None, _repeated("--approve", "Pin the keyframes of N, N-M or all", _DIRECTIONS)
    ] = None,
    release: Annotated[
        list[str] | None, _repeated("--release", "Drop all of a shot's directions but its seed", _DIRECTIONS)
    ] = None,
    takes: Annotated[
        list[str] | None, _repeated("--takes", "Film several takes: N=COUNT, or COUNT for every shot", _DIRECTIONS)
    ] = None,
    choose: Annotated[
        list[str] | None, _repeated("--choose", "Keep a take in the film: N=TAKE, or N=best to let go", _DIRECTIONS)
    ] = None,
    use_clip: Annotated[
        list[str] | None, _repeated("--use-clip", "Make your own clip a shot: N=VIDEO", _DIRECTIONS)
    ] = None,
    accept: Annotated[
        list[str] | None, _repeated("--accept", "Keep shot N's take, and read it into the state", _DIRECTIONS)
    ] = None,
    shot_renderer: Annotated[
        list[str] | None,
        _repeated("--shot-renderer", "NAME=MODEL or NAME=MODEL=FOLDER, for '3: renderer = NAME'", _DIRECTIONS),
    ] = None,
    reset: Annotated[
        list[str] | None, typer.Option(help="Forget a setting that the folder remembers, such as 'width', or 'all'.")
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
    """Make one film from a shot list. The folder remembers its settings, and only what has changed is redone."""
    # The settings are read from the context, which also knows whether each was typed.
    with command(as_json) as terminal:
        shot_list = load_script(script)
        if plan:
            terminal.result(plan_document(shot_list), describe_plan(shot_list))
            return
        requests = DirectionRequests(
            release=release or (),
            approve=approve or (),
            corrections=corrections or (),
            redo=redo or (),
            keyframes=keyframes or (),
            takes=takes or (),
            choose=choose or (),
            clips=use_clip or (),
            accept=accept or (),
        )
        folder = out or Path("out") / script.stem
        store = options.open_cache(cache)
        given = _given_settings(context)
        if image:
            given["image"] = store.put(read_image(image))
        if clip:
            check_clip_survives(clip, folder)
            check_clip(clip)  # An unreadable clip is reported here, under its own name.
            given["clip"] = store.put_file(clip)

        with options.hold_output_folder(folder, store, "story"):
            remembered, notes = saved_settings(folder)
            settings = remembered.updated(given, reset or ())
            settings.check_consent(given)
            _say_remembered(settings, given, terminal)
            directions_file = DirectionsFile(folder, shot_list)
            for warning in directions_file.warnings():
                terminal.say(warning)
            directions_file.add(requests, settings.seed, store)
            store.take_from(Store(folder), settings.held_frames(), settings.clips())
            story = Story(
                script=shot_list,
                directions=directions_file.directions(),
                settings=settings.for_shots(),
                image=store.get(settings.image) if settings.image else None,
                clip=settings.clip,
                cast=update_cast(folder, references or (), store),
                max_steps=settings.max_steps,
            )

            choice = _with_settings(models, settings).choice()
            shot_choices = choices_by_name(story.directions, settings.shot_renderer or {}, choice)
            backends, renderers = _open_models(choice, shot_choices, store, terminal, render=not storyboard)
            settings.save(folder / SETTINGS_FILE, store)
            result = make_story(
                story,
                backends,
                folder,
                terminal.monitor,
                locate=folder.joinpath,
                on_planned=directions_file.save,
                canvas=choice.canvas() if storyboard else None,
                notes=notes,
                renderers=renderers,
            )
        _print_result(result, terminal)


def _open_models(
    choice: options.ModelChoice,
    shot_choices: dict[str, options.ModelChoice],
    cache: Cache,
    terminal: Terminal,
    render: bool,
) -> tuple[Backends, dict[str, ShotRenderer]]:
    """Returns the story's models and its shots' own renderers. Without `render`, no renderer is fetched or opened."""
    if not render:
        canvases = {name: ShotRenderer(other.canvas()) for name, other in shot_choices.items()}
        return choice.open(cache, terminal, render=False), canvases

    for other in shot_choices.values():
        other.fetch(["renderer"], terminal)
    choice.fetch(FILM_ROLES, terminal)
    loader = ModelLoader(choice, cache, terminal.monitor)
    renderers = {name: ShotRenderer.of(loader.other_renderer(other)) for name, other in shot_choices.items()}
    return loader.backends(*FILM_ROLES), renderers


def _given_settings(context: typer.Context) -> dict[str, Any]:
    """Returns the settings that were typed, by name, in a form that means the same from any working folder."""
    given = {}
    for name in StorySettings.names():
        source = context.get_parameter_source(name)
        if source is not None and source.name == "COMMANDLINE":
            given[name] = context.params[name]

    if "threshold" in given:
        given["threshold"] = str(options.read_threshold(given["threshold"]))
    for role in given.keys() & {"vlm", "reasoner"}:
        if given[role] not in catalogue().models and given[role] and Path(given[role]).is_dir():
            given[role] = str(Path(given[role]).resolve())
    for role in given.keys() & {"editor", "renderer"}:
        given[role] = with_absolute_folder(given[role])
    if "shot_renderer" in given:
        given["shot_renderer"] = read_shot_renderers(given["shot_renderer"])
    return given


def _with_settings(models: options.FilmOptions, settings: StorySettings) -> options.FilmOptions:
    names = {option.name for option in fields(models)}.intersection(StorySettings.names())
    return replace(models, **{name: getattr(settings, name) for name in names})


def _say_remembered(settings: StorySettings, given: dict[str, Any], terminal: Terminal) -> None:
    words = []
    for name, value in settings.changed().items():
        if name in given:
            continue
        option = name.replace("_", "-")
        if value is False:
            words.append(f"--no-{option}")
        elif value is True or name in ("image", "clip"):
            words.append(f"--{option}")
        elif isinstance(value, dict):
            words += [f"--{option} {key}={item}" for key, item in value.items()]
        else:
            words.append(f"--{option} {value}")
    if words:
        terminal.say(f"The folder remembers {', '.join(words)}. --reset NAME goes back to a default.")


def _print_result(result: StoryResult, terminal: Terminal) -> None:
    files = {name: str(path) for name, path in result.files.items()}
    document = {
        "shots": [panel.model_dump(mode="json") for panel in result.board.shots],
        "frames": result.frames,
        "draft": result.draft,
        "notes": result.board.notes,
        "files": files,
        "usage": result.usage.model_dump(),
    }
    labels = {"film": "Draft film" if result.draft else "Film", "storyboard": "Storyboard", "report": "Report"}
    file_lines = [f"{label}: {files[name]}" for name, label in labels.items() if name in files]
    terminal.result(document, "\n".join([result.describe(), result.usage.describe(), *file_lines]))
