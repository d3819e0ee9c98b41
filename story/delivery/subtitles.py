"""Turns each shot's dialogue into SubRip subtitles that lie within the shot."""

import math
import unicodedata
from collections.abc import Iterator
from datetime import timedelta
from fractions import Fraction

import srt
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from .edit import Edit, PlacedShot

_LINE_LENGTH = 42
"""Here a Chinese, Japanese or Korean character counts as two, and a combining mark as none."""
_LINES_AT_ONCE = 2
_LONGEST_SECONDS = Fraction(7)
_SHORTEST_TEXT = 12
"""A subtitle with fewer characters is given as much time as one with this many."""
_READABLE_PER_SECOND = 25
"""In characters."""

_LOOK_ALIKES = str.maketrans("<>{}\\", "\uff1c\uff1e\uff5b\uff5d\uff3c")
"""SubRip has no escapes, and players obey `<i>`, `{\\an8}` and `-->`. These full-width forms are shown as they are."""


def subtitles(edit: Edit) -> str:
    """Returns the text of the film's SubRip file. It is empty if nobody speaks."""
    cues = [cue for placed in edit.shots for cue in _cues(placed, edit.rate)]
    return str(srt.compose(cues))


def subtitle_notes(edit: Edit) -> list[str]:
    """Returns a note for each shot that is too short for its dialogue."""
    notes = []
    for placed in edit.shots:
        characters = sum(cell_len(text) for text in _texts(placed))
        if characters > _READABLE_PER_SECOND * placed.length / edit.rate:
            notes.append(f"Shot {placed.shot.number} is too short for its subtitles to be read. Make it longer.")
    return notes


def _cues(placed: PlacedShot, rate: Fraction) -> Iterator[srt.Subtitle]:
    """Shares a shot's time among its subtitles, by how much there is to read in each."""
    texts = list(_texts(placed))
    weights = [max(_SHORTEST_TEXT, cell_len(text)) for text in texts]
    start = placed.start / rate
    for text, weight in zip(texts, weights, strict=True):
        seconds = placed.length / rate * weight / sum(weights)
        end = start + min(seconds, _LONGEST_SECONDS)
        # Both times are rounded inwards, so that no subtitle crosses a cut.
        shown = timedelta(milliseconds=math.ceil(start * 1000))
        hidden = timedelta(milliseconds=math.floor(end * 1000))
        yield srt.Subtitle(None, shown, hidden, text)
        start += seconds


def _texts(placed: PlacedShot) -> Iterator[str]:
    """Yields each subtitle of a shot. A long speech takes several."""
    for spoken in placed.shot.dialogue:
        lines = _wrapped(_plain(spoken.text))
        for first in range(0, len(lines), _LINES_AT_ONCE):
            yield "\n".join(lines[first : first + _LINES_AT_ONCE])


def _wrapped(text: str) -> list[str]:
    lines = Text(text).wrap(Console(), _LINE_LENGTH)
    return [line.plain.strip() for line in lines if line.plain.strip()]


def _plain(text: str) -> str:
    one_line = " ".join(text.split())
    visible = "".join(character for character in one_line if unicodedata.category(character) != "Cc")
    return visible.translate(_LOOK_ALIKES)
