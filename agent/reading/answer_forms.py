"""Regular expressions that a reasoner's answer is held to, where its back end can do that."""

import re
from collections.abc import Iterable

from ...backends.prompts import one_of
from ...state.numbers import NUMBER_WORDS

CLAUSE = r"[^\n.()\[\]{}<>]{1,100}"
_SHORT_NUMBERS = [word for word, number in NUMBER_WORDS.items() if number <= 20]
COUNT = f"([1-9][0-9]{{0,3}}|{'|'.join(_SHORT_NUMBERS)})"

_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0dff])"
"""With combining accents and the vowel signs of Indic scripts, which Python does not count as letters."""
_WORD = re.compile(rf"{_LETTER}+(?:['\u2019-]{_LETTER}+)*")
_LONGEST_WORD = 24
_UNSPACED_SCRIPT = r"[\u0e00-\u0eff\u2e80-\u9fff]{1,12}"


def _cases(label: str) -> tuple[str, str]:
    return label, label[:1].upper() + label[1:]


def naming(labels: Iterable[str]) -> str:
    """One of these labels, with or without its article."""
    return f"([Tt]he )?{one_of(spelling for label in labels for spelling in _cases(label))}"


def several(form: str, most: int) -> str:
    """'a', 'a and b' or 'a, b and c'."""
    return f"{form}((, |,? and ){form}){{0,{most - 1}}}"


def sentences(forms: Iterable[str], most: int) -> str:
    """Up to `most` sentences of these forms, one to a line."""
    sentence = rf"({'|'.join(forms)})\."
    return rf"{sentence}(\n{sentence}){{0,{most - 1}}}"


def quoting(*texts: str) -> str:
    """A short name made only of these texts' words, so that a small model cannot invent a thing."""
    words = [word for text in texts for word in _WORD.findall(text) if len(word) <= _LONGEST_WORD]
    word = f"({one_of(spelling for word in words for spelling in (word, word.lower()))}|{_UNSPACED_SCRIPT})"
    return f"{word}( {word}){{0,6}}"
