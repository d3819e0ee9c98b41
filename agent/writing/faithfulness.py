"""Checks that a description of a shot's end picture states every fact, invents none, and names nothing hidden."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...state.inflection import head_noun
from ...state.state import State
from ...state.words import describe_with_place
from ..reading.phrases import SIDES
from .differences import Difference
from .facts import Fact, background_of, facts_of, normal_words

MAX_WORDS = 60
"""The longest description of an end picture."""

DENIALS = {"no", "not", "none", "nothing", "without", "empty", "never", "missing", "gone", "hidden"}
"""The words by which a sentence says that something is not there."""
_INSIDE = {"in", "inside", "within"}
_MAX_WORDS_TO_CONTAINER = 9
"""How many words after 'inside' the container's noun must have come."""
_MAX_WORDS_TO_SIDE = 4
"""How many words a side may stand from the noun that it belongs to."""

MARKUP = re.compile(r"[\n()\[\]{}<>*]")
"""Matches what plain prose does not have, such as the brackets in 'four coins (old)'."""
_SENTENCE_MARK = re.compile(r"[.;!?]")
"""Matches the mark that ends a sentence or an independent clause."""
_CLOSURE_CLAIM = re.compile(r"\b(?:is|are) (open|closed)\b")
"""Matches 'is open' in 'The drawer is open', and captures the closure."""
_CONTRACTED_NOT = re.compile(r"n['\u2019]t\b")
"""Matches the end of "isn't"."""


def names_hidden_entity(state: State, text: str) -> bool:
    """Returns whether the text has the noun of a hidden or gone entity, and that noun describes no visible one."""
    visible_words = set()
    hidden_nouns = set()
    for entity in state.entities:
        if entity.visible:
            visible_words.update(normal_words(describe_with_place(state, entity)))
        else:
            hidden_nouns.update(normal_words(head_noun(entity.name)))
    return not (hidden_nouns - visible_words).isdisjoint(normal_words(text))


def is_faithful(text: str, difference: Difference) -> bool:
    """Returns whether the text is short prose that leads with the first fact, states them all, and adds none."""
    if not 0 < len(text.split()) <= MAX_WORDS or MARKUP.search(text):
        return False
    sentences = [normal_words(part) for part in _SENTENCE_MARK.split(text)]
    facts = facts_of(difference)
    if facts and not _has_required_words(facts[0], sentences[0]):
        return False
    allowed_phrases = [fact.phrase for fact in facts] + background_of(difference)
    if _adds_a_claim(text, allowed_phrases) or adds_a_closure(text, allowed_phrases):
        return False
    for fact in facts:
        if any(_puts_another_thing_inside(fact, words, difference) for words in sentences):
            return False
        if not any(_states(fact, words) for words in sentences):
            return False
    return not names_hidden_entity(difference.after, text)


def words_with_denials(text: str) -> list[str]:
    """Returns the text's `normal_words`, with a word 'not' for each that is contracted."""
    return normal_words(_CONTRACTED_NOT.sub(" not", text))


def _adds_a_claim(text: str, allowed_phrases: Sequence[str]) -> bool:
    """Returns whether the text adds a side, a number or a denial to the phrases."""
    words = set(words_with_denials(text))
    added_words = words.difference(normal_words(" ".join(allowed_phrases)))
    added_words -= {"1", "2"}  # 'One' and 'two' may only tell like things apart.
    return any(word in SIDES or word in DENIALS or word.isdecimal() for word in added_words)


def adds_a_closure(text: str, allowed_phrases: Sequence[str]) -> bool:
    """Returns whether the text says that something is open or closed, where the phrases do not."""
    allowed_words = normal_words(" ".join(allowed_phrases))
    return any(closure not in allowed_words for closure in _CLOSURE_CLAIM.findall(text))


def _puts_another_thing_inside(fact: Fact, words: Sequence[str], difference: Difference) -> bool:
    """Returns whether the sentence about a container's contents names another thing, which would be painted in it."""
    if not fact.container_noun or not _has_required_words(fact, words):
        return False
    state = difference.after
    related_ids = set()
    for entity in difference.shown:
        related_ids.update([entity.id, *state.hosts(entity.id)])
    other_words = set(words)
    for entity_id in related_ids:
        other_words.difference_update(normal_words(state.entity(entity_id).name))
    unrelated = [entity for entity in state.entities if entity.type != "person" and entity.id not in related_ids]
    return any(head_noun(entity.name) in other_words for entity in unrelated)


def _states(fact: Fact, words: Sequence[str]) -> bool:
    """Returns whether the sentence with these words has all of the fact."""
    return (
        _has_required_words(fact, words)
        and _has_right_container(fact, words)
        and _has_right_side(fact, words)
        and not _says_two_of_one(fact, words)
    )


def _has_required_words(fact: Fact, words: Sequence[str]) -> bool:
    return set(words).issuperset(fact.required_words)


def _has_right_container(fact: Fact, words: Sequence[str]) -> bool:
    if not fact.container_noun:
        return True
    container_words = set(normal_words(fact.container_noun))
    for index, word in enumerate(words):
        if word in _INSIDE and container_words.issubset(words[index : index + _MAX_WORDS_TO_CONTAINER]):
            return True
    return False


def _has_right_side(fact: Fact, words: Sequence[str]) -> bool:
    """Returns whether the side stands by its noun, with no other side in the sentence. Code can tell no more."""
    sides = {word for word in fact.required_words if word in SIDES}
    if not sides:
        return True
    if {word for word in words if word in SIDES} != sides:
        return False
    for index, word in enumerate(words):
        nearby_words = words[max(0, index - _MAX_WORDS_TO_SIDE) : index + _MAX_WORDS_TO_SIDE + 1]
        if word in sides and fact.side_noun in nearby_words:
            return True
    return False


def _says_two_of_one(fact: Fact, words: Sequence[str]) -> bool:
    if len(fact.entities) != 1 or "2" in fact.required_words:
        return False
    noun = head_noun(fact.entities[0].name)
    return any(word == "2" and following == noun for word, following in pairwise(words))
