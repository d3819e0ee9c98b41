"""The numbers in an English text, however they are written."""

import re

from num2words import num2words

from .state import name_words

NUMBER_WORDS = {num2words(number): number for number in range(1, 100)}

_NUMBER_WORD = re.compile(rf"\b({'|'.join(sorted(NUMBER_WORDS, key=len, reverse=True))})\b", re.IGNORECASE | re.ASCII)
_THOUSANDS_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9]{3}\b)")
_MAX_DIGITS = 6


def with_digits(text: str) -> str:
    """'Twenty-four eggs and 1,200 coins' as '24 eggs and 1200 coins'."""
    text = _THOUSANDS_COMMA.sub("", text)
    return _NUMBER_WORD.sub(lambda word: str(NUMBER_WORDS[word[0].lower()]), text)


def numbers_in(text: str) -> list[int]:
    words = name_words(with_digits(text))
    return [int(word) for word in words if word.isdecimal() and len(word) <= _MAX_DIGITS]
