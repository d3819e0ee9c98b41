"""The parts that every format is split into, and the remarks that are made while they are read."""

from dataclasses import dataclass, field

from ...agent.parse import MAX_PROMPT_LENGTH
from ...errors import InputError
from .shots import LeftOut, SpokenLine

MAX_PART_LENGTH = 2 * MAX_PROMPT_LENGTH
"""The most characters in a line, a cell or a JSON string, with its labels and dialogue."""

_EXCERPT_LENGTH = 50
_MAX_LEFT_OUT = 10_000


@dataclass(frozen=True)
class Line:
    """A line or a paragraph, without its list marker and its markup."""

    line: int | None
    text: str
    marker: str = ""
    """Its number in a list, or '-' for a bullet."""
    indent: int = 0
    heading_level: int = 0
    bold: str = ""
    """The emphasised words that it begins with."""
    after_gap: bool = False
    is_scene: bool = False
    """Whether the format itself says that it is a scene heading."""


@dataclass(frozen=True)
class Field:
    """A labelled value. Its role is a key of `words.yaml`, and is empty if the label is unknown."""

    line: int | None
    role: str
    label: str
    text: str

    def __str__(self) -> str:
        if not self.label:
            return self.text
        return f"{self.label}: {self.text}"


@dataclass(frozen=True)
class Row:
    """A row of a table or an object in JSON, which is one shot."""

    line: int | None
    fields: tuple[Field, ...]
    dialogue: tuple[SpokenLine, ...] = ()


@dataclass(frozen=True)
class Speech:
    """A line of dialogue under its speaker's name, as a screenplay has it."""

    line: int | None
    spoken: SpokenLine


Part = Line | Field | Row | Speech
"""A field that stands alone is about the whole script, as its title is."""


@dataclass(frozen=True)
class ShotLines:
    """Where a shot is written, by line numbers. One that the format does not give is None."""

    first: int | None
    lead: int | None
    """The first of the headings and marks between it and the shot before, or else its own first line."""
    heading: int | None
    """The heading of its scene."""
    stop: int | None
    """The next heading, mark or shot after it."""
    is_row: bool


@dataclass
class Remarks:
    """Collects where one script's shots are, what is left out of it and what is unclear in it, and words its errors."""

    origin: str
    shot_lines: list[ShotLines] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    doubts: list[tuple[int | None, str]] = field(default_factory=list)

    def leave_out(self, line: int | None, text: str, reason: str) -> None:
        """Records a text that is not used."""
        if len(self.left_out) >= _MAX_LEFT_OUT:
            raise self.error(line, f"over {_MAX_LEFT_OUT:,} notes and comments are left out by here. Remove some.")
        self.left_out.append(LeftOut(line=line, text=text, reason=reason))

    def doubt(self, line: int | None, text: str, sentence: str) -> None:
        """Records how an unclear text was read. The sentence goes on from the quoted text."""
        message = f"{excerpt(text)} {sentence}"
        if line is not None:
            message = f"Line {line}: {message}"
        self.doubts.append((line, message))

    def unknown_label(self, labelled: Field) -> None:
        """Records a value that is not used because its label is unknown."""
        self.leave_out(labelled.line, str(labelled), "an unknown label")
        sentence = "is not a known label, so its text is left out. To film it, use a label such as Action or Camera."
        self.doubt(None, labelled.label, sentence)

    def error(self, line: int | None, message: str) -> InputError:
        """Returns an error that names the script and the line."""
        if line is None:
            return InputError(f"{self.origin}: {message}")
        return InputError(f"{self.origin}, line {line}: {message}")


def excerpt(text: str) -> str:
    """Returns the start of a text, in quotation marks."""
    if len(text) > _EXCERPT_LENGTH:
        text = text[:_EXCERPT_LENGTH].rstrip() + "..."
    return f'"{text}"'
