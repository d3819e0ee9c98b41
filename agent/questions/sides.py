"""Asks about a shot that has one thing on the left and another on the right, and may switch them."""

import re
from collections.abc import Mapping
from itertools import pairwise

from ...state.changes import Alter
from ...state.state import Entity, name_words
from ...state.words import join_with_and, singular_words
from ..reading.answer_forms import quoted_name_form
from ..reading.clauses import split_sentences
from ..reading.phrases import SIDES, side_of
from ..reading.session import Readers, ReadingSession, ignore
from .things import add_thing

_OTHER_SIDE = {"left": "right", "right": "left"}
_MIN_WORDS_BEFORE_SIDE = 2
"""With fewer, as in 'the left cup', the side is part of a name."""

_PART_BREAK = re.compile(r"[,;] | and ")
"""Matches the 'and' in 'A pear lies on the left and a fig on the right', or a comma or semicolon in its place."""
_NOTHING_IS_THERE = "Nothing is .*"
"""Matches 'Nothing is on the left'."""
_THING_IS_THERE = "(.+?) (?:is|are) .+"
"""Matches 'The pear is on the left', and captures the thing."""


def find_pair(session: ReadingSession, shot: str) -> dict[str, str]:
    """Asks what is on the left and on the right as the shot begins, and returns their ids by side.

    The result is empty unless the shot gives both, and they have different names.
    """
    things = {}
    for side, part in _parts_by_side(shot).items():
        thing = _ask_thing_on_side(session, shot, part, side)
        if thing:
            things[side] = thing
    names = {thing.name for thing in things.values()}
    if len(names) < len(_OTHER_SIDE):
        return {}
    return {side: thing.id for side, thing in things.items()}


def assign_sides(session: ReadingSession, shot: str, pair: Mapping[str, str]) -> None:
    """Asks whether the pair from `find_pair` has been switched, and gives each of the two its side.

    If they were not switched, one that is held, inside something, or on the other of the two gets no side.
    """
    state = session.state
    things = {side: state.entity(entity_id) for side, entity_id in pair.items()}
    if not things or any(thing.visibility == "gone" for thing in things.values()):
        return
    labels = session.labels
    names = join_with_and([labels.phrase(thing) for thing in things.values()])
    question = f"{shot}\nWhat of {names}?"
    probabilities = session.weigh("switching", question, "They have", ("been switched", "kept their sides"))
    are_switched = probabilities["been switched"] > probabilities["kept their sides"]
    for side, thing in things.items():
        placement = state.placement(thing.id)
        is_put_away = placement is not None and placement.predicate in ("inside", "held_by")
        is_with_the_other = placement is not None and placement.object in pair.values()
        if are_switched:
            session.apply(Alter(entity=thing.id, location=SIDES[_OTHER_SIDE[side]]))
        elif side_of(thing) is None and not is_put_away and not is_with_the_other:
            session.apply(Alter(entity=thing.id, location=SIDES[side]))


def _parts_by_side(shot: str) -> dict[str, str]:
    """Returns the two parts of the first sentence that names each side in a part of its own."""
    if "middle" in name_words(shot):
        return {}  # A row of three is no pair.
    for text in split_sentences(shot):
        parts: dict[str, str] = {}
        for part in _PART_BREAK.split(text.rstrip(".")):
            sides = [side for side in _OTHER_SIDE if side in name_words(part)]
            if len(sides) == 1:
                parts.setdefault(sides[0], part)
        if len(parts) == len(_OTHER_SIDE):
            return parts
    return {}


def _ask_thing_on_side(session: ReadingSession, shot: str, part: str, side: str) -> Entity | None:
    """Returns the thing that this part of a sentence names before the side, or None if there is none."""
    text_before_side = re.split(rf"\b{side}\b", part, flags=re.IGNORECASE)[0]
    if len(name_words(text_before_side)) < _MIN_WORDS_BEFORE_SIDE:
        return None
    if _names_one_of_a_row(session, part, side):
        return None
    things: list[Entity] = []

    def read_thing(phrase: str) -> None:
        known = [entity for entity in session.labels.find_all(phrase) if entity.count == 1]
        thing = known[0] if known else add_thing(session, phrase, shot)
        things.append(thing)

    form = rf"(Nothing|(The )?{quoted_name_form(text_before_side)}) is on the {side}\."
    readers: Readers = {_NOTHING_IS_THERE: ignore, _THING_IS_THERE: read_thing}
    session.ask("sides", f"{part}\nWhat is on the {side}?", form, readers)
    return things[0] if things else None


def _names_one_of_a_row(session: ReadingSession, part: str, side: str) -> bool:
    """Returns whether the side only picks out a thing that has a side already, as in 'he lifts the left cup'."""
    next_words = {following for word, following in pairwise(singular_words(part)) if word == side}
    return any(
        side_of(entity) and not next_words.isdisjoint(name_words(entity.name)) for entity in session.state.entities
    )
