"""Splits plain text into lines."""

import re

from ....state.typed_text import single_spaced
from ..notation.words import ends_sentence
from ..parts import Line, Part, Remarks

_LIST_MARKER = re.compile(
    r"(?!(?:1[5-9]|20)\d\d\b)"  # A year is no number in a list.
    r"(?:[(\[#]?(?P<number>\d{1,4}(?:\.\d{1,2}(?=[.):]? [A-Z]))?[A-Za-z]??)"
    r"(?:(?:[.):\]]| [-\u2013\u2014]|(?<=\.\d)(?= [A-Z]))(?:\s+|$)"
    r"|[\u3001\uff0e\uff09]|\ufe0f?\u20e3\.?|(?<=\d)$|\.(?=[^\d\s.]{2}))"
    r"|[-*+\u2022\u25e6\u25aa\u25cf\u00b7\u2013\uf0b7]\s+)"
)
MIN_WRAPPED_LINE = 30
"""A shorter line is not taken for one that an editor has wrapped."""

_LENGTH = re.compile(r"\d+s\b")
DIVIDER = re.compile(r"([-*=_] ?){3,}|[\u2013-\u2015\u2500\u2501\u2550\u2e3a\u2e3b]+")


def read_plain(text: str, remarks: Remarks, first_line: int = 1) -> list[Part]:
    """Returns the lines that are not blank. One that starts with `#` or `//` is a comment."""
    parts: list[Part] = []
    after_gap = False
    above = ""
    for number, source in enumerate(text.split("\n"), first_line):
        marker, words = split_marker(source)
        if not marker and words.startswith(("#", "//")):
            remarks.leave_out(number, words, "a comment")
        elif marker or words:
            if not marker and not after_gap and not indent_of(source) and _runs_on(above, words):
                sentence = "is read as a new line. If it goes on from the line above, join the two."
                remarks.doubt(number, words, sentence)
            parts.append(Line(number, words, marker, indent_of(source), after_gap=after_gap))
        after_gap = not marker and not words
        above = words
    return parts


def _runs_on(above: str, words: str) -> bool:
    is_unfinished = len(above) > MIN_WRAPPED_LINE and not above.islower() and (above[-1].isalpha() or above[-1] == ",")
    return is_unfinished and words[0].islower() and ends_sentence(words)


def split_marker(source: str) -> tuple[str, str]:
    """Returns a line's list marker, which is its number, '-' or nothing, and the rest of it."""
    words = single_spaced(source)
    numbered_by_tab = re.match(r"\s*(\d{1,4})\t", source)
    if numbered_by_tab:
        return numbered_by_tab[1], words[len(numbered_by_tab[1]) :].strip()
    match = _LIST_MARKER.match(words)
    if not match or DIVIDER.fullmatch(words) or _LENGTH.match(words):
        return "", words
    return match["number"] or "-", words[match.end() :].strip()


def indent_of(source: str) -> int:
    """Returns how many spaces a line begins with."""
    expanded = source.expandtabs(4)
    return len(expanded) - len(expanded.lstrip())
