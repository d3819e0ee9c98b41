"""What the reasoner calls each entity, and which entity its words stand for."""

import re
from collections.abc import Iterable, Sequence

from ...errors import InputError
from ...state.inflection import head_noun, is_plural, singular_name
from ...state.numbers import NUMBER_WORDS, with_digits
from ...state.state import Entity, State, name_words
from ...state.words import called, singular_words

ROW = {"left": "on the left", "middle": "in the middle", "right": "on the right"}
"""The positions that code keeps track of, each with the location that says so."""
MAX_NAME = 60

_COUNT_REACH = 3
_NUMBER_LENGTH = 5
"""The most words in a number, as in 'two hundred and forty one'."""
_NUMBER = "|".join(["[0-9]+", *NUMBER_WORDS])
_NEXT_THING = re.compile(rf"(?:,? and |, )(?=(?:the|an?|no|{_NUMBER}) |\w+(?:$| (?:on|in|inside|under|behind) ))")
_ARTICLE = re.compile(r"^(the|an?) ", re.IGNORECASE)


def counted(phrase: str) -> tuple[int | None, str]:
    """'the three coins' as 3 and 'coins'."""
    name = _ARTICLE.sub("", " ".join(phrase.split()))
    words = name.split()
    for length in range(min(_NUMBER_LENGTH, len(words) - 1), 0, -1):
        number = with_digits(" ".join(words[:length]))
        if re.fullmatch("[1-9][0-9]{0,3}", number):
            return int(number), " ".join(words[length:])[:MAX_NAME].strip()
    return None, name[:MAX_NAME].strip()


def listed_things(text: str) -> list[str]:
    """The phrases of 'a black and white cup, two forks and shards', where the names are not known beforehand."""
    return _NEXT_THING.split(text)


def best_named(entities: Sequence[Entity], phrase: str) -> Entity | None:
    """Of those whose noun the phrase has, the one that has most other words of it."""
    said = set(name_words(phrase))
    mentioned = [entity for entity in entities if is_mentioned(entity, phrase)]
    return max(mentioned, key=lambda entity: len(said.intersection(name_words(entity.name))), default=None)


def plain_name(name: str) -> str:
    """Without a first word that the state keeps apart, since an 'open box' will not stay open."""
    return re.sub("^(?:(?:open|closed|empty) )+", "", name)


def count_in(text: str, name: str) -> int | None:
    """The first number that the text puts shortly before this plural name, as in 'three small red cups'."""
    words, noun = name_words(with_digits(text)), head_noun(name)
    for index, word in enumerate(words):
        if is_plural(word) and singular_name(word) == noun:
            for earlier in reversed(words[max(0, index - _COUNT_REACH) : index]):
                if count := counted(f"{earlier} {word}")[0]:
                    return count if count > 1 else None
                if is_plural(earlier):
                    break
    return None


def count_added(text: str, name: str) -> int:
    """How many more of this thing the text brings: 2 for 'two more apples', 1 for 'another apple', and else 0."""
    words = " ".join(singular_words(with_digits(text)))
    amount = r"another(?: ([1-9][0-9]{0,3}))?|([1-9][0-9]{0,3}) more"
    of_it = rf"(?: \w+){{0,2}} {re.escape(head_noun(name))}\b| (?:to|in|into)\b|$"
    found = re.search(rf"\b(?:{amount})(?:{of_it})", words)
    return int(found[1] or found[2] or 1) if found else 0


def is_introduced(text: str, name: str, article: str = "an?") -> bool:
    """Whether the text has this whole name after the article, as it has 'box' in 'a ring box in a box'."""
    phrase = re.escape(" ".join(name_words(name)))
    return bool(re.search(rf"\b(?:{article}) {phrase}\b(?! of\b)", " ".join(name_words(text))))


def is_mentioned(entity: Entity, text: str) -> bool:
    return head_noun(entity.name) in singular_words(text)


def owner_of(name: str) -> str:
    """'Mara' for "Mara's hair", which is a thing of its own."""
    owned = re.fullmatch(r"(.+)['\u2019]s .+", name)
    return owned[1] if owned else ""


def side_of(entity: Entity) -> str | None:
    sides = [side for side in ROW if side in name_words(entity.location)]
    return sides[0] if len(sides) == 1 else None


class Labels:
    """A different label for each existing entity. Namesakes go by their position, or else by a number."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._labels: dict[str, str] = {}
        existing = [entity for entity in state.entities if entity.visibility != "gone"]
        names = [entity.name.casefold() for entity in existing]
        for entity in existing:
            stem = " ".join(re.sub("[:;,]", " ", entity.name).split()) or entity.id
            if side_of(entity) and names.count(entity.name.casefold()) > 1:
                stem = f"{side_of(entity)} {stem}"
            label, number = stem, 1
            while label in self._labels.values():
                number += 1
                label = f"{stem} #{number}"
            self._labels[entity.id] = label

    def __getitem__(self, key: str) -> str:
        return self._labels[key]

    def of(self, keys: Iterable[str]) -> list[str]:
        return [self._labels[key] for key in keys if key in self._labels]

    def reminder(self, keys: Sequence[str]) -> str:
        """A line for the top of a question, so that 'it' or another word for a thing can be given its name."""
        return f"Earlier shots had: {', '.join(self.of(keys))}\n" if self.of(keys) else ""

    def spoken(self, entity: Entity) -> str:
        """'the left cup', or 'Mara'."""
        return called(entity.but(name=self._labels[entity.id], count=1))

    def has_label(self, name: str) -> bool:
        return any(name_words(label) == name_words(name) for label in self._labels.values())

    def __contains__(self, key: str) -> bool:
        return key in self._labels

    def find_all(self, phrase: str) -> list[Entity]:
        """The entity with this label, or else those that it is a longer or shorter name of.

        'box' and 'brown cardboard box' both find the 'cardboard box'. 'blue box' does not, and nor does 'box lid'.
        """
        name = plain_name(counted(phrase)[1])
        spellings = [name_words(text) for text in (phrase, _ARTICLE.sub("", phrase.strip()), name)]
        for key, label in self._labels.items():
            if name_words(label) in spellings:
                return [self._state.entity(key)]
        said = set(name_words(singular_name(name)))
        found = []
        for key, label in self._labels.items():
            entity = self._state.entity(key)
            own = set(name_words(singular_name(label)))
            described = own | set(name_words(f"{entity.appearance} {entity.condition}"))
            elsewhere = side_of(entity) and not said.isdisjoint(ROW) and side_of(entity) not in said
            if head_noun(entity.name) == head_noun(name) and (said <= described or own <= said) and not elsewhere:
                found.append(entity)
        return found or self._members(name)

    def _members(self, name: str) -> list[Entity]:
        """Those of a group that was spelt out, if this is the group's noun."""
        entities = [self._state.entity(key) for key in self._labels]
        members = [entity for entity in entities if entity.part_of and not self._state.get(entity.part_of)]
        nouns = {entity.id: map(singular_name, str(entity.part_of).split("_")) for entity in members}
        return [entity for entity in members if is_plural(name) and head_noun(name) in nouns[entity.id]]

    def find_loosely(self, phrase: str) -> list[Entity]:
        """As `find_all`, or else the one that the phrase has most words in common with, such as 'chalk pieces'."""
        if found := self.find_all(phrase):
            return found
        name = counted(phrase)[1]
        if owner_of(name):
            return []
        said = set(singular_words(name))
        entities = [self._state.entity(key) for key in self._labels]
        if is_plural(name) and (group := [e for e in entities if e.visible and head_noun(e.name) == head_noun(name)]):
            return group
        # 'soup' is the 'bowl of soup', and 'pieces of paper' are the 'sheet of paper'.
        material = head_noun(name.rpartition(" of ")[2])
        near = [e for e in entities if " of " in e.name and head_noun(e.name.rpartition(" of ")[2]) == material]
        near = [e for e in near if set(name_words(name.rpartition(" of ")[2])) <= set(name_words(e.name))]
        near += [e for e in entities if head_noun(e.name) in said and head_noun(e.name) != head_noun(name)]
        fits = {e.id: len(said.intersection(singular_words(e.name))) for e in near}
        return [max(near, key=lambda entity: fits[entity.id])] if near else []

    def find(self, phrase: str) -> Entity:
        found = self.find_loosely(phrase)
        if len(found) != 1:
            raise InputError(f"{'Several things are' if found else 'Nothing is'} called '{phrase}'.")
        return found[0]

    def find_each(self, listed: str) -> list[tuple[Entity, int | None]]:
        """The entities in 'a, b and c', each with the number written before it."""
        return [(self.find(phrase), counted(phrase)[0]) for phrase in self.split(listed)]

    def split(self, listed: str) -> list[str]:
        """'a, b and c' as three phrases, unless it is one label."""
        if self.has_label(counted(listed)[1]):
            return [listed]
        return re.split(r",? and |, ", listed)
