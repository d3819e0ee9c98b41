"""`worldstate play`."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..harness.game import Play, read_settings
from ..harness.intent import split_actions
from ..harness.loading import load_world
from ..judge.checklist import FRAMES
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
    back: Annotated[int, typer.Option("--undo", min=0, help="With --resume: first take back so many turns.")] = 0,
    redo: Annotated[list[str] | None, typer.Option(help="With --resume: film turn N again, or N=SEED.")] = None,
    start: Annotated[list[str] | None, typer.Option("--set", help="A starting value, as in stamina=5.")] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=options.MAX_SEED, help="For the models, and the dice of a new game.")
    ] = 0,
    width: options.Side = 0,
    height: options.Side = 0,
    length: options.Length = 0,
    future_frame: Annotated[
        bool | None, typer.Option(help="Paint an end frame. By default, unless the renderer follows the scene.")
    ] = None,
    edit_attempts: options.Attempts = options.DEFAULTS.edit_attempts,
    render_attempts: options.Attempts = options.DEFAULTS.render_attempts,
    on_failure: options.Failure = "keep",
    frames: options.JudgeFrames = FRAMES,
    hold_colour: options.HoldColour = True,
    judge: Annotated[bool, typer.Option(help="Check each clip. Without it they are unscored.")] = True,
    *,
    models: options.FilmOptions,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Play a world: rules decide each turn, and the models film it."""
    with command(as_json) as terminal:
        loaded, store = load_world(world), options.open_cache(cache)
        script = None if actions is None else split_actions(loaded, actions)
        if ((back or redo) and not resume) or (start and resume):
            raise InputError("Each of --undo and --redo goes with --resume, and --set with a new game.")
        if resume and out is None:
            out = resume if resume.is_dir() else resume.parent
        elif video and out is None:
            out = Path("out") / Path(world).stem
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
        choice = models.choice()
        choice.check_reasoner()
        play = Play.new(loaded, seed, read_settings(loaded, start or []))
        table = PlaySession(play, terminal, store, choice, out, settings if video else None, future_frame, judge)
        if resume:
            table.load(resume, back)
        else:
            table.begin()
        if redo:
            table.redo(redo)
        if script is None and not redo:
            table.converse()
        else:
            table.told = [table.act(text) for text in script or ()]
        terminal.result(*table.finish())
