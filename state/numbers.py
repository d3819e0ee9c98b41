"""The numbers in an English text, however they are written."""

import re

from num2words import num2words

from .state import name_words

NUMBER_WORDS = {num2words(number): number for number in range(1, 100)}

_SPELLINGS = [word.replace("-", "[- ]") for word in sorted(NUMBER_WORDS, key=len, reverse=True)]
_NUMBER_WORD = re.compile(rf"\b({'|'.join(_SPELLINGS)})\b", re.IGNORECASE | re.ASCII)
_UNITS = {"half a dozen": 6, "dozen": 12, "hundred": 100, "thousand": 1000}
_MULTIPLE = re.compile(rf"\b(?:(?:a|([0-9]{{1,2}})) )?({'|'.join(_UNITS)})\b(?: and ([0-9]{{1,2}})\b)?", re.I | re.A)
_THOUSANDS_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9]{3}\b)")
_MAX_DIGITS = 6


def with_digits(text: str) -> str:
    """'Twenty-four eggs and 1,200 coins' as '24 eggs and 1200 coins'."""
    text = _THOUSANDS_COMMA.sub("", text)
    text = _NUMBER_WORD.sub(lambda word: str(NUMBER_WORDS[word[0].lower().replace(" ", "-")]), text)
    return _MULTIPLE.sub(_multiplied, text)


def _multiplied(found: re.Match[str]) -> str:
    times, unit, more = found.groups()
    return str(int(times or 1) * _UNITS[unit.lower()] + int(more or 0))


def numbers_in(text: str) -> list[int]:
    words = name_words(with_digits(text))
    return [int(word) for word in words if word.isdecimal() and len(word) <= _MAX_DIGITS]
