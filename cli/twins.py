"""`worldstate twins`: finds a world's counterfactual twins, and writes them as a benchmark dataset."""

from typing import Annotated, Any

import typer

from ..harness.analysis.twins import MAX_PAIRS, SEARCHED_STATES, find_twins
from ..harness.loading import load_world
from ..pipeline.earlier_results import keeping_earlier
from ..pipeline.episodes.twins import cases_folder, write_twins
from .check import MaxStates
from .shared import options
from .shared.console import command

_NO_TWINS = "No twins. They need an action whose outcome turns on an unseen variable and changes another's 'looks'."


def write_world_twins(
    world: options.WorldFile,
    out: options.Out,
    limit: Annotated[int, typer.Option(min=1, max=99, help="The most pairs to write.")] = MAX_PAIRS,
    max_states: MaxStates = SEARCHED_STATES,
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
        loaded_world = load_world(world)
        store = options.open_cache(cache)
        model_choice = options.ModelChoice(preset, editor=editor, offload=offload, yes=yes)
        with options.hold_output_folder(out, store, "twins"):
            backends = model_choice.open(store, terminal, render=False, read=False)

            pairs = find_twins(loaded_world, limit, max_states, terminal.monitor)
            with keeping_earlier([cases_folder(out)], terminal.say):
                summaries = write_twins(loaded_world, pairs, out, backends, seed, terminal.monitor)
        text = "\n".join(_describe_pair(summary) for summary in summaries)
        terminal.result({"pairs": summaries, "out": str(out)}, text or _NO_TWINS)


def _describe_pair(summary: dict[str, Any]) -> str:
    value_a, value_b = summary["values"]
    return f"{summary['id']}: {summary['action']}, with {summary['variable']} at {value_a} or {value_b}"
