"""Opens a folder's settings. For a folder that saved none, they are worked out from the records of its shots."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...backends.canvas import DEFAULT_SIZE
from ...backends.catalogue import catalogue
from ...errors import InputError
from ...pipeline.record import Record
from ..board import Storyboard
from ..directions import Direction, read_directions
from ..planning import DEFAULT_STEPS, MAX_STEPS
from .boards import saved_board
from .saved_inputs import read_directions_file
from .settings import SETTINGS_FILE, StorySettings


def saved_settings(folder: Path) -> tuple[StorySettings, list[str]]:
    """Returns the folder's settings, and notes for the user. A new folder has the defaults."""
    if (folder / SETTINGS_FILE).is_file():
        return StorySettings.read(folder / SETTINGS_FILE), []
    board = saved_board(folder)
    if board is None or not board.shots:
        return StorySettings(), []

    for panel in board.shots:
        with suppress(InputError):
            records = [Record.read(folder / name) for name in panel.records]
            if records and panel.seconds is None:
                return _recovered(board, records, folder)
    return StorySettings(), [f"{folder} has no {SETTINGS_FILE}, so an option that is not given has its default."]


def _recovered(board: Storyboard, records: Sequence[Record], folder: Path) -> tuple[StorySettings, list[str]]:
    """`records` are the steps of one shot."""
    models = records[0].models
    most_steps = max(len(panel.records) for panel in board.shots)
    settings = StorySettings.of_shots(records[0].settings).with_models(models)
    settings = settings.but(
        seed=_default_seed(board, folder),
        max_steps=min(MAX_STEPS, max(DEFAULT_STEPS, most_steps)),
        clip=board.first_clip,
    )
    if not board.first_clip and not board.shots[0].cut:
        settings = settings.but(image=board.shots[0].keyframes[0])
    if board.is_filmed:
        settings = _as_asked_for(settings, records)

    notes = [f"{folder} had no {SETTINGS_FILE}, so its settings were taken from the records of its shots."]
    for role, name in models.items():
        if name not in catalogue().models:
            notes.append(f"Its {role} was '{name}', which the catalogue does not have. Give --{role} to use it again.")
    return settings, notes


def _default_seed(board: Storyboard, folder: Path) -> int:
    """Returns the seed of the shots that no direction gave one."""
    directions = [Direction() for _ in board.shots]
    with suppress(InputError):
        directions = read_directions(read_directions_file(folder), len(board.shots))
    pairs = zip(board.shots, directions, strict=True)
    seeds = Counter(panel.seed for panel, direction in pairs if direction.seed is None)
    return max(seeds, key=seeds.__getitem__, default=0)


def _as_asked_for(settings: StorySettings, records: Sequence[Record]) -> StorySettings:
    """A filmed record has its exact size and its own step's length. What the renderer would choose is left to it."""
    renderer = settings.renderer or catalogue().preset(settings.preset).renderer
    canvas = catalogue().model(renderer).canvas
    length = sum(record.settings.length - 1 for record in records) + 1
    if length == canvas.length_for(0):
        length = 0
    if (settings.width, settings.height) == canvas.size_for(DEFAULT_SIZE) and not settings.image and not settings.clip:
        settings = settings.but(width=0, height=0)
    return settings.but(length=length)
