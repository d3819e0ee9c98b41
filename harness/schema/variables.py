"""The typed ledger: each variable's range, and how its values look."""

from collections.abc import Mapping
from itertools import chain
from typing import Annotated, Any, Literal

from PIL import ImageColor
from pydantic import BeforeValidator, Field, PrivateAttr, TypeAdapter, ValidationError, model_validator

from ...state.scene import Colour
from ...state.state import LedgerValue
from .sections import Prose, SchemaError, Section, Words, as_list, suggest

MAX_INT = 10**9
MAX_CHOICES = 200

Ledger = Mapping[str, LedgerValue]

_BOOL, _INT = TypeAdapter(bool), TypeAdapter(int)


def _rgb(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return ImageColor.getrgb(value.replace(" ", ""))[:3]
    except ValueError:
        raise SchemaError(f"'{value}' is not a colour. Give a CSS name, '#rrggbb' in quotes, or [r, g, b].") from None


NamedColour = Annotated[Colour, BeforeValidator(_rgb)]


def spell(value: LedgerValue) -> str:
    """As the rule language writes it."""
    if isinstance(value, tuple):
        return f"[{', '.join(map(spell, value))}]"
    return str(value).lower() if isinstance(value, bool) else repr(value)


def absent(phrase: str) -> str:
    return f"it is not the case that {phrase}"


class Variable(Section):
    type: Literal["bool", "int", "enum", "set"]
    start: Any = None
    min: int = Field(default=-MAX_INT, ge=-MAX_INT, le=MAX_INT)
    max: int = Field(default=MAX_INT, ge=-MAX_INT, le=MAX_INT)
    values: Words = Field(default=(), max_length=MAX_CHOICES)
    looks: dict[str, Prose] = Field(default={}, max_length=MAX_CHOICES)
    """By value. For an int the keys are thresholds, and for a set they are items."""
    place: Words = ()
    """Where its looks apply; everywhere if empty."""
    hidden: bool = False
    observed: bool = False
    ask: Prose = ""
    hud: Literal["bar", "text", "list", "true", "false"] = "false"
    label: Prose = ""
    colour: NamedColour | None = None

    _looks: dict[Any, str] = PrivateAttr()
    _start: LedgerValue = PrivateAttr()

    @property
    def choices(self) -> tuple[str, ...]:
        """An enum's values, or a set's possible items."""
        return self.values or tuple(self.looks)

    @property
    def initial(self) -> LedgerValue:
        return self._start

    @model_validator(mode="after")
    def _is_consistent(self) -> "Variable":
        given = self.model_fields_set
        if self.type in ("enum", "set") and not self.choices:
            raise SchemaError(f"List what this {self.type} can hold under 'values', or as the keys of 'looks'.")
        for key in given & {"bool": {"min", "max", "values"}, "int": {"values"}}.get(self.type, {"min", "max"}):
            raise SchemaError(f"A variable of type {self.type} has no '{key}'.", key)
        if self.min > self.max:
            raise SchemaError("min is greater than max.", "min")
        if self.hud == "bar" and (self.type != "int" or "max" not in given):
            raise SchemaError("A bar needs an int with a max.", "hud")
        if self.hidden and (self.observed or self.hud != "false"):
            raise SchemaError("A hidden variable cannot be observed or on the HUD.", "hidden")
        readable = self.ask if self.type == "int" else self.type != "set" and len(self.looks) > 1
        if self.observed and not readable:
            raise SchemaError(
                "To be observed, an int needs an 'ask', and a bool or enum two or more 'looks'.", "observed"
            )
        self._looks = {self._scalar(key, "looks", key): phrase for key, phrase in self.looks.items()}
        default = {"bool": False, "int": self.clamp(0), "set": ()}.get(self.type, "".join(self.choices[:1]))
        self._start = default if self.start is None else self.read(self.start, "start")
        return self

    def _scalar(self, written: Any, *place: str) -> Any:
        if self.type in ("enum", "set"):
            if written not in self.choices:
                raise SchemaError(
                    f"'{written}' is not one of its values. {suggest(str(written), self.choices)}", *place
                )
            return written
        try:
            return (_BOOL if self.type == "bool" else _INT).validate_python(written)
        except ValidationError:
            wanted = "true or false" if self.type == "bool" else "a whole number"
            raise SchemaError(f"'{written}' is not {wanted}.", *place) from None

    def read(self, written: Any, *place: str) -> LedgerValue:
        """A value as a file or a user gives it. Raises Mistake if it is outside the type."""
        if self.type == "set":
            return tuple(sorted({self._scalar(item, *place) for item in as_list(written)}))
        value = self._scalar(written, *place)
        if self.clamp(value) != value:
            raise SchemaError(f"{value} is outside its range, {self.min} to {self.max}.", *place)
        return value

    def clamp(self, value: Any) -> Any:
        return max(self.min, min(self.max, value)) if self.type == "int" else value

    def phrases(self, value: Any) -> list[str]:
        """How a value looks. A hidden one has no look, whatever the file says."""
        if self.type == "int":
            keys = sorted(threshold for threshold in self._looks if threshold <= value)[-1:]
        else:
            keys = list(value) if self.type == "set" else [value]
        return [self._looks[key] for key in keys if self._looks.get(key) and not self.hidden]

    def one_look(self, value: Any) -> str | None:
        """One phrase for a value. A bool with only one look shows its other value by that look's absence."""
        if self.type == "set":
            return None
        opposite = map(absent, self.phrases(not value) if self.type == "bool" else ())
        return next(chain(self.phrases(value), opposite), None)

    def domain(self, limit: int) -> list[LedgerValue]:
        """Its values, for a bool, an enum, or an int that has at most `limit` of them."""
        if self.type == "int":
            return list(range(self.min, self.max + 1)) if self.max - self.min < limit else []
        return [False, True] if self.type == "bool" else list(self.choices) if self.type == "enum" else []
