"""Checks a history prompt against the frames, for a VLM that can follow a whole clip.

The VLM is shown every frame at once, and replies with the changes that it sees and the frames that show each entity.
"""

import inspect
from collections.abc import Sequence
from typing import Annotated, NamedTuple, get_args

from pydantic import Field

from ...backends.protocols import VLM, Monitor, Part
from ...errors import InputError, ModelError, ServiceFault, Unavailable
from ...media.images import Picture
from ...state.apply import apply_changes
from ...state.changes import Change
from ...state.state import Entity, Id, State
from ...state.values import Value
from ...state.words import describe_look, state_lines
from ..reading.prompt_memory import remember_prompt
from ..reading.session import ATTEMPTS, prompt_named
from .crops import with_margin
from .references import ClipReading

MAX_TOKENS = 4096

_BOX_SCALE = 1000
"""A box's coordinates run from 0 to this, as Qwen's do."""
_Coordinate = Annotated[int, Field(ge=0, le=_BOX_SCALE)]

_DISTRUST = "Use that only to name things. The shot may not have followed it, so record only what the frames show."
_TRUST = "Treat that as true wherever the frames do not contradict it."
_ASK_FOR_SHORTER = "\n\nThe last answer could not be read. Give a shorter one, with only what matters most."


# The next three classes are the VLM's reply, in which frames are counted from 1. They have no docstrings, because those
# would go into the JSON schema that the VLM is sent, and into cache keys.
class Event(Value):
    frame: int = Field(ge=1)
    """The first frame that shows the result."""
    seen: bool
    """Whether the frames show the change itself. If not, the VLM inferred it."""
    change: Change


class Sighting(Value):
    entity: Id
    frames: tuple[int, ...] = Field(max_length=64)
    """The frames that show the entity."""
    box_frame: int | None = None
    box: tuple[_Coordinate, ...] | None = Field(default=None, min_length=4, max_length=4)
    """The entity's left, top, right and bottom in `box_frame`."""


class Reading(Value):
    events: tuple[Event, ...] = Field(max_length=40)
    sightings: tuple[Sighting, ...] = Field(max_length=40)


class _Problem(NamedTuple):
    """A part of a reply that cannot be true."""

    entity_id: str
    reason: str


def read_whole_clip(
    vlm: VLM,
    frames: Sequence[Picture],
    prompt: str,
    before: State,
    predicted: State,
    trust_prompt: bool,
    monitor: Monitor,
) -> ClipReading:
    """Returns the state at the end of one clip, by applying the VLM's reading of it to the state before it.

    The VLM is also shown the prompt and the state that it `predicted`. It is told to believe those only with
    `trust_prompt`. Each part of its reply that cannot be true is left out, with a note.
    """
    task = prompt_named("watching").instructions.format(
        known="\n".join(state_lines(before)) or "(nothing yet)",
        prompt=prompt,
        told="\n".join(state_lines(predicted)) or "(nothing)",
        trust=_TRUST if trust_prompt else _DISTRUST,
        vocabulary=_describe_changes(),
    )
    reading, problems = _ask_until_valid(vlm, frames, task, before, monitor)

    state = reading.state
    for entity_id, reason in problems:
        subject_ids = [entity_id] if state.get(entity_id) else []
        state = state.doubting(f"Part of the VLM's reading was left out. {reason}", *subject_ids)
    if trust_prompt and prompt:
        reading.state = remember_prompt(state, prompt, named_ids=[entity.id for entity in state.entities])
    else:
        # No prompt is kept, but the entities that are back in view must still forget theirs.
        reading.state = remember_prompt(state, "", named_ids=())
    return reading


def _describe_changes() -> str:
    """Returns a line for each kind of change, from its docstring. A constrained model is not shown its schema."""
    lines = []
    for change_type in get_args(Change):
        fields = dict(change_type.model_fields)
        op = fields.pop("op").default
        parameters = [name if field.is_required() else f"{name}?" for name, field in fields.items()]
        definition = " ".join(inspect.cleandoc(change_type.__doc__).split())
        lines.append(f"- {op}({', '.join(parameters)}): {definition}")
    return "\n".join(lines)


def _ask_until_valid(
    vlm: VLM, frames: Sequence[Picture], task: str, before: State, monitor: Monitor
) -> tuple[ClipReading, list[_Problem]]:
    """Sends a reply with problems back with the reasons, a few times. Returns the last reading and its problems."""
    numbered_frames: list[Part] = []
    for number, frame in enumerate(frames, 1):
        numbered_frames += [f"Frame {number}:", frame]
    view = vlm.view(numbered_frames, monitor)

    reading = None
    problems: list[_Problem] = []
    failure = None
    for _ in range(ATTEMPTS):
        try:
            reply = view.reply([task], Reading, MAX_TOKENS)
        except (Unavailable, ServiceFault):
            raise
        except ModelError as error:
            failure = error
            task += _ASK_FOR_SHORTER
            continue
        reading, problems = _apply_reply(before, reply, len(frames))
        if not problems:
            break
        reasons = " ".join(problem.reason for problem in problems)
        task += f"\n\nThis answer was refused: {reply.model_dump_json(exclude_none=True)}\nReason: {reasons}"
        task += " Give a whole, corrected answer."
    if reading is None:
        raise ModelError(f"{failure} That was the last of {ATTEMPTS} attempts. Try another VLM, or fewer frames.")
    return reading, problems


def _apply_reply(before: State, reply: Reading, frame_count: int) -> tuple[ClipReading, list[_Problem]]:
    reading = ClipReading(before)
    problems = []
    for event in reply.events:
        try:
            _apply_event(reading, event, frame_count)
        except InputError as error:
            problems.append(_Problem(getattr(event.change, "entity", ""), str(error)))
    for sighting in reply.sightings:
        try:
            _record_sighting(reading, sighting, frame_count)
        except InputError as error:
            problems.append(_Problem(sighting.entity, str(error)))
    return reading, problems


def _apply_event(reading: ClipReading, event: Event, frame_count: int) -> None:
    index = _frame_index(event.frame, frame_count)
    before = reading.state
    if event.seen:
        reading.state = apply_changes(before, [event.change], "observed")
    else:
        reading.state = apply_changes(before, [event.change], "inferred")
        index += 1  # This frame does not show the new look.
    for entity in reading.state.entities:
        earlier = before.get(entity.id)
        if earlier and _look_differs(earlier, entity):
            reading.changed_at[entity.id] = index


def _look_differs(earlier: Entity, later: Entity) -> bool:
    return earlier.name != later.name or describe_look(earlier) != describe_look(later) or earlier.count != later.count


def _record_sighting(reading: ClipReading, sighting: Sighting, frame_count: int) -> None:
    entity_id = reading.state.entity(sighting.entity).id
    reading.sightings[entity_id] = [_frame_index(number, frame_count) for number in sighting.frames]
    if not sighting.box or not sighting.box_frame:
        return
    left, top, right, bottom = (coordinate / _BOX_SCALE for coordinate in sighting.box)
    if left >= right or top >= bottom:
        raise InputError(f"The box of '{entity_id}' is empty. Give left, top, right and bottom.")
    index = _frame_index(sighting.box_frame, frame_count)
    reading.boxes[entity_id] = (index, with_margin((left, top, right, bottom)))


def _frame_index(number: int, frame_count: int) -> int:
    if not 1 <= number <= frame_count:
        raise InputError(f"There is no frame {number}; they run from 1 to {frame_count}.")
    return number - 1
