"""The state graph: what is true of the world, seen or not."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from typing import Annotated, Literal

from pydantic import Field, StringConstraints, model_validator

from ..errors import InputError
from ..media.images import Picture
from ..media.store import Store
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
Visibility = Literal["visible", "hidden", "gone"]
Closure = Literal["open", "closed"]
Placement = Literal["inside", "under", "behind", "on", "on_back_of", "held_by", "worn_by"]
LedgerValue = bool | int | float | str | tuple[str, ...]

ENCLOSING = ("inside", "under", "behind")
"""Placements in which a closed host hides the thing."""
CONCEALING = (*ENCLOSING, "on_back_of")
PLACEMENTS = (*CONCEALING, "on", "held_by", "worn_by")
"""Predicates that the code understands. A thing has at most one; any other predicate is kept as told."""


class Reference(Value):
    """A frame that shows an entity. Stale once the entity's look has changed."""

    frame: FrameHash
    stale: bool = False

    def held_frames(self) -> Iterator[str]:
        yield self.frame


class Entity(Value):
    id: Id
    name: Text = Field(min_length=1)
    type: Text = "object"
    appearance: Text = ""
    condition: Text = ""
    visibility: Visibility = "visible"
    location: Text = ""
    """Its own position. One that has a host is also wherever that is."""
    count: int = Field(default=1, ge=0, le=1_000_000)
    closure: Closure | None = None
    transparent: bool = False
    part_of: Id | None = None
    """The entity that this one was split from; the two add up when they meet again."""
    references: tuple[Reference, ...] = Field(default=(), max_length=MAX_REFERENCES)
    """Newest first."""
    sources: FrozenMap[Source] = Field(default_factory=dict)
    """Where each fact came from, by field name."""
    unseen_shots: tuple[str, ...] = Field(default=(), max_length=MAX_UNSEEN_SHOTS)
    """While it is hidden: the prompt that hid it, and the latest that bore on it. They tell what became of it."""

    @property
    def visible(self) -> bool:
        return self.visibility == "visible"

    def with_facts(self, source: Source, **facts: object) -> "Entity":
        """A copy with these facts set and credited to `source`. A changed look makes the references stale."""
        looks = ("name", "appearance", "condition", "count", "closure")
        changed = any(name in facts and facts[name] != getattr(self, name) for name in looks)
        references = tuple(r.but(stale=True) for r in self.references) if changed else self.references
        return self.but(**facts, references=references, sources={**self.sources, **dict.fromkeys(facts, source)})

    def told(self, source: Source, **facts: object) -> "Entity":
        """The name that `with_facts` was released under."""
        return self.with_facts(source, **facts)

    def shown_in(self, frame: str, stale: bool = False) -> "Entity":
        """A copy with one more reference. Fresh ones go first, and the oldest drops out."""
        references = [Reference(frame=frame, stale=stale), *(r for r in self.references if r.frame != frame)]
        return self.but(references=tuple(sorted(references, key=lambda r: r.stale))[:MAX_REFERENCES])


class Relation(Value):
    subject: Id
    predicate: Text = Field(min_length=1)
    object: Id
    source: Source = "user"
    in_view: bool = False
    """Whether the subject is seen whenever its host is, though it is inside, under or behind it."""


class Observation(Value):
    """A value that a clip showed, where the rules had another."""

    path: str
    value: LedgerValue
    rejected: str = ""
    """Why it was not admitted."""

    @property
    def admitted(self) -> bool:
        return not self.rejected

    def __str__(self) -> str:
        return f"Seen: {self.path} = {self.value} ({f'rejected: {self.rejected}' if self.rejected else 'admitted'})"


class State(Document):
    format: Literal["worldstate/state@1"] = "worldstate/state@1"
    turn: int = Field(default=0, ge=0)
    entities: tuple[Entity, ...] = Field(default=(), max_length=MAX_ENTITIES)
    relations: tuple[Relation, ...] = Field(default=(), max_length=MAX_RELATIONS)
    ledger: FrozenMap[LedgerValue] = Field(default_factory=dict)
    ledger_sources: FrozenMap[Source] = Field(default_factory=dict)
    """For the values that were not ruled."""
    observations: tuple[Observation, ...] = ()
    """From the latest clip."""
    last_frame: FrameHash | None = None
    anchor: FrameHash | None = None
    """The frame whose colour this scene is held to."""
    notes: tuple[str, ...] = Field(default=(), max_length=MAX_NOTES)
    """Doubts that a reader should know of, such as a clip that was kept although it failed."""
    note_subjects: FrozenMap[tuple[str, ...]] = Field(default_factory=dict)
    """For each note that a correction can settle, the ids that it is about. With none, any correction does."""
    prompts: tuple[str, ...] = Field(default=(), max_length=MAX_PROMPTS)
    """Those of the latest shots. They are read again if a shot uncovers a place of which the state knows nothing."""

    @model_validator(mode="after")
    def _is_a_graph(self) -> "State":
        ids: set[str] = set()
        for entity in self.entities:
            if entity.id in ids:
                raise ValueError(f"two entities have the id '{entity.id}'")
            ids.add(entity.id)
        hosts: dict[str, str] = {}
        for relation in self.relations:
            for end in {relation.subject, relation.object} - ids:
                raise ValueError(f"a relation names '{end}', which is not an entity")
            if relation.predicate in PLACEMENTS:
                if relation.subject in hosts:
                    raise ValueError(f"'{relation.subject}' is in two places at once")
                hosts[relation.subject] = relation.object
        for start in hosts:
            path = [start]
            while path[-1] in hosts:
                if len(path) > len(hosts) or hosts[path[-1]] == start:
                    raise ValueError(f"'{path[-1]}' would end up within itself")
                path.append(hosts[path[-1]])
        return self

    def held_frames(self) -> Iterator[str]:
        yield from super().held_frames()
        yield from filter(None, (self.last_frame, self.anchor))

    def get(self, key: str) -> Entity | None:
        return next((entity for entity in self.entities if entity.id == key), None)

    def entity(self, key: str) -> Entity:
        """The entity with this id, or else the only one with this name."""
        named = [entity for entity in self.entities if entity.name.casefold() == key.casefold()]
        found = self.get(key.lower()) or (named[0] if len(named) == 1 else None)
        if found:
            return found
        ids = [entity.id for entity in named or self.entities]
        close = [] if named else get_close_matches(key.lower(), ids, 1)
        hint = f"Did you mean '{close[0]}'?" if close else f"Use one of: {', '.join(ids[:30]) or '(none yet)'}."
        raise InputError(f"{'Several entities are' if named else 'No entity is'} called '{key}'. {hint}")

    def placement(self, key: str) -> Relation | None:
        return next((r for r in self.relations if r.subject == key and r.predicate in PLACEMENTS), None)

    def contents(self, key: str) -> list[Relation]:
        return [r for r in self.relations if r.object == key and r.predicate in PLACEMENTS]

    def concealed_by(self, key: str) -> list[Entity]:
        """Those that have this entity as their hiding place, whether or not it is open."""
        return [self.entity(r.subject) for r in self.contents(key) if r.predicate in CONCEALING]

    def hosts(self, key: str) -> list[str]:
        """The id of what this entity is placed in or on, then of what that is, and so on."""
        found = []
        while placement := self.placement(key):
            key = placement.object
            found.append(key)
        return found

    def named(self, name: str) -> list[Entity]:
        """The existing entities with this name or id, or else those whose name has all its words."""
        existing = [entity for entity in self.entities if entity.visibility != "gone"]
        wanted = name_words(name)
        exact = [entity for entity in existing if wanted in (name_words(entity.name), name_words(entity.id))]
        return exact or [entity for entity in existing if wanted and set(wanted) <= set(name_words(entity.name))]

    def with_entity(self, entity: Entity) -> "State":
        if self.get(entity.id) is None:
            return self.but(entities=(*self.entities, entity))
        return self.but(entities=tuple(entity if old.id == entity.id else old for old in self.entities))

    def without(self, key: str) -> "State":
        """As if this entity had never been known."""
        relations = tuple(r for r in self.relations if key not in (r.subject, r.object))
        return self.but(entities=tuple(entity for entity in self.entities if entity.id != key), relations=relations)

    def boundary(self, store: Store) -> Picture:
        """The frame that the next shot starts from."""
        if self.last_frame is None:
            raise InputError("This state has no last frame to continue from. Parse a clip first.")
        return store.get(self.last_frame)

    def observing(self, values: Mapping[str, LedgerValue]) -> "State":
        sources = {**self.ledger_sources, **dict.fromkeys(values, "observed")}
        return self.but(ledger={**self.ledger, **values}, ledger_sources=sources)

    def noting(self, *notes: str) -> "State":
        return self._with_notes(tuple(dict.fromkeys((*self.notes, *notes)))[-MAX_NOTES:])

    def doubting(self, note: str, *subjects: str) -> "State":
        """With a note that goes once the user corrects one of these entities."""
        return self.but(note_subjects={**self.note_subjects, note: subjects}).noting(note)

    def without_doubts_about(self, corrected: Collection[str]) -> "State":
        subjects = self.note_subjects
        settled = [note for note, keys in subjects.items() if not keys or any(key in corrected for key in keys)]
        return self._with_notes(tuple(note for note in self.notes if note not in settled))

    def _with_notes(self, notes: tuple[str, ...]) -> "State":
        return self.but(notes=notes, note_subjects={n: keys for n, keys in self.note_subjects.items() if n in notes})


def name_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def new_id(name: str, taken: Collection[str]) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = re.sub("[^a-z0-9]+", "_", plain).strip("_")[:34] or "entity"
    candidate, number = stem, 1
    while candidate in taken:
        number += 1
        candidate = f"{stem}_{number}"
    return candidate
