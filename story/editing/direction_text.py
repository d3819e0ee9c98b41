"""Changes the Story node's directions line by line. Comments, and lines that an edit is not about, stay as typed."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from ..directions import direction_lines, instruction_kind, is_about_all
from ..project.following import STAMP_START, FollowedLine, stamp
from ..project.set_aside import brought_back, set_aside
from .script_text import Order

_SUITS_A_NEW_SHOT = ("seed", "length", "takes", "renderer", "end", "release")
"""A line of one of these kinds that is about all the shots is about an inserted one too."""


@dataclass(frozen=True)
class _Line:
    """A direction or, with no instruction, a comment or a blank line."""

    typed: str | None
    """It is None once the line must be written anew."""
    instruction: str = ""
    shots: frozenset[int] = frozenset()
    """Counted from 1."""
    is_about_all: bool = False

    def about(self, shots: Collection[int]) -> "_Line":
        if self.shots == frozenset(shots):
            return self
        return _Line(None, self.instruction, frozenset(shots))

    def written(self) -> list[str]:
        if self.typed is not None:
            return [self.typed]
        return [f"{numbers}: {self.instruction}" for numbers in _as_ranges(self.shots)]


class DirectionText:
    """The directions of a script with these shot identities. `followed` says which shots each line is about."""

    def __init__(self, text: str, followed: Sequence[FollowedLine], identities: Sequence[str]) -> None:
        self._identities = identities
        self._lines: list[_Line] = []
        by_number = {line.line_number: line for line in followed}
        about_all = {line.number for line in direction_lines(text) if is_about_all(line)}
        for number, typed in enumerate(text.splitlines(), 1):
            line = by_number.get(number)
            if line is None:
                if not typed.startswith(STAMP_START):
                    self._lines.append(_Line(typed))
                continue
            as_named = _Line(typed, line.instruction, frozenset(line.named), number in about_all)
            self._lines.append(as_named.about(line.shots))
            self._lines += [_Line(set_aside(identity, line.instruction)) for identity in line.removed_shots]

    @property
    def shot_count(self) -> int:
        """How many shots the lines are numbered for."""
        return len(self._identities)

    def add(self, shots: Collection[int], instruction: str) -> None:
        """Adds a line at the end, where it overrides the others, or adds the shots to a last line that says this."""
        while self._lines and not "".join(self._lines[-1].written()).strip():
            self._lines.pop()
        if self._lines and self._lines[-1].instruction == instruction:
            shots = self._lines.pop().shots.union(shots)
        self._lines.append(_Line(None, instruction, frozenset(shots)))

    def drop_kinds(self, shots: Collection[int], *kinds: str) -> None:
        """Takes these shots out of the lines of these kinds."""
        self.drop(shots, lambda instruction: instruction_kind(instruction) in kinds)

    def drop(self, shots: Collection[int], is_meant: Callable[[str], bool]) -> None:
        """Takes these shots out of every line whose instruction is meant."""
        for position, line in enumerate(self._lines):
            if line.instruction and is_meant(line.instruction):
                self._lines[position] = line.about(line.shots.difference(shots))

    def renumber(self, order: Order, identities: Sequence[str]) -> None:
        """Follows an edit of the script. The lines of a removed shot become comments, until it is inserted again."""
        new_numbers = {index + 1: number for number, index in enumerate(order, 1) if index is not None}
        added = {identities[position]: position + 1 for position, index in enumerate(order) if index is None}
        lines = []
        for line in self._lines:
            if not line.instruction:
                lines.append(_restored(line, added))
            elif line.is_about_all and (not added or instruction_kind(line.instruction) in _SUITS_A_NEW_SHOT):
                lines.append(replace(line, shots=frozenset(range(1, len(order) + 1))))
            else:
                if line.is_about_all:
                    line = _Line(None, line.instruction, line.shots)
                lines.append(line.about([new_numbers[shot] for shot in line.shots if shot in new_numbers]))
                removed = [self._identities[shot - 1] for shot in line.shots if shot not in new_numbers]
                lines += [_Line(set_aside(identity, line.instruction)) for identity in removed]
        self._lines = lines
        self._identities = identities

    def written(self) -> str:
        """Returns the text, with a stamp below it if it has any direction."""
        text = "\n".join(written for line in self._lines for written in line.written()).strip("\n")
        if not direction_lines(text):
            return text
        return f"{text}\n{stamp(text, self._identities)}"


def _restored(comment: _Line, added: dict[str, int]) -> _Line:
    assert comment.typed is not None
    restored = brought_back(comment.typed, added)
    if restored == comment.typed:
        return comment
    number, _, instruction = restored.partition(": ")
    return _Line(None, instruction, frozenset([int(number)]))


def _as_ranges(shots: Collection[int]) -> list[str]:
    """Returns '1-3' and '5' for the shots 1, 2, 3 and 5."""
    ranges = []
    for _, run in groupby(enumerate(sorted(shots)), key=lambda pair: pair[1] - pair[0]):
        first, *later = (shot for _, shot in run)
        ranges.append(f"{first}-{later[-1]}" if later else str(first))
    return ranges
