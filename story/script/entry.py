"""The entry for one shot or heading, and the tests by which the outline sorts lines into entries."""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

from .notation.labels import split_label, split_number
from .notation.lengths import take_lengths
from .notation.marks import take_marks
from .notation.words import SEPARATORS, ends_sentence, is_framing, is_word
from .parts import Field, Line, Part, Row
from .shots import SpokenLine

_MAX_MINOR_WORD = 3
"""A longer word has a capital letter in a title."""


class Listing(IntEnum):
    """How plainly the script marks an entry as a shot."""

    PROSE = 0
    BULLET = 1
    NUMBER = 2
    LABEL = 3


@dataclass
class Entry:
    """What the script says about one shot, or one heading or mark between shots."""

    kind: Literal["shot", "scene", "marks", "heading"]
    source: Line
    text: str = ""
    """What is on its first line, after the label. In a shot, that is its action or its title."""
    listing: Listing = Listing.PROSE
    number: str = ""
    fields: list[Field] = field(default_factory=list)
    dialogue: list[SpokenLine] = field(default_factory=list)
    is_block: bool = False
    """Whether its first line is a heading, which the lines below belong to."""
    is_row: bool = False

    def has(self, role: str) -> bool:
        """Returns whether it has a field with this role."""
        return any(labelled.role == role for labelled in self.fields)

    def repeats(self, cell: Field) -> bool:
        """Returns whether a field only names whom the action names too, as a Subject column does."""
        if cell.role != "action" or not cell.label or ends_sentence(cell.text):
            return False
        actions = [self.text, *(other.text for other in self.fields if other.role == "action")]
        return any(_words(cell.text) < _words(action) for action in actions)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def listing_of(line: Line) -> Listing:
    """Returns how a line is listed, by its marker."""
    if not line.marker:
        return Listing.PROSE
    return Listing.BULLET if line.marker == "-" else Listing.NUMBER


def is_heading(line: Line) -> bool:
    """Returns whether a line is a heading, or is all in bold and no sentence."""
    is_all_bold = bool(line.bold) and not take_lengths(line.text[len(line.bold) :])[0].strip(SEPARATORS)
    return line.heading_level > 0 or (is_all_bold and not ends_sentence(line.bold))


def is_shot_title(text: str) -> bool:
    """Returns whether what follows a shot's label only names or frames it, so that the action is still to come."""
    bare = take_marks(take_lengths(text)[0]).text
    words = re.findall(r"\w\w+", bare)
    if not bare or is_framing(bare):
        return True
    is_named = bool(words) and all(not word[0].islower() for word in words if len(word) > _MAX_MINOR_WORD)
    return not ends_sentence(bare) and (is_named or is_framing(re.split(r"[,:(]| - ", bare)[0]))


def is_labelled(part: Part) -> bool:
    """Returns whether a part is a row, or has the label of a shot, a scene or an action."""
    if not isinstance(part, Line):
        return isinstance(part, Row)
    labelled = split_label(part.line, part.text)
    is_action = labelled is not None and labelled.role == "action"
    return is_action or bool(split_number(part.text)[0]) or (part.heading_level > 0 and bool(part.marker))


def has_action(shot: Entry) -> bool:
    """Returns whether a shot has said what happens yet."""
    return shot.has("action") or ends_sentence(shot.text) or (bool(shot.text) and not shot.is_block)


def is_own_shot(labelled: Field, line: Line, above: Entry) -> bool:
    """Returns whether a line such as 'Sign: the word OPEN lights up.' is a shot among others that have no labels."""
    if above.listing or above.fields or above.number or line.marker or line.bold or line.indent > above.source.indent:
        return False
    first_word = labelled.text.partition(" ")[0]
    is_prose = first_word.islower() and is_word(first_word, "article") and labelled.text.endswith(".")
    return is_prose and labelled.role in ("look", "caption") and line.text.startswith(labelled.label)
