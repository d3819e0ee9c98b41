"""Looks up the groups of entities that several questions need. No model is involved."""

from collections.abc import Sequence

from ...state.state import Entity, State, existing_entities, name_words, visible_entities
from .phrases import has_all_words

MAX_RELEVANT = 30
"""The most entities that the reasoner is told of for one shot."""


def visible_ids(state: State) -> list[str]:
    """Returns the ids of the entities that are in view."""
    return [entity.id for entity in visible_entities(state)]


def people_in_view(state: State) -> list[Entity]:
    """Returns the visible entities that are people."""
    return [entity for entity in visible_entities(state) if entity.type == "person"]


def absent_ids(state: State) -> list[str]:
    """Returns the ids of the entities that are out of the picture and have no host: people first, then the newest."""
    hidden = [entity for entity in reversed(state.entities) if entity.visibility == "hidden"]
    absent = [entity for entity in hidden if not state.placement(entity.id)]
    absent.sort(key=lambda entity: entity.type != "person")
    return [entity.id for entity in absent]


def relevant_ids(state: State, shot: str, recent_ids: Sequence[str] = ()) -> list[str]:
    """Returns the ids of the entities that are worth telling the reasoner of, in the state's order.

    If there are too many, it prefers those whose last word the shot has, then those in view, then the contents of
    either, then those in `recent_ids`, and then the newest.
    """
    shot_words = set(name_words(shot))
    existing = existing_entities(state)
    ranked = [entity.id for entity in existing if shot_words.issuperset(name_words(entity.name)[-1:])]
    ranked += visible_ids(state)
    host_ids = set(ranked)
    ranked += [entity.id for entity in existing if not host_ids.isdisjoint(state.hosts(entity.id))]
    ranked += recent_ids
    ranked += [entity.id for entity in reversed(existing)]
    kept = list(dict.fromkeys(ranked))[:MAX_RELEVANT]
    return [entity.id for entity in existing if entity.id in kept]


def earlier_version(before: State, entity: Entity) -> Entity | None:
    """Returns the entity as it was in an earlier state, or else the whole that it has been split from since."""
    earlier = before.get(entity.id)
    if earlier is None and entity.part_of:
        return before.get(entity.part_of)
    return earlier


def was_out_of_view(before: State, entity: Entity) -> bool:
    """Returns whether the earlier state had the entity, or the whole that it is part of, but not in view."""
    earlier = earlier_version(before, entity)
    return earlier is not None and not earlier.visible


def has_new_contents(before: State, after: State, host_id: str) -> bool:
    """Returns whether something has been placed in or on this host, or picked up by it, between the two states."""
    return any(relation not in before.relations for relation in after.contents(host_id))


def has_person_as_host(state: State, entity_id: str) -> bool:
    """Returns whether a person has the entity with them, directly or in something that they carry."""
    return any(state.entity(host_id).type == "person" for host_id in state.hosts(entity_id))


def is_part_of_wearer(state: State, entity: Entity) -> bool:
    """Returns whether the entity is a garment that its wearer's look tells of already, or a pocket.

    It is painted as part of that person. Named apart from them, it would be painted twice.
    """
    placement = state.placement(entity.id)
    if placement is None:
        return False
    host = state.entity(placement.object)
    if placement.predicate == "worn_by":
        return entity.type == "container" or has_all_words(host.appearance, entity.name)
    return entity.type == "container" and is_part_of_wearer(state, host)
