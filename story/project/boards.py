"""The two boards of a story's folder: the latest storyboard, and the one that the film was made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import InputError
from ...media.files import digest
from ..board import Panel, Storyboard
from ..directions import Direction
from ..script import Script
from .first_release import brought_up_to_date
from .renumbering import match_shots, shot_identities

BOARD_FILE = "story.json"
FILMED_BOARD_FILE = "story-filmed.json"
NOT_THAT_SHOT = "not "
"""Before the code in a 'was' direction, this says that a new shot only took that one's place."""

_CODE_LENGTH = 8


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


def panel_code(panel: Panel) -> str:
    """Returns the code by which a 'was' direction names a saved shot. Only shots with the same takes share it."""
    footage = [take.clips for take in panel.takes] or panel.keyframes
    return digest(panel.identity, footage)[:_CODE_LENGTH]


def saved_shots(folder: Path, script: Script, directions: Sequence[Direction] = ()) -> SavedShots:
    """Returns what the folder has from earlier runs for each shot of a script."""
    board = saved_board(folder)
    if board is None:
        return SavedShots()
    return match_board(brought_up_to_date(board, script, folder), script, directions)


def match_board(board: Storyboard, script: Script, directions: Sequence[Direction] = ()) -> SavedShots:
    """Matches a board's panels to a script's shots: by their 'was' directions, and otherwise by their words."""
    all_panels = (*board.shots, *board.removed_shots)
    old = [panel.identity for panel in all_panels]
    new = shot_identities(script)
    codes = [panel_code(panel) for panel in all_panels]
    unnamed = dict(enumerate(codes))
    for index, direction in enumerate(directions):
        # A code that no panel has is spent: the shot has been saved under its new words since.
        named = next((other for other, code in unnamed.items() if code == direction.was), None)
        if named is not None:
            del unnamed[named]
            old[named] = new[index] = f"{direction.was} {index}"
    shot_count = len(board.shots)
    matches = match_shots(old[:shot_count], new, removed=old[shot_count:])
    _match_by_earlier_words(all_panels, script, matches)
    for old_index, index in list(matches.items()):
        if directions and directions[index].was == NOT_THAT_SHOT + codes[old_index]:
            del matches[old_index]
    panels = {new_index: all_panels[old_index] for old_index, new_index in matches.items()}
    marked_panels = (*(panel.but(draft=board.draft) for panel in board.shots), *board.removed_shots)
    unmatched = [panel for index, panel in enumerate(marked_panels) if index not in matches]
    return SavedShots(board, panels, tuple(panel for panel in unmatched if panel.takes or panel.pinned))


def _match_by_earlier_words(panels: Sequence[Panel], script: Script, matches: dict[int, int]) -> None:
    """Adds to `matches` each shot that has gone back, as by Undo, to words that an unmatched panel was filmed with."""
    for new_index in sorted(set(range(len(script.shots))).difference(matches.values())):
        prompt = script.shots[new_index].prompt
        for old_index, panel in enumerate(panels):
            if old_index not in matches and any(take.prompt == prompt for take in panel.takes):
                matches[old_index] = new_index
                break
