"""Moves the entities that an answer names. Several questions end in such a move."""

from collections.abc import Sequence

from ...state.changes import Move, TakePart
from ...state.state import Entity, Placement, State, unused_id
from .labels import Mention
from .phrases import side_of
from .session import ReadingSession


def move_entity(
    session: ReadingSession,
    entity: Entity,
    *,
    visible: bool,
    count: int | None = None,
    relation: Placement | None = None,
    host_id: str | None = None,
) -> str:
    """Moves an entity to a host, or with no host sets it free. Returns the id of what moved.

    If `count` is less than the entity's own, only that many move, as a new entity.
    """
    if count and count < entity.count:
        part_id = unused_id(session.state, entity.id)
        take = TakePart(entity=entity.id, part=part_id, count=count, relation=relation, host=host_id, visible=visible)
        session.apply(take)
        return part_id
    # A cup that is lifted off a ball keeps its side, since the ball's place is given by it.
    keeps_side = side_of(entity) and (relation != "held_by" or session.state.contents(entity.id))
    location = entity.location if keeps_side else None
    session.apply(Move(entity=entity.id, relation=relation, host=host_id, location=location, visible=visible))
    return entity.id


def outermost(state: State, mentions: Sequence[Mention]) -> list[Mention]:
    """Returns those of the mentions that are not on or in another of them. The rest go along when these move."""
    ids = {mention.entity.id for mention in mentions}
    return [mention for mention in mentions if ids.isdisjoint(state.hosts(mention.entity.id))]


def mark_as_container(session: ReadingSession, host: Entity) -> None:
    """Gives a plain object the type 'container', now that something has been put inside it."""
    if host.type == "object":
        session.set_entity(session.state.entity(host.id).but(type="container"))
