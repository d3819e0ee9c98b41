"""Checks a VLM's rewrite of an edit prompt against its transition, and says what of the old prompt it replaces."""

import re
from collections.abc import Sequence

from ...state.transition import Transition
from ..reading.clauses import split_sentences
from ..reading.phrases import SIDES
from .facts import normal_words
from .faithfulness import DENIALS, MARKUP, adds_a_closure, names_hidden_entity, words_with_denials

MAX_REWRITE_WORDS = 120

_FILLER = frozenset(normal_words("a an the of and is are be it that we also see show must plainly visible exactly"))
"""The words that a sentence can lose and still state the same thing."""
_RELATIONS = frozenset({"inside", "under", "behind", "on", "by", "beside"})
_PICTURE_NUMBER = re.compile(r"\b(?:picture|image) ?[0-9]+", re.IGNORECASE)
"""Matches any editor's name for one of its input pictures."""


def facts_to_state(transition: Transition) -> list[str]:
    """Returns a phrase for everything that the future frame is checked for, except likeness to a reference."""
    facts = []
    for expectation in transition.must_see:
        if not expectation.references:
            facts += split_sentences(expectation.phrase)
    return list(dict.fromkeys(facts))


def rewrite_problem(text: str, transition: Transition) -> str:
    """Returns a sentence that says why the editor must not be given this text, or '' if it may be."""
    if not 0 < len(text.split()) <= MAX_REWRITE_WORDS or MARKUP.search(text):
        return f"It must be plain prose of 1 to {MAX_REWRITE_WORDS} words, with no brackets."
    facts = facts_to_state(transition)
    sentences = [words_with_denials(sentence) for sentence in split_sentences(text)]
    for fact in facts:
        if not any(_states(words, fact) for words in sentences):
            return f'No sentence states "{fact}".'
    for mistake in transition.never_see:
        if any(_states(words, mistake.phrase) for words in sentences):
            return f'It asks for "{mistake.phrase}", which must not be seen.'
    return _addition_problem(text, facts, transition)


def _addition_problem(text: str, facts: Sequence[str], transition: Transition) -> str:
    """Returns what is wrong with whatever the text says beyond the facts, or ''."""
    known_text = " ".join(facts)
    if any(name.casefold() not in known_text.casefold() for name in _PICTURE_NUMBER.findall(text)):
        return "It refers to a picture by its number."
    known_words = set(words_with_denials(known_text))
    added_words = [word for word in words_with_denials(text) if word not in known_words]
    for word in added_words:
        if word in DENIALS:
            return f'It adds "{word}". Describe only what is there.'
        if word.isdecimal() and word != "1":
            return f"It adds the number {word}."
    if adds_a_closure(text, facts):
        return "It says that something is open or closed, where the facts do not."
    if names_hidden_entity(transition.after, " ".join(added_words)):
        return "It names something that is out of sight."
    return ""


def _states(words: Sequence[str], phrase: str) -> bool:
    """Returns whether the sentence with these words says what the phrase does."""
    required = [word for word in words_with_denials(phrase) if word not in _FILLER]
    if not set(words).issuperset(required):
        return False
    if DENIALS.isdisjoint(required) and not DENIALS.isdisjoint(words):
        return False
    sides = set(SIDES).intersection(required)
    if sides and set(SIDES).intersection(words) != sides:
        return False
    return _has_hosts_in_order(words, required)


def _has_hosts_in_order(words: Sequence[str], required: Sequence[str]) -> bool:
    """Tells 'the apple inside the box' from 'the box inside the apple'."""
    for index, word in enumerate(required):
        if word in _RELATIONS:
            return set(words[words.index(word) :]).issuperset(required[index:])
    return True


def with_rewrite(prompt: str, rewrite: str) -> str:
    """Returns the rewrite, and then each sentence of the prompt that says something more.

    So the action, the setting, the style and what to keep all stay, word for word, whatever the VLM has left out.
    """
    restated_words = _FILLER.union(words_with_denials(rewrite))
    sentences = [rewrite]
    for sentence in split_sentences(prompt):
        if _PICTURE_NUMBER.search(sentence) or not restated_words.issuperset(words_with_denials(sentence)):
            sentences.append(sentence)
    return " ".join(sentences)
