"""A table and its cells, apart from any file format. `str` gives a cell's or a heading's plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

UNDEFINED = "n/a"


@dataclass(frozen=True)
class Heading:
    """The heading of a column. Neighbours that have the same `group` stand under it together."""

    text: str
    group: str = ""
    better: Literal["higher", "lower"] | None = None
    """The direction of the arrow that follows the heading in LaTeX."""
    plain: str = ""
    """The whole heading in the formats that have one line for it. By default it is the group and the text."""

    def __str__(self) -> str:
        return self.plain or f"{self.group} {self.text}".strip()


@dataclass(frozen=True)
class Number:
    """A cell that holds a measured value. CSV has each of its parts, unrounded, in a column of its own."""

    value: float | None
    """None where it is undefined."""
    sd: float | None = None
    interval: Sequence[float] | None = None
    n: int | None = None
    """How many values it is the mean of, where that is fewer than the rest of its row has."""
    bold: bool = False
    format_spec: str = ".1f"

    @property
    def rounded(self) -> str:
        """Returns the value alone, as it is printed."""
        if self.value is None:
            return UNDEFINED
        return self._round(self.value)

    @property
    def details(self) -> list[str]:
        """Returns what is printed after the value, such as '± 2.5' and '[50.0, 75.0]'."""
        if self.value is None:
            return []
        details = []
        if self.sd is not None:
            details.append(f"± {self._round(self.sd)}")
        if self.interval:
            low, high = self.interval
            details.append(f"[{self._round(low)}, {self._round(high)}]")
        if self.n is not None:
            details.append(f"(n={self.n})")
        return details

    def _round(self, value: float) -> str:
        return format(value, f"z{self.format_spec}")  # With "z", what rounds to zero has no minus sign.

    def __str__(self) -> str:
        return " ".join([self.rounded, *self.details])


@dataclass(frozen=True)
class Mark:
    """A footnote's symbol, and the sentence that explains it."""

    symbol: str
    meaning: str

    def __str__(self) -> str:
        return self.meaning


@dataclass(frozen=True)
class WorkingNote:
    """A note for whoever ran the command, such as one with a remedy or a path, which a paper's reader cannot use."""

    text: str
    in_paper: str = ""
    """What a table in LaTeX says in its place, if anything."""

    def __str__(self) -> str:
        return self.text


Note = str | WorkingNote


@dataclass(frozen=True)
class Label:
    """A cell or heading that names something, with what a reader must know about that thing."""

    text: str
    marks: Sequence[Mark] = ()
    notes: Sequence[Note] = ()

    @property
    def symbols(self) -> str:
        """Returns the symbols of its marks."""
        return "".join(mark.symbol for mark in self.marks)

    def __str__(self) -> str:
        return f"{self.text} {self.symbols}".strip()


Cell = str | int | Number | Label
"""An `int` is a count. Text is never read as markup or as a formula."""


@dataclass(frozen=True)
class Table:
    """A titled table. Its notes go with it in every format."""

    title: str
    header: Sequence[str | Heading | Label]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[Note] = ()
    section_starts: Sequence[int] = ()
    """The indices of the rows above which LaTeX draws a rule."""

    @property
    def footnotes(self) -> list[str]:
        """Returns what is printed below the table: the meaning of each mark, the labels' notes, and its own notes."""
        return [*label_notes(self._labels), *(str(note) for note in self.notes)]

    @property
    def paper_footnotes(self) -> list[str]:
        """Returns the footnotes as paragraphs for a paper: what holds for all rows, each mark, and each label's own."""
        labels = self._labels
        notes_by_label = [_paper_wording(label.notes) for label in labels]
        shared = [note for notes in notes_by_label for note in notes if all(note in own for own in notes_by_label)]
        paragraphs = [" ".join(dict.fromkeys([*_paper_wording(self.notes), *shared])), *_mark_notes(labels)]
        for label, notes in zip(labels, notes_by_label, strict=True):
            own_notes = [note for note in notes if note not in shared]
            if own_notes:
                paragraphs.append(f"{label.text}: {' '.join(own_notes)}")
        return [paragraph for paragraph in dict.fromkeys(paragraphs) if paragraph]

    @property
    def _labels(self) -> list[Label]:
        return [cell for row in (self.header, *self.rows) for cell in row if isinstance(cell, Label)]

    def column(self, index: int) -> list[Cell]:
        """Returns the cells of one column."""
        return [row[index] for row in self.rows]

    def as_json(self) -> dict[str, Any]:
        """Returns the title, the headings and the cells as plain text."""
        return {
            "title": self.title,
            "header": [str(heading) for heading in self.header],
            "rows": [[str(cell) for cell in row] for row in self.rows],
        }


def label_notes(labels: Sequence[Label]) -> list[str]:
    """Returns the meaning of each mark, and then each note once, after its labels' names unless all of them have it."""
    lines = _mark_notes(labels)
    for note in dict.fromkeys(note for label in labels for note in label.notes):
        names = [label.text for label in labels if note in label.notes]
        if len(names) == len(labels) > 1:
            lines.append(str(note))
        else:
            lines.append(f"{', '.join(dict.fromkeys(names))}: {note}")
    return lines


def _mark_notes(labels: Sequence[Label]) -> list[str]:
    marks = dict.fromkeys(mark for label in labels for mark in label.marks)
    return [f"{mark.symbol} {mark.meaning}" for mark in marks]


def _paper_wording(notes: Sequence[Note]) -> list[str]:
    texts = [note.in_paper if isinstance(note, WorkingNote) else note for note in notes]
    return [text for text in dict.fromkeys(texts) if text]


def format_number(value: float | None) -> str:
    """Returns a score to one decimal place, or 'n/a' if it is undefined."""
    return str(Number(value))


def format_with_interval(value: float | None, bounds: Sequence[float] | None) -> str:
    """Returns a score with its interval, such as '62.5 [50.0, 75.0]'."""
    return str(Number(value, interval=bounds))
