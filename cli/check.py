"""`worldstate check` and `worldstate twins`."""

from typing import Annotated

import typer

from ..harness.analysis.explore import MAX_STATES, Findings, check
from ..harness.analysis.twins import MAX_PAIRS, SEARCHED_STATES, find_twins
from ..harness.loading import load_world
from ..harness.schema.document import WorldError
from ..pipeline.episodes.twins import write_twins
from .shared import options
from .shared.console import command

_Bound = Annotated[int, typer.Option(min=1, help="The most states to explore.")]


def check_world(world: options.WorldFile, max_states: _Bound = MAX_STATES, as_json: options.Json = False) -> None:
    """Find a world's errors, unreachable endings, dead ends and rules that never fire."""
    with command(as_json) as terminal:
        try:
            findings = check(load_world(world), max_states, terminal.monitor)
            text = findings.describe()
        except WorldError as error:
            findings, text = Findings(errors=error.problems, max_states=max_states), "The world cannot be loaded."
        for problem in findings.errors:
            terminal.say(f"Error: {problem}")
        terminal.result(findings.model_dump(mode="json"), text)
        if findings.errors:
            raise typer.Exit(2)


def write_world_twins(
    world: options.WorldFile,
    out: options.Out,
    limit: Annotated[int, typer.Option(min=1, max=99, help="The most pairs to write.")] = MAX_PAIRS,
    max_states: _Bound = SEARCHED_STATES,
    preset: options.Preset = options.DEFAULT_PRESET,
    seed: options.Seed = 0,
    editor: options.Editor = None,
    offload: options.Offload = "auto",
    yes: options.Yes = False,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Write pairs of states that look the same but end differently, as benchmark cases."""
    with command(as_json) as terminal:
        loaded, store = load_world(world), options.open_cache(cache)
        options.make_out(out, store)
        choice = options.ModelChoice(preset, editor=editor, offload=offload, yes=yes)
        backends = choice.open(store, terminal, render=False, read=False)
        pairs = write_twins(
            loaded, find_twins(loaded, limit, max_states, terminal.monitor), out, backends, seed, terminal.monitor
        )
        lines = [
            f"{p['id']}: {p['action']}, with {p['variable']} at {p['values'][0]} or {p['values'][1]}" for p in pairs
        ]
        nothing = (
            "No twins. They need an action whose outcome turns on an unseen variable and changes another's 'looks'."
        )
        terminal.result({"pairs": pairs, "out": str(out)}, "\n".join(lines) or nothing)
