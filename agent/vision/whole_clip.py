"""Checks a history prompt against the frames, for a VLM that can follow a whole clip."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, get_args

from pydantic import Field

from ...backends.protocols import VLM, Monitor, Part
from ...errors import InputError, ModelError, Unavailable
from ...media.images import Picture
from ...state.apply import apply_changes
from ...state.changes import Change
from ...state.state import Id, State
from ...state.values import Value
from ...state.words import listing, looks
from ..reading.session import ATTEMPTS, prompt_named
from .crops import Box, with_margin

MAX_TOKENS = 4096
_SCALE = 1000
"""A box's coordinates run from 0 to this, as Qwen's do."""

_NAMES_ONLY = "Use that only to name things. The shot may not have followed it, so record only what the frames show."
_EVIDENCE = "Treat that as true wherever the frames do not contradict it."
_Coordinate = Annotated[int, Field(ge=0, le=_SCALE)]


class Event(Value):
    frame: int = Field(ge=1)
    """The first frame that shows the result."""
    seen: bool
    change: Change


class Sighting(Value):
    entity: Id
    frames: tuple[int, ...] = Field(max_length=64)
    box_frame: int | None = None
    box: tuple[_Coordinate, ...] | None = Field(default=None, min_length=4, max_length=4)


class Reading(Value):
    events: tuple[Event, ...] = Field(max_length=40)
    sightings: tuple[Sighting, ...] = Field(max_length=40)


@dataclass
class Watched:
    """What was made of one reading. Frames are counted from 0."""

    state: State
    sightings: dict[str, list[int]] = field(default_factory=dict)
    boxes: dict[str, tuple[int, Box]] = field(default_factory=dict)
    changed_at: dict[str, int] = field(default_factory=dict)
    """The first frame that shows each entity as it now looks."""
    slips: list[tuple[str, str]] = field(default_factory=list)
    """For each part that could not be true, the entity that it names and the reason."""


def vocabulary() -> str:
    """The changes, defined by their own docstrings. A constrained model is not otherwise shown its schema."""
    lines = []
    for kind in get_args(Change):
        fields = [name + ("" if f.is_required() else "?") for name, f in kind.model_fields.items() if name != "op"]
        meaning = " ".join(inspect.cleandoc(kind.__doc__).split())
        lines.append(f"- {kind.model_fields['op'].default}({', '.join(fields)}): {meaning}")
    return "\n".join(lines)


def watch(
    vlm: VLM, frames: Sequence[Picture], earlier: State, prompt: str, told: State, evidence: bool, monitor: Monitor
) -> Watched:
    """A reply with slips is sent back with the reasons. Of the last one, whatever can be true is kept."""
    context: list[Part] = []
    for number, frame in enumerate(frames, 1):
        context += [f"Frame {number}:", frame]
    task = prompt_named("watching").instructions.format(
        known="\n".join(listing(earlier)) or "(nothing yet)",
        prompt=prompt,
        told="\n".join(listing(told)) or "(nothing)",
        trust=_EVIDENCE if evidence else _NAMES_ONLY,
        vocabulary=vocabulary(),
    )
    view, watched, failure = vlm.view(context, monitor), None, None
    for _ in range(ATTEMPTS):
        try:
            reading = view.reply([task], Reading, MAX_TOKENS)
        except Unavailable:
            raise
        except ModelError as error:
            failure = error
            task += "\n\nThe last answer could not be read. Give a shorter one, with only what matters most."
            continue
        watched = _take_in(earlier, reading, len(frames))
        if not watched.slips:
            break
        reasons = " ".join(reason for _, reason in watched.slips)
        task += f"\n\nThis answer was refused: {reading.model_dump_json(exclude_none=True)}\nReason: {reasons}"
        task += " Give a whole, corrected answer."
    if watched is None:
        raise ModelError(f"{failure} That was the last of {ATTEMPTS} attempts. Try another VLM, or fewer frames.")
    for key, reason in watched.slips:
        subjects = [key] if watched.state.get(key) else []
        watched.state = watched.state.doubting(f"Part of the VLM's reading was left out. {reason}", *subjects)
    return watched


def _take_in(state: State, reading: Reading, frames: int) -> Watched:
    watched = Watched(state)
    for event in reading.events:
        try:
            _apply_event(watched, event, frames)
        except InputError as error:
            watched.slips.append((getattr(event.change, "entity", ""), str(error)))
    for sighting in reading.sightings:
        try:
            _note_sighting(watched, sighting, frames)
        except InputError as error:
            watched.slips.append((sighting.entity, str(error)))
    return watched


def _index(number: int, frames: int) -> int:
    if not 1 <= number <= frames:
        raise InputError(f"There is no frame {number}; they run from 1 to {frames}.")
    return number - 1


def _apply_event(watched: Watched, event: Event, frames: int) -> None:
    index, before = _index(event.frame, frames), watched.state
    watched.state = apply_changes(before, [event.change], "observed" if event.seen else "inferred")
    for entity in watched.state.entities:
        old = before.get(entity.id)
        if old and (old.name, looks(old), old.count) != (entity.name, looks(entity), entity.count):
            watched.changed_at[entity.id] = index if event.seen else index + 1


def _note_sighting(watched: Watched, sighting: Sighting, frames: int) -> None:
    key = watched.state.entity(sighting.entity).id
    watched.sightings[key] = [_index(number, frames) for number in sighting.frames]
    if sighting.box and sighting.box_frame:
        left, top, right, bottom = (coordinate / _SCALE for coordinate in sighting.box)
        if left >= right or top >= bottom:
            raise InputError(f"The box of '{key}' is empty. Give left, top, right and bottom.")
        watched.boxes[key] = _index(sighting.box_frame, frames), with_margin((left, top, right, bottom))
