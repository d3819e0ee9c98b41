"""`worldstate play`: plays a world at the prompt or from a list of actions, and films each turn."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..harness.game import Play
from ..harness.intent import split_actions
from ..harness.loading import load_world
from ..harness.starting_values import read_starting_values
from ..judge.checklist import DEFAULT_JUDGE_FRAMES
from ..pipeline.record import Settings
from .shared import options
from .shared.console import command
from .shared.option_groups import with_option_groups
from .shared.play_session import PlaySession


@with_option_groups
def play_world(
    world: options.WorldFile,
    actions: Annotated[str | None, typer.Option(help="Separated by commas. Without it, you are asked.")] = None,
    video: Annotated[bool, typer.Option(help="Film each turn, or only run the rules.")] = True,
    out: Annotated[
        Path | None, typer.Option(help="For the save and the film; with video, out/<world> by default.")
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(help="A game.json to go on from. Another --out makes a branch.")
    ] = None,
    turns_to_undo: Annotated[
        int, typer.Option("--undo", min=0, help="With --resume: first take back so many turns.")
    ] = 0,
    redo: Annotated[list[str] | None, typer.Option(help="With --resume: film turn N again, or N=SEED.")] = None,
    starting_values: Annotated[
        list[str] | None, typer.Option("--set", help="A starting value, as in stamina=5.")
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=options.MAX_SEED, help="For the models, and the dice of a new game.")
    ] = 0,
    width: options.Side = 0,
    height: options.Side = 0,
    length: options.Length = 0,
    future_frame: Annotated[
        bool | None, typer.Option(help="Paint an end frame. By default, unless a draft shows the 3D scene.")
    ] = None,
    edit_attempts: options.Attempts = options.DEFAULT_SETTINGS.edit_attempts,
    render_attempts: options.Attempts = options.DEFAULT_SETTINGS.render_attempts,
    on_failure: options.Failure = "keep",
    frames: options.JudgeFrames = DEFAULT_JUDGE_FRAMES,
    hold_colour: options.HoldColour = True,
    judge: Annotated[bool, typer.Option(help="Check each clip. Without it they are unscored.")] = True,
    control_strength: options.ControlStrength = options.DEFAULT_SETTINGS.control_strength,
    *,
    models: options.FilmOptions,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Play a world: rules decide each turn, and the models film it."""
    with command(as_json) as terminal:
        loaded_world = load_world(world)
        store = options.open_cache(cache)
        script = []
        if actions is not None:
            script = split_actions(loaded_world, actions)
        needs_a_save = bool(turns_to_undo or redo)
        if (needs_a_save and not resume) or (starting_values and resume):
            raise InputError("Each of --undo and --redo goes with --resume, and --set with a new game.")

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
            control_strength=control_strength,
        )
        model_choice = models.choice()
        model_choice.check_reasoner()
        start = read_starting_values(loaded_world, starting_values or [])
        if resume and not resume.exists():
            raise InputError(f"{resume}: no such game file. Check the path.")
        session = PlaySession(
            play=Play.new(loaded_world, seed, start),
            terminal=terminal,
            cache=store,
            models=model_choice,
            out=out or _default_out(world, resume, video),
            settings=settings if video else None,
            future_frame=future_frame,
            judge=judge,
        )

        with session:
            if resume:
                session.load(resume, turns_to_undo)
            else:
                session.save()
            if redo:
                session.redo(redo)
            if actions is None and not redo:
                session.run_interactively()
            else:
                session.run_script(script)
            document, text = session.finish()
        terminal.result(document, text)


def _default_out(world: str, resume: Path | None, video: bool) -> Path | None:
    """Returns the folder to use without --out. A new game without video has none, and writes nothing."""
    if resume:
        return resume if resume.is_dir() else resume.parent
    if video:
        return Path("out") / Path(world).stem
    return None
