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
from ..result_folder import hold_folder
from ..scheduling.usage import UsageMeter
from .replay import replay_film

SAVE_FILE = "game.json"
FILM_FILE = "film.mp4"
REPORT_FILE = "report.html"

_BACKUP_TAG_LENGTH = 8


def save_game(game: Game, folder: Path, cache: Cache) -> None:
    """Writes a game's log into a folder, with the frames and clips that it refers to."""
    game.save(folder / SAVE_FILE, cache)


def write_episode(
    play: Play, cache: Cache, folder: Path, monitor: Monitor = SILENT, meter: UsageMeter | None = None
) -> dict[str, Path]:
    """Writes the save, and if any turn was filmed, the replay film and the report.

    Returns the paths that were written, under the keys `film`, `save` and `report`. `meter` is the run's, whose
    figures go in the report.
    """
    save_path = folder / SAVE_FILE
    film_path = folder / FILM_FILE
    report_path = folder / REPORT_FILE
    with hold_folder(folder, "game"):
        save_game(play.game, folder, cache)
        if not any(play.game.clips()):
            return {"save": save_path}

        meter = meter or UsageMeter()
        with meter.timing("join"):
            write_video(film_path, *replay_film(play, Store(folder), monitor))
        records = [record for _, record in _read_records(play.game, folder)]
        write_report(report_path, records, play, meter.usage)
    return {"film": film_path, "save": save_path, "report": report_path}


def back_up_save(folder: Path, game: Game) -> Path | None:
    """Keeps the folder's save and film under other names, if saving `game` there would lose any turn.

    Returns the path of the save's copy, or None if none was needed.
    """
    save_path = folder / SAVE_FILE
    if not save_path.is_file() or _continues_save(game, save_path):
        return None
    tag = digest(save_path.read_bytes().hex())[:_BACKUP_TAG_LENGTH]
    backup_path = folder / f"game-{tag}.json"
    copy_file(save_path, backup_path)
    film_path = folder / FILM_FILE
    if film_path.is_file():
        (folder / REPORT_FILE).unlink(missing_ok=True)  # It shows the film, and is written again with the next one.
        film_path.replace(folder / f"film-{tag}.mp4")
    return backup_path


def _continues_save(game: Game, save_path: Path) -> bool:
    """Returns whether a game begins with all the turns of a save. One that cannot be read is worth keeping."""
    try:
        saved_turns = Game.read(save_path).turns
    except InputError:
        return False
    return game.turns[: len(saved_turns)] == saved_turns


def load_game(path: Path, cache: Cache, turns_to_undo: int = 0) -> Game:
    """Reads a save, less its last turns, and copies its frames and clips into the cache.

    The files of the turns that are undone are not needed, so a game can go on from before a clip that is lost.
    """
    saved_game = Game.read(path)
    game = saved_game.undone(turns_to_undo)
    for index, turn in enumerate(game.turns):
        clips = [turn.clip] if turn.clip else []
        try:
            cache.take_from(Store(path.parent), turn.held_frames(), [*clips, *turn.held_clips()])
        except InputError as error:
            later_count = len(saved_game.turns) - index
            raise InputError(f"Turn {index + 1}: {error} To go on from before it, undo {later_count}.") from error
    return game


def copy_records(game: Game, source: Path, target: Path, cache: Cache) -> None:
    """Copies the records of a game's shots, with their frames and clips, from one folder to another or the same.

    They go by way of the cache, so a damaged file is restored if either has it whole.
    """
    for name, record in _read_records(game, source):
        try:
            cache.take_from(Store(source), record.held_frames(), record.clips())
        except InputError as error:
            raise _unusable_record_error(source / name, error) from error
        record.save(target / name, cache)


def read_turn_settings(game: Game, folder: Path) -> list[Settings | None]:
    """Returns the settings that each turn was filmed with, or None for a turn whose record is not in the folder."""
    settings_by_name = {name: record.settings for name, record in _read_records(game, folder)}
    return [settings_by_name.get(turn.record or "") for turn in game.turns]


def _read_records(game: Game, folder: Path) -> Iterator[tuple[str, Record]]:
    """Yields the file name and record of each turn that has one in the folder."""
    for turn in game.turns:
        if not turn.record or not (folder / turn.record).is_file():
            continue
        try:
            record = Record.read(folder / turn.record)
        except InputError as error:
            raise _unusable_record_error(folder / turn.record, error) from error
        yield turn.record, record


def _unusable_record_error(path: Path, cause: InputError) -> InputError:
    return InputError(f"{cause} To go on without that turn's attempts, delete {path}.")
