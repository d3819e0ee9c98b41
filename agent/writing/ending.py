"""The end picture in words. The reasoner writes it, and code checks that it states every fact and nothing hidden."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ...backends.prompts import Prompt
from ...backends.protocols import SILENT, Monitor, Reasoner
from ...state.inflection import head_noun
from ...state.numbers import with_digits
from ...state.state import Entity, State, name_words
from ...state.words import called, described, joined, portrait, sentence, singular_words, whereabouts
from ..reading.clauses import sentences_of
from ..reading.labels import ROW, side_of
from ..reading.session import prompt_named
from .differences import Difference

MAX_WORDS = 60
MAX_BACKGROUND = 4
"""Unchanged things that are named as well."""

_FORM = r"[A-Z][^\n()\[\]{}<>]{1,360}\."
_SHORT_WORD = 3
"""Words this short, such as 'of' and 'the', may be left out of a fact."""
_DENIALS = {"no", "not", "none", "nothing", "without", "empty", "never", "missing", "gone", "hidden"}
_INSIDE = {"in", "inside", "within"}
_CONTAINER_REACH = 9
"""How many words after 'inside' the container's noun must have come."""
_SIDE_REACH = 4
"""How many words a side may stand from the noun that it belongs to."""


@dataclass(frozen=True)
class Fact:
    """One thing that the end picture shows, as a phrase."""

    phrase: str
    entities: tuple[Entity, ...]
    essential: tuple[str, ...]
    """The words that a description must have to state it."""
    placed: str
    """The noun that its side belongs to, if it has one."""
    container: str
    """The noun of what it is inside, if it is."""


def _stems(text: str) -> list[str]:
    """The words of a text, in the singular and with numbers as digits."""
    return singular_words(with_digits(text))


def _fact(state: State, group: Sequence[Entity], empty: bool = False) -> Fact:
    phrase = portrait(state, group[0])
    if group[1:]:
        phrase = f"{joined([described(entity) for entity in group])} {whereabouts(state, group[0])}"
    if empty:
        phrase = f"{phrase}, empty"
    needed = ["empty"] if empty else []
    for entity in group:
        needed += [
            word for word in _stems(f"{entity.name} {entity.appearance} {entity.condition}") if _matters(word, entity)
        ]
        needed += [str(entity.count)] if entity.count > 1 else []
    needed += [side for side in ROW if side in name_words(whereabouts(state, group[0]))]
    placed, container = group[0], ""
    if placement := state.placement(group[0].id):
        host = state.entity(placement.object)
        needed += _stems(head_noun(host.name))
        placed = host if side_of(host) else placed
        container = head_noun(host.name) if placement.predicate == "inside" else ""
    return Fact(phrase, tuple(group), tuple(needed), head_noun(placed.name), container)


def _matters(word: str, entity: Entity) -> bool:
    describes = word in _stems(f"{entity.name} {entity.appearance}") and word not in ("a", "an", "the", "of", "in")
    return describes or len(word) > _SHORT_WORD or word.isdigit()


def facts_of(difference: Difference) -> list[Fact]:
    """What was hidden or has changed. Things in one place share a phrase."""
    state = difference.after
    groups: dict[str, list[Entity]] = {}
    for entity in difference.shown:
        plain = described(entity) == called(entity)
        place = whereabouts(state, entity) if plain and state.placement(entity.id) else ""
        groups.setdefault(place or f"only {entity.id}", []).append(entity)
    return [_fact(state, group, difference.is_found_empty(group[0])) for group in groups.values()]


def _background(difference: Difference) -> list[str]:
    """People come first, and then what they have with them."""
    named = {entity.name for entity in difference.shown}
    rest = [entity for entity in difference.after.entities if entity.visible and entity.name not in named]
    held = {relation.subject for relation in difference.after.relations if relation.predicate in ("held_by", "worn_by")}
    rest.sort(key=lambda entity: (entity.type != "person", entity.id not in held))
    phrases = [f"{called(entity)} {ROW[side]}" if (side := side_of(entity)) else called(entity) for entity in rest]
    return list(dict.fromkeys(phrases))[:MAX_BACKGROUND]


def plain_ending(difference: Difference) -> str:
    """One plain sentence for each fact, and one for the rest, as far as they fit. It is empty if nothing is known."""
    facts = facts_of(difference)
    only_named = [fact.phrase for fact in facts if fact.phrase == called(fact.entities[0])]
    phrases = [joined(only_named) if fact.phrase in only_named else fact.phrase for fact in facts]
    sentences = [sentence(f"we see {phrase}") for phrase in dict.fromkeys(phrases)]
    if background := _background(difference):
        sentences.append(sentence(f"we {'also ' if sentences else ''}see {joined(background)}"))
    if not sentences:
        return "Nothing that was seen before is in view." if difference.after.entities else ""
    text = ""
    for each in sentences:
        if len(f"{text} {each}".split()) <= MAX_WORDS:
            text = f"{text} {each}".strip()
    if not text:
        text = sentence(" ".join(sentences[0].split()[:MAX_WORDS]))
    return re.sub(r"[()\[\]{}]", "", text)


def names_hidden(state: State, text: str) -> bool:
    """Whether the text has the noun of a hidden or gone entity that describes no visible one."""
    visible = {word for entity in state.entities if entity.visible for word in _stems(portrait(state, entity))}
    hidden = {word for entity in state.entities if not entity.visible for word in _stems(head_noun(entity.name))}
    return not (hidden - visible).isdisjoint(_stems(text))


def is_faithful(text: str, difference: Difference) -> bool:
    """Whether it is short plain prose that leads with the first fact, states them all, and names nothing hidden."""
    if not 0 < len(text.split()) <= MAX_WORDS or re.search(r"[\n()\[\]{}<>*]", text):
        return False
    sentences = [_stems(each) for each in re.split(r"[.;!?]", text)]
    facts = facts_of(difference)
    if facts and not set(sentences[0]).issuperset(facts[0].essential):
        return False
    if _says_more_than(text, [*(fact.phrase for fact in facts), *_background(difference)]):
        return False
    if any(_has_stranger(fact, words, difference) for fact in facts for words in sentences):
        return False
    return all(_is_stated(fact, sentences) for fact in facts) and not names_hidden(difference.after, text)


def _says_more_than(text: str, given: Sequence[str]) -> bool:
    """Whether it adds a side, a number or a denial. 'One' and 'two' may tell like things apart, and are let through."""
    added = set(_stems(re.sub("n['\u2019]t\\b", " not", text))) - set(_stems(" ".join(given))) - {"1", "2"}
    return any(word in ROW or word in _DENIALS or word.isdecimal() for word in added)


def _has_stranger(fact: Fact, words: Sequence[str], difference: Difference) -> bool:
    """Whether the sentence about what is inside something names another thing, which would be painted in there too."""
    if not fact.container or not set(words).issuperset(fact.essential):
        return False
    state = difference.after
    related = {key for entity in difference.shown for key in (entity.id, *state.hosts(entity.id))}
    nouns = {word for key in related for word in _stems(state.entity(key).name)}
    others = [entity for entity in state.entities if entity.type != "person" and entity.id not in related]
    return any(head_noun(entity.name) in set(words) - nouns for entity in others)


def _is_stated(fact: Fact, sentences: Sequence[list[str]]) -> bool:
    """One sentence must have all of it."""
    sentences = [words for words in sentences if set(words).issuperset(fact.essential)]
    sentences = [words for words in sentences if _has_right_container(fact, words) and not _doubles(fact, words)]
    return any(_has_right_side(fact, words) for words in sentences)


def _has_right_container(fact: Fact, words: Sequence[str]) -> bool:
    following = [words[index : index + _CONTAINER_REACH] for index, word in enumerate(words) if word in _INSIDE]
    return not fact.container or any(set(_stems(fact.container)).issubset(each) for each in following)


def _doubles(fact: Fact, words: Sequence[str]) -> bool:
    """Whether it says 'two' of what there is one of."""
    nouns = {head_noun(entity.name) for entity in fact.entities}
    is_single = len(fact.entities) == 1 and "2" not in fact.essential
    return is_single and any(word == "2" and after in nouns for word, after in pairwise(words))


def _has_right_side(fact: Fact, words: Sequence[str]) -> bool:
    """Code cannot tell what a side belongs to, unless it stands by its noun in a sentence that has no other."""
    sides = ROW.keys() & fact.essential
    if not sides:
        return True
    nouns = [index for index, word in enumerate(words) if word == fact.placed]
    is_near = any(
        abs(index - noun) <= _SIDE_REACH for index, word in enumerate(words) if word in sides for noun in nouns
    )
    return is_near and ROW.keys() & words == sides


def write_ending(reasoner: Reasoner, before: State, after: State, action: str, monitor: Monitor = SILENT) -> str:
    """The reasoner's description of the end picture, or a plain one if that is not faithful."""
    difference = Difference.between(before, after)
    facts, background = facts_of(difference), _background(difference)
    # A small model repeats whatever it is told, so it is not told an action that names a hidden thing.
    lines = [] if names_hidden(after, action) else [f"Shot: {action}"]
    has_sides = any(side_of(entity) for entity in after.entities if entity.visible)
    if not facts and (has_sides or not (background and lines)):
        return plain_ending(difference)  # There is nothing to tell but names and sides.
    lines += [f"Must show: {'; '.join(fact.phrase for fact in facts)}"] if facts else []
    lines += [f"Also in view: {', '.join(background)}"] if background else []
    prompt, question = prompt_named("ending"), "\n".join(lines)
    text = _without_camera_notes(reasoner.write(prompt, question, _FORM, monitor), after)
    if is_faithful(text, difference) and not _borrows(text, prompt, question):
        return text
    return plain_ending(difference)


def _without_camera_notes(text: str, state: State) -> str:
    """A small model copies the shot's camera directions, and an image model that reads of a camera may paint one."""
    if state.named("camera"):
        return text.strip()
    return " ".join(each for each in sentences_of(text) if "camera" not in name_words(each))


def _borrows(text: str, prompt: Prompt, question: str) -> bool:
    """Whether it has a word that belongs to one of the worked examples, and not to this shot."""
    uses = Counter(word for asked, _ in prompt.examples for word in set(_stems(asked)))
    peculiar = {word for word, count in uses.items() if count == 1 and len(word) > _SHORT_WORD}
    return not (peculiar - set(_stems(question))).isdisjoint(_stems(text))
