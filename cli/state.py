"""`worldstate state`: shows and corrects a saved state."""

from pathlib import Path
from typing import Annotated

import typer

from ..media.store import Store
from ..state.corrections import correct
from ..state.state import State
from ..state.words import describe_state
from .shared import options
from .shared.console import command

app = typer.Typer(help="View and correct saved states.", no_args_is_help=True)

_StateFile = Annotated[Path, typer.Argument(help="A state.json.")]


@app.command()
def show(file: _StateFile, as_json: options.Json = False) -> None:
    """Print a state."""
    with command(as_json) as terminal:
        state = State.read(file)
        terminal.result(state.model_dump(mode="json"), describe_state(state))


@app.command("correct")
def correct_state(
    file: _StateFile,
    corrections: Annotated[list[str], typer.Argument(help="Such as 'apple.count = 3' or 'apple inside box'.")],
    out: Annotated[Path, typer.Option(help="The file to write; it may be the same one.")],
    as_json: options.Json = False,
) -> None:
    """Correct facts in a state."""
    with command(as_json) as terminal:
        original = State.read(file)
        corrected = correct(original, "\n".join(corrections))
        frames_beside_original = Store(file.parent)
        corrected.save(out, frames_beside_original)
        terminal.result(corrected.model_dump(mode="json"), describe_state(corrected))
