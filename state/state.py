"""Defines the state: what is true of the world at one moment, whether or not it can be seen.

A state is a graph. Its entities are people and things, and its relations say where they are. An entity's host is the
entity that it is placed in, on, under or behind, or that holds or wears it.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Annotated, Literal

from pydantic import Field, StringConstraints, model_validator

from ..errors import InputError
from ..media.images import Picture
from ..media.store import Store
from .display import display_value
from .values import Document, FrameHash, FrozenMap, Value

MAX_ENTITIES = 500
MAX_RELATIONS = 2000
MAX_REFERENCES = 3
MAX_NOTES = 20
MAX_UNSEEN_SHOTS = 4
MAX_PROMPTS = 6

Id = Annotated[str, StringConstraints(pattern="^[a-z0-9_]{1,40}$")]
Text = Annotated[str, StringConstraints(max_length=500)]
Source = Literal["observed", "inferred", "ruled", "user"]
"""Where a fact came from: a frame, a model's reasoning, a world's rules, or a user's correction."""
Visibility = Literal["visible", "hidden", "gone"]
"""A hidden entity is out of view but still exists. One that is gone was eaten, mixed or otherwise destroyed."""
Closure = Literal["open", "closed"]
Placement = Literal["inside", "under", "behind", "on", "on_back_of", "held_by", "worn_by"]
LedgerValue = bool | int | float | str | tuple[str, ...]

ENCLOSING: tuple[Placement, ...] = ("inside", "under", "behind")
"""Placements in which a closed host hides the thing."""
CONCEALING = (*ENCLOSING, "on_back_of")
"""Placements that make the host a hiding place."""
PLACEMENTS = (*CONCEALING, "on", "held_by", "worn_by")
"""Predicates that the code understands. A thing has at most one; any other predicate is kept as written."""

_LOOK_FIELDS = ("name", "appearance", "condition", "count", "closure")
"""The fields of an entity that a reference picture shows."""
_MAX_IDS_IN_HINT = 30
_MAX_ID_STEM = 34
"""This leaves room in an id for a number that makes it unique."""
_WORD = re.compile(r"[^\W_]+")
"""Matches a run of letters and digits in any script, such as 'red' and 'cup' in 'red_cup'."""
_NOT_IN_ID = re.compile("[^a-z0-9]+")
"""Matches what becomes an underscore in an id, such as the space in 'red cup'."""


class Reference(Value):
    """A frame that shows an entity. It is stale once the entity's look has changed."""

    frame: FrameHash
    stale: bool = False

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of the frame."""
        yield self.frame


class Entity(Value):
    """A person, a thing, or a group of identical things that stay together."""

    id: Id
    name: Text = Field(min_length=1)
    type: Text = "object"
    appearance: Text = ""
    """How it looks by nature, such as 'red, ceramic'."""
    condition: Text = ""
    """What has happened to it, such as 'cracked'."""
    visibility: Visibility = "visible"
    location: Text = ""
    """Its own position, such as 'on the left'. One that has a host is also wherever that is."""
    count: int = Field(default=1, ge=0, le=1_000_000)
    closure: Closure | None = None
    """None for a thing that does not open and shut, or is not known to."""
    transparent: bool = False
    part_of: Id | None = None
    """The entity that this one was split from; the two add up when they meet again."""
    references: tuple[Reference, ...] = Field(default=(), max_length=MAX_REFERENCES)
    """The frames that show it, newest first."""
    sources: FrozenMap[Source] = Field(default_factory=dict)
    """Where each fact came from, by field name."""
    unseen_shots: tuple[str, ...] = Field(default=(), max_length=MAX_UNSEEN_SHOTS)
    """While it is hidden: the prompt that hid it, and the latest that bore on it. They tell what became of it."""

    @property
    def visible(self) -> bool:
        """Returns whether the entity is in view."""
        return self.visibility == "visible"

    def with_facts(self, source: Source, **facts: object) -> "Entity":
        """Returns a copy with these facts set and credited to `source`. A changed look makes the references stale."""
        references = self.references
        if any(field in facts and facts[field] != getattr(self, field) for field in _LOOK_FIELDS):
            references = tuple(reference.but(stale=True) for reference in references)
        sources = {**self.sources, **dict.fromkeys(facts, source)}
        return self.but(**facts, references=references, sources=sources)

    def told(self, source: Source, **facts: object) -> "Entity":
        """Does what `with_facts` does, under the name that it was released with."""
        return self.with_facts(source, **facts)

    def shown_in(self, frame: str, stale: bool = False) -> "Entity":
        """Returns a copy with this frame as a reference. Fresh references go first, and the oldest drops out."""
        others = [reference for reference in self.references if reference.frame != frame]
        references = [Reference(frame=frame, stale=stale), *others]
        references.sort(key=lambda reference: reference.stale)
        return self.but(references=tuple(references[:MAX_REFERENCES]))


class Relation(Value):
    """A link between two entities, such as `apple inside box` or `zoe owns box`."""

    subject: Id
    predicate: Text = Field(min_length=1)
    object: Id
    source: Source = "user"
    in_view: bool = False
    """Whether the subject is seen whenever its host is, though it is inside, under or behind it."""


class Observation(Value):
    """A ledger value that a clip showed, where the rules had another."""

    path: str
    value: LedgerValue
    rejected: str = ""
    """Why it was not admitted to the ledger. It is empty if it was."""

    @property
    def admitted(self) -> bool:
        """Returns whether the value was written to the ledger."""
        return not self.rejected

    def __str__(self) -> str:
        outcome = f"rejected: {self.rejected}" if self.rejected else "admitted"
        return f"Seen: {self.path} = {display_value(self.value)} ({outcome})"


class Tail(Value):
    """The last moments of a clip, without loss, from which a renderer can carry the motion on."""

    clip: FrameHash
    ends_on: FrameHash
    """Its last frame. A state that has since been given another last frame has no use for it."""

    def held_clips(self) -> Iterator[str]:
        """Yields the hash of its clip."""
        yield self.clip


class State(Document):
    """Everything that is known of the world after some number of shots.

    The methods that take a `key` want an entity's id, except `entity`, which also takes a name.
    """

    format: Literal["worldstate/state@1"] = "worldstate/state@1"
    turn: int = Field(default=0, ge=0)
    entities: tuple[Entity, ...] = Field(default=(), max_length=MAX_ENTITIES)
    relations: tuple[Relation, ...] = Field(default=(), max_length=MAX_RELATIONS)
    ledger: FrozenMap[LedgerValue] = Field(default_factory=dict)
    """The variables of a world with rules, by path, such as `hero.health`."""
    ledger_sources: FrozenMap[Source] = Field(default_factory=dict)
    """Where each ledger value came from, if not from the rules."""
    observations: tuple[Observation, ...] = ()
    """What the latest clip showed that differs from the rules' values."""
    last_frame: FrameHash | None = None
    anchor: FrameHash | None = None
    """The frame whose colour this scene is held to."""
    tail: Tail | None = None
    """The frames that lead up to `last_frame`, if it is the end of a clip."""
    notes: tuple[str, ...] = Field(default=(), max_length=MAX_NOTES)
    """Doubts that a reader should know of, such as a clip that was kept although it failed."""
    note_subjects: FrozenMap[tuple[str, ...]] = Field(default_factory=dict)
    """For each note that a correction can settle, the ids that it is about. With none, any correction does."""
    prompts: tuple[str, ...] = Field(default=(), max_length=MAX_PROMPTS)
    """The latest shots' prompts. They are read again if a shot uncovers a place of which the state knows nothing."""

    @model_validator(mode="after")
    def _is_a_graph(self) -> "State":
        ids = _unique_ids(self.entities)
        host_ids = _host_of_each(self.relations, ids)
        _check_for_cycles(host_ids)
        return self

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of every reference, and of the last frame and the anchor."""
        yield from super().held_frames()
        if self.last_frame:
            yield self.last_frame
        if self.anchor:
            yield self.anchor

    def ending_as(self, filmed: "State") -> "State":
        """Returns these facts with the footage that `filmed` ends on: its last frame, its tail and its colour."""
        return self.but(last_frame=filmed.last_frame, anchor=filmed.anchor, tail=filmed.tail)

    def get(self, key: str) -> Entity | None:
        """Returns the entity with this id, or None."""
        for entity in self.entities:
            if entity.id == key:
                return entity
        return None

    def entity(self, key: str) -> Entity:
        """Returns the entity with this id, or else the only one with this name. Otherwise it raises InputError."""
        by_id = self.get(key.lower())
        if by_id:
            return by_id
        by_name = [entity for entity in self.entities if entity.name.casefold() == key.casefold()]
        if len(by_name) == 1:
            return by_name[0]
        if by_name:
            raise InputError(f"Several entities are called '{key}'. {_id_hint(by_name)}")
        similar_ids = get_close_matches(key.lower(), [entity.id for entity in self.entities], n=1)
        if similar_ids:
            raise InputError(f"No entity is called '{key}'. Did you mean '{similar_ids[0]}'?")
        raise InputError(f"No entity is called '{key}'. {_id_hint(self.entities)}")

    def placement(self, key: str) -> Relation | None:
        """Returns the relation between this entity and its host, or None if it stands free."""
        for relation in self.relations:
            if relation.subject == key and relation.predicate in PLACEMENTS:
                return relation
        return None

    def contents(self, key: str) -> list[Relation]:
        """Returns the placements that have this entity as their host."""
        return [relation for relation in self.relations if relation.object == key and relation.predicate in PLACEMENTS]

    def concealed_by(self, key: str) -> list[Entity]:
        """Returns the entities that have this one as their hiding place, whether or not it is open."""
        return [self.entity(relation.subject) for relation in self.contents(key) if relation.predicate in CONCEALING]

    def hosts(self, key: str) -> list[str]:
        """Returns the id of this entity's host, then of that one's host, and so on outwards."""
        host_ids = []
        placement = self.placement(key)
        while placement:
            host_ids.append(placement.object)
            placement = self.placement(placement.object)
        return host_ids

    def named(self, name: str) -> list[Entity]:
        """Returns the existing entities with this name or id, or else those whose name has all its words."""
        existing = existing_entities(self)
        words = name_words(name)
        exact = [entity for entity in existing if words in (name_words(entity.name), name_words(entity.id))]
        if exact or not words:
            return exact
        return [entity for entity in existing if set(words) <= set(name_words(entity.name))]

    def with_entity(self, entity: Entity) -> "State":
        """Returns a copy in which this entity replaces the one with its id, or else is added at the end."""
        if self.get(entity.id) is None:
            return self.but(entities=(*self.entities, entity))
        return self.but(entities=tuple(entity if old.id == entity.id else old for old in self.entities))

    def without(self, key: str) -> "State":
        """Returns a copy without this entity and its relations, as if it had never been known."""
        entities = tuple(entity for entity in self.entities if entity.id != key)
        relations = tuple(relation for relation in self.relations if key not in (relation.subject, relation.object))
        return self.but(entities=entities, relations=relations)

    def boundary(self, store: Store) -> Picture:
        """Returns the frame that the next shot starts from. A state with no last frame raises InputError."""
        if self.last_frame is None:
            raise InputError("This state has no last frame to continue from. Parse a clip first.")
        return store.get(self.last_frame)

    def observing(self, values: Mapping[str, LedgerValue]) -> "State":
        """Returns a copy with these ledger values set and marked as observed."""
        sources = {**self.ledger_sources, **dict.fromkeys(values, "observed")}
        return self.but(ledger={**self.ledger, **values}, ledger_sources=sources)

    def noting(self, *notes: str) -> "State":
        """Returns a copy with these notes added. None is repeated, and past the limit the oldest drop out."""
        distinct = tuple(dict.fromkeys((*self.notes, *notes)))
        return self._with_notes(distinct[-MAX_NOTES:])

    def doubting(self, note: str, *subjects: str) -> "State":
        """Returns a copy with a note that is removed once the user corrects one of the entities in `subjects`."""
        return self.but(note_subjects={**self.note_subjects, note: subjects}).noting(note)

    def without_doubts_about(self, corrected: Collection[str]) -> "State":
        """Returns a copy without the notes that a correction of the entities with these ids settles."""
        settled = set()
        for note, subjects in self.note_subjects.items():
            if not subjects or any(subject in corrected for subject in subjects):
                settled.add(note)
        return self._with_notes(tuple(note for note in self.notes if note not in settled))

    def _with_notes(self, notes: tuple[str, ...]) -> "State":
        note_subjects = {note: subjects for note, subjects in self.note_subjects.items() if note in notes}
        return self.but(notes=notes, note_subjects=note_subjects)


def existing_entities(state: State) -> list[Entity]:
    """Returns the entities that are not gone."""
    return [entity for entity in state.entities if entity.visibility != "gone"]


def visible_entities(state: State) -> list[Entity]:
    """Returns the entities that are in view."""
    return [entity for entity in state.entities if entity.visible]


def name_words(text: str) -> list[str]:
    """Returns the words of a name or any other text, in lower case and without punctuation."""
    return _WORD.findall(text.casefold())


def new_id(name: str, taken: Collection[str]) -> str:
    """Returns an id made from the name that is not in `taken`, such as `red_cup` or `red_cup_2`."""
    ascii_name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    stem = _NOT_IN_ID.sub("_", ascii_name.lower()).strip("_")
    stem = stem[:_MAX_ID_STEM] or "entity"
    candidate = stem
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{stem}_{number}"
    return candidate


def unused_id(state: State, name: str) -> str:
    """Returns an id made from the name that no entity of the state has."""
    return new_id(name, [entity.id for entity in state.entities])


def _id_hint(entities: Sequence[Entity]) -> str:
    ids = ", ".join(entity.id for entity in entities[:_MAX_IDS_IN_HINT])
    return f"Use one of: {ids or '(none yet)'}."


def _unique_ids(entities: Sequence[Entity]) -> set[str]:
    """Returns the entities' ids. A repeated one raises ValueError."""
    ids: set[str] = set()
    for entity in entities:
        if entity.id in ids:
            raise ValueError(f"two entities have the id '{entity.id}'")
        ids.add(entity.id)
    return ids


def _host_of_each(relations: Sequence[Relation], ids: Collection[str]) -> dict[str, str]:
    """Returns the id of each placed entity's host. An unknown id or a second host raises ValueError."""
    host_ids: dict[str, str] = {}
    for relation in relations:
        for entity_id in (relation.subject, relation.object):
            if entity_id not in ids:
                raise ValueError(f"a relation names '{entity_id}', which is not an entity")
        if relation.predicate in PLACEMENTS:
            if relation.subject in host_ids:
                raise ValueError(f"'{relation.subject}' is in two places at once")
            host_ids[relation.subject] = relation.object
    return host_ids


def _check_for_cycles(host_ids: Mapping[str, str]) -> None:
    for start in host_ids:
        current = start
        depth = 1
        while current in host_ids:
            if depth > len(host_ids) or host_ids[current] == start:
                raise ValueError(f"'{current}' would end up within itself")
            current = host_ids[current]
            depth += 1
