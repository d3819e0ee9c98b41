"""Applies changes to a state, and enforces the rules that need no model.

Contents move with their host, counts add up, and nothing ends up within itself. After each change, whatever a closed
thing encloses is hidden.
"""

from collections.abc import Iterable

from pydantic import ValidationError

from ..errors import InputError
from .changes import (
    Add,
    Alter,
    Break,
    Change,
    Close,
    Consume,
    Hide,
    Mix,
    Move,
    Open,
    Pan,
    Relate,
    Show,
    Swap,
    TakePart,
    Turn,
)
from .concealment import propagate_hiding
from .state import ENCLOSING, PLACEMENTS, Entity, Relation, Source, State
from .values import explain_validation_error


def apply_changes(state: State, changes: Iterable[Change], source: Source) -> State:
    """Returns the state after the changes, applied in order. An impossible change raises InputError.

    Every fact that they set is credited to `source`.
    """
    for change in changes:
        try:
            state = _StateEditor(state, source).apply(change)
            state = propagate_hiding(state)
        except ValidationError as error:
            subject = getattr(change, "entity", "the camera")
            raise InputError(f"Cannot {change.op} '{subject}': {explain_validation_error(error)}") from error
    return state


class _StateEditor:
    """Applies one change in several steps, each of which replaces `state`."""

    def __init__(self, state: State, source: Source) -> None:
        self.state = state
        self.source = source

    def apply(self, change: Change) -> State:
        """Returns the state after the change."""
        match change:
            case Add():
                self._add(change)
            case Alter():
                self._alter(change)
            case Move():
                self._move(self._existing(change.entity).id, change)
            case TakePart():
                self._take_part(change)
            case Open():
                self._open(self._existing(change.entity))
            case Close():
                self._set_facts(change.entity, closure="closed")
            case Show():
                self._show(change.entity)
            case Hide():
                self._hide(self._existing(change.entity).id)
            case Swap():
                self._swap(self._existing(change.entity), self._existing(change.other))
            case Mix():
                self._mix(change)
            case Consume():
                entity = self._existing(change.entity)
                self._subtract(entity, change.count or entity.count)
            case Break():
                self._break(change)
            case Turn():
                self._turn(self._existing(change.entity))
            case Pan():
                self._pan(change)
            case Relate():
                self._relate(change)
        return self.state

    # The changes.

    def _add(self, change: Add) -> None:
        facts = change.model_dump(exclude={"op", "entity", "name", "visible", "relation", "host"}, exclude_none=True)
        facts["visibility"] = "visible" if change.visible else "hidden"
        self._create(Entity(id=change.entity, name=change.name))
        self._set_facts(change.entity, **facts)
        self._place(change.entity, change.relation, change.host)

    def _alter(self, change: Alter) -> None:
        if change.location is not None:
            self._set_location(change.entity, change.location)
        facts = change.model_dump(exclude={"op", "entity", "location"}, exclude_none=True)
        self._set_facts(change.entity, **facts)

    def _move(self, entity_id: str, change: Move | TakePart) -> None:
        self._place(entity_id, change.relation, change.host, in_view=change.visible)
        self._set_location(entity_id, change.location or "")
        if change.visible:
            self._show(entity_id)
        else:
            self._set_facts(entity_id, visibility="hidden")
        self._rejoin(self.state.entity(entity_id))

    def _take_part(self, change: TakePart) -> None:
        whole = self._existing(change.entity)
        self._create(whole.but(id=change.part, part_of=_whole_id(whole)))
        if change.count is not None:
            self._subtract(whole, change.count)
            self._set_facts(change.part, count=change.count)
        elif whole.count > 1:
            raise InputError(f"Say how many of the {whole.count} '{whole.id}' are taken.")
        self._move(change.part, change)

    def _open(self, host: Entity) -> None:
        enclosed = [relation for relation in self.state.contents(host.id) if relation.predicate in ENCLOSING]
        # A cushion that is lifted off a stain is not 'open', so a mere cover gets no closure.
        is_mere_cover = bool(enclosed) and all(relation.predicate != "inside" for relation in enclosed)
        if host.closure or not is_mere_cover:
            self._set_facts(host.id, closure="open")
        for relation in enclosed:
            self._show(relation.subject)

    def _show(self, entity_id: str) -> None:
        """Shows an entity and what it carries in the open. What it encloses stays hidden."""
        self._set_facts(entity_id, visibility="visible")
        host = self._existing(entity_id)
        for relation in self.state.contents(host.id):
            if relation.predicate not in ENCLOSING or host.transparent or relation.in_view:
                self._show(relation.subject)

    def _hide(self, entity_id: str) -> None:
        self._set_facts(entity_id, visibility="hidden")
        relations = []
        for relation in self.state.relations:
            if relation.subject == entity_id:
                relation = relation.but(in_view=False)
            relations.append(relation)
        self._set_relations(relations)

    def _swap(self, first: Entity, second: Entity) -> None:
        first_placement = self.state.placement(first.id)
        second_placement = self.state.placement(second.id)
        self._unplace(first.id)
        self._unplace(second.id)
        self._take_place_of(first.id, second, second_placement)
        self._take_place_of(second.id, first, first_placement)

    def _take_place_of(self, entity_id: str, other: Entity, other_placement: Relation | None) -> None:
        if other_placement:
            self._place(entity_id, other_placement.predicate, other_placement.object)
        self._set_location(entity_id, other.location)
        self._set_facts(entity_id, visibility=other.visibility)
        if other.visible:
            self._show(entity_id)

    def _mix(self, change: Mix) -> None:
        parts = [self._existing(part_id) for part_id in dict.fromkeys(change.parts)]
        first = parts[0]
        placement = self.state.placement(first.id)
        self._create(Entity(id=change.entity, name=change.name, type="substance"))
        for part in parts:
            self._destroy(self.state.entity(part.id))
        if placement:
            self._place(change.entity, placement.predicate, placement.object)
        self._set_facts(change.entity, location=first.location, visibility=first.visibility)

        appearance_source = self.source
        if self.source == "observed" and not first.visible:
            # Nobody has seen a mixture that formed out of view, whoever reports it.
            appearance_source = "inferred"
        mixture = self.state.entity(change.entity).with_facts(appearance_source, appearance=change.appearance)
        self.state = self.state.with_entity(mixture)

    def _break(self, change: Break) -> None:
        if change.count:
            self._set_facts(change.entity, name=change.name, condition="", count=change.count)
        else:
            self._set_facts(change.entity, name=change.name, condition="in pieces", count=1)

    def _turn(self, host: Entity) -> None:
        for relation in self.state.contents(host.id):
            if relation.predicate == "on":
                self._place(relation.subject, "on_back_of", host.id)
            elif relation.predicate == "on_back_of":
                self._place(relation.subject, "on", host.id)
                self._show(relation.subject)

    def _pan(self, change: Pan) -> None:
        """Hides everything but the kept entities, their hosts and their contents."""
        kept_ids = set()
        for key in change.keeps:
            entity_id = self._existing(key).id
            kept_ids.add(entity_id)
            kept_ids.update(self.state.hosts(entity_id))
        for entity in self.state.entities:
            has_kept_host = any(host_id in change.keeps for host_id in self.state.hosts(entity.id))
            if entity.visible and entity.id not in kept_ids and not has_kept_host:
                self._set_facts(entity.id, visibility="hidden")

    def _relate(self, change: Relate) -> None:
        subject_id = self._existing(change.entity).id
        object_id = self._existing(change.other).id
        if change.holds and change.predicate in PLACEMENTS:
            self._place(subject_id, change.predicate, object_id)
            return
        relation = Relation(subject=subject_id, predicate=change.predicate, object=object_id, source=self.source)
        relations = [old for old in self.state.relations if old.but(source=self.source) != relation]
        if change.holds:
            relations.append(relation)
        self._set_relations(relations)

    # The steps that they share.

    def _existing(self, key: str) -> Entity:
        """Returns the entity with this id or name. One that is gone raises InputError."""
        entity = self.state.entity(key)
        if entity.visibility == "gone":
            raise InputError(f"'{entity.id}' no longer exists, so nothing can happen to it.")
        return entity

    def _create(self, entity: Entity) -> None:
        if self.state.get(entity.id):
            raise InputError(f"The id '{entity.id}' is already in use. Refer to that entity, or choose a new id.")
        self.state = self.state.with_entity(entity)

    def _set_facts(self, entity_id: str, **facts: object) -> None:
        entity = self._existing(entity_id).with_facts(self.source, **facts)
        self.state = self.state.with_entity(entity)

    def _set_relations(self, relations: Iterable[Relation]) -> None:
        self.state = self.state.but(relations=tuple(relations))

    def _set_location(self, entity_id: str, location: str) -> None:
        """Sets an entity's location. Contents that had the same location as their host go along with it."""
        old_location = self._existing(entity_id).location
        self._set_facts(entity_id, location=location)
        if not old_location:
            return
        for relation in self.state.contents(entity_id):
            if relation.predicate != "behind" and self.state.entity(relation.subject).location == old_location:
                self._set_location(relation.subject, location)

    def _place(self, entity_id: str, predicate: str | None, host_id: str | None, in_view: bool = False) -> None:
        """Replaces an entity's placement. With neither a predicate nor a host, it stands free."""
        if bool(predicate) != bool(host_id):
            raise InputError(f"Placing '{entity_id}' needs both a relation and a host, or neither.")
        old_placement = self.state.placement(entity_id)
        relations = [relation for relation in self.state.relations if relation is not old_placement]
        if predicate and host_id:
            placement = Relation(
                subject=entity_id,
                predicate=predicate,
                object=self._existing(host_id).id,
                source=self.source,
                in_view=in_view and predicate in ENCLOSING,
            )
            relations.append(placement)
        self._set_relations(relations)

    def _unplace(self, entity_id: str) -> None:
        self._place(entity_id, predicate=None, host_id=None)

    def _rejoin(self, moved: Entity) -> None:
        """Merges a part that has moved into another part of the same whole, if one is there and looks the same."""
        placement = self.state.placement(moved.id)
        if placement is None:
            return
        for relation in self.state.contents(placement.object):
            other = self.state.entity(relation.subject)
            if other.id != moved.id and relation.predicate == placement.predicate and _are_like_parts(moved, other):
                if other.type != "substance":
                    self._set_facts(other.id, count=other.count + moved.count)
                self._destroy(moved)
                return

    def _subtract(self, entity: Entity, count: int) -> None:
        if count > entity.count:
            raise InputError(f"There are only {entity.count} of '{entity.id}', so {count} cannot be taken.")
        if count == entity.count:
            self._destroy(entity)
        else:
            self._set_facts(entity.id, count=entity.count - count)

    def _destroy(self, entity: Entity) -> None:
        """Marks an entity as gone. Its contents are left where it was."""
        placement = self.state.placement(entity.id)
        for content in self.state.contents(entity.id):
            if placement:
                self._place(content.subject, placement.predicate, placement.object)
            else:
                self._unplace(content.subject)
            if entity.visible:
                self._show(content.subject)
        self._set_facts(entity.id, count=0, visibility="gone")
        self._set_relations(old for old in self.state.relations if entity.id not in (old.subject, old.object))


def _whole_id(entity: Entity) -> str:
    return entity.part_of or entity.id


def _are_like_parts(first: Entity, second: Entity) -> bool:
    return (
        _whole_id(first) == _whole_id(second)
        and first.name == second.name
        and first.appearance == second.appearance
        and first.condition == second.condition
    )
