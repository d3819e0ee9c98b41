"""Gives each entity the label that the reasoner knows it by, and finds the entities that an answer's words mean."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...errors import InputError
from ...state.inflection import head_noun, is_plural, singular_name
from ...state.state import Entity, State, existing_entities, name_words
from ...state.words import noun_phrase, singular_words
from .phrases import (
    SIDES,
    count_of,
    has_all_words,
    lasting_name,
    name_of,
    owner_of,
    side_of,
    split_list,
    without_article,
)

_LIST_PUNCTUATION = re.compile("[:;,]")
"""Matches the marks that would make one label read as a list, such as the comma in 'tall, thin vase'."""


class Mention(NamedTuple):
    """An entity that an answer names, with the count that is written before it, if any."""

    entity: Entity
    number: int | None


class Labels:
    """A different label for each existing entity of one state.

    A label is usually the entity's name. Entities with the same name go by their side, as in 'left cup', or else by a
    number, as in 'cup #2'. Index it with an id to get the label.
    """

    def __init__(self, state: State) -> None:
        self._state = state
        self._entities = existing_entities(state)
        self._labels: dict[str, str] = {}
        name_counts = Counter(entity.name.casefold() for entity in self._entities)
        for entity in self._entities:
            has_namesake = name_counts[entity.name.casefold()] > 1
            self._labels[entity.id] = self._new_label(entity, has_namesake)

    def _new_label(self, entity: Entity, has_namesake: bool) -> str:
        words = _LIST_PUNCTUATION.sub(" ", entity.name).split()
        stem = " ".join(words) or entity.id
        side = side_of(entity)
        if side and has_namesake:
            stem = f"{side} {stem}"
        label = stem
        number = 1
        while label in self._labels.values():
            number += 1
            label = f"{stem} #{number}"
        return label

    def __getitem__(self, entity_id: str) -> str:
        return self._labels[entity_id]

    def __contains__(self, entity_id: str) -> bool:
        return entity_id in self._labels

    def of(self, entity_ids: Iterable[str]) -> list[str]:
        """Returns the labels of these entities. An id that is unknown or gone is skipped."""
        return [self._labels[entity_id] for entity_id in entity_ids if entity_id in self._labels]

    def reminder(self, entity_ids: Sequence[str]) -> str:
        """Returns a line that lists these entities for the top of a question, or '' if there are none.

        It lets the reasoner use a thing's label where the shot says 'it' or has another word for it.
        """
        labels = self.of(entity_ids)
        if not labels:
            return ""
        return f"Earlier shots had: {', '.join(labels)}\n"

    def phrase(self, entity: Entity) -> str:
        """Returns the entity's label as it stands in a sentence, such as 'the left cup' or 'Mara'."""
        return noun_phrase(entity.but(name=self._labels[entity.id], count=1))

    def has_label(self, name: str) -> bool:
        """Returns whether some entity has this label, ignoring case and punctuation."""
        return any(name_words(label) == name_words(name) for label in self._labels.values())

    def split(self, text: str) -> list[str]:
        """Returns the phrases of 'a, b and c', unless the whole text is one label, as 'salt and pepper' may be."""
        if self.has_label(name_of(text)):
            return [text]
        return split_list(text)

    def find_all(self, phrase: str) -> list[Entity]:
        """Returns the entity with this label, or else those that the phrase is a longer or shorter name of.

        'box' and 'brown cardboard box' both find the 'cardboard box'. 'blue box' does not, and nor does 'box lid'.
        """
        name = lasting_name(name_of(phrase))
        variants = [name_words(text) for text in (phrase, without_article(phrase.strip()), name)]
        for entity in self._entities:
            if name_words(self._labels[entity.id]) in variants:
                return [entity]
        matches = [entity for entity in self._entities if self._is_other_name_of(name, entity)]
        if matches:
            return matches
        return self._group_members(name)

    def find_loosely(self, phrase: str) -> list[Entity]:
        """Returns what `find_all` does, or else a looser match, such as the 'chalk' for 'chalk pieces'."""
        matches = self.find_all(phrase)
        if matches:
            return matches
        name = name_of(phrase)
        if owner_of(name):
            return []
        if is_plural(name):
            same_noun = [entity for entity in self._entities if head_noun(entity.name) == head_noun(name)]
            in_view = [entity for entity in same_noun if entity.visible]
            if in_view:
                return in_view
        return self._closest(name)

    def find(self, phrase: str) -> Entity:
        """Returns the one entity that `find_loosely` finds. None or several raise InputError."""
        matches = self.find_loosely(phrase)
        if not matches:
            raise InputError(f"Nothing is called '{phrase}'.")
        if len(matches) > 1:
            raise InputError(f"Several things are called '{phrase}'.")
        return matches[0]

    def find_each(self, text: str) -> list[Mention]:
        """Returns one mention for each phrase of 'a, b and c'. A phrase that `find` refuses raises InputError."""
        return [Mention(self.find(phrase), count_of(phrase)) for phrase in self.split(text)]

    def _is_other_name_of(self, name: str, entity: Entity) -> bool:
        if head_noun(entity.name) != head_noun(name):
            return False
        words = set(name_words(singular_name(name)))
        side = side_of(entity)
        if side and side not in words and not words.isdisjoint(SIDES):
            return False  # It names another side.
        label_words = set(name_words(singular_name(self._labels[entity.id])))
        look_words = set(name_words(f"{entity.appearance} {entity.condition}"))
        return words <= label_words | look_words or label_words <= words

    def _group_members(self, name: str) -> list[Entity]:
        """Returns the members of a group that a shot spelt out, such as the saw and the file for 'tools'.

        Such a group is no entity. Only its members' `part_of` has its name.
        """
        if not is_plural(name):
            return []
        members = []
        for entity in self._entities:
            if entity.part_of and not self._state.get(entity.part_of):
                group_words = [singular_name(word) for word in entity.part_of.split("_")]
                if head_noun(name) in group_words:
                    members.append(entity)
        return members

    def _closest(self, name: str) -> list[Entity]:
        """Returns at most one entity: the one of the same material, or whose noun is another word of the name."""
        words = set(singular_words(name))
        other_words = words - {head_noun(name)}
        candidates = [entity for entity in self._entities if _is_of_same_material(entity, name)]
        candidates += [entity for entity in self._entities if head_noun(entity.name) in other_words]
        if not candidates:
            return []
        return [max(candidates, key=lambda entity: len(words.intersection(singular_words(entity.name))))]


def _is_of_same_material(entity: Entity, name: str) -> bool:
    """Returns True for the 'bowl of soup' and 'soup', or for the 'sheet of paper' and 'pieces of paper'."""
    if " of " not in entity.name:
        return False
    _, _, material = name.rpartition(" of ")
    _, _, own_material = entity.name.rpartition(" of ")
    return head_noun(own_material) == head_noun(material) and has_all_words(entity.name, material)
