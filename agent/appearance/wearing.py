"""Asks whether someone who was away with a piece of clothing comes back wearing it."""

from collections.abc import Sequence

from ...state.changes import Move
from ...state.state import Entity
from ...state.words import capitalised
from ..reading.queries import people_in_view
from ..reading.session import ReadingSession

MAX_GARMENTS = 3
MIN_CLOTHING = 0.9
"""The least probability that a thing is clothing, for the reasoner to be asked whether it is worn."""
MIN_WEARING = 0.8
"""The least probability that it is worn. A small model leans towards 'wearing' whatever it reads."""


def put_on_garments(session: ReadingSession, story: str, returned: Entity) -> bool:
    """Asks about the clothing that has come back into view. Returns whether any of it is now worn.

    `returned` is a person, who may hold some, or else a thing, which the only person in view may have put on.
    """
    state = session.state
    if returned.type == "person":
        held_ids = [relation.subject for relation in state.contents(returned.id) if relation.predicate == "held_by"]
        return _dress(session, story, returned, [state.entity(entity_id) for entity_id in held_ids])
    people = people_in_view(state)
    if len(people) != 1:
        return False
    return _dress(session, story, people[0], [returned])


def _dress(session: ReadingSession, story: str, person: Entity, things: Sequence[Entity]) -> bool:
    labels = session.labels
    person_name = labels.phrase(person)
    wears_any = False
    for thing in things[:MAX_GARMENTS]:
        thing_name = labels.phrase(thing)
        if _is_clothing(session, thing_name) and _is_wearing(session, story, person_name, thing_name):
            session.apply(Move(entity=thing.id, relation="worn_by", host=person.id, visible=True))
            wears_any = True
    return wears_any


def _is_clothing(session: ReadingSession, thing_name: str) -> bool:
    probabilities = session.weigh("garment", thing_name, "It is", ("clothing", "an object"))
    return probabilities["clothing"] >= MIN_CLOTHING


def _is_wearing(session: ReadingSession, story: str, person_name: str, garment_name: str) -> bool:
    question = f"{story}\nIs {person_name} wearing {garment_name}?"
    lead = f"{capitalised(person_name)} is"
    probabilities = session.weigh("wearing", question, lead, ("wearing it", "holding it", "without it"))
    return probabilities["wearing it"] >= MIN_WEARING
