"""The inputs that a story's folder remembers from one command to the next: `directions.txt` and `cast.json`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ...media.files import read_text, write_text
from ...media.images import Picture, read_image, write_png
from ...media.store import Store
from ...media.video import check_clip
from ...state.typed_text import TypedLine, single_spaced
from ..board import Cast
from ..directions import MAX_BYTES, Direction, direction_lines, read_directions, redo_direction, split_direction
from ..script import Script
from ..script.parts import excerpt
from .boards import saved_shots
from .following import AppliedDirections, FollowedLine, applied_as_numbered, follow_lines
from .renumbering import match_shots, shot_identities
from .set_aside import brought_back, has_directions_set_aside, set_aside

DIRECTIONS_FILE = "directions.txt"

_APPLIED_FILE = "story-directions.json"
_CAST_FILE = "cast.json"
_OPTIONS = "The options"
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
    """'N:first=PICTURE', 'N:end=PICTURE' or 'N:end=none'."""
    takes: Sequence[str] = ()
    """'N=COUNT', or 'COUNT' for all the shots."""
    choose: Sequence[str] = ()
    """'N=TAKE' or 'N=best'."""
    clips: Sequence[str] = ()
    """'N=VIDEO'."""
    accept: Sequence[str] = ()
    """Shots, as for `approve`."""


def read_directions_file(folder: Path) -> str:
    """Returns the text of the folder's directions, which is empty if it has none."""
    path = folder / DIRECTIONS_FILE
    if not path.is_file() or path.stat().st_size == 0:
        return ""
    return read_text(path, "directions", MAX_BYTES)


class DirectionsFile:
    """A folder's directions, renumbered to follow their shots into the present script. Only `save` changes the file."""

    def __init__(self, folder: Path, script: Script) -> None:
        self._folder = folder
        self._path = folder / DIRECTIONS_FILE
        self._shots = shot_identities(script)
        self._saved = saved_shots(folder, script)
        self._saved_text = read_directions_file(folder)

        earlier = AppliedDirections.saved_at(folder / _APPLIED_FILE)
        if earlier is None:
            # Earlier releases numbered the file by the saved storyboard.
            panels = self._saved.board.shots if self._saved.board else ()
            earlier = applied_as_numbered(self._saved_text, [panel.identity for panel in panels])
        # A restored shot must not pass for a rewording of the one that it replaces.
        removed = [identity for identity in self._shots if has_directions_set_aside(self._saved_text, identity)]
        earlier = earlier.but(removed_shots=(*earlier.removed_shots, *removed))
        lines = follow_lines(self._saved_text, earlier, self._shots, follow_all=True)
        self._removed_shots = dict.fromkeys(identity for line in lines for identity in line.removed_shots)
        renumbered = _renumbered(self._saved_text, lines, len(self._shots))
        added_shots = _added_shots(earlier.shots, removed, self._shots)
        self._text = "\n".join(brought_back(line, added_shots) for line in renumbered.splitlines())

    def warnings(self) -> list[str]:
        """Returns a message for each removed shot whose directions have become comments."""
        return [
            f"The shot {excerpt(single_spaced(identity))} is no longer in the script, so its directions are now "
            f"comments in {self._path}. They hold again if you put it back word for word."
            for identity in self._removed_shots
        ]

    def add(self, requests: DirectionRequests, default_seed: int, cache: Store) -> None:
        """Adds the requests as lines at the end, where they override the earlier ones."""
        if requests.approve and self._saved.board is None:
            raise InputError(f"{self._folder} has no storyboard to approve yet. Make one with --storyboard.")
        seeds = [direction.seed_or(default_seed) for direction in self.directions()]
        redo_lines = [redo_direction(request, seeds, self._used_seeds()) for request in requests.redo]
        new_lines = [
            *(f"{shots}: release" for shots in _split_at_commas(requests.release)),
            *(f"{shots}: approve" for shots in _split_at_commas(requests.approve)),
            *requests.corrections,
            *redo_lines,
            *(self._import_keyframe(request, cache) for request in requests.keyframes),
            *(_takes_direction(request) for request in _split_at_commas(requests.takes)),
            *(_choice_direction(request) for request in _split_at_commas(requests.choose)),
            *(self._import_clip(request) for request in requests.clips),
            *(f"{shots}: accept" for shots in _split_at_commas(requests.accept)),
        ]
        # They are read on their own first, so that a mistake is blamed on the options and not on the file.
        read_directions("\n".join(new_lines), len(self._shots), _OPTIONS)
        other_lines = [line for line in self._text.splitlines() if line not in new_lines]
        self._text = "\n".join([*other_lines, *new_lines])
        self._check_can_be_redone(redo_lines)

    def directions(self) -> list[Direction]:
        """Returns a `Direction` for each shot."""
        return read_directions(self._text, len(self._shots), str(self._path))

    def save(self) -> None:
        """Writes the file, unless there is nothing to write or replace. Call it once the directions have worked."""
        if self._text.strip() or self._saved_text:
            write_text(self._path, self._text + "\n")
        # If a run is killed just here, the next one takes the file to have been renumbered by hand, which is as good.
        applied_as_numbered(self._text, self._shots).write(self._folder / _APPLIED_FILE)

    def _used_seeds(self) -> list[set[int | None]]:
        used: list[set[int | None]] = [set() for _ in self._shots]
        for index, panel in self._saved.panels.items():
            used[index].update(take.seed for take in panel.takes)
        return used

    def _check_can_be_redone(self, redo_lines: Sequence[str]) -> None:
        directions = self.directions()
        for line in direction_lines("\n".join(redo_lines)):
            (number,), _ = split_direction(line, len(directions))
            if directions[number - 1].keeps_a_take:
                raise InputError(
                    f"Shot {number} keeps the take that you chose, so --redo would change nothing. "
                    f"Add --choose {number}=best to film it again. Its takes stay, and can be chosen again."
                )

    def _import_keyframe(self, request: str, cache: Store) -> str:
        """Copies a picture into the folder, so that the story keeps it, and returns the direction that uses it."""
        match = _KEYFRAME_REQUEST.fullmatch(request)
        if match is None:
            raise InputError(f"--keyframe takes N:first=PICTURE, N:end=PICTURE or N:end=none, not '{request}'.")
        which = match["which"] or "end"
        if which == "end" and match["file"].lower() == "none":
            return f"{match['shot']}: end = none"
        picture = read_image(Path(match["file"]).expanduser())
        name = f"frames/{cache.put(picture)}.png"
        write_png(self._folder / name, picture)
        return f"{match['shot']}: {which} = {name}"

    def _import_clip(self, request: str) -> str:
        """Does the same for a video."""
        shot, file = _split_at_equals(request, "--use-clip takes N=VIDEO")
        path = Path(file).expanduser()
        check_clip(path)  # An unreadable clip is reported here, under its own name.
        return f"{shot}: clip = clips/{Store(self._folder).put_file(path)}.mp4"


def _added_shots(earlier: Sequence[str], removed: Sequence[str], shots: Sequence[str]) -> dict[str, int]:
    """Returns the number of each shot that the earlier script did not have, by its identity."""
    kept = {index for old_index, index in match_shots(earlier, shots, removed).items() if old_index < len(earlier)}
    return {identity: index + 1 for index, identity in enumerate(shots) if index not in kept}


def _renumbered(text: str, followed: Sequence[FollowedLine], shot_count: int) -> str:
    """Returns the text with a line for each shot of a direction that moved. That of a removed shot is commented out."""
    by_line_number = {line.line_number: line for line in followed}
    typed_lines = {line.number: line for line in direction_lines(text)}
    lines = []
    for line_number, typed in enumerate(text.splitlines(), 1):
        line = by_line_number.get(line_number)
        if line is None or _still_holds(line, typed_lines[line_number], shot_count):
            lines.append(typed)
            continue
        lines += [f"{number}: {line.instruction}" for number in line.shots]
        lines += [set_aside(identity, line.instruction) for identity in line.removed_shots]
    return "\n".join(lines)


def _still_holds(line: FollowedLine, typed: TypedLine, shot_count: int) -> bool:
    # Once a shot is added, 'all' names more than it did.
    named_now, _ = split_direction(typed, shot_count)
    return not line.has_moved and named_now == line.named


def _takes_direction(request: str) -> str:
    if "=" not in request:
        return f"all: takes = {request}"
    shots, count = _split_at_equals(request, "--takes takes N=COUNT, or COUNT for all the shots")
    return f"{shots}: takes = {count}"


def _choice_direction(request: str) -> str:
    shots, take = _split_at_equals(request, "--choose takes N=TAKE or N=best")
    return f"{shots}: take = {take}"


def _split_at_equals(request: str, usage: str) -> tuple[str, str]:
    shots, _, value = (part.strip() for part in request.partition("="))
    if not shots or not value:
        raise InputError(f"{usage}, not '{request}'.")
    return shots, value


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
