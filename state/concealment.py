"""Works out which entities cannot be seen because of where they are.

An entity's host is the entity that it is placed in, on, under or behind, or that holds or wears it.
"""

import re

from .state import ENCLOSING, PLACEMENTS, Entity, Relation, State

_PLACEMENT_IN_WORDS = re.compile(
    r"(?P<relation>in|inside|under|behind)(?: of)? (?:the |an? )?(?P<host>.+?)\.?", re.IGNORECASE
)
"""Matches a location that names a host, such as 'inside the box'."""


def concealing_host(state: State, entity_id: str) -> Entity | None:
    """Returns the entity's host if that makes it impossible to see the entity, and otherwise None."""
    placement = state.placement(entity_id)
    if placement is None:
        return None
    host = state.entity(placement.object)
    is_shut_in = placement.predicate in ENCLOSING and host.closure == "closed" and not host.transparent
    left_with_host = placement.predicate != "behind" and not host.visible
    faces_away = placement.predicate == "on_back_of"
    if is_shut_in or left_with_host or faces_away:
        return host
    return None


def propagate_hiding(state: State) -> State:
    """Returns the state with every entity hidden that its host conceals, from the outermost hosts inwards."""
    state = _convert_locations_to_relations(state)
    placed_ids = {relation.subject for relation in state.relations if relation.predicate in PLACEMENTS}
    pending_hosts = [entity.id for entity in state.entities if entity.id not in placed_ids]
    while pending_hosts:
        host_id = pending_hosts.pop()
        for relation in state.contents(host_id):
            entity = state.entity(relation.subject)
            if entity.visible and concealing_host(state, entity.id):
                state = state.with_entity(entity.with_facts("inferred", visibility="hidden"))
            pending_hosts.append(entity.id)
    return state


def _convert_locations_to_relations(state: State) -> State:
    """Replaces each location such as 'inside the box' with a relation, if exactly one entity is that box."""
    for entity in state.entities:
        relation = _relation_in_location(state, entity)
        if relation:
            state = state.with_entity(entity.but(location=""))
            state = state.but(relations=(*state.relations, relation))
    return state


def _relation_in_location(state: State, entity: Entity) -> Relation | None:
    match = _PLACEMENT_IN_WORDS.fullmatch(entity.location)
    if match is None or entity.visibility == "gone" or state.placement(entity.id):
        return None
    hosts = [host for host in state.named(match["host"]) if not is_same_or_within(state, host.id, entity.id)]
    if len(hosts) != 1:
        return None
    predicate = match["relation"].lower()
    if predicate == "in":
        predicate = "inside"
    source = entity.sources.get("location", "inferred")
    return Relation(subject=entity.id, predicate=predicate, object=hosts[0].id, source=source)


def is_same_or_within(state: State, inner_id: str, outer_id: str) -> bool:
    """Returns whether the inner entity is the outer one, or has it as a host at any depth.

    If so, the outer entity cannot be placed in or on the inner one.
    """
    return inner_id == outer_id or outer_id in state.hosts(inner_id)
