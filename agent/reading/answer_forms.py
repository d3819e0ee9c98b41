"""Builds answer forms: the regular expressions that a reasoner's answer must match, if its back end can enforce one.

The text of a form is part of the request, so changing it changes the answers and their cache keys.
"""

import re
from collections.abc import Iterable, Sequence

from ...backends.prompts import one_of
from ...state.numbers import NUMBER_WORDS
from ...state.state import State
from ...state.words import capitalised
from .labels import Labels

_LARGEST_SPELT_COUNT = 20
_SPELT_COUNTS = [word for word, number in NUMBER_WORDS.items() if number <= _LARGEST_SPELT_COUNT]
_LONGEST_WORD = 24
_MAX_NAME_WORDS = 7
_MAX_LISTED = 8

CLAUSE = r"[^\n.()\[\]{}<>]{1,100}"
"""Matches free text on one line with no full stop or bracket, such as 'inside the box'."""
COUNT = f"([1-9][0-9]{{0,3}}|{'|'.join(_SPELT_COUNTS)})"
"""Matches a count in digits, or a small one in words, such as '240' or 'twelve'."""

_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0dff])"
"""Matches a letter or digit, or a combining accent or Indic vowel sign, which Python does not count as letters."""
_WORD = re.compile(rf"{_LETTER}+(?:['\u2019-]{_LETTER}+)*")
"""Matches a word with its inner apostrophes and hyphens, such as "Mara's" or 'twenty-four'."""
_UNSPACED_SCRIPT = r"[\u0e00-\u0eff\u2e80-\u9fff]{1,12}"
"""Matches a few characters of a script that has no spaces between words, such as Thai or Chinese."""


def label_form(labels: Iterable[str]) -> str:
    """Returns the form of any one of these labels, with or without 'the' and a capital letter."""
    variants = []
    for label in labels:
        variants += [label, capitalised(label)]
    return f"([Tt]he )?{one_of(variants)}"


def entity_list_form(state: State, entity_ids: Sequence[str]) -> str:
    """Returns the form of a list of these entities, such as 'the key and five sweets'. Only a group takes a count."""
    labels = Labels(state)
    alternatives = [label_form(labels.of(entity_ids))]
    group_ids = [entity_id for entity_id in entity_ids if state.entity(entity_id).count > 1]
    if group_ids:
        alternatives.append(f"([Tt]he )?(?i:{COUNT}) {one_of(labels.of(group_ids))}")
    item_form = f"({'|'.join(alternatives)})"
    max_items = min(_MAX_LISTED, len(entity_ids))
    return f"{item_form}((, |,? and ){item_form}){{0,{max_items - 1}}}"


def sentences_form(clause_form: str, max_sentences: int) -> str:
    """Returns the form of one or more sentences, one to a line. `clause_form` is a sentence without its full stop."""
    sentence_form = rf"({clause_form})\."
    return rf"{sentence_form}(\n{sentence_form}){{0,{max_sentences - 1}}}"


def quoted_name_form(*texts: str) -> str:
    """Returns the form of a short name made only of these texts' words, so that a small model cannot invent a thing."""
    variants = []
    for text in texts:
        for word in _WORD.findall(text):
            if len(word) <= _LONGEST_WORD:
                variants += [word, word.lower()]
    word_form = f"({one_of(variants)}|{_UNSPACED_SCRIPT})"
    return f"{word_form}( {word_form}){{0,{_MAX_NAME_WORDS - 1}}}"
