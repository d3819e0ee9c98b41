"""Cuts a shot's prompt at its punctuation, so that a question can quote only the part that it is about.

A small model reads one clause far more reliably than a whole prompt. Its own retelling of a prompt is less reliable
than the user's words, so the parts are always quoted as they were written.
"""

import re
from collections.abc import Collection

from ...state.words import singular_words

_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+")
"""Matches the space between two sentences, as in 'He waves. She nods.'"""
_CLAUSE_BREAK = re.compile(r"[,;] ")
"""Matches the comma or semicolon between two clauses, as in 'He waves, and she nods.'"""
_ACTION_END = re.compile(r"[,.;](?: and| then)?(?: |$)| (?:and|then|as|while) ")
"""Matches a mark or a conjunction that ends an action, such as ' and ' in 'She shuts the box and dims the lamp'."""
_PERSONAL_PRONOUN = re.compile(r"\b(?:he|she|they|him|her|them)\b", re.IGNORECASE)
"""Matches a pronoun that may stand for a person, such as 'she'."""


def split_sentences(text: str) -> list[str]:
    """Returns the sentences of a text, each with its closing mark."""
    return _SENTENCE_BREAK.split(text.strip())


def split_clauses(text: str) -> list[str]:
    """Returns the parts of a sentence between its commas and semicolons."""
    return _CLAUSE_BREAK.split(text)


def split_actions(text: str) -> list[str]:
    """Returns the parts of a text between its punctuation marks and its conjunctions."""
    return [part for part in _ACTION_END.split(text) if part]


def passage_about(text: str, nouns: Collection[str]) -> str:
    """Returns the text from the first sentence that has one of these singular nouns to the last that has one.

    If no sentence has one, that is the whole text.
    """
    sentences = split_sentences(text)
    matching = [index for index, part in enumerate(sentences) if not set(nouns).isdisjoint(singular_words(part))]
    if not matching:
        return text
    return " ".join(sentences[matching[0] : matching[-1] + 1])


def has_personal_pronoun(text: str) -> bool:
    """Returns whether the text speaks of someone without naming them, as in 'He comes back'."""
    return bool(_PERSONAL_PRONOUN.search(text))
