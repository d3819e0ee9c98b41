"""The question for a shot that looks again at the place from which a thing was carried off."""

from ...state.changes import Alter, Show
from ...state.inflection import head_noun
from ...state.state import Entity, State
from ...state.words import singular_words
from ..reading.answer_forms import CLAUSE
from ..reading.labels import Labels, counted, is_mentioned
from ..reading.session import ReadingSession
from .things import add_thing

EMPTY = "empty"
"""The condition of a place whose thing has gone."""
MAX_ASKED = 2


def show_vacated_places(session: ReadingSession, shot: str) -> list[str]:
    """Marks a surface as empty, if the shot names it and not what was carried off from it.

    Returns the ids of those things and of whoever has them. They are not where the shot looks.
    """
    state = session.state
    carried_off = [entity for entity in state.entities if _is_carried_off(state, entity)]
    still_away: list[str] = []
    for thing in carried_off[-MAX_ASKED:]:
        keys = [thing.id, *state.hosts(thing.id)]
        is_named = any(is_mentioned(state.entity(key), shot) for key in keys)
        if not is_named and _show_origin(session, shot, thing):
            still_away += keys
    return still_away


def refill(state: State) -> State:
    """A place stops being empty when something is put on it or in it."""
    for entity in state.entities:
        if entity.condition == EMPTY and state.contents(entity.id):
            state = state.with_entity(entity.with_facts("inferred", condition=""))
    return state


def _is_carried_off(state: State, entity: Entity) -> bool:
    placement = state.placement(entity.id)
    is_held = placement is not None and placement.predicate == "held_by"
    return is_held and not entity.visible and bool(entity.unseen_shots)


def _show_origin(session: ReadingSession, shot: str, entity: Entity) -> bool:
    shown: list[str] = []

    def read(place: str) -> None:
        if head_noun(counted(place)[1]) not in singular_words(shot):
            return
        known = Labels(session.state).find_all(place)
        surface = known[0] if known else add_thing(session, place, "object", shot)
        if surface.type != "person" and not session.state.contents(surface.id):
            session.apply(Show(entity=surface.id), Alter(entity=surface.id, condition=EMPTY))
            shown.append(surface.id)

    question = f"{entity.unseen_shots[0]}\nWhere was {Labels(session.state).spoken(entity)} at first?"
    session.ask("origin", question, rf"It was {CLAUSE}\.", {"It was on (.+)": read, "It was .+": lambda: None})
    return bool(shown)
