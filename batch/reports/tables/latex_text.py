"""Turns plain text into LaTeX that prints that text, is pure ASCII, and needs no package."""

import re
import unicodedata

from pylatexenc.latexencode import unicode_to_latex

_TYPESET = re.compile(
    r"[ -~\u00a1-\u0148\u014a-\u017e\u0391-\u03a1\u03a3-\u03c9"
    r"\u2013\u2014\u2016\u2018-\u201a\u201c-\u201e\u2020-\u2022\u2026\u20ac\u2122\u2190-\u2195\u2212\u2248\u2264\u2265]"
)
"""Latin and Greek letters, and common punctuation. For the rest, pylatexenc has no macro or one from some package."""
_ONLY_IN_T1 = "«»ÐÞðþĄąĐđĘęĮįŊŋŲų\u201a\u201e"
"""LaTeX's default font encoding lacks these."""
_OVERRIDES = {
    # As they are, these come out as other characters.
    "|": r"\ensuremath{|}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\`{}}",
    # At the start of a row, the line break or rule before it would take these for its argument.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    # The mathematical symbols are in every font, and the text ones are not.
    "†": r"\ensuremath{\dagger}",
    "‡": r"\ensuremath{\ddagger}",
    "§": r"\ensuremath{\mathsection}",
    "¶": r"\ensuremath{\mathparagraph}",
    "‖": r"\ensuremath{\|}",
}
_WITHIN_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)")


def escape_latex(text: str) -> str:
    """Returns text as LaTeX, on one line. A character that pdfLaTeX cannot print is spelled out, as `[U+6A21]`."""
    escaped = "".join(_escape_character(character) for character in _normalise(text))
    return _WITHIN_LIGATURE.sub("{}", escaped)


def unprintable_characters(text: str) -> list[str]:
    """Returns the distinct characters that `escape_latex` spells out."""
    return [character for character in dict.fromkeys(_normalise(text)) if not _TYPESET.match(character)]


def _normalise(text: str) -> str:
    """Joins lines, and joins each accent to its letter, since macOS keeps them apart in file names."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _escape_character(character: str) -> str:
    if character in _OVERRIDES:
        return _OVERRIDES[character]
    if not _TYPESET.match(character):
        return f"{{[}}U+{ord(character):04X}{{]}}"
    escaped = unicode_to_latex(character)
    if character in _ONLY_IN_T1:
        return rf"{{\fontencoding{{T1}}\selectfont{escaped}}}"
    return escaped
