"""`worldstate check`: explores a world's states, and reports what is wrong with its rules."""

from typing import Annotated

import typer

from ..harness.analysis.world_check import MAX_STATES, Findings, check
from ..harness.loading import load_world
from ..harness.schema.document import WorldError
from .shared import options
from .shared.console import command

MaxStates = Annotated[int, typer.Option(min=1, help="The most states to explore.")]

_BAD_INPUT_STATUS = 2


def check_world(world: options.WorldFile, max_states: MaxStates = MAX_STATES, as_json: options.Json = False) -> None:
    """Find a world's errors, unreachable endings, dead ends and rules that never fire."""
    with command(as_json) as terminal:
        try:
            findings = check(load_world(world), max_states, terminal.monitor)
            text = findings.describe()
        except WorldError as error:
            findings = Findings(errors=error.problems, max_states=max_states)
            text = "The world cannot be loaded."
        for problem in findings.errors:
            terminal.say(f"Error: {problem}")
        terminal.result(findings.model_dump(mode="json"), text)
        if findings.errors:
            raise typer.Exit(_BAD_INPUT_STATUS)
