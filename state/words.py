"""Puts entities and states into words, for prompts and for people."""

import re
from collections.abc import Sequence

from .display import display_value
from .inflection import head_noun, singular_name
from .state import PLACEMENTS, Entity, State, existing_entities, name_words

POSSESSIVE = re.compile(r"\w+['\u2019]s ")
"""Matches an owner's name before a thing, such as "Mara's " in "Mara's pocket"."""

_CLOSING_MARKS = ".!?\u3002"


def singular_words(text: str) -> list[str]:
    """Returns the words of a text, each in the singular, so that 'apples' is found by 'apple'."""
    return [singular_name(word) for word in name_words(text)]


def noun_phrase(entity: Entity) -> str:
    """Returns what a sentence calls the entity: 'the apple', 'the 4 candies', 'Mara' or "Mara's pocket"."""
    if entity.count > 1:
        return f"the {entity.count} {entity.name}"
    may_be_proper_name = entity.type == "person" or POSSESSIVE.match(entity.name)
    if may_be_proper_name and entity.name[0].isupper() and entity.count == 1:
        return entity.name
    return f"the {entity.name}"


def describe_look(entity: Entity) -> str:
    """Returns the entity's appearance, condition and closure as one phrase, such as 'red, dented, open'."""
    parts = (entity.appearance, entity.condition, entity.closure)
    return ", ".join(part for part in parts if part)


def preposition(predicate: str) -> str:
    """Returns a relation's predicate in words: 'held by' for `held_by`."""
    if predicate == "on_back_of":
        return "on the back of"
    return predicate.replace("_", " ")


def placement_words() -> dict[str, str]:
    """Returns the words for each relation that places one entity at another, by its predicate."""
    return {placement: preposition(placement) for placement in PLACEMENTS}


def describe_place(state: State, entity: Entity) -> str:
    """Returns where the entity is, such as 'under the cup on the left' or 'on the sofa, on the right'.

    For an entity with no host, that is its own location, which may be empty.
    """
    placement = state.placement(entity.id)
    if placement is None:
        return entity.location
    host = state.entity(placement.object)
    if placement.predicate == "worn_by" and entity.name.startswith(f"{host.name}'s "):
        return entity.location  # Its name says who wears it.

    relation = preposition(placement.predicate)
    if placement.predicate == "on" and head_noun(entity.name) == head_noun(host.name):
        relation = "on top of"
    place = f"{relation} {noun_phrase(host)} {host.location}".strip()
    if entity.location and entity.location != host.location:
        return f"{place}, {entity.location}"
    return place


def describe_entity(entity: Entity) -> str:
    """Returns the entity's name and look, such as 'the open tin, rusty'. What the name says is not repeated."""
    words_of_name = set(name_words(entity.name))
    details = [entity.appearance, entity.condition]
    has_proper_name = noun_phrase(entity) == entity.name
    if entity.closure and has_proper_name:
        details.append(entity.closure)
    elif entity.closure and entity.closure not in words_of_name:
        entity = entity.but(name=f"{entity.closure} {entity.name}")
    new_details = [detail for detail in details if not words_of_name.issuperset(name_words(detail))]
    return ", ".join([noun_phrase(entity), *new_details])


def describe_with_place(state: State, entity: Entity) -> str:
    """Returns one phrase with all that an image model needs: what the entity is, how it looks, and where it is."""
    description = describe_entity(entity)
    place = describe_place(state, entity)
    if not place:
        return description
    if "," in description:
        return f"{description}, {place}"
    return f"{description} {place}"


def join_with_and(phrases: Sequence[str]) -> str:
    """Returns the phrases as a list in prose: 'a, b and c'."""
    if not phrases:
        return ""
    leading = ", ".join(phrases[:-1])
    return " and ".join(part for part in (leading, phrases[-1]) if part)


def first_few(texts: Sequence[str], limit: int) -> list[str]:
    """Returns up to `limit` of the texts, followed by 'and 3 more' if some are left out."""
    shown = list(texts[:limit])
    if len(texts) > limit:
        shown.append(f"and {len(texts) - limit} more")
    return shown


def capitalised(phrase: str) -> str:
    """Returns the phrase with a capital first letter. Unlike `str.capitalize`, it leaves the other letters alone."""
    return phrase[:1].upper() + phrase[1:]


def as_sentence(phrase: str) -> str:
    """Returns the phrase with a capital first letter and a closing mark. An empty phrase stays empty."""
    text = capitalised(phrase.strip())
    if text and text[-1] not in _CLOSING_MARKS:
        text += "."
    return text


def state_lines(state: State) -> list[str]:
    """Returns one line for each entity that exists, and one for each relation that is not a placement."""
    lines = [_entity_line(state, entity) for entity in existing_entities(state)]
    for relation in state.relations:
        if relation.predicate not in PLACEMENTS:
            lines.append(f"{relation.subject} {relation.predicate} {relation.object}")
    return lines


def _entity_line(state: State, entity: Entity) -> str:
    facts = [f"{entity.name} ({entity.type})"]
    if entity.count > 1:
        facts.append(f"count {entity.count}")
    if describe_look(entity):
        facts.append(describe_look(entity))
    if entity.transparent:
        facts.append("transparent")
    placement = state.placement(entity.id)
    if placement:
        facts.append(f"{placement.predicate} {placement.object}")
    if entity.location:
        facts.append(entity.location)
    facts.append(entity.visibility)
    return f"{entity.id}: {'; '.join(facts)}"


def describe_state(state: State) -> str:
    """Returns the whole state as text, for a person to read."""
    facts = state_lines(state)
    facts += [f"{path} = {display_value(value)}" for path, value in state.ledger.items()]
    if not facts:
        facts = ["No entities."]
    lines = [f"Turn {state.turn}", *facts]
    gone_ids = [entity.id for entity in state.entities if entity.visibility == "gone"]
    if gone_ids:
        lines.append(f"Gone: {', '.join(gone_ids)}")
    lines += [f"Note: {note}" for note in state.notes]
    return "\n".join(lines)
