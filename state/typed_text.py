"""Turns lines that were pasted from a list, a document or a chat into plain ones.

Only decoration is removed. A mark that may carry meaning, such as a cross or a strike-through, stays in its line, so
that the format's own reader refuses it.
"""

import re
import unicodedata
from dataclasses import dataclass

from ftfy.fixes import fix_character_width, remove_terminal_escapes, uncurl_quotes

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_STRAY_JOINER = re.compile(r"(?<![^\x00-\x7f])[\u200c\u200d]|[\u200c\u200d](?![^\x00-\x7f])")
"""Matches a joiner beside ASCII text. Elsewhere it is part of the spelling, as in Persian or an emoji."""
_DASH_IN_RANGE = re.compile(r"^(?P<start>\D{0,5}\d+ ?)[\u2010-\u2015\u2212](?= ?\d+ ?:)")
_FENCE = re.compile(r"(?:`{3,}|~{3,}) ?[\w+-]*")
_RULE = re.compile(r"[-*_=]{3,}")
_LIST_MARKER = re.compile(
    r"""
    [-*+\u2013\u2014][ ] | -(?=[^\W\d])                                  # A dash or a star.
    | [>\u00b7\u2022\u2023\u2043\u25aa\u25cb\u25cf\u25e6\u30fb\uf0a7\uf0b7]  # A quotation mark, or a bullet.
    | \(?(?:\d{1,3}|[a-z])[.)][ ] | \(?\d{1,3}[)\u3001]                  # A number or a letter.
    | \[[ xX]?\] | [\u2610\u2611\u25a1\u2705\u2713\u2714]\ufe0f?         # A check box.
    """,
    re.VERBOSE,
)
_EMPHASES = (
    re.compile(r"`+(?P<words>[^`]+)`+"),
    re.compile(r"\*{2,3}(?P<words>[^*\s](?:[^*]*[^*\s])?)\*{2,3}"),
    re.compile(r"(?<!\S)\*(?P<words>[^*\s](?:[^*]*[^*\s])?)\*(?![\w*])"),
    re.compile(r"(?<!\S)__?(?P<words>[^_\s](?:[^_]*[^_\s])?)__?(?=[\s:?]|$)"),
)
"""Match code, bold and italics. They leave alone the marks in `2*3*4` and `held_by`."""
_QUOTED_LINE = re.compile(r"""(?:"(?P<double>[^"]+)"|'(?P<single>[^']+)'),?""")
_MAX_LAYERS = 8
"""The most layers of decoration that are taken off one line."""


@dataclass(frozen=True)
class TypedLine:
    """One line of a user's text."""

    number: int
    """Its place in the text, counted from 1."""
    text: str
    """The line without decoration, with plain punctuation and single spaces."""
    typed: str
    """The line as it was typed. Take a file's name from this if its exact characters matter."""
    listed: bool
    """Whether it had a bullet or a number, or was inside a code fence."""

    @property
    def is_comment(self) -> bool:
        """Returns whether the line begins with `#`."""
        return self.text.startswith("#")


def plain_lines(text: str, comments: bool = False) -> list[TypedLine]:
    """Returns the lines that say something, made plain. A number before a colon, as in `3: seed = 7`, is kept.

    Blank lines, code fences and horizontal rules are left out. So are lines that begin with `#`, unless `comments`.
    """
    lines = []
    in_fence = False
    for number, typed in enumerate(text.splitlines(), 1):
        decorated = plain_characters(typed)
        if _FENCE.fullmatch(decorated):
            in_fence = not in_fence
            continue
        plain, has_marker = _without_decoration(decorated)
        if not plain or _RULE.fullmatch(plain):
            continue
        line = TypedLine(number, plain, typed, listed=has_marker or in_fence)
        if comments or not line.is_comment:
            lines.append(line)
    return lines


def plain_characters(line: str) -> str:
    """Returns a line with straight quotes, punctuation of normal width, single spaces and no invisible characters."""
    line = remove_terminal_escapes(line)
    return single_spaced(uncurl_quotes(fix_character_width(line)))


def single_spaced(text: str) -> str:
    """Returns a text on one line, without the invisible characters that pasting brings along."""
    visible = _STRAY_JOINER.sub("", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFC", " ".join(visible.split()))


def _without_decoration(line: str) -> tuple[str, bool]:
    """Returns the line without its markers, emphasis and enclosing quotes, and whether it had a list marker."""
    has_marker = False
    for _ in range(_MAX_LAYERS):
        before = line
        # The space lets an empty bullet match too.
        marker = _LIST_MARKER.match(line + " ")
        if marker:
            has_marker = True
            line = line[marker.end() :]
        for emphasis in _EMPHASES:
            line = emphasis.sub(r"\g<words>", line)
        quoted = _QUOTED_LINE.fullmatch(line)
        if quoted:
            line = quoted["double"] or quoted["single"]
        line = line.strip()
        if line == before:
            break
    return _DASH_IN_RANGE.sub(r"\g<start>-", line), has_marker
