"""Writes the files of a story's folder that are for people: the film, the contact sheet and the report."""

from pathlib import Path

from ...backends.protocols import Monitor
from ...errors import InputError
from ...media.files import atomic_write, copy_file
from ...media.images import write_png
from ...media.store import Store
from ...media.video import read_header
from ...pipeline.joins.splice import write_spliced
from ...state.state import State
from ..board import Storyboard
from ..filming import segments
from ..reports.contact_sheet import contact_sheets
from .boards import BOARD_FILE, FILMED_BOARD_FILE, saved_film_board

REPORT_FILE = "report.html"
STATE_FILE = "state.json"
FILM_FILE = "film.mp4"

_EARLIER_FILM_FILE = "film-earlier.mp4"


def check_clip_survives(clip: Path, folder: Path) -> None:
    """Raises InputError if making a story in `folder` would overwrite this clip."""
    films = {(folder / name).resolve() for name in (FILM_FILE, _EARLIER_FILM_FILE)}
    if clip.resolve() in films:
        raise InputError(f"{clip}: the film would overwrite this input. Give --out another folder.")


def write_film(board: Storyboard, state: State, folder: Path, cache: Store, monitor: Monitor) -> tuple[int, bool]:
    """Joins a filmed board's clips, and returns the number of frames and whether the film is a draft.

    The earlier film, its board and its state stay as they are until the new film is whole.
    """
    store = Store(folder)
    store.take_from(cache, [*board.held_frames(), *state.held_frames()], board.clips())
    new_segments = list(segments(board, store))
    path = folder / FILM_FILE
    with atomic_write(path) as scratch:
        frame_count = write_spliced(scratch, new_segments, monitor)
        if path.is_file() and _is_another_film(board, saved_film_board(folder)):
            copy_file(path, folder / _EARLIER_FILM_FILE)
        # Saved first, so that a run that is killed here never takes the new film for an earlier one.
        board.save(folder / FILMED_BOARD_FILE, cache)
    state.save(folder / STATE_FILE, cache)
    board.save(folder / BOARD_FILE, cache)
    return frame_count, read_header(path).draft


def _is_another_film(board: Storyboard, earlier: Storyboard | None) -> bool:
    if earlier is None or list(board.clips()) != list(earlier.clips()):
        return True
    return [panel.cut for panel in board.shots] != [panel.cut for panel in earlier.shots]


def write_contact_sheets(board: Storyboard, folder: Path) -> list[Path]:
    """Writes `storyboard.png`, `storyboard-2.png` and so on, in place of any earlier pages."""
    for earlier_page in folder.glob("storyboard-*.png"):
        if earlier_page.stem.removeprefix("storyboard-").isdecimal():
            earlier_page.unlink()
    paths = []
    for number, page in enumerate(contact_sheets(board, Store(folder)), 1):
        name = "storyboard.png" if number == 1 else f"storyboard-{number}.png"
        write_png(folder / name, page)
        paths.append(folder / name)
    return paths
