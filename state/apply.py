"""Applies changes to a state, and enforces what needs no model.

What a closed thing encloses is hidden, contents move with their host, counts add up, and
nothing ends up within itself.
"""

import re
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
from .state import ENCLOSING, PLACEMENTS, Entity, Relation, Source, State
from .values import explain

_PLACE_IN_WORDS = re.compile(
    r"(?P<relation>in|inside|under|behind)(?: of)? (?:the |an? )?(?P<host>.+?)\.?", re.IGNORECASE
)


def apply_changes(state: State, changes: Iterable[Change], source: Source) -> State:
    """The state after the changes, in order. An impossible change raises InputError."""
    for change in changes:
        try:
            state = propagate_hiding(_Edit(state, source).apply(change))
        except ValidationError as error:
            raise InputError(
                f"Cannot {change.op} '{getattr(change, 'entity', 'the camera')}': {explain(error)}"
            ) from error
    return state


def concealer(state: State, key: str) -> Entity | None:
    """The host that makes it impossible to see this entity, if there is one."""
    placement = state.placement(key)
    if placement is None:
        return None
    host = state.entity(placement.object)
    shut = placement.predicate in ENCLOSING and host.closure == "closed" and not host.transparent
    taken_along = placement.predicate != "behind" and not host.visible
    return host if shut or taken_along or placement.predicate == "on_back_of" else None


def propagate_hiding(state: State) -> State:
    """Pass concealment down from every host to what it holds."""
    state = _with_worded_places(state)
    placed = {relation.subject for relation in state.relations if relation.predicate in PLACEMENTS}
    hosts = [entity.id for entity in state.entities if entity.id not in placed]
    while hosts:
        key = hosts.pop()
        for relation in state.contents(key):
            entity = state.entity(relation.subject)
            if entity.visible and concealer(state, entity.id):
                state = state.with_entity(entity.with_facts("inferred", visibility="hidden"))
            hosts.append(entity.id)
    return state


def _with_worded_places(state: State) -> State:
    """A location such as 'inside the box' becomes the relation that it spells, if one entity is that box."""
    for entity in state.entities:
        worded = _PLACE_IN_WORDS.fullmatch(entity.location)
        if worded is None or entity.visibility == "gone" or state.placement(entity.id):
            continue
        hosts = [host for host in state.named(worded["host"]) if entity.id not in (host.id, *state.hosts(host.id))]
        if len(hosts) == 1:
            predicate = "inside" if worded["relation"].lower() == "in" else worded["relation"].lower()
            source = entity.sources.get("location", "inferred")
            relation = Relation(subject=entity.id, predicate=predicate, object=hosts[0].id, source=source)
            state = state.with_entity(entity.but(location="")).but(relations=(*state.relations, relation))
    return state


class _Edit:
    """One change in progress."""

    def __init__(self, state: State, source: Source) -> None:
        self.state = state
        self.source = source

    def apply(self, change: Change) -> State:
        match change:
            case Add():
                self._add(change)
            case Alter():
                self._alter(change)
            case Move():
                self._move(self._existing(change.entity).id, change)
            case TakePart():
                self._take(change)
            case Open():
                self._open(self._existing(change.entity))
            case Close():
                self._tell(change.entity, closure="closed")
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
                condition = "" if change.count else "in pieces"
                self._tell(change.entity, name=change.name, condition=condition, count=change.count or 1)
            case Turn():
                self._turn(self._existing(change.entity))
            case Pan():
                self._pan(change)
            case Relate():
                self._relate(change)
        return self.state

    def _existing(self, key: str) -> Entity:
        entity = self.state.entity(key)
        if entity.visibility == "gone":
            raise InputError(f"'{entity.id}' no longer exists, so nothing can happen to it.")
        return entity

    def _create(self, entity: Entity) -> None:
        if self.state.get(entity.id):
            raise InputError(f"The id '{entity.id}' is already in use. Refer to that entity, or choose a new id.")
        self.state = self.state.with_entity(entity)

    def _tell(self, key: str, **facts: object) -> None:
        self.state = self.state.with_entity(self._existing(key).with_facts(self.source, **facts))

    def _add(self, change: Add) -> None:
        facts = change.model_dump(exclude={"op", "entity", "name", "visible", "relation", "host"}, exclude_none=True)
        self._create(Entity(id=change.entity, name=change.name))
        self._tell(change.entity, **facts, visibility="visible" if change.visible else "hidden")
        self._place(change.entity, change.relation, change.host)

    def _open(self, host: Entity) -> None:
        """A cushion that is lifted off a stain is not 'open', so a mere cover gets no closure."""
        enclosed = [relation for relation in self.state.contents(host.id) if relation.predicate in ENCLOSING]
        if host.closure or not enclosed or any(relation.predicate == "inside" for relation in enclosed):
            self._tell(host.id, closure="open")
        for relation in enclosed:
            self._show(relation.subject)

    def _hide(self, key: str) -> None:
        self._tell(key, visibility="hidden")
        relations = (each.but(in_view=False) if each.subject == key else each for each in self.state.relations)
        self.state = self.state.but(relations=tuple(relations))

    def _turn(self, host: Entity) -> None:
        for relation in self.state.contents(host.id):
            if relation.predicate == "on":
                self._place(relation.subject, "on_back_of", host.id)
            elif relation.predicate == "on_back_of":
                self._place(relation.subject, "on", host.id)
                self._show(relation.subject)

    def _pan(self, change: Pan) -> None:
        kept = {self._existing(key).id for key in change.keeps}
        kept |= {host for key in kept for host in self.state.hosts(key)}
        for entity in self.state.entities:
            carried = any(host in change.keeps for host in self.state.hosts(entity.id))
            if entity.visible and entity.id not in kept and not carried:
                self._tell(entity.id, visibility="hidden")

    def _relocate(self, key: str, location: str) -> None:
        """Contents that were only said to be where their host is go along with it."""
        old = self._existing(key).location
        self._tell(key, location=location)
        for relation in self.state.contents(key):
            if old and relation.predicate != "behind" and self.state.entity(relation.subject).location == old:
                self._relocate(relation.subject, location)

    def _show(self, key: str) -> None:
        """What it carries in the open appears with it; what it encloses does not."""
        self._tell(key, visibility="visible")
        host = self._existing(key)
        for relation in self.state.contents(host.id):
            if relation.predicate not in ENCLOSING or host.transparent or relation.in_view:
                self._show(relation.subject)

    def _place(self, key: str, predicate: str | None, host: str | None, in_view: bool = False) -> None:
        if bool(predicate) != bool(host):
            raise InputError(f"Placing '{key}' needs both a relation and a host, or neither.")
        relations = [r for r in self.state.relations if r is not self.state.placement(key)]
        if predicate and host:
            host = self._existing(host).id
            relation = Relation(subject=key, predicate=predicate, object=host, source=self.source)
            relations.append(relation.but(in_view=in_view and predicate in ENCLOSING))
        self.state = self.state.but(relations=tuple(relations))

    def _alter(self, change: Alter) -> None:
        if change.location is not None:
            self._relocate(change.entity, change.location)
        self._tell(change.entity, **change.model_dump(exclude={"op", "entity", "location"}, exclude_none=True))

    def _move(self, key: str, change: Move | TakePart) -> None:
        self._place(key, change.relation, change.host, change.visible)
        self._relocate(key, change.location or "")
        if change.visible:
            self._show(key)
        else:
            self._tell(key, visibility="hidden")
        self._rejoin(self.state.entity(key))

    def _take(self, change: TakePart) -> None:
        whole = self._existing(change.entity)
        self._create(whole.but(id=change.part, part_of=whole.part_of or whole.id))
        if change.count is not None:
            self._subtract(whole, change.count)
            self._tell(change.part, count=change.count)
        elif whole.count > 1:
            raise InputError(f"Say how many of the {whole.count} '{whole.id}' are taken.")
        self._move(change.part, change)

    def _rejoin(self, moved: Entity) -> None:
        """Parts of one whole that meet in one place, and still look alike, become one group again."""
        here = self.state.placement(moved.id)
        for relation in self.state.contents(here.object) if here else ():
            other = self.state.entity(relation.subject)
            same_whole = (other.part_of or other.id) == (moved.part_of or moved.id)
            alike = (other.name, other.appearance, other.condition) == (moved.name, moved.appearance, moved.condition)
            if here and other.id != moved.id and relation.predicate == here.predicate and same_whole and alike:
                if other.type != "substance":
                    self._tell(other.id, count=other.count + moved.count)
                self._end(moved)
                return

    def _subtract(self, entity: Entity, count: int) -> None:
        if count > entity.count:
            raise InputError(f"There are only {entity.count} of '{entity.id}', so {count} cannot be taken.")
        if count == entity.count:
            self._end(entity)
        else:
            self._tell(entity.id, count=entity.count - count)

    def _end(self, entity: Entity) -> None:
        """Its contents are left where it was."""
        outer = self.state.placement(entity.id)
        for relation in self.state.contents(entity.id):
            self._place(relation.subject, outer.predicate if outer else None, outer.object if outer else None)
            if entity.visible:
                self._show(relation.subject)
        self._tell(entity.id, count=0, visibility="gone")
        kept = tuple(r for r in self.state.relations if entity.id not in (r.subject, r.object))
        self.state = self.state.but(relations=kept)

    def _swap(self, first: Entity, second: Entity) -> None:
        places = [self.state.placement(entity.id) for entity in (first, second)]
        for entity in (first, second):
            self._place(entity.id, None, None)
        for entity, other, place in ((first, second, places[1]), (second, first, places[0])):
            if place:
                self._place(entity.id, place.predicate, place.object)
            self._relocate(entity.id, other.location)
            self._tell(entity.id, visibility=other.visibility)
            if other.visible:
                self._show(entity.id)

    def _mix(self, change: Mix) -> None:
        parts = [self._existing(key) for key in dict.fromkeys(change.parts)]
        first, place = parts[0], self.state.placement(parts[0].id)
        self._create(Entity(id=change.entity, name=change.name, type="substance"))
        for part in parts:
            self._end(self.state.entity(part.id))
        if place:
            self._place(change.entity, place.predicate, place.object)
        self._tell(change.entity, location=first.location, visibility=first.visibility)
        # Nobody has seen a mixture that formed out of view, whoever reports it.
        source = "inferred" if self.source == "observed" and not first.visible else self.source
        self.state = self.state.with_entity(
            self.state.entity(change.entity).with_facts(source, appearance=change.appearance)
        )

    def _relate(self, change: Relate) -> None:
        subject, other = self._existing(change.entity).id, self._existing(change.other).id
        if change.holds and change.predicate in PLACEMENTS:
            self._place(subject, change.predicate, other)
            return
        relation = Relation(subject=subject, predicate=change.predicate, object=other, source=self.source)
        kept = tuple(r for r in self.state.relations if r.but(source=self.source) != relation)
        self.state = self.state.but(relations=(*kept, relation) if change.holds else kept)
