"""Finds the numbers in an English text, whether they are written in digits or in words."""

import re

from num2words import num2words

from .state import name_words

NUMBER_WORDS = {num2words(number): number for number in range(1, 100)}
"""The numbers from 1 to 99 by their words, such as 'twenty-four'."""

_MAX_DIGITS = 6
_UNITS = {"half a dozen": 6, "dozen": 12, "hundred": 100, "thousand": 1000}

_LONGEST_FIRST = sorted(NUMBER_WORDS, key=len, reverse=True)
_ANY_NUMBER_WORD = "|".join(word.replace("-", "[- ]") for word in _LONGEST_FIRST)
_NUMBER_WORD = re.compile(rf"\b({_ANY_NUMBER_WORD})\b", re.IGNORECASE | re.ASCII)
"""Matches a number below 100 in words, such as 'twenty-four' or 'twenty four'."""
_MULTIPLE_OF_UNIT = re.compile(
    rf"\b(?:(?:a|(?P<times>[0-9]{{1,2}})) )?(?P<unit>{'|'.join(_UNITS)})\b(?: and (?P<extra>[0-9]{{1,2}})\b)?",
    re.IGNORECASE | re.ASCII,
)
"""Matches a number that is built on a unit, such as 'a dozen' or '2 hundred and 5'."""
_THOUSANDS_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9]{3}\b)")
"""Matches the comma in '1,200'."""


def with_digits(text: str) -> str:
    """Returns the text with its numbers in digits: '24 eggs, 1200 coins' for 'Twenty-four eggs, 1,200 coins'."""
    text = _THOUSANDS_COMMA.sub("", text)
    text = _NUMBER_WORD.sub(_word_as_digits, text)
    return _MULTIPLE_OF_UNIT.sub(_multiple_as_digits, text)


def numbers_in(text: str) -> list[int]:
    """Returns the whole numbers in a text, in order."""
    words = name_words(with_digits(text))
    return [int(word) for word in words if word.isdecimal() and len(word) <= _MAX_DIGITS]


def _word_as_digits(match: re.Match[str]) -> str:
    word = match[0].lower().replace(" ", "-")
    return str(NUMBER_WORDS[word])


def _multiple_as_digits(match: re.Match[str]) -> str:
    times = int(match["times"] or 1)
    unit = _UNITS[match["unit"].lower()]
    extra = int(match["extra"] or 0)
    return str(times * unit + extra)
