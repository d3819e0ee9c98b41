"""Keeps each direction with its shot when the script is edited, whether or not the user renumbers it.

The folder remembers each line and the shots that it was about. A line that is still the same follows those shots. A
line that is new or changed is numbered by the script as it is now. The storyboard panel renumbers the lines itself, and
says so in a comment, its stamp.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field, NonNegativeInt

from ...errors import InputError
from ...media.files import digest
from ...media.store import Store
from ...state.values import Document, Value
from ...state.words import join_with_and
from ..directions import Direction, direction_lines, is_about_all, read_directions, split_direction
from ..script import MAX_SHOTS, Script
from .renumbering import match_shots, shot_identities

NODE_DIRECTIONS_FILE = "story-node-directions.json"
STAMP_START = "# Numbered by the storyboard panel"

_STAMP_CODE_LENGTH = 8


class AppliedLine(Value):
    """One direction, and the shots that it was about."""

    first: int = Field(ge=1, le=MAX_SHOTS)
    last: int = Field(ge=1, le=MAX_SHOTS)
    """The numbers that it names."""
    instruction: str
    shots: tuple[NonNegativeInt, ...]
    """Indices among the shots, and on into the removed shots."""


class AppliedDirections(Document):
    """The directions of a folder's latest run, with the script that they were applied to."""

    format: Literal["worldstate/applied-directions@1"] = "worldstate/applied-directions@1"
    shots: tuple[str, ...] = ()
    """The identity of each shot."""
    removed_shots: tuple[str, ...] = ()
    """Those that a line is still about, though the script no longer has them."""
    lines: tuple[AppliedLine, ...] = ()

    @classmethod
    def saved_at(cls, path: Path) -> "AppliedDirections | None":
        """Returns the document in a file, if there is such a file."""
        return cls.read(path) if path.is_file() else None

    def write(self, path: Path) -> None:
        """Saves the document, which holds no frames."""
        self.save(path, Store(path.parent))


class FollowedLine(NamedTuple):
    """A line of directions, with the shots of the present script that it is about."""

    line_number: int
    text: str
    named: range
    instruction: str
    shots: list[int]
    """Counted from 1."""
    removed_shots: list[str]
    """The identities of those that the script no longer has."""

    @property
    def has_moved(self) -> bool:
        """Whether it is about other shots than those that it names."""
        return bool(self.removed_shots) or sorted(self.shots) != list(self.named)


def follow_lines(text: str, earlier: AppliedDirections, shots: Sequence[str], follow_all: bool) -> list[FollowedLine]:
    """Returns each direction in a text, with its shots among these identities. A line in error is left out.

    With `follow_all`, 'all' means the shots that there were when it was written.
    """
    matches = match_shots(earlier.shots, shots, earlier.removed_shots)
    earlier_identities = dict(enumerate((*earlier.shots, *earlier.removed_shots)))
    earlier_lines = {(line.first, line.last, line.instruction): line for line in earlier.lines}

    lines = []
    unchanged: dict[int, AppliedLine] = {}
    for typed in direction_lines(text):
        with suppress(InputError):
            named, instruction = split_direction(typed, len(earlier.shots))
            applied = earlier_lines.get((named.start, named.stop - 1, instruction))
            if applied is not None and (follow_all or not is_about_all(typed)):
                unchanged[typed.number] = applied
            else:
                named, _ = split_direction(typed, len(shots))
            if typed.number in unchanged or 1 <= named.start < named.stop <= len(shots) + 1:
                lines.append(FollowedLine(typed.number, typed.text, named, instruction, list(named), []))

    renumbered = _renumbered_by_hand(lines, earlier, matches)
    followed = []
    for line in lines:
        applied = unchanged.get(line.line_number)
        is_in_script = line.named.stop <= len(shots) + 1
        if applied is not None and not (line.instruction in renumbered and is_in_script):
            removed = [index for index in applied.shots if index not in matches and index in earlier_identities]
            line = line._replace(
                shots=[matches[index] + 1 for index in applied.shots if index in matches],
                removed_shots=[earlier_identities[index] for index in removed],
            )
        followed.append(line)
    return followed


def _renumbered_by_hand(lines: Sequence[FollowedLine], earlier: AppliedDirections, matches: dict[int, int]) -> set[str]:
    """Returns the instructions whose numbers the user has brought up to date.

    When '1: approve' and '2: approve' become '2: approve' and '3: approve', one line only seems to be unchanged. So
    lines that say the same are taken together, and are renumbered if they newly name a place that their shots moved to.
    """
    named_now: dict[str, set[int]] = defaultdict(set)
    named_before: dict[str, set[int]] = defaultdict(set)
    moved_to: dict[str, set[int]] = defaultdict(set)
    for line in lines:
        named_now[line.instruction].update(line.named)
    for applied in earlier.lines:
        named_before[applied.instruction].update(range(applied.first, applied.last + 1))
        moved_to[applied.instruction].update(matches[index] + 1 for index in applied.shots if index in matches)

    renumbered = set()
    for instruction, named in named_now.items():
        newly_named = named - named_before[instruction]
        if named == moved_to[instruction] or newly_named & moved_to[instruction]:
            renumbered.add(instruction)
    return renumbered


def applied_directions(lines: Sequence[FollowedLine], shots: Sequence[str]) -> AppliedDirections:
    """Returns what the folder must remember of these lines, to follow them through the next edit."""
    removed_shots = list(dict.fromkeys(identity for line in lines for identity in line.removed_shots))
    applied = []
    for line in lines:
        indices = [number - 1 for number in line.shots]
        indices += [len(shots) + removed_shots.index(identity) for identity in line.removed_shots]
        applied.append(
            AppliedLine(
                first=line.named.start, last=line.named.stop - 1, instruction=line.instruction, shots=tuple(indices)
            )
        )
    return AppliedDirections(shots=tuple(shots), removed_shots=tuple(removed_shots), lines=tuple(applied))


def applied_as_numbered(text: str, shots: Sequence[str]) -> AppliedDirections:
    """Returns what a folder would remember of a text whose numbers are right for these shots."""
    return applied_directions(follow_lines(text, AppliedDirections(), shots, follow_all=False), shots)


def stamp(text: str, shots: Sequence[str]) -> str:
    """Returns the comment which says that a text's numbers are right for these shots. An edit of either voids it."""
    code = digest([line.text for line in direction_lines(text)], shots)[:_STAMP_CODE_LENGTH]
    return f"{STAMP_START} ({code})"


def follow_node_lines(text: str, earlier: AppliedDirections, shots: Sequence[str]) -> list[FollowedLine]:
    """Returns each direction of the Story node, with its shots among these identities."""
    if stamp(text, shots) in text:
        earlier = AppliedDirections()
    elif stamp(text, earlier.shots) in text:
        earlier = applied_as_numbered(text, earlier.shots)
    return follow_lines(text, earlier, shots, follow_all=False)


def read_followed(text: str, lines: Sequence[FollowedLine], shot_count: int) -> list[Direction]:
    """Returns a `Direction` for each shot, with each of the text's lines applied to the shots that it has followed."""
    moved = {line.line_number: line.shots for line in lines if line.has_moved}
    return read_directions(text, shot_count, followed=moved)


@dataclass(frozen=True)
class NodeDirections:
    """The directions that are typed in the Story node. A run cannot renumber them, so notes say where they went."""

    directions: list[Direction]
    notes: list[str]
    applied: AppliedDirections
    path: Path

    @classmethod
    def follow(cls, text: str, script: Script, folder: Path) -> "NodeDirections":
        """Reads the text for this script, given what it meant in the folder's latest run."""
        path = folder / NODE_DIRECTIONS_FILE
        shots = shot_identities(script)
        earlier = AppliedDirections.saved_at(path) or AppliedDirections()
        lines = follow_node_lines(text, earlier, shots)
        directions = read_followed(text, lines, len(shots))
        notes = [_describe_move(line) for line in lines if line.has_moved]
        if notes:
            notes.append("A direction that you add or change is numbered by the script as it is now.")
        return cls(directions, notes, applied_directions(lines, shots), path)

    def save(self) -> None:
        """Remembers the lines. Call it once they have worked."""
        self.applied.write(self.path)


def _describe_move(line: FollowedLine) -> str:
    if not line.shots:
        return f"'{line.text}' is not used, since its shot is no longer in the script."
    numbers = join_with_and([str(number) for number in sorted(line.shots)])
    noun = "shot" if len(line.shots) == 1 else "shots"
    return f"'{line.text}' has followed the script's edits, and now directs {noun} {numbers}."
