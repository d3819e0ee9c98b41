"""Asks where a thing was carried off from, so that a shot that looks at that place again shows it empty."""

from collections.abc import Collection

from ...state.changes import Alter, Show
from ...state.state import Entity, State, visible_entities
from ..reading.answer_forms import CLAUSE
from ..reading.clauses import has_personal_pronoun, split_sentences
from ..reading.phrases import has_noun_of, is_mentioned, name_of
from ..reading.queries import people_in_view
from ..reading.session import Readers, ReadingSession, ignore
from .things import add_thing

EMPTY = "empty"
"""The condition of a place whose thing has gone."""
MAX_CARRIED_OFF = 2
"""The most things whose origin one shot asks about."""

_WAS_ON = "It was on (.+)"
"""Matches 'It was on the stool', and captures the surface."""
_WAS_ELSEWHERE = "It was .+"
"""Matches any other origin, such as 'It was in her hand'."""


def show_vacated_places(
    session: ReadingSession, shot: str, named_ids: Collection[str], camera_moves: bool
) -> list[str]:
    """Marks a surface as empty, if the shot names it and not what was carried off from it.

    Nothing is asked unless the camera moves or nobody is in view. Returns the ids of the things that were carried off
    and of whoever has them, since they are not where the shot looks.
    """
    state = session.state
    if not camera_moves and people_in_view(state):
        return []
    carried_off = [entity for entity in state.entities if _is_carried_off(state, entity)]
    still_away_ids = []
    for thing in carried_off[-MAX_CARRIED_OFF:]:
        thing_and_hosts = [thing.id, *state.hosts(thing.id)]
        is_named = any(is_mentioned(state.entity(entity_id), shot) for entity_id in thing_and_hosts)
        is_meant_by_pronoun = thing_and_hosts[-1] in named_ids and has_personal_pronoun(shot)
        if not is_named and not is_meant_by_pronoun and _show_origin(session, shot, thing):
            still_away_ids += thing_and_hosts
    return still_away_ids


def clear_refilled_places(state: State) -> State:
    """Returns the state with no place marked as empty that has something on it or in it."""
    for entity in state.entities:
        if entity.condition == EMPTY and state.contents(entity.id):
            state = state.with_entity(entity.with_facts("inferred", condition=""))
    return state


def _is_carried_off(state: State, entity: Entity) -> bool:
    placement = state.placement(entity.id)
    is_held = placement is not None and placement.predicate == "held_by"
    return is_held and not entity.visible and bool(entity.unseen_shots)


def _show_origin(session: ReadingSession, shot: str, thing: Entity) -> bool:
    """Asks where a thing was at first, and shows that surface if the shot names it. Returns whether it did."""
    is_shown = False

    def read_surface(phrase: str) -> None:
        nonlocal is_shown
        if not has_noun_of(shot, name_of(phrase)):
            return
        known = session.labels.find_all(phrase)
        surface = known[0] if known else add_thing(session, phrase, shot)
        if surface.type == "person":
            return
        session.apply(Show(entity=surface.id))
        is_shown = True
        if not _may_bear_other_things(session.state, surface, thing.unseen_shots[0]):
            session.apply(Alter(entity=surface.id, condition=EMPTY))

    question = f"{thing.unseen_shots[0]}\nWhere was {session.labels.phrase(thing)} at first?"
    readers: Readers = {_WAS_ON: read_surface, _WAS_ELSEWHERE: ignore}
    session.ask("origin", question, rf"It was {CLAUSE}\.", readers)
    return is_shown


def _may_bear_other_things(state: State, surface: Entity, leaving_shot: str) -> bool:
    """Returns whether anything is on the surface, or is named beside it. What never moves has no recorded place."""
    if state.contents(surface.id):
        return True
    about_surface = next((text for text in split_sentences(leaving_shot) if is_mentioned(surface, text)), "")
    people = [entity for entity in state.entities if entity.type == "person"]
    if has_personal_pronoun(about_surface) or any(is_mentioned(person, about_surface) for person in people):
        return False  # The sentence tells an action, so its other things may be anywhere, such as the door.
    others = [entity for entity in visible_entities(state) if entity.type != "person" and entity.id != surface.id]
    return any(is_mentioned(entity, about_surface) for entity in others)
