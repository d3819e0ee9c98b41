"""Corrections that a user types, one to a line."""

import re

from pydantic import ValidationError

from ..errors import InputError
from .apply import apply_changes, concealer, propagate_hiding
from .changes import Add, Change, Close, Consume, Hide, Move, Open, Relate, Show
from .state import ENCLOSING, PLACEMENTS, State, new_id
from .values import explain

MAX_LINES = 500
MAX_LINE_LENGTH = 1000

_FIELDS = ("name", "type", "appearance", "condition", "location", "count", "visibility", "closure", "transparent")
_SWITCHES: dict[tuple[str, str], type[Show | Hide | Open | Close]] = {
    ("visibility", "visible"): Show,
    ("visibility", "hidden"): Hide,
    ("closure", "open"): Open,
    ("closure", "closed"): Close,
}
_FORMS = "Write 'apple.count = 3', 'apple inside box', 'not apple inside box', 'add key: small, brass' or 'remove key'."


def correct(state: State, text: str, origin: str = "Corrections", conceal: bool = False) -> State:
    """The state with every line applied and credited to the user. One bad line refuses them all.

    With `conceal`, a thing that is put inside, under or behind another goes out of sight.
    """
    lines = text.lstrip("\ufeff").splitlines()
    if len(lines) > MAX_LINES or any(len(line) > MAX_LINE_LENGTH for line in lines):
        raise InputError(f"{origin}: the limit is {MAX_LINES} lines of {MAX_LINE_LENGTH} characters.")
    for number, line in enumerate(lines, 1):
        line = " ".join(line.split())
        if not line or line.startswith("#"):
            continue
        try:
            corrected = _correct_line(state, line, conceal)
            state = corrected.without_doubts_about(_differing(state, corrected))
        except (InputError, ValidationError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{origin}, line {number} ('{line}'): {cause}") from error
    return state


def _differing(before: State, after: State) -> set[str]:
    """The ids of the entities that a correction touched."""
    keys = {entity.id for state in (before, after) for entity in state.entities}
    return {key for key in keys if (before.get(key), before.placement(key)) != (after.get(key), after.placement(key))}


def _correct_line(state: State, line: str, conceal: bool) -> State:
    change: Change
    if match := re.fullmatch(r"([^.=:]+)\.(\w+) ?= ?(.*)", line):
        return _set(state, match[1].strip(), match[2].lower(), _unquoted(match[3]))
    if match := re.fullmatch(r"add ([^:]+?) ?(?:: ?(.*))?", line, re.IGNORECASE):
        key = new_id(match[1], [entity.id for entity in state.entities])
        change = Add(entity=key, name=match[1], type="object", appearance=match[2] or "")
    elif match := re.fullmatch(r"remove (.+)", line, re.IGNORECASE):
        # A thing that was never there should not be remembered as one that is gone.
        key = state.entity(match[1]).id
        if state.entity(key).visibility != "gone":
            state = apply_changes(state, [Consume(entity=key)], "user")
        return state.but(entities=tuple(entity for entity in state.entities if entity.id != key))
    else:
        change = _relation(state, line, conceal)
    return apply_changes(state, [change], "user")


def _unquoted(value: str) -> str:
    quoted = len(value) > 1 and value[0] + value[-1] in ('""', "''", "\u201c\u201d")
    return value[1:-1] if quoted else value


def _set(state: State, key: str, field: str, value: str) -> State:
    entity = state.entity(key)
    if field not in _FIELDS:
        raise InputError(f"'{field}' is not a fact of an entity. Use one of: {', '.join(_FIELDS)}.")
    if field in ("visibility", "closure"):
        switch = _SWITCHES.get((field, value.lower()))
        if switch is None:
            raise InputError(f"{field} is {' or '.join(word for name, word in _SWITCHES if name == field)}.")
        if switch is Show and (host := concealer(state, entity.id)):
            raise InputError(f"'{host.id}' conceals '{entity.id}'. Open or show it first, or move '{entity.id}' out.")
        return apply_changes(state, [switch(entity=entity.id)], "user")
    corrected = entity.with_facts("user", **{field: value})
    if corrected.count == 0:
        raise InputError(f"A count starts at 1. To delete the entity, write 'remove {entity.id}'.")
    # The words were wrong, not the pictures, so the references stay as they were.
    return propagate_hiding(state.with_entity(corrected.but(references=entity.references)))


def _relation(state: State, line: str, conceal: bool) -> Change:
    line = re.sub(r"\bon (the )?back of\b", "on_back_of", line, flags=re.IGNORECASE)
    words = re.sub(r"\b(held|worn) by\b", r"\1_by", line, flags=re.IGNORECASE).split()
    holds = words[0].lower() != "not"
    words = words if holds else words[1:]
    middle = next((i for i, word in enumerate(words[1:-1], 1) if word.lower() in (*PLACEMENTS, "in")), None)
    if (middle is None and len(words) != 3) or "=" in line:
        raise InputError(f"This is not a correction. {_FORMS}")
    middle = middle or 1
    subject, other = state.entity(" ".join(words[:middle])), state.entity(" ".join(words[middle + 1 :]))
    predicate = words[middle].lower()
    predicate = "inside" if predicate == "in" else predicate
    if holds and predicate in PLACEMENTS:
        place = {"relation": predicate, "host": other.id}
        return Move.model_validate(
            {"entity": subject.id, "visible": (subject.visible and not conceal) or predicate not in ENCLOSING, **place}
        )
    if not holds and (subject.id, predicate, other.id) not in [
        (r.subject, r.predicate, r.object) for r in state.relations
    ]:
        raise InputError("The state has no such relation to end.")
    return Relate(entity=subject.id, predicate=predicate, other=other.id, holds=holds)
