"""Asks whether people and things leave the picture, and what a person takes along."""

from collections.abc import Collection, Sequence

from ...backends.prompts import literal
from ...state.changes import Hide
from ...state.inflection import head_noun
from ...state.state import Entity, State, name_words
from ...state.words import capitalised
from ..reading.answer_forms import entity_list_form
from ..reading.clauses import passage_about
from ..reading.moves import move_entity
from ..reading.phrases import has_noun_of
from ..reading.queries import absent_ids, has_person_as_host
from ..reading.session import EVEN_CHANCE, MAX_ASKED, Probabilities, Readers, ReadingSession, ignore
from .places.context import PlaceReport
from .rooms import is_room

MIN_LEAVING = 0.6
"""The least probability of having left, where that overrules the reasoner's first answer."""
MAX_LEAVING_DOUBT = 0.06
"""Below this probability of having left, an entity that was said to leave has stayed."""

_TAKES_NOTHING = ".+ takes? nothing.*"
"""Matches 'Ben takes nothing'."""
_TAKES = ".+? takes? (.+)"
"""Matches 'Ben takes the bag and the hat', and captures the things."""


def apply_departures(
    session: ReadingSession, shot: str, places: PlaceReport, present_ids: Collection[str], camera_moves: bool
) -> None:
    """Takes out of view those of the present entities that were said to end up out of the picture.

    A small model also says that where nothing happens. So with a still camera, it is asked again.
    """
    for entity_id, count in places.departures:
        if entity_id not in present_ids:
            continue
        entity = session.state.entity(entity_id)
        if entity.visible and (camera_moves or not _surely_stays(session, shot, entity)):
            move_entity(session, entity, count=count, visible=False)


def follow_people(session: ReadingSession, shot: str, places: PlaceReport, reachable_ids: Sequence[str]) -> None:
    """Asks whether people leave with the things that were picked up or went away, and what those who left took."""
    state = session.state
    reachable = [state.entity(entity_id) for entity_id in reachable_ids]
    existing = [entity for entity in reachable if entity.visibility != "gone"]
    people = [entity for entity in existing if entity.type == "person"]
    thing_ids = [entity.id for entity in existing if entity.type != "person"]

    destinations = _find_destinations(session, shot, places, thing_ids)
    away_ids = {*destinations, *places.unknown_places, *absent_ids(state)}
    away_ids.update(departure.entity_id for departure in places.departures)
    has_any_thing_left = not away_ids.isdisjoint(thing_ids)

    for person in people[:MAX_ASKED]:
        has_reason = has_any_thing_left or _has_picked_up(session.before, state, person)
        may_leave = has_reason and person.visible and not _has_just_returned(session.before, person)
        if may_leave and _leaves_scene(session, shot, person, list(destinations.values())):
            session.apply(Hide(entity=person.id))
        state = session.state
        left_empty_handed = not state.entity(person.id).visible and not state.contents(person.id)
        if left_empty_handed:
            _ask_what_is_carried(session, shot, person, _portable_ids(state, person, thing_ids, away_ids))


def _find_destinations(
    session: ReadingSession, shot: str, places: PlaceReport, thing_ids: Sequence[str]
) -> dict[str, str]:
    """Returns, for each thing that went into a room or behind something, the name of that place."""
    state = session.state
    destinations = {}
    for thing_id in thing_ids:
        place = places.unknown_places.get(thing_id)
        if place and has_noun_of(shot, place) and is_room(session, place):
            destinations[thing_id] = place
        placement = state.placement(thing_id)
        if placement and placement.predicate == "behind" and placement not in session.before.relations:
            destinations[thing_id] = state.entity(placement.object).name
    return destinations


def _has_picked_up(before: State, after: State, person: Entity) -> bool:
    """Returns whether the person has something new with them. A pocket that is first named now was there already."""
    new_relations = [relation for relation in after.contents(person.id) if relation not in before.relations]
    for relation in new_relations:
        is_pocket = relation.predicate == "worn_by" and after.concealed_by(relation.subject)
        if not is_pocket:
            return True
    return False


def _has_just_returned(before: State, person: Entity) -> bool:
    earlier = before.get(person.id)
    return earlier is not None and not earlier.visible


def _portable_ids(state: State, person: Entity, thing_ids: Sequence[str], away_ids: Collection[str]) -> list[str]:
    """Returns the things that the person may have taken: not put away, not with someone, and not hiding the person."""
    portable_ids = []
    for thing_id in thing_ids:
        is_loose = thing_id in away_ids or state.entity(thing_id).visible
        if is_loose and not has_person_as_host(state, thing_id) and thing_id not in state.hosts(person.id):
            portable_ids.append(thing_id)
    return portable_ids


def _leaves_scene(session: ReadingSession, shot: str, person: Entity, destinations: Sequence[str]) -> bool:
    """Asks where a person goes, and then whether that is out of sight.

    `destinations` are the places that things went to. If there are any, the shot's own words are asked about too.
    """
    movement = _ask_movement(session, shot, person)
    # The examples teach the reasoner to say 'only' of someone who stays, as in 'Ben only stands.'
    goes_somewhere = bool(movement) and "only" not in name_words(movement)
    if goes_somewhere and _weigh_leaving(session, movement)["left"] > EVEN_CHANCE:
        return True
    if not destinations:
        return False
    destination_nouns = [head_noun(name) for name in destinations]
    passage = passage_about(shot, [head_noun(person.name), *destination_nouns])
    probabilities = _weigh_leaving(session, passage)
    if session.setting and head_noun(session.setting) not in destination_nouns:
        # To arrive anywhere but where the shot is set is to leave it.
        return probabilities["left"] + probabilities["arrived"] > EVEN_CHANCE
    return probabilities["left"] > MIN_LEAVING


def _surely_stays(session: ReadingSession, shot: str, entity: Entity) -> bool:
    """Asks the same two questions, to overrule an answer that took the entity out of the picture."""
    movement = _ask_movement(session, shot, entity)
    if not movement:
        return False
    # To walk on the bridge, in a shot that is set on the bridge, is seldom to leave the picture.
    moves_within_setting = bool(session.location) and has_noun_of(movement, session.location)
    limit = EVEN_CHANCE if moves_within_setting else MAX_LEAVING_DOUBT
    return _weigh_leaving(session, movement)["left"] < limit


def _ask_movement(session: ReadingSession, shot: str, entity: Entity) -> str:
    name = session.labels.phrase(entity)
    return session.retell("moves", f"{shot}\nWhere does {name} go?", subject=capitalised(name))


def _weigh_leaving(session: ReadingSession, movement: str) -> Probabilities:
    return session.weigh("leaving", movement, "The person has", ("left", "stayed", "arrived"))


def _ask_what_is_carried(session: ReadingSession, shot: str, person: Entity, thing_ids: Sequence[str]) -> None:
    """Asks which of these things a person takes along as they go out of sight, and puts those in their hands."""
    if not thing_ids:
        return
    labels = session.labels
    name = labels.phrase(person)

    def read_carried(names: str) -> None:
        for entity, count in labels.find_each(names):
            move_entity(session, entity, count=count, relation="held_by", host_id=person.id, visible=False)

    question = f"Names: {', '.join(labels.of(thing_ids))}\nShot: {shot}\nWhat does {name} take along?"
    form = rf"{literal(capitalised(name))} takes (nothing|{entity_list_form(session.state, thing_ids)})\."
    readers: Readers = {_TAKES_NOTHING: ignore, _TAKES: read_carried}
    session.ask("carrying", question, form, readers)
