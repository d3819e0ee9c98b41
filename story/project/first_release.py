"""Reads a storyboard of the first release, which knew a shot by its whole line in the script and listed no takes."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...errors import InputError
from ...pipeline.record import Record
from ...state.state import name_words
from ..board import Panel, Storyboard
from ..script import Script, read_script
from ..script.shots import ScriptShot
from ..takes.history import take_of_records
from .renumbering import shot_identity


def brought_up_to_date(board: Storyboard, script: Script, folder: Path) -> Storyboard:
    """Returns the board as this release would have saved it: with identities, and with its clips as first takes."""
    if all(panel.identity for panel in board.shots):
        return board
    panels = []
    follows = board.first_clip
    for panel in board.shots:
        panel = _with_identity(panel, script)
        if panel.clips and not panel.takes:
            panel = _with_first_take(panel, folder, follows)
        follows = panel.takes[0].last_frame if panel.takes else None
        panels.append(panel)
    return board.but(shots=tuple(panels))


def _with_identity(panel: Panel, script: Script) -> Panel:
    shot = _shot_of_line(panel.written, script.shots)
    if shot is None:
        return panel.but(identity=panel.written)
    prompt = shot.prompt if panel.prompt == panel.written else panel.prompt
    return panel.but(written=shot.prompt, prompt=prompt, identity=shot_identity(shot))


def _shot_of_line(line: str, shots: Sequence[ScriptShot]) -> ScriptShot | None:
    """Returns the shot that a line is now read as, with its length, dialogue and labels taken out of its prompt."""
    read_alone = None
    with suppress(InputError):
        read_alone = read_script(line).shots[0]
    for shot in shots:
        if shot_identity(shot) == line or (read_alone and shot_identity(shot) == shot_identity(read_alone)):
            return shot

    # The rest of the script can change how a line is read, but only by taking more words out of it.
    contained = [shot for shot in shots if _has_words_in_order(line, shot.prompt)]
    return max(contained, key=lambda shot: len(shot_identity(shot)), default=read_alone)


def _has_words_in_order(line: str, prompt: str) -> bool:
    remaining_words = iter(name_words(line))
    return all(word in remaining_words for word in name_words(prompt))


def _with_first_take(panel: Panel, folder: Path, follows: str | None) -> Panel:
    """A shot whose records are lost gets no take, and is filmed again."""
    try:
        records = {name: Record.read(folder / name) for name in panel.records}
    except InputError:
        return panel
    take = take_of_records(list(records), list(records.values()), panel, follows)
    return panel.but(takes=(take.but(number=1, in_film=True),))
