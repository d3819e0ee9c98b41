"""Gives each place its own furniture, so that the drawer in the study is not the drawer in the kitchen."""

from collections.abc import Collection, Sequence

from ...state.inflection import head_noun
from ...state.state import Entity, State, name_words, unused_id
from ..reading.phrases import has_all_words, is_introduced, is_mentioned
from ..reading.session import MAX_ASKED, ReadingSession
from .places import Place, Whereabouts, outermost_host
from .setting import weigh_role

MIN_FIXTURE = 0.7
"""The least probability that a thing stays in its place. A prop that is taken for a fixture would lose its contents."""


def is_fixture(session: ReadingSession, thing: Entity) -> bool:
    """Asks whether a thing is furniture, a plant or a fitting."""
    return weigh_role(session, thing.name)["fixture"] > MIN_FIXTURE


def find_own_fixtures(
    session: ReadingSession, whereabouts: Whereabouts, place: Place, shot: str, named_ids: Sequence[str]
) -> dict[str, str]:
    """Finds or adds this place's own fixture for each of another place that the shot seems to name.

    Returns their ids, by the ids that they replace. From now on, the reasoner's name for one means this place's own.
    """
    named = [session.state.entity(entity_id) for entity_id in named_ids if session.state.get(entity_id)]
    foreign = [thing for thing in named if _may_be_namesake(session.state, whereabouts, place, shot, thing)]
    own_ids = {}
    for thing in foreign[:MAX_ASKED]:
        if is_fixture(session, thing):
            own = whereabouts.namesake_in(session.state, place, thing) or _add_namesake(session, thing, place, shot)
            session.state = _listed_before(session.state, own, thing)
            own_ids[thing.id] = own.id
    return own_ids


def _may_be_namesake(state: State, whereabouts: Whereabouts, place: Place, shot: str, thing: Entity) -> bool:
    """Returns whether the thing stands in another place, and the shot's words could as well mean one that is here."""
    home = whereabouts.place_of(state, thing.id)
    if home is None or home == place or not home.name or not place.name:
        return False
    if outermost_host(state, thing.id).type == "person" or thing.sources.get("appearance") == "user":
        return False
    # 'The oak chest' and 'the kitchen drawer' say which one they mean.
    has_full_name = len(name_words(thing.name)) > 1 and is_introduced(shot, thing.name, "the")
    has_home_in_name = is_introduced(shot, f"{home.name} {thing.name}", "the")
    return is_mentioned(thing, shot) and not has_full_name and not has_home_in_name


def _add_namesake(session: ReadingSession, thing: Entity, place: Place, shot: str) -> Entity:
    name = thing.name if has_all_words(shot, thing.name) else head_noun(thing.name)
    own = Entity(id=unused_id(session.state, f"{place.name} {name}"), name=name, type=thing.type)
    session.set_entity(own)
    session.note(f"the {name} here ({place.name}) is not taken for the one in an earlier place.", own.id)
    return own


def _listed_before(state: State, first: Entity, second: Entity) -> State:
    """Returns the state with one entity just before another. Of two namesakes, the first has the plain label."""
    entities = [entity for entity in state.entities if entity.id != first.id]
    position = [entity.id for entity in entities].index(second.id)
    entities.insert(position, first)
    return state.but(entities=tuple(entities))


def walker_ids(
    session: ReadingSession, place: Place, named_ids: Collection[str], present_ids: Collection[str]
) -> list[str]:
    """Returns the ids of those that are still in view once the camera has gone out of a place, within a shot.

    They are what the shot names or brings into view, less the place's fixtures and what lies on those. `present_ids`
    are the entities that were in view when it began.
    """
    state = session.state
    entity_ids = []
    for entity in state.entities:
        is_bystander = entity.id in present_ids and entity.id not in named_ids
        if not entity.visible or is_bystander:
            continue
        chain = [state.entity(link_id) for link_id in (entity.id, *state.hosts(entity.id))]
        is_with_person = any(link.type == "person" for link in chain)
        host = chain[-1]
        may_stay = not is_with_person and host.id in present_ids
        if may_stay and (host.id not in named_ids or host.id in place.fixture_ids or is_fixture(session, host)):
            continue
        entity_ids.append(entity.id)
    return entity_ids
