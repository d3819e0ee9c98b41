"""An episode's folder, which holds the save, a record of each turn's shot, the replay film and the report."""

from collections.abc import Iterator
from pathlib import Path

from ...backends.protocols import SILENT, Monitor
from ...errors import InputError
from ...harness.game import Game, Play
from ...media.files import copy_file, digest
from ...media.store import Store
from ...media.video import write_video
from ..cache import Cache
from ..record import Record, Settings
from ..reports.pages import write_report
from .replay import replay_film

SAVE_FILE = "game.json"
FILM_FILE = "film.mp4"
REPORT_FILE = "report.html"

_BACKUP_TAG_LENGTH = 8


def save_game(game: Game, folder: Path, cache: Cache) -> None:
    """Writes a game's log into a folder, with the frames and clips that it refers to."""
    game.save(folder / SAVE_FILE, cache)


def write_episode(play: Play, cache: Cache, folder: Path, monitor: Monitor = SILENT) -> dict[str, Path]:
    """Writes the save, and if any turn was filmed, the replay film and the report.

    Returns the paths that were written, under the keys `film`, `save` and `report`.
    """
    save_path = folder / SAVE_FILE
    film_path = folder / FILM_FILE
    report_path = folder / REPORT_FILE
    save_game(play.game, folder, cache)
    if not any(play.game.clips()):
        film_path.unlink(missing_ok=True)
        report_path.unlink(missing_ok=True)
        return {"save": save_path}

    write_video(film_path, *replay_film(play, Store(folder), monitor))
    records = [record for _, record in _read_records(play.game, folder)]
    write_report(report_path, records, play)
    return {"film": film_path, "save": save_path, "report": report_path}


def back_up_save(folder: Path, game: Game) -> Path | None:
    """Keeps the folder's save and film under other names, if saving `game` there would lose any turn.

    Returns the path of the save's copy, or None if none was needed.
    """
    save_path = folder / SAVE_FILE
    if not save_path.is_file() or _continues_save(game, save_path):
        return None
    tag = digest(save_path.read_bytes().hex())[:_BACKUP_TAG_LENGTH]
    film_path = folder / FILM_FILE
    if film_path.is_file():
        film_path.replace(folder / f"film-{tag}.mp4")
    backup_path = folder / f"game-{tag}.json"
    copy_file(save_path, backup_path)
    return backup_path


def _continues_save(game: Game, save_path: Path) -> bool:
    """Returns whether a game begins with all the turns of a save. One that cannot be read is worth keeping."""
    try:
        saved_turns = Game.read(save_path).turns
    except InputError:
        return False
    return game.turns[: len(saved_turns)] == saved_turns


def copy_records(game: Game, source: Path, target: Path) -> None:
    """Copies the records of a game's shots, with their frames and clips, from one folder to another."""
    for name, record in _read_records(game, source):
        record.save(target / name, Store(source))


def read_turn_settings(game: Game, folder: Path) -> list[Settings | None]:
    """Returns the settings that each turn was filmed with, or None for a turn whose record is not in the folder."""
    settings_by_name = {name: record.settings for name, record in _read_records(game, folder)}
    return [settings_by_name.get(turn.record or "") for turn in game.turns]


def _read_records(game: Game, folder: Path) -> Iterator[tuple[str, Record]]:
    """Yields the file name and record of each turn that has one in the folder."""
    for turn in game.turns:
        if turn.record and (folder / turn.record).is_file():
            yield turn.record, Record.read(folder / turn.record)
