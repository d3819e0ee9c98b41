"""The two boards of a story's folder: the latest storyboard, and the one that the film was made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import InputError
from ..board import Panel, Storyboard
from ..script import Script
from .first_release import brought_up_to_date
from .renumbering import match_shots, shot_identities

BOARD_FILE = "story.json"
FILMED_BOARD_FILE = "story-filmed.json"


def saved_board(folder: Path) -> Storyboard | None:
    """Returns the storyboard that the folder has from an earlier run, if any."""
    path = folder / BOARD_FILE
    if not path.is_file():
        return None
    return _read_board(path, spare=folder / FILMED_BOARD_FILE)


def saved_film_board(folder: Path) -> Storyboard | None:
    """Returns the board that the folder's film was made from, if there is one."""
    path = folder / FILMED_BOARD_FILE
    if path.is_file():
        return _read_board(path, spare=folder / BOARD_FILE)
    # Earlier releases kept only one board.
    board = saved_board(folder)
    return board if board is not None and board.is_filmed else None


def _read_board(path: Path, spare: Path) -> Storyboard:
    """Reads one of the two boards. If it is damaged, the error says that the other can stand in for it."""
    try:
        return Storyboard.read(path)
    except InputError as error:
        remedy = f"copy {spare.name} over it" if spare.is_file() else "move it away to plan the story again"
        raise InputError(f"{error} If the file is damaged, restore it from a backup, or {remedy}.") from error


@dataclass(frozen=True)
class SavedShots:
    """The folder's latest storyboard, with its shots matched to those of the present script."""

    board: Storyboard | None = None
    panels: Mapping[int, Panel] = field(default_factory=dict)
    """By the index that their shots now have."""
    removed: tuple[Panel, ...] = ()
    """The panels that have takes or pinned keyframes, and no shot in the script."""


def saved_shots(folder: Path, script: Script) -> SavedShots:
    """Returns what the folder has from earlier runs for each shot of a script."""
    board = saved_board(folder)
    if board is None:
        return SavedShots()
    board = brought_up_to_date(board, script, folder)
    matches = match_shots(
        [panel.identity for panel in board.shots],
        shot_identities(script),
        removed=[panel.identity for panel in board.removed_shots],
    )
    all_panels = (*board.shots, *board.removed_shots)
    panels = {new_index: all_panels[old_index] for old_index, new_index in matches.items()}
    marked_panels = (*(panel.but(draft=board.draft) for panel in board.shots), *board.removed_shots)
    unmatched = [panel for index, panel in enumerate(marked_panels) if index not in matches]
    return SavedShots(board, panels, tuple(panel for panel in unmatched if panel.takes or panel.pinned))
