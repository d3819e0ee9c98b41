"""The games that Save Game has written. A game's saves share a name and are numbered, and none is ever changed."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ...backends.downloads import fingerprint
from ...errors import InputError
from ...harness.game import Game
from ...media.store import Store
from ..cache import Cache
from ..episodes.folder import load_game
from ..numbering import named_path, numbered_paths, save_under_next_number

MAX_LISTED_GAMES = 30
MAX_LISTED_SAVES = 200
"""To list a folder's games, this many of the newest saves are read for each."""

_SUFFIX = ".json"
_NUMBERED_SAVE = re.compile(r"(?P<name>.+)_(?P<number>\d+)\.json")


@dataclass(frozen=True)
class Outline:
    """As much of a save as tells it from another, which is little enough to keep in memory."""

    title: str
    beginning: str
    """Its dice seed and its starting values."""
    actions: tuple[str, ...]
    clips: tuple[str | None, ...]
    last_frame: str | None

    def is_part_of(self, other: "Outline") -> bool:
        """Returns whether the other game began as this one did, and has all of its turns, with the same clips."""
        length = len(self.actions)
        has_same_turns = self.actions == other.actions[:length] and self.clips == other.clips[:length]
        return has_same_turns and self.beginning == other.beginning


@dataclass(frozen=True)
class ListedSave:
    """A save that a player can go back to."""

    path: Path
    outline: Outline
    is_newest: bool
    """Whether its game's name resumes it. Any other was left by an undo or a restart."""


@dataclass(frozen=True)
class Saves:
    """The saved games under one folder. Names come from shared workflows, so none may lead outside it."""

    root: Path
    cache: Cache

    def find(self, name: str) -> Path | None:
        """Returns the save that a name resumes, or None if it starts a new game.

        That is the newest numbered save, since Save Game writes no other. A file of exactly this name is taken if
        there is none, or if the name ends in ".json".
        """
        if not name.strip():
            return None
        try:
            *numbered, _ = numbered_paths(self.root, name, _SUFFIX)
            exact = named_path(self.root, game_name(name) + _SUFFIX)
            if exact.exists() and (name.endswith(_SUFFIX) or not numbered):
                return exact
        except OSError as error:
            raise InputError(f"A game cannot have that name ({error.strerror}). Choose another.") from error
        if not numbered:
            return None
        return named_path(self.root, self.name_of(numbered[-1]))  # This refuses a link to a file elsewhere.

    def name_of(self, path: Path) -> str:
        """Returns the name that a user would type for one save."""
        return path.relative_to(self.root.resolve()).as_posix()

    def game_of(self, path: Path) -> str:
        """Returns the name under which a save was written, which is its own without the number."""
        name = self.name_of(path)
        match = _NUMBERED_SAVE.fullmatch(name)
        return match["name"] if match else game_name(name)

    def follows(self, resumed_name: str, saved_name: str) -> bool:
        """Returns whether the first name will resume each game that is saved under the second."""
        if not resumed_name.strip():
            return False
        return named_path(self.root, resumed_name) == named_path(self.root, game_name(saved_name))

    def load(self, path: Path, turns_to_undo: int = 0) -> Game:
        """Returns the game in a save, less its last turns, with its frames and clips in the cache."""
        return load_game(path, self.cache, turns_to_undo)

    def write(self, game: Game, name: str) -> Path:
        """Makes a game the newest save of a name, and returns its path. If it is that already, no number is added."""
        *numbered, _ = numbered_paths(self.root, name, _SUFFIX)
        if numbered and _holds(numbered[-1], game):
            Store(numbered[-1].parent).take_from(self.cache, game.held_frames(), game.clips())
            return numbered[-1]
        return save_under_next_number(game, self.root, name, self.cache)

    def store_holding(self, name: str, key: str) -> Store:
        """Returns the store beside a save. Raises InputError unless a frame or clip of that game has this hash."""
        path = self.find(name)
        if path is None:
            raise InputError(f"There is no saved game called '{name}'.")
        game = read_save(path)
        if key not in game.clips() and key not in game.held_frames():
            raise InputError(f"The game '{name}' has no such frame or clip.")
        return Store(path.parent)

    def listed(self, name: str, title: str) -> list[ListedSave]:
        """Returns the saves to offer from the named game's folder, for the world with this title.

        They are each game's newest, and any with a turn that none of those has. The game played last comes first.
        """
        listed = []
        for paths in self._paths_by_game(named_path(self.root, name).parent):
            outlines = {path: _outline(path, fingerprint(path)) for path in paths}
            of_this_world = {path: outline for path, outline in outlines.items() if outline and outline.title == title}
            listed += _without_parts(of_this_world, newest=paths[0])
        return listed

    def _paths_by_game(self, folder: Path) -> list[list[Path]]:
        """Returns the numbered files of each name in a folder, with the newest first in both respects."""
        numbers = {}
        for path in folder.glob(f"*{_SUFFIX}"):
            match = _NUMBERED_SAVE.fullmatch(path.name)
            if match and not path.is_symlink():
                numbers[path] = int(match["number"])

        paths_by_name: dict[str, list[Path]] = {}
        for path in sorted(numbers, key=lambda path: path.stat().st_mtime_ns, reverse=True):
            paths_by_name.setdefault(self.game_of(path), []).append(path)
        # A copied folder may have lost the order of its files' times, so within a name the numbers decide.
        games = list(paths_by_name.values())[:MAX_LISTED_GAMES]
        return [sorted(paths, key=numbers.__getitem__, reverse=True)[:MAX_LISTED_SAVES] for paths in games]


def game_name(name: str) -> str:
    """Returns a name without ".json", which is how Save Game takes it."""
    return name.removesuffix(_SUFFIX)


def read_save(path: Path) -> Game:
    """Returns the game in a save, without its frames and clips. The last few that were read are remembered."""
    return _read_save(path, fingerprint(path))


@lru_cache(maxsize=4)
def _read_save(path: Path, file_fingerprint: str) -> Game:
    return Game.read(path)


def _holds(path: Path, game: Game) -> bool:
    with suppress(InputError):
        return read_save(path) == game
    return False


@lru_cache(maxsize=MAX_LISTED_GAMES * MAX_LISTED_SAVES)
def _outline(path: Path, file_fingerprint: str) -> Outline | None:
    """Returns a save's outline, or None if the file is no game. Other documents are numbered in the same way."""
    try:
        game = Game.read(path)
    except InputError:
        return None
    return Outline(
        title=game.title,
        beginning=game.model_dump_json(include={"seed", "start"}),
        actions=tuple(turn.action for turn in game.turns),
        clips=tuple(turn.clip for turn in game.turns),
        last_frame=game.turns[-1].state.last_frame if game.turns else None,
    )


def _without_parts(outlines: dict[Path, Outline], newest: Path) -> list[ListedSave]:
    """Returns the newest of a game's saves, and then those whose turns are in no other, from the longest down."""
    kept = []
    if newest in outlines:
        kept.append(ListedSave(newest, outlines[newest], is_newest=True))
    for path, outline in sorted(outlines.items(), key=lambda item: len(item[1].actions), reverse=True):
        if outline.actions and not any(outline.is_part_of(other.outline) for other in kept):
            kept.append(ListedSave(path, outline, is_newest=False))
    return kept
