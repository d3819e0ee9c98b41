"""`worldstate state`: shows and corrects a saved state."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..media.store import Store
from ..pipeline.result_folder import hold_if_result_folder, kinds_in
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
    with command(as_json) as terminal, hold_if_result_folder(out.parent):
        _check_no_result_is_replaced(out)
        original = State.read(file)
        corrected = correct(original, "\n".join(corrections))
        frames_beside_original = Store(file.parent)
        corrected.save(out, frames_beside_original)
        terminal.result(corrected.model_dump(mode="json"), describe_state(corrected))


def _check_no_result_is_replaced(out: Path) -> None:
    """Refuses to write over a file in a result folder, such as its film or its save, unless that file is a state."""
    if not out.is_file() or not kinds_in(out.parent):
        return
    try:
        State.read(out)
    except InputError as error:
        raise InputError(f"{out} is in a result folder and is not a state. Give --out another name.") from error
