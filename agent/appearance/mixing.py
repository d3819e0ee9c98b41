"""Asks whether things that were hidden together have blended, and what they have become."""

from collections.abc import Sequence
from functools import partial

from ...state.changes import Mix
from ...state.state import Entity, unused_id
from ...state.words import join_with_and, noun_phrase
from ..reading.answer_forms import CLAUSE
from ..reading.phrases import name_of
from ..reading.session import EVEN_CHANCE, ReadingSession

MAX_MIXED = 6
MAX_SOLID = 0.75
"""A thing that is more likely than this to be solid does not blend by itself."""

_KINDS_OF_MATTER = ("liquid", "paste", "powder", "soluble", "solid")
_YOU_GET = "You get (.+)"
"""Matches 'You get purple wax', and captures the mixture."""


def would_blend(session: ReadingSession, things: Sequence[Entity]) -> bool:
    """Asks what kind of matter each thing is. Returns whether one of them is wet and none is solid.

    Each is asked about alone, with no story to distract from it.
    """
    if not 1 < len(things) <= MAX_MIXED:
        return False
    if any(thing.type in ("person", "container") for thing in things):
        return False
    is_any_wet = False
    for thing in things:
        probabilities = session.weigh("matter", noun_phrase(thing.but(count=1)), "It is", _KINDS_OF_MATTER)
        if probabilities["solid"] > MAX_SOLID:
            return False
        if probabilities["liquid"] + probabilities["paste"] > EVEN_CHANCE:
            is_any_wet = True
    return is_any_wet


def blend(session: ReadingSession, things: Sequence[Entity]) -> None:
    """Asks what the things make together, and puts that in their place."""
    names = join_with_and([thing.name for thing in things])
    readers = {_YOU_GET: partial(replace_with_mixture, session, things)}
    session.ask("mixture", f"What do you get by mixing {names}?", rf"You get {CLAUSE}\.", readers)


def replace_with_mixture(session: ReadingSession, things: Sequence[Entity], phrase: str) -> None:
    """Replaces the things with the one substance that the phrase names, where the first of them was."""
    name = name_of(phrase)
    part_ids = tuple(thing.id for thing in things[:MAX_MIXED])
    session.apply(Mix(parts=part_ids, entity=unused_id(session.state, name), name=name, appearance=""))
