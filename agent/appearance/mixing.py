"""The questions about whether things that were hidden together have blended, and what they have become."""

from collections.abc import Sequence

from ...state.changes import Mix
from ...state.state import Entity, new_id
from ...state.words import called, joined
from ..reading.answer_forms import CLAUSE
from ..reading.labels import counted
from ..reading.session import ReadingSession

MAX_MIXED = 6
MAX_SOLID = 0.75
"""A thing that is more likely than this to be solid does not blend by itself."""

_KINDS_OF_MATTER = ("liquid", "paste", "powder", "soluble", "solid")


def would_blend(session: ReadingSession, things: Sequence[Entity]) -> bool:
    """Whether one of them is wet and none is solid. Each is asked about alone, with no story to distract from it."""
    if not 1 < len(things) <= MAX_MIXED or any(thing.type in ("person", "container") for thing in things):
        return False
    is_wet = False
    for thing in things:
        odds = session.weigh("matter", called(thing.but(count=1)), "It is", _KINDS_OF_MATTER)
        if odds["solid"] > MAX_SOLID:
            return False
        is_wet = is_wet or odds["liquid"] + odds["paste"] > 0.5
    return is_wet


def blend(session: ReadingSession, things: Sequence[Entity]) -> None:
    """Asks what the things make together, and puts that in their place."""
    question = f"What do you get by mixing {joined([thing.name for thing in things])}?"
    readers = {"You get (.+)": lambda result: replace_with_mixture(session, things, result)}
    session.ask("mixture", question, rf"You get {CLAUSE}\.", readers)


def replace_with_mixture(session: ReadingSession, things: Sequence[Entity], result: str) -> None:
    """The things stop existing, and one substance with this name is where the first of them was."""
    name = counted(result)[1]
    key = new_id(name, [entity.id for entity in session.state.entities])
    parts = tuple(thing.id for thing in things[:MAX_MIXED])
    session.apply(Mix(parts=parts, entity=key, name=name, appearance=""))
