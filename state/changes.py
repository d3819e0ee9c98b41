"""Defines the changes that can be made to a state. Whatever no change mentions stays as it was.

A VLM, the reasoner's answers and a user's corrections all name changes, and `apply.py` carries them out. The docstrings
of these classes are shown to the VLM as their definitions, so editing one changes the VLM's prompt and its cache keys.
"""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, StringConstraints

from .state import Closure, Id, Placement
from .values import Value

Name = Annotated[str, StringConstraints(min_length=1, max_length=60)]
Phrase = Annotated[str, StringConstraints(max_length=200)]
Count = Annotated[int, Field(ge=1, le=9999)]
EntityKind = Literal["person", "animal", "object", "container", "substance", "fixture"]


def _require_op(schema: dict[str, Any]) -> None:
    """Lists `op` as required in the JSON schema, though it has a default, so that a VLM always writes it."""
    schema["required"] = ["op", *schema.get("required", ())]


class _Change(Value):
    model_config = ConfigDict(json_schema_extra=_require_op)


class Add(_Change):
    """A thing that the state does not list yet. Identical things that stay together are one entity with a count.
    Give closure to whatever can shut (box, door, curtain); an upturned cup or a cover is closed.
    Give relation and host if it is already inside, held or worn."""

    op: Literal["add"] = "add"
    entity: Id
    name: Name
    type: EntityKind
    appearance: Phrase
    condition: Phrase = ""
    location: Phrase = ""
    count: Count = 1
    closure: Closure | None = None
    transparent: bool = False
    visible: bool = True
    relation: Placement | None = None
    host: Id | None = None


class Alter(_Change):
    """Its name, look, condition or position in the picture becomes different. Give only the fields that change.
    What it holds moves with it."""

    op: Literal["alter"] = "alter"
    entity: Id
    name: Name | None = None
    appearance: Phrase | None = None
    condition: Phrase | None = None
    location: Phrase | None = None


class Move(_Change):
    """All of it goes inside, under, behind or on a host, or is held or worn by one. on_back_of is the side that
    faces away. With no host it stands free. Say whether the camera can see it there."""

    op: Literal["move"] = "move"
    entity: Id
    relation: Placement | None = None
    host: Id | None = None
    location: Phrase | None = None
    visible: bool


class TakePart(_Change):
    """Part of it is moved and gets the new id `part`. Give count for countable things, and the rest is worked out;
    leave count out for some of a liquid or powder."""

    op: Literal["take"] = "take"
    entity: Id
    part: Id
    count: Count | None = None
    relation: Placement | None = None
    host: Id | None = None
    location: Phrase | None = None
    visible: bool


class Open(_Change):
    """It is opened or lifted, so whatever is inside, under or behind it comes into view."""

    op: Literal["open"] = "open"
    entity: Id


class Close(_Change):
    """It is shut or set down over its contents, which go out of view."""

    op: Literal["close"] = "close"
    entity: Id


class Show(_Change):
    """It comes into view where it is."""

    op: Literal["show"] = "show"
    entity: Id


class Hide(_Change):
    """It goes out of view or out of the picture, and still exists."""

    op: Literal["hide"] = "hide"
    entity: Id


class Swap(_Change):
    """Two things trade places, each with its contents."""

    op: Literal["swap"] = "swap"
    entity: Id
    other: Id


class Mix(_Change):
    """The parts stop existing and become one new substance, where the first part was. Describe the result."""

    op: Literal["mix"] = "mix"
    parts: tuple[Id, ...] = Field(min_length=2, max_length=6)
    entity: Id
    name: Name
    appearance: Phrase


class Consume(_Change):
    """It is eaten, burnt or otherwise stops existing. Give count if only some of a group do."""

    op: Literal["consume"] = "consume"
    entity: Id
    count: Count | None = None


class Break(_Change):
    """It becomes pieces, which stay where it was. Name the pieces, and give count if it is known."""

    op: Literal["break"] = "break"
    entity: Id
    name: Name
    count: Count | None = None


class Turn(_Change):
    """It is turned round, so what was on its back comes into view, and what was on it faces away."""

    op: Literal["turn"] = "turn"
    entity: Id


class Pan(_Change):
    """The camera turns away, and everything goes out of view but the entities in `keeps`."""

    op: Literal["pan"] = "pan"
    keeps: tuple[Id, ...] = Field(default=(), max_length=40)


class Relate(_Change):
    """Any other relation between two things begins (holds: true) or ends (holds: false)."""

    op: Literal["relate"] = "relate"
    entity: Id
    predicate: Name
    other: Id
    holds: bool = True


Change = Add | Alter | Move | TakePart | Open | Close | Show | Hide | Swap | Mix | Consume | Break | Turn | Pan | Relate

# The names that these were released under.
Take = TakePart
Kind = EntityKind
