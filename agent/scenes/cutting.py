"""Works out what the first frame after a cut shows."""

from collections.abc import Collection, Sequence

from ...state.apply import apply_changes
from ...state.changes import Move, Show
from ...state.concealment import concealing_host
from ...state.state import CONCEALING, State, name_words
from ..questions.things import find_things
from ..reading.clauses import has_personal_pronoun
from ..reading.queries import people_in_view
from ..reading.session import ReadingSession


def without_bystanders(session: ReadingSession, shot: str, named_ids: Sequence[str]) -> list[str]:
    """Returns the ids less any person whom the shot does not mean. A small model lists those of the scene before too.

    Only a shot that names one person and has no pronoun for another is asked about.
    """
    people = [session.state.entity(entity_id) for entity_id in named_ids]
    people = [entity for entity in people if entity.type == "person"]
    unmentioned = [person for person in people if set(name_words(person.name)).isdisjoint(name_words(shot))]
    if len(unmentioned) in (0, len(people)) or has_personal_pronoun(shot):
        return list(named_ids)
    # Asked with no reminder of earlier shots, the reasoner lists only as many people as the words give.
    unprompted = ReadingSession(session.reasoner, State(), session.monitor)
    find_things(unprompted, shot, known_ids=())
    if len(people_in_view(unprompted.state)) > len(people) - len(unmentioned):
        return list(named_ids)
    absent_ids = {person.id for person in unmentioned}
    return [entity_id for entity_id in named_ids if entity_id not in absent_ids]


def leave_hosts_behind(
    state: State, entity_id: str, named_ids: Collection[str], unconcealed_ids: Collection[str]
) -> State:
    """Frees an entity that a cut brings to another place from what it stood or lay on, unless the shot names that too.

    It keeps whatever it holds and wears. One that someone is carrying brings them, and one that is put away stays so.
    """
    if _is_put_away(state, entity_id, unconcealed_ids) and state.entity(entity_id).type != "person":
        return state
    chain = [state.entity(link_id) for link_id in (entity_id, *state.hosts(entity_id))]
    travellers = [entity for entity in chain if entity.id in named_ids or entity.type == "person"]
    return apply_changes(state, [Move(entity=travellers[-1].id, visible=False)], "inferred")


def hide_everything(state: State) -> State:
    """Returns the state with nothing in view, and all else as it was."""
    entities = []
    for entity in state.entities:
        if entity.visible:
            entity = entity.with_facts("inferred", visibility="hidden")
        entities.append(entity)
    return state.but(entities=tuple(entities))


def show_after_cut(
    state: State, entity_id: str, unconcealed_ids: Collection[str], absent_ids: Collection[str]
) -> State:
    """Shows an entity with its hosts, and with whatever lay openly in or on those. One that was put away stays hidden.

    `unconcealed_ids` are the entities that were in view when their scene was last shown. Those in `absent_ids` are not
    shown for merely being on a host, as someone who stood on a bridge is not there whenever the bridge is.
    """
    if _is_put_away(state, entity_id, unconcealed_ids) or state.entity(entity_id).visibility != "hidden":
        return state
    outermost_first = [*reversed(state.hosts(entity_id)), entity_id]
    for host_id in outermost_first:
        for relation in state.contents(host_id):
            if relation.subject in absent_ids and relation.subject not in outermost_first:
                state = apply_changes(state, [Move(entity=relation.subject, visible=False)], "inferred")
        content_ids = [relation.subject for relation in state.contents(host_id) if relation.subject in unconcealed_ids]
        for shown_id in (host_id, *content_ids):
            if not concealing_host(state, shown_id):
                state = apply_changes(state, [Show(entity=shown_id)], "inferred")
    return state


def _is_put_away(state: State, entity_id: str, unconcealed_ids: Collection[str]) -> bool:
    """Returns whether the entity, or one of its hosts, is in a hiding place and could not be seen there."""
    for inner_id in (entity_id, *state.hosts(entity_id)):
        placement = state.placement(inner_id)
        if placement and placement.predicate in CONCEALING and inner_id not in unconcealed_ids:
            return True
    return False
