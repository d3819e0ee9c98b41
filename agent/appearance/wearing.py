"""The questions about whether someone who was away with a piece of clothing comes back wearing it."""

from ...state.changes import Move
from ...state.state import Entity
from ...state.words import capitalised
from ..reading.labels import Labels
from ..reading.session import ReadingSession

MAX_GARMENTS = 3
MIN_CLOTHING = 0.9
MIN_WEARING = 0.8
"""A small model leans towards 'wearing' whatever it reads, so an even chance is not enough."""


def put_on_garments(session: ReadingSession, story: str, returned: Entity) -> bool:
    """Asks about the clothing that has come back into view. Returns whether any of it is now worn.

    `returned` is a person, who may hold some, or else a thing, which the only person in view may have put on.
    """
    state, labels = session.state, Labels(session.state)
    if returned.type == "person":
        person = returned
        things = [state.entity(each.subject) for each in state.contents(person.id) if each.predicate == "held_by"]
    else:
        people = [entity for entity in state.entities if entity.type == "person" and entity.visible]
        if len(people) != 1:
            return False
        person, things = people[0], [returned]
    name = labels.spoken(person)
    has_changed = False
    for thing in things[:MAX_GARMENTS]:
        garment = labels.spoken(thing)
        if session.weigh("garment", garment, "It is", ("clothing", "an object"))["clothing"] < MIN_CLOTHING:
            continue
        question = f"{story}\nIs {name} wearing {garment}?"
        odds = session.weigh("wearing", question, f"{capitalised(name)} is", ("wearing it", "holding it", "without it"))
        if odds["wearing it"] >= MIN_WEARING:
            session.apply(Move(entity=thing.id, relation="worn_by", host=person.id, visible=True))
            has_changed = True
    return has_changed
