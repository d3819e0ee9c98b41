"""A state in words, for prompts and for people."""

import re
from collections.abc import Sequence

from .inflection import head_noun, singular_name
from .state import PLACEMENTS, Entity, State, name_words

_OWNED = re.compile(r"\w+['\u2019]s ")


def singular_words(text: str) -> list[str]:
    """The words of a text, each in the singular, so that 'apples' is found by 'apple'."""
    return [singular_name(word) for word in name_words(text)]


def called(entity: Entity) -> str:
    """'the apple', or 'the 4 candies', or 'Mara', or "Mara's pocket"."""
    is_proper = entity.type == "person" or _OWNED.match(entity.name)
    if is_proper and entity.name[0].isupper() and entity.count == 1:
        return entity.name
    return f"the {entity.count} {entity.name}" if entity.count > 1 else f"the {entity.name}"


def looks(entity: Entity) -> str:
    return ", ".join(part for part in (entity.appearance, entity.condition, entity.closure) if part)


def preposition(predicate: str) -> str:
    return "on the back of" if predicate == "on_back_of" else predicate.replace("_", " ")


def whereabouts(state: State, entity: Entity) -> str:
    """'under the cup on the left', 'on the sofa, on the right', or the entity's own location."""
    placement = state.placement(entity.id)
    if placement is None:
        return entity.location
    host = state.entity(placement.object)
    if placement.predicate == "worn_by" and entity.name.startswith(f"{host.name}'s "):
        return entity.location  # Its name says who wears it.
    is_stacked = placement.predicate == "on" and head_noun(entity.name) == head_noun(host.name)
    relation = "on top of" if is_stacked else preposition(placement.predicate)
    place = f"{relation} {called(host)} {host.location}".strip()
    return place if entity.location in ("", host.location) else f"{place}, {entity.location}"


def described(entity: Entity) -> str:
    """'the open tin, rusty'. What its name already says is not said again."""
    named = set(name_words(entity.name))
    parts = [entity.appearance, entity.condition]
    if called(entity) == entity.name:
        parts.append(entity.closure or "")
    elif entity.closure and entity.closure not in named:
        entity = entity.but(name=f"{entity.closure} {entity.name}")
    return ", ".join([called(entity), *(part for part in parts if not set(name_words(part)) <= named)])


def portrait(state: State, entity: Entity) -> str:
    """One phrase with all that a painter needs: what, how it looks, and where."""
    what, where = described(entity), whereabouts(state, entity)
    separator = ", " if "," in what else " "
    return f"{what}{separator}{where}" if where else what


def joined(phrases: Sequence[str]) -> str:
    """'a, b and c'."""
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def capitalised(phrase: str) -> str:
    return phrase[:1].upper() + phrase[1:]


def sentence(phrase: str) -> str:
    phrase = phrase.strip()
    return capitalised(phrase) + ("" if not phrase or phrase[-1] in ".!?\u3002" else ".")


def listing(state: State) -> list[str]:
    """One line for each entity that exists, and for each open-ended relation."""
    lines = []
    for entity in state.entities:
        if entity.visibility == "gone":
            continue
        placement = state.placement(entity.id)
        facts = [
            f"{entity.name} ({entity.type})",
            f"count {entity.count}" if entity.count > 1 else "",
            looks(entity),
            "transparent" if entity.transparent else "",
            f"{placement.predicate} {placement.object}" if placement else "",
            entity.location,
            entity.visibility,
        ]
        lines.append(f"{entity.id}: " + "; ".join(fact for fact in facts if fact))
    return lines + [f"{r.subject} {r.predicate} {r.object}" for r in state.relations if r.predicate not in PLACEMENTS]


def describe(state: State) -> str:
    """The whole state, for a person to read."""
    gone = [entity.id for entity in state.entities if entity.visibility == "gone"]
    ledger = [f"{path} = {value}" for path, value in state.ledger.items()]
    lines = [f"Turn {state.turn}", *(listing(state) + ledger or ["No entities."])]
    if gone:
        lines.append(f"Gone: {', '.join(gone)}")
    return "\n".join(lines + [f"Note: {note}" for note in state.notes])
