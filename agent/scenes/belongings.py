"""Gives people the pockets and bags that they hide things in. A shot rarely says that those are worn or picked up."""

from collections.abc import Sequence

from ...state.changes import Move
from ...state.state import Entity, Placement, State, existing_entities
from ..reading.phrases import owner_of
from ..reading.session import MAX_ASKED, Probabilities, ReadingSession

MIN_WORN = 0.7
"""The least probability that a thing is worn. A small model half thinks that a handbag is."""
MIN_TAKEN_ALONG = 0.7
"""The least probability that a thing goes with its owner to another place."""
MIN_ABANDONED = 0.8
"""The least probability that a shot leaves a bag behind on purpose. Few shots do."""


def wear_pockets(session: ReadingSession, shot: str, before: State, people_ids: Sequence[str]) -> None:
    """Asks about each free-standing thing that the shot has first hidden something in, and puts it on if it is worn."""
    state = session.state
    hiding_places = [entity for entity in existing_entities(state) if entity.type == "container"]
    new_ones = [entity for entity in hiding_places if state.concealed_by(entity.id) and not before.contents(entity.id)]
    free_ones = [entity for entity in new_ones if not state.placement(entity.id)]
    for thing in free_ones[:MAX_ASKED]:
        if people_ids and _weigh_kind(session, thing)["worn"] > MIN_WORN:
            _give_to_owner(session, thing, "worn_by", shot, people_ids)


def take_along(session: ReadingSession, thing: Entity, shot: str, people_ids: Sequence[str]) -> None:
    """Asks whether a thing is a bag, which leaves its place with one of these people. `shot` is the last to name it."""
    people_ids = [person_id for person_id in people_ids if person_id in session.labels]
    if not people_ids:
        return
    probabilities = _weigh_kind(session, thing)
    # A garment that stands free was taken off, and stays where it is.
    is_bag = probabilities["worn"] <= MIN_WORN
    is_portable = probabilities["worn"] + probabilities["carried"] > MIN_TAKEN_ALONG
    if is_bag and is_portable and not _is_abandoned(session, thing, shot):
        _give_to_owner(session, thing, "held_by", shot, people_ids)


def _is_abandoned(session: ReadingSession, thing: Entity, shot: str) -> bool:
    question = f"Shot: {shot}\nWhat becomes of {session.labels.phrase(thing)}?"
    return session.weigh("scenes/abandoning", question, "It is", ("kept", "left behind"))["left behind"] > MIN_ABANDONED


def _weigh_kind(session: ReadingSession, thing: Entity) -> Probabilities:
    return session.weigh("scenes/luggage", session.labels.phrase(thing), "It is", ("worn", "carried", "left"))


def _give_to_owner(
    session: ReadingSession, thing: Entity, relation: Placement, shot: str, people_ids: Sequence[str]
) -> None:
    people = [session.state.entity(person_id) for person_id in people_ids[:MAX_ASKED]]
    named_owners = [person for person in people if person.name == owner_of(thing.name)]
    question = f"Shot: {shot}\nWhose is {session.labels.phrase(thing)}?"
    owner = session.choose_person("scenes/owner", named_owners or people, question, "It belongs to")
    if owner:
        session.apply(Move(entity=thing.id, relation=relation, host=owner.id, visible=thing.visible))
