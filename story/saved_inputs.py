"""The inputs that a story's folder remembers from one command to the next: `directions.txt` and `cast.json`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..media.files import read_text, write_text
from ..media.images import Picture, read_image, write_png
from ..media.store import Store
from .board import Cast
from .directions import MAX_BYTES, Direction, read_directions, redo_direction
from .folder import saved_board
from .renumbering import renumbered
from .script import Script

_DIRECTIONS_FILE = "directions.txt"
_CAST_FILE = "cast.json"
_KEYFRAME_REQUEST = re.compile(r"(?P<shot>\d+)(?:: ?(?P<which>first|end))? ?= ?(?P<file>.+)")


@dataclass(frozen=True)
class DirectionRequests:
    """New directions, in the short forms that the command's options take."""

    release: Sequence[str] = ()
    """Shots, as in '3', '1-4,7' or 'all'."""
    approve: Sequence[str] = ()
    """Shots, in the same forms."""
    corrections: Sequence[str] = ()
    """Whole directions, as in '3: key inside drawer'."""
    redo: Sequence[str] = ()
    """'N', 'N=SEED' or 'N=PROMPT'."""
    keyframes: Sequence[str] = ()
    """'N:first=PICTURE' or 'N:end=PICTURE'."""


class DirectionsFile:
    """A folder's directions, renumbered to follow their shots into the present script. Only `save` changes the file."""

    def __init__(self, folder: Path, script: Script) -> None:
        self._folder = folder
        self._path = folder / _DIRECTIONS_FILE
        self._shot_count = len(script.shots)
        self._board = saved_board(folder)

        self._saved_text = ""
        if self._path.is_file() and self._path.stat().st_size > 0:
            self._saved_text = read_text(self._path, "directions", MAX_BYTES)
        self._text = self._saved_text
        if self._board is not None:
            old_prompts = [panel.written for panel in self._board.shots]
            new_prompts = [shot.prompt for shot in script.shots]
            self._text = renumbered(self._saved_text, old_prompts, new_prompts)

    def warnings(self) -> list[str]:
        """Returns a message for each direction that has become a comment because its shot was removed."""
        saved_lines = self._saved_text.splitlines()
        new_comments = [line for line in self._text.splitlines() if line.startswith("#") and line not in saved_lines]
        return [
            f"That shot is no longer in the script, so this is now a comment in {self._path}: {line.removeprefix('# ')}"
            for line in new_comments
        ]

    def check_approval(self, requests: DirectionRequests) -> None:
        """Raises InputError if the requests approve keyframes that have not been made yet."""
        if requests.approve and self._board is None:
            raise InputError(f"{self._folder} has no storyboard to approve yet. Make one with --storyboard.")

    def add(self, requests: DirectionRequests, default_seed: int, cache: Store) -> None:
        """Adds the requests as lines at the end, where they override the earlier ones."""
        seeds = [direction.seed_or(default_seed) for direction in self.directions()]
        new_lines = [
            *(f"{shots}: release" for shots in _split_at_commas(requests.release)),
            *(f"{shots}: approve" for shots in _split_at_commas(requests.approve)),
            *requests.corrections,
            *(redo_direction(request, seeds) for request in requests.redo),
            *(self._import_keyframe(request, cache) for request in requests.keyframes),
        ]
        # They are read on their own first, so that a mistake is blamed on the options and not on the file.
        read_directions("\n".join(new_lines), self._shot_count, "The options")
        other_lines = [line for line in self._text.splitlines() if line not in new_lines]
        self._text = "\n".join([*other_lines, *new_lines])

    def directions(self) -> list[Direction]:
        """Returns a `Direction` for each shot."""
        return read_directions(self._text, self._shot_count, str(self._path))

    def save(self) -> None:
        """Writes the file, unless there is nothing to write or replace. Call it once the directions have worked."""
        if self._text.strip() or self._saved_text:
            write_text(self._path, self._text + "\n")

    def _import_keyframe(self, request: str, cache: Store) -> str:
        """Copies a picture into the folder, so that the story keeps it, and returns the direction that uses it."""
        match = _KEYFRAME_REQUEST.fullmatch(request)
        if match is None:
            raise InputError(f"--keyframe takes N:first=PICTURE or N:end=PICTURE, not '{request}'.")
        picture = read_image(Path(match["file"]).expanduser())
        name = f"frames/{cache.put(picture)}.png"
        write_png(self._folder / name, picture)
        which = match["which"] or "end"
        return f"{match['shot']}: {which} = {name}"


def _split_at_commas(texts: Sequence[str]) -> list[str]:
    parts = []
    for text in texts:
        parts += [part.strip() for part in text.split(",")]
    return parts


def update_cast(folder: Path, requests: Sequence[str], cache: Store) -> dict[str, Picture]:
    """Applies requests of the form NAME=PICTURE to the folder's cast, and returns its pictures by label.

    A request replaces any picture of that name, whatever look follows the name. `NAME=` alone drops it.
    """
    path = folder / _CAST_FILE
    frames: dict[str, str] = {}
    if path.is_file():
        frames = dict(Cast.load(path, cache).pictures)
    for request in requests:
        label, equals, file = (part.strip() for part in request.partition("="))
        if not equals or not label:
            raise InputError(f"--reference takes NAME=PICTURE, not '{request}'.")
        frames = {other: frame for other, frame in frames.items() if _name_in(other) != _name_in(label)}
        if file:
            frames[label] = cache.put(read_image(Path(file).expanduser()))
    if requests:
        Cast(pictures=frames).save(path, cache)
    return {label: cache.get(frame) for label, frame in frames.items()}


def _name_in(label: str) -> str:
    """Returns the name in a label of the form 'name' or 'name: look'."""
    return label.partition(":")[0]
