"""Cuts a shot's prompt at its punctuation, so that a question can quote only the part that it is about.

A small model reads one clause far more reliably than a whole prompt. Its own retelling of a prompt is less reliable
than the user's words, so the parts are always quoted as they were written.
"""

import re
from collections.abc import Collection

from ...state.words import singular_words

_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+")
_CLAUSE_BREAK = re.compile(r"[,;] ")


def sentences_of(text: str) -> list[str]:
    """The sentences of a text, each with its closing mark."""
    return _SENTENCE_BREAK.split(text.strip())


def clauses_of(sentence: str) -> list[str]:
    """The parts of a sentence between its commas and semicolons."""
    return _CLAUSE_BREAK.split(sentence)


def passage_about(text: str, nouns: Collection[str]) -> str:
    """The text from the first sentence that has one of these singular nouns to the last that has one."""
    sentences = sentences_of(text)
    matching = [index for index, each in enumerate(sentences) if not set(nouns).isdisjoint(singular_words(each))]
    if not matching:
        return text
    return " ".join(sentences[matching[0] : matching[-1] + 1])
