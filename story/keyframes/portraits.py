"""Paints a portrait of each entity, for the editor to copy its look from.

A portrait shows nothing else, so using it as a reference brings no stranger into a shot.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from PIL import Image

from ...backends.protocols import Editor, Monitor, dialect_of
from ...pipeline.cache import Cache
from ...pipeline.stages import paint
from ...state.state import Entity, Reference, State
from ...state.words import as_sentence, describe_entity

_BLANK = Image.new("RGB", (512, 512), (226, 226, 226))
_FROM_TEXT = "A picture of this alone, whole, on a plain background: {look}"
_ON_BLANK = "Replace the blank {frame} with a picture of this alone, whole, on a plain background: {look}"
_FROM_FRAME = "From {frame}, show only this, whole and unchanged, on a plain background: {look}"
_FROM_PORTRAIT = "Edit {frame} to show it as it is now, and keep its identity: {look}"


class _Original(NamedTuple):
    """An entity's first portrait, and how the entity looked then."""

    frame: str
    look: str


@dataclass
class Portraits:
    """The portraits of one story. Each is painted when it is first needed."""

    editor: Editor
    cache: Cache
    style: str
    seed: int
    monitor: Monitor
    user_pictures: dict[str, str]
    """The hashes of the user's own pictures, by entity id."""
    _originals: dict[str, _Original] = field(default_factory=dict)
    _sightings: dict[str, str] = field(default_factory=dict)
    """For an entity that was painted without a portrait, the first picture that has it."""

    def seen_in(self, frame: str, entity_ids: Iterable[str]) -> None:
        """Notes a picture that shows these entities. One that has no portrait yet will get it from there."""
        for entity_id in entity_ids:
            self._sightings.setdefault(entity_id, frame)

    def keep(self, entity: Entity, frame: str) -> None:
        """Takes a picture that a pinned keyframe was painted from as the entity's portrait, unless it has one."""
        if entity.id not in self.user_pictures:
            self._originals.setdefault(entity.id, _Original(frame, describe_entity(entity)))

    def user_picture_shows(self, entity: Entity) -> None:
        """Notes that the user's picture of the entity has this look, and not the first that the story asks for."""
        self._originals[entity.id] = _Original(self.user_pictures[entity.id], describe_entity(entity))

    def has_look(self, entity: Entity) -> bool:
        """Returns whether some picture shows the entity already, so that a new one must match it."""
        has_portrait = entity.id in self._originals or entity.id in self.user_pictures
        return has_portrait or entity.id in self._sightings or bool(entity.references)

    def portrait_of(self, entity: Entity) -> str:
        """Returns the hash of a portrait of the entity as it looks now.

        A changed look is painted from the original, never from another change, so nothing drifts.
        """
        look = describe_entity(entity)
        if entity.id not in self._originals:
            self._originals[entity.id] = _Original(self._first_portrait(entity, look), look)
        original = self._originals[entity.id]
        if look == original.look:
            return original.frame
        return self._paint(_FROM_PORTRAIT, look, base=original.frame)

    def attach_references(self, state: State, entity_ids: Iterable[str], earlier: State | None = None) -> State:
        """Returns the state with these entities' portraits as their references.

        An entity that `earlier` also has is shown as it looked there, and marked stale if it has changed since.
        """
        for entity_id in entity_ids:
            entity = state.entity(entity_id)
            pictured = entity
            if earlier is not None:
                # One who was only declared may since have turned out to be a person, which is no change of look.
                pictured = (earlier.get(entity_id) or entity).but(type=entity.type)
            reference = Reference(
                frame=self.portrait_of(pictured), stale=describe_entity(pictured) != describe_entity(entity)
            )
            state = state.with_entity(entity.but(references=(reference,)))
        return state

    def _first_portrait(self, entity: Entity, look: str) -> str:
        if entity.id in self.user_pictures:
            return self.user_pictures[entity.id]
        if entity.part_of is not None and entity.part_of in self._originals:
            return self._paint(_FROM_PORTRAIT, look, base=self._originals[entity.part_of].frame)
        if entity.references:
            return self._paint(_FROM_FRAME, look, base=entity.references[0].frame)
        if entity.id in self._sightings:
            return self._paint(_FROM_FRAME, look, base=self._sightings[entity.id])
        template = _FROM_TEXT if dialect_of(self.editor).paints_from_text else _ON_BLANK
        return self._paint(template, look, base=None)

    def _paint(self, template: str, look: str, base: str | None) -> str:
        """Paints on the frame `base` or, in the story's style, from nothing."""
        self.monitor.report(f"Picture of {look}")
        dialect = dialect_of(self.editor)
        instruction = template.format(frame=dialect.frame, look=as_sentence(look))
        if base is None:
            picture = _BLANK
            instruction = f"{instruction} {as_sentence(self.style)}"
        else:
            picture = self.cache.get(base)
        return paint(
            self.editor,
            self.cache,
            picture,
            references=[],
            instruction=instruction.strip(),
            caption=look,
            seed=self.seed,
            monitor=self.monitor,
            purpose="portrait",
            from_text=base is None and dialect.paints_from_text,
        )
