"""Lists what a description of a shot's end picture must state, and what else it may name."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...state.inflection import head_noun
from ...state.numbers import with_digits
from ...state.state import Entity, State, name_words, visible_entities
from ...state.words import (
    describe_entity,
    describe_place,
    describe_with_place,
    join_with_and,
    noun_phrase,
    singular_words,
)
from ..reading.phrases import SIDES, side_of
from ..reading.queries import is_part_of_wearer
from .differences import Difference

MAX_BACKGROUND = 4
"""The most unchanged entities that are named as well, unless more people than that are in view."""
SHORT_WORD_LENGTH = 3
"""Words this short, such as 'of' and 'the', may be left out of a fact."""

_FILLER_WORDS = ("a", "an", "the", "of", "in")


@dataclass(frozen=True)
class Fact:
    """One thing that the end picture shows, such as 'the 4 coins inside the tin on the left'."""

    phrase: str
    entities: tuple[Entity, ...]
    required_words: tuple[str, ...]
    """The words that a sentence must have to state it, as `normal_words` gives them."""
    side_noun: str
    """The noun that its side belongs to, if it has one: 'tin' in the example."""
    container_noun: str
    """The noun of what it is inside, or ''."""


def normal_words(text: str) -> list[str]:
    """Returns the words of a text in the form in which they are compared: singular, and with numbers as digits."""
    return singular_words(with_digits(text))


def facts_of(difference: Difference) -> list[Fact]:
    """Returns a fact for each entity that appears or changes. Plain things in one place share a fact."""
    state = difference.after
    groups: dict[tuple[str, str], list[Entity]] = {}
    for entity in difference.shown:
        has_look = describe_entity(entity) != noun_phrase(entity)
        place = describe_place(state, entity)
        if place and state.placement(entity.id) and not has_look:
            groups.setdefault(("place", place), []).append(entity)
        else:
            groups["alone", entity.id] = [entity]
    return [_fact_about(state, group, is_empty=difference.is_found_empty(group[0])) for group in groups.values()]


def background_of(difference: Difference) -> list[str]:
    """Returns phrases for a few entities that stay in view unchanged: people first, then what they have with them."""
    state = difference.after
    shown_names = {entity.name for entity in difference.shown}
    carried_ids = {relation.subject for relation in state.relations if relation.predicate in ("held_by", "worn_by")}
    unchanged = [entity for entity in visible_entities(state) if entity.name not in shown_names]
    unchanged = [entity for entity in unchanged if not is_part_of_wearer(state, entity)]
    unchanged.sort(key=lambda entity: (entity.type != "person", entity.id not in carried_ids))
    phrases = []
    for entity in unchanged:
        side = side_of(entity)
        if side:
            phrases.append(f"{noun_phrase(entity)} {SIDES[side]}")
        else:
            phrases.append(noun_phrase(entity))
    people_count = len([entity for entity in unchanged if entity.type == "person"])
    return list(dict.fromkeys(phrases))[: max(MAX_BACKGROUND, people_count)]


def _fact_about(state: State, group: Sequence[Entity], is_empty: bool) -> Fact:
    first = group[0]
    place = describe_place(state, first)
    phrase = describe_with_place(state, first)
    if len(group) > 1:
        phrase = f"{join_with_and([describe_entity(entity) for entity in group])} {place}"

    required_words = []
    if is_empty:
        phrase += ", empty"
        required_words.append("empty")
    for entity in group:
        required_words += _required_words(entity)
    required_words += [side for side in SIDES if side in name_words(place)]

    side_noun = head_noun(first.name)
    container_noun = ""
    placement = state.placement(first.id)
    if placement:
        host = state.entity(placement.object)
        host_noun = head_noun(host.name)
        required_words += normal_words(host_noun)
        if side_of(host):
            side_noun = host_noun
        if placement.predicate == "inside":
            container_noun = host_noun
    return Fact(phrase, tuple(group), tuple(required_words), side_noun, container_noun)


def _required_words(entity: Entity) -> list[str]:
    """Returns the words of the entity's name and appearance, the longer words of its condition, and its count."""
    identifying_words = set(normal_words(f"{entity.name} {entity.appearance}")).difference(_FILLER_WORDS)
    words = []
    for word in normal_words(f"{entity.name} {entity.appearance} {entity.condition}"):
        if word in identifying_words or len(word) > SHORT_WORD_LENGTH or word.isdigit():
            words.append(word)
    if entity.count > 1:
        words.append(str(entity.count))
    return words
