"""`worldstate story`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..judge.checklist import FRAMES
from ..media.files import read_text, write_text
from ..media.images import Picture, read_image, write_png
from ..media.video import sample_frames
from ..pipeline.cache import Cache
from ..pipeline.record import Settings
from ..story.board import Cast
from ..story.directions import MAX_BYTES, read_directions, redo_line, renumbered
from ..story.folder import EARLIER, make_story, saved_board
from ..story.planning import MAX_STEPS, Story
from ..story.script import load_script
from .shared import options
from .shared.console import command
from .shared.option_groups import with_option_groups

_START, _DIRECT = "To start from", "Directions, which are kept in the folder's directions.txt"


def _repeated(name: str, text: str, panel: str) -> object:
    return typer.Option(name, help=f"{text}; repeat for more.", rich_help_panel=panel)


@with_option_groups
def tell_story(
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
    redo: Annotated[list[str] | None, _repeated("--redo", "N, N=SEED or N=PROMPT", _DIRECT)] = None,
    corrections: Annotated[list[str] | None, _repeated("--correct", "As in '3: key inside drawer'", _DIRECT)] = None,
    keyframes: Annotated[list[str] | None, _repeated("--keyframe", "N:first=PICTURE or N:end=PICTURE", _DIRECT)] = None,
    approve: Annotated[list[str] | None, _repeated("--approve", "Pin the keyframes of N, N-M or all", _DIRECT)] = None,
    release: Annotated[
        list[str] | None, _repeated("--release", "Drop all of a shot's directions but its seed", _DIRECT)
    ] = None,
    seed: options.Seed = 0,
    width: options.Side = 0,
    height: options.Side = 0,
    length: options.Length = 0,
    max_steps: Annotated[int, typer.Option(min=1, max=MAX_STEPS, help="For a shot whose keyframes are far apart.")] = 3,
    hold_colour: options.HoldColour = True,
    edit_attempts: options.Attempts = options.DEFAULTS.edit_attempts,
    render_attempts: options.Attempts = options.DEFAULTS.render_attempts,
    on_failure: options.Failure = "keep",
    frames: options.JudgeFrames = FRAMES,
    *,
    models: options.FilmOptions,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Make one film from a shot list. Repeating the command redoes only what has changed."""
    with command(as_json) as terminal:
        loaded = load_script(script)
        if plan:
            shots = [{"prompt": shot.prompt, "cut": shot.cut} for shot in loaded.shots]
            lines = [f"{number}. {'CUT: ' * shot.cut}{shot.prompt}" for number, shot in enumerate(loaded.shots, 1)]
            terminal.result({"shots": shots}, "\n".join(lines))
            return
        folder, store, count = out or Path("out") / script.stem, options.open_cache(cache), len(loaded.shots)
        if clip and clip.resolve() in ((folder / name).resolve() for name in ("film.mp4", EARLIER)):
            raise InputError(f"{clip}: the film would overwrite this input. Give --out another folder.")
        file, old = folder / "directions.txt", saved_board(folder)
        kept = read_text(file, "directions", MAX_BYTES) if file.is_file() and file.stat().st_size else ""
        text = renumbered(kept, [p.written for p in old.shots], [s.prompt for s in loaded.shots]) if old else kept
        for line in (line for line in text.splitlines() if line.startswith("#") and line not in kept.splitlines()):
            terminal.say(f"That shot is no longer in the script, so this is now a comment in {file}: {line[2:]}")
        if approve and old is None:
            raise InputError(f"{folder} has no storyboard to approve yet. Make one with --storyboard.")
        seeds = [seed if each.seed is None else each.seed for each in read_directions(text, count, str(file))]
        options.make_out(folder, store)
        added = [
            f"{part}: {verb}" for verb, given in (("release", release), ("approve", approve)) for part in _parts(given)
        ]
        added += [*(corrections or ()), *(redo_line(each, seeds) for each in redo or ())]
        added += [_keyframe(request, folder, store) for request in keyframes or ()]
        read_directions("\n".join(added), count, "The options")
        text = "\n".join([*(line for line in text.splitlines() if line not in added), *added])
        shape = {"width": width, "height": height, "length": length, "judge_frames": frames}
        attempts = {"edit_attempts": edit_attempts, "render_attempts": render_attempts, "on_failure": on_failure}
        settings = Settings.model_validate({"seed": seed, "hold_colour": hold_colour, **shape, **attempts})
        if clip:
            sample_frames(clip, 1)
        story = Story(
            loaded,
            read_directions(text, count),
            settings,
            read_image(image) if image else None,
            store.put_file(clip) if clip else None,
            _cast(references or [], folder / "cast.json", store),
            max_steps,
        )
        choice = models.choice()
        backends = choice.open(store, terminal, render=not storyboard)

        def keep_directions() -> None:
            """Only once they have proved possible."""
            if text.strip() or kept:
                write_text(file, text + "\n")

        made = make_story(story, backends, folder, terminal.monitor, folder.joinpath, keep_directions)
        files = {name: str(path) for name, path in made.files.items()}
        shots = [shot.model_dump(mode="json") for shot in made.board.shots]
        document = {
            "shots": shots,
            "frames": made.frames,
            "draft": made.draft,
            "notes": made.board.notes,
            "files": files,
        }
        labels = {"film": "Draft film" if made.draft else "Film", "storyboard": "Storyboard", "report": "Report"}
        lines = [f"{label}: {files[name]}" for name, label in labels.items() if name in files]
        terminal.result(document, "\n".join([made.describe(), *lines]))


def _parts(given: list[str] | None) -> list[str]:
    return [part.strip() for text in given or () for part in text.split(",")]


def _cast(requests: list[str], file: Path, cache: Cache) -> dict[str, Picture]:
    """Those given now, over those that the folder keeps. A name with no picture is dropped."""
    kept = dict(Cast.load(file, cache).pictures) if file.is_file() else {}
    for request in requests:
        label, equals, picture = (part.strip() for part in request.partition("="))
        if not equals or not label:
            raise InputError(f"--reference takes NAME=PICTURE, not '{request}'.")
        kept = {old: frame for old, frame in kept.items() if old.partition(":")[0] != label.partition(":")[0]}
        kept |= {label: cache.put(read_image(Path(picture).expanduser()))} if picture else {}
    if requests:
        Cast(pictures=kept).save(file, cache)
    return {label: cache.get(frame) for label, frame in kept.items()}


def _keyframe(request: str, folder: Path, cache: Cache) -> str:
    """The picture is copied into the folder, so that the story keeps it."""
    if (match := re.fullmatch(r"(\d+)(?:: ?(first|end))? ?= ?(.+)", request)) is None:
        raise InputError(f"--keyframe takes N:first=PICTURE or N:end=PICTURE, not '{request}'.")
    picture = read_image(Path(match[3]).expanduser())
    name = f"frames/{cache.put(picture)}.png"
    write_png(folder / name, picture)
    return f"{match[1]}: {match[2] or 'end'} = {name}"
