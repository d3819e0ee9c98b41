"""Reads the corrections that a user types, one to a line, and applies them to a state.

A line has one of these forms: `apple.count = 3`, `apple inside box`, `not apple inside box`, `add key: small, brass`
or `remove key`. Blank lines, lines that begin with `#` and the marks of a pasted list are skipped.
"""

import re
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from ..errors import InputError
from .apply import apply_changes
from .changes import Add, Change, Close, Consume, Hide, Move, Open, Relate, Show
from .concealment import concealing_host, propagate_hiding
from .state import ENCLOSING, PLACEMENTS, Entity, State, unused_id
from .typed_text import plain_characters, plain_lines
from .values import explain_validation_error

MAX_LINES = 500
MAX_LINE_LENGTH = 1000

_FIELDS = ("name", "type", "appearance", "condition", "location", "count", "visibility", "closure", "transparent")
_FORM_FIELDS = {"name", "appearance", "condition", "location", "count", "closure"}
_CHANGES_BY_FIELD: dict[str, dict[str, type[Show | Hide | Open | Close]]] = {
    "visibility": {"visible": Show, "hidden": Hide},
    "closure": {"open": Open, "closed": Close},
}
"""The fields that affect other entities too, with the change that sets each of their values."""
_USAGE = "Write 'apple.count = 3', 'apple inside box', 'not apple inside box', 'add key: small, brass' or 'remove key'."
_QUOTE_PAIRS = ('""', "''")
_SLIP_SIMILARITY = 0.85
"""How like a placement a predicate must be to count as a typing slip. 'insde' is one, and 'beside' is not."""

_ASSIGNMENT = re.compile(r"(?P<entity>[^=:]+)\.(?P<field>\w+) ?= ?(?P<value>.*)")
"""Matches a line that sets a field, such as 'apple.count = 3'."""
_SECOND_ASSIGNMENT = re.compile(rf"^=|\.({'|'.join(_FIELDS)}) ?=")
_ADDITION = re.compile(r"add (?P<name>[^:]+?) ?(?:: ?(?P<appearance>.*))?", re.IGNORECASE)
"""Matches a line that adds an entity, such as 'add key' or 'add key: small, brass'."""
_REMOVAL = re.compile(r"remove (?P<entity>.+)", re.IGNORECASE)
"""Matches a line that deletes an entity, such as 'remove key'."""
_ON_BACK_OF = re.compile(r"\bon (the )?back of\b", re.IGNORECASE)
"""Matches the predicate `on_back_of` as people write it, such as 'on the back of'."""
_HELD_OR_WORN_BY = re.compile(r"\b(held|worn) by\b", re.IGNORECASE)
"""Matches 'held by' and 'worn by'."""
_WORD = re.compile(r"\w")
"""Finds a letter or a digit, which a mark such as '->' lacks."""


def correct(state: State, text: str, origin: str = "Corrections", conceal: bool = False) -> State:
    """Returns the state with every line of the text applied and credited to the user.

    One bad line raises InputError, whose message begins with `origin`. With `conceal`, a thing that is put inside,
    under or behind another goes out of sight.
    """
    lines = text.splitlines()
    if len(lines) > MAX_LINES or any(len(line) > MAX_LINE_LENGTH for line in lines):
        raise InputError(f"{origin}: the limit is {MAX_LINES} lines of {MAX_LINE_LENGTH} characters.")
    corrections = plain_lines(text)
    has_list = any(line.listed for line in corrections)
    for line in corrections:
        position = f"{origin}, line {line.number} ('{line.text}')"
        # Any words can follow 'add', so 'Add these to your file' would otherwise become an entity.
        if has_list and not line.listed and _ADDITION.fullmatch(line.text):
            raise InputError(f"{position}: This is outside the list. Move it into the list, or delete it.")
        try:
            corrected = _apply_line(state, line.text, conceal)
            state = corrected.without_doubts_about(_changed_ids(state, corrected))
        except InputError as error:
            raise InputError(f"{position}: {error}") from error
        except ValidationError as error:
            raise InputError(f"{position}: {explain_validation_error(error)}") from error
    return state


def correctable_facts(state: State, entity: Entity) -> dict[str, Any]:
    """Returns what the editor's correction form is filled in with, as JSON."""
    facts = {"id": entity.id, "visibility": entity.visibility, "fields": entity.model_dump(include=_FORM_FIELDS)}
    placement = state.placement(entity.id)
    if placement:
        facts |= {"host": placement.object, "relation": placement.predicate}
    return facts


def _changed_ids(before: State, after: State) -> set[str]:
    """Returns the ids of the entities whose facts or placement differ between the two states."""
    changed = set()
    for entity in (*before.entities, *after.entities):
        has_new_facts = before.get(entity.id) != after.get(entity.id)
        if has_new_facts or before.placement(entity.id) != after.placement(entity.id):
            changed.add(entity.id)
    return changed


def _apply_line(state: State, line: str, conceal: bool) -> State:
    assignment = _ASSIGNMENT.fullmatch(line)
    if assignment:
        if _SECOND_ASSIGNMENT.search(assignment["value"]):
            raise InputError("Write one correction to a line, with one '='.")
        entity = _find_entity(state, assignment["entity"].strip())
        return _set_field(state, entity, assignment["field"].lower(), _strip_quotes(assignment["value"]))
    addition = _ADDITION.fullmatch(line)
    if addition:
        if not addition["appearance"] and line.endswith((":", ".", "!", "?")):
            raise InputError(f"This reads as a sentence or a heading, not as a name. {_USAGE}")
        return _add_entity(state, _strip_quotes(addition["name"]), _strip_quotes(addition["appearance"] or ""))
    removal = _REMOVAL.fullmatch(line)
    if removal:
        return _remove_entity(state, _find_entity(state, removal["entity"]))
    return apply_changes(state, [_read_relation(state, line, conceal)], "user")


def _find_entity(state: State, typed_name: str) -> Entity:
    """Returns the entity that is meant. The line was made plain, so the names in the state are compared as plain."""
    name = _strip_quotes(typed_name)
    for entity in state.entities:
        if entity.name != name and plain_characters(entity.name).casefold() == name.casefold():
            return state.get(name.lower()) or state.entity(entity.name)
    return state.entity(name)


def _strip_quotes(value: str) -> str:
    if len(value) > 1 and value[0] + value[-1] in _QUOTE_PAIRS:
        return value[1:-1]
    return value


def _add_entity(state: State, name: str, appearance: str) -> State:
    change = Add(entity=unused_id(state, name), name=name, type="object", appearance=appearance)
    return apply_changes(state, [change], "user")


def _remove_entity(state: State, entity: Entity) -> State:
    if entity.visibility != "gone":
        state = apply_changes(state, [Consume(entity=entity.id)], "user")
    # A thing that was never there should not be remembered as one that is gone.
    return state.but(entities=tuple(other for other in state.entities if other.id != entity.id))


def _set_field(state: State, entity: Entity, field: str, value: str) -> State:
    if field not in _FIELDS:
        raise InputError(f"'{field}' is not a fact of an entity. Use one of: {', '.join(_FIELDS)}.")
    if field in _CHANGES_BY_FIELD:
        return _set_field_by_change(state, entity, field, value)
    corrected = entity.with_facts("user", **{field: value})
    if corrected.count == 0:
        raise InputError(f"A count starts at 1. To delete the entity, write 'remove {entity.id}'.")
    # The words were wrong, not the pictures, so the references stay as they were.
    corrected = corrected.but(references=entity.references)
    return propagate_hiding(state.with_entity(corrected))


def _set_field_by_change(state: State, entity: Entity, field: str, value: str) -> State:
    changes_by_value = _CHANGES_BY_FIELD[field]
    change_type = changes_by_value.get(value.lower())
    if change_type is None:
        raise InputError(f"{field} is {' or '.join(changes_by_value)}.")
    host = concealing_host(state, entity.id)
    if change_type is Show and host:
        raise InputError(f"'{host.id}' conceals '{entity.id}'. Open or show it first, or move '{entity.id}' out.")
    return apply_changes(state, [change_type(entity=entity.id)], "user")


def _read_relation(state: State, line: str, conceal: bool) -> Change:
    """Returns the change for a line such as 'apple inside box' or 'not Zoe owns box'."""
    line = _ON_BACK_OF.sub("on_back_of", line)
    line = _HELD_OR_WORN_BY.sub(r"\1_by", line)
    words = line.split()
    is_denied = words[0].lower() == "not"
    if is_denied:
        words = words[1:]
    index = _predicate_index(state, words)
    if index is None or "=" in line:
        raise InputError(f"This is not a correction. {_USAGE}")

    subject = _find_entity(state, " ".join(words[:index]))
    other = _find_entity(state, " ".join(words[index + 1 :]))
    predicate = words[index].lower()
    if predicate == "in":
        predicate = "inside"

    if is_denied:
        existing = [(relation.subject, relation.predicate, relation.object) for relation in state.relations]
        if (subject.id, predicate, other.id) not in existing:
            raise InputError("The state has no such relation to end.")
        return Relate(entity=subject.id, predicate=predicate, other=other.id, holds=False)
    if predicate in PLACEMENTS:
        visible = predicate not in ENCLOSING or (subject.visible and not conceal)
        return Move.model_validate({"entity": subject.id, "relation": predicate, "host": other.id, "visible": visible})
    similar = get_close_matches(predicate, PLACEMENTS, n=1, cutoff=_SLIP_SIMILARITY)
    if similar:
        raise InputError(f"'{predicate}' is not a place. Did you mean '{similar[0]}'?")
    return Relate(entity=subject.id, predicate=predicate, other=other.id, holds=True)


def _predicate_index(state: State, words: list[str]) -> int | None:
    """Returns the position of the placement between two names, or else of the middle one of three words.

    A name may have a placement in it, as in 'man in black on box'.
    """
    placements = [index for index in range(1, len(words) - 1) if words[index].lower() in (*PLACEMENTS, "in")]
    for index in placements:
        if _is_entity(state, words[:index]) and _is_entity(state, words[index + 1 :]):
            return index
    if placements:
        return placements[0]  # The error then says which name is unknown.
    if len(words) == 3 and _WORD.search(words[1]):
        return 1
    return None


def _is_entity(state: State, words: list[str]) -> bool:
    try:
        _find_entity(state, " ".join(words))
    except InputError:
        return False
    return True
