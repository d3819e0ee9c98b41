"""Gives each entity a reference picture: a crop of the history frame that shows it best."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ...backends.protocols import VLM, Monitor
from ...media.images import Picture, sharpness
from ...media.store import Store
from ...state.checklist import FrameCheck
from ...state.inflection import is_plural
from ...state.state import Entity, State
from .crops import Box, crop, find_box


@dataclass
class ClipReading:
    """The state at the end of one clip, and where the clip shows each entity, by id. Frames are counted from 0."""

    state: State
    sightings: dict[str, list[int]] = field(default_factory=dict)
    """The frames that show each entity."""
    boxes: dict[str, tuple[int, Box]] = field(default_factory=dict)
    """A frame and the entity's box in it, if the VLM gave one."""
    changed_at: dict[str, int] = field(default_factory=dict)
    """The first frame that shows the entity as it now looks, if its look changed."""


def presence_question(entity: Entity) -> str:
    """Returns the yes-or-no question of whether an image shows this entity."""
    count = 2 if entity.count > 1 or is_plural(entity.name) else 1
    return FrameCheck(ask="seen", one=entity.name, many=entity.name, count=count).presence


def add_references(vlm: VLM, store: Store, frames: Sequence[Picture], reading: ClipReading, monitor: Monitor) -> State:
    """Returns the reading's state with a new reference for each entity that the clip shows.

    If no frame shows an entity since its look last changed, the reference is marked as stale.
    """
    state = reading.state
    sharpnesses = [sharpness(frame) for frame in frames]
    searched: set[int] = set()
    # Those that are seen least choose first, since a frame that was searched once is cheap to search again.
    for entity_id in sorted(reading.sightings, key=lambda entity_id: len(reading.sightings[entity_id])):
        entity = state.entity(entity_id)
        sightings = reading.sightings[entity_id]
        changed_at = reading.changed_at.get(entity_id, 0)
        if entity_id in reading.boxes:
            index, box = reading.boxes[entity_id]
        elif sightings:
            monitor.report(f"Cropping: {entity.name}")
            index = _best_frame(sightings, changed_at, searched, sharpnesses)
            box = find_box(vlm, frames[index], presence_question(entity), monitor)
            searched.add(index)
        else:
            continue
        reference = store.put(crop(frames[index], box))
        state = state.with_entity(entity.shown_in(reference, stale=index < changed_at))
    return _lend_references_to_parts(state)


def _best_frame(indices: Sequence[int], changed_at: int, searched: Collection[int], sharpnesses: list[float]) -> int:
    """Prefers a frame since the look changed, then one that was searched already, then the sharpest, then the last."""
    return max(indices, key=lambda index: (index >= changed_at, index in searched, sharpnesses[index], index))


def _lend_references_to_parts(state: State) -> State:
    """Gives a part with no reference that of the whole that it was split from, as a stale one."""
    for entity in state.entities:
        if entity.references or not entity.part_of:
            continue
        whole = state.get(entity.part_of)
        if whole and whole.references:
            state = state.with_entity(entity.shown_in(whole.references[0].frame, stale=True))
    return state
