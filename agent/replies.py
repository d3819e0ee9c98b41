"""What a VLM answers with, and how it is asked again when its answer is impossible."""

import inspect
from collections.abc import Callable
from typing import TypeVar, get_args

from pydantic import Field

from ..backends.protocols import Reply, View
from ..errors import InputError, ModelError
from ..state.changes import Change
from ..state.state import Id, State
from ..state.values import Value
from ..state.words import listing

ATTEMPTS = 3
MAX_TOKENS = 4096

_T = TypeVar("_T")


class Event(Value):
    frame: int = Field(ge=1)
    """The first frame that shows the result."""
    seen: bool
    change: Change


class Sighting(Value):
    entity: Id
    frames: tuple[int, ...] = Field(max_length=64)


class Reading(Value):
    events: tuple[Event, ...] = Field(max_length=40)
    sightings: tuple[Sighting, ...] = Field(max_length=40)


class Prediction(Value):
    reasoning: str = Field(max_length=800)
    changes: tuple[Change, ...] = Field(max_length=24)
    camera_moves: bool


def vocabulary() -> str:
    """The changes, defined by their own docstrings. A constrained model is not otherwise shown its schema."""
    lines = ["A change is a JSON object with an op and these fields (? marks optional ones):"]
    for kind in get_args(Change):
        fields = [name + ("" if f.is_required() else "?") for name, f in kind.model_fields.items() if name != "op"]
        meaning = " ".join(inspect.cleandoc(kind.__doc__).split())
        lines.append(f"- {kind.model_fields['op'].default}({', '.join(fields)}): {meaning}")
    lines.append(
        "Ids are short and in snake_case. A name says what a thing is, never where it is. "
        "type is person, animal, object, container, substance or fixture. "
        "relation is inside, under, behind, on, held_by or worn_by. closure is open or closed."
    )
    return "\n".join(lines)


def known(state: State) -> str:
    return "\n".join(listing(state)) or "(nothing yet)"


def ask_until_possible(view: View, task: str, schema: type[Reply], use: Callable[[Reply], _T]) -> _T:
    """`use` raises InputError for a reply that cannot be true; the VLM is then shown why, and asked again."""
    feedback = ""
    for _ in range(ATTEMPTS):
        reply = view.reply([task + feedback], schema, MAX_TOKENS)
        try:
            return use(reply)
        except InputError as error:
            problem = str(error)
            rejected = reply.model_dump_json(exclude_none=True)
            feedback += f"\n\nThis answer was refused: {rejected}\nReason: {problem} Give a whole, corrected answer."
    raise ModelError(f"The VLM gave {ATTEMPTS} impossible answers. The last one: {problem} Try a larger VLM.")
