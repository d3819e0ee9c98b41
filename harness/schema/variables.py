"""The `state` section of a world file: each variable's type and range, and the phrases that say how its values look.

A variable's name is called its path, since it may have dots in it, as `hatch.state` does.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from PIL import ImageColor
from pydantic import BeforeValidator, Field, PrivateAttr, TypeAdapter, ValidationError, model_validator

from ...state.scene import Colour
from ...state.state import LedgerValue
from .sections import SchemaError, Section, ShortText, WordList, as_list, suggest

MAX_INT = 10**9
MAX_CHOICES = 200

Ledger = Mapping[str, LedgerValue]
"""The value of every variable of a world at one moment, by path."""

_BOOL_PARSER = TypeAdapter(bool)
_INT_PARSER = TypeAdapter(int)
_FORBIDDEN_KEYS_BY_TYPE = {
    "bool": ("min", "max", "values"),
    "int": ("values",),
    "enum": ("min", "max"),
    "set": ("min", "max"),
}


def _parse_colour(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return ImageColor.getrgb(value.replace(" ", ""))[:3]
    except ValueError:
        raise SchemaError(f"'{value}' is not a colour. Give a CSS name, '#rrggbb' in quotes, or [r, g, b].") from None


NamedColour = Annotated[Colour, BeforeValidator(_parse_colour)]
"""A colour that may be written as a CSS name or code, as well as three numbers."""


def format_literal(value: LedgerValue) -> str:
    """Returns a value as a literal of the rule language, such as `true`, `3` or `['bell', 'book']`."""
    if isinstance(value, tuple):
        items = ", ".join(format_literal(item) for item in value)
        return f"[{items}]"
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value)


def negate(phrase: str) -> str:
    """Returns a phrase that says the opposite of this one."""
    return f"it is not the case that {phrase}"


class Variable(Section):
    """The declaration of one variable of a world."""

    type: Literal["bool", "int", "enum", "set"]
    start: Any = None
    min: int = Field(default=-MAX_INT, ge=-MAX_INT, le=MAX_INT)
    max: int = Field(default=MAX_INT, ge=-MAX_INT, le=MAX_INT)
    values: WordList = Field(default=(), max_length=MAX_CHOICES)
    looks: dict[str, ShortText] = Field(default={}, max_length=MAX_CHOICES)
    """A phrase for how each value looks. For an int the keys are thresholds, and for a set they are items."""
    place: WordList = ()
    """The places in which its looks apply. If there are none, they apply everywhere."""
    hidden: bool = False
    """Whether it is kept from the player and from every prompt."""
    observed: bool = False
    """Whether what the VLM sees in a clip may change it."""
    ask: ShortText = ""
    """The question by which the VLM reads its value from a frame."""
    hud: Literal["bar", "text", "list", "true", "false"] = "false"
    label: ShortText = ""
    colour: NamedColour | None = None

    _phrase_by_value: dict[Any, str] = PrivateAttr()
    _initial: LedgerValue = PrivateAttr()

    @property
    def choices(self) -> tuple[str, ...]:
        """Returns the values that an enum can have, or the items that a set can hold."""
        return self.values or tuple(self.looks)

    @property
    def initial(self) -> LedgerValue:
        """Returns the value that the variable has in a new game."""
        return self._initial

    @property
    def has_choices(self) -> bool:
        """Returns whether its values are made of words from `choices`, as an enum's and a set's are."""
        return self.type in ("enum", "set")

    @property
    def has_min(self) -> bool:
        """Returns whether the file gives it a `min`."""
        return "min" in self.model_fields_set

    @property
    def has_max(self) -> bool:
        """Returns whether the file gives it a `max`."""
        return "max" in self.model_fields_set

    @property
    def on_hud(self) -> bool:
        """Returns whether the HUD shows it."""
        return self.hud != "false"

    @model_validator(mode="after")
    def _check_and_parse(self) -> "Variable":
        self._check_range()
        self._check_visibility()
        self._phrase_by_value = {self._read_scalar(key, "looks", key): phrase for key, phrase in self.looks.items()}
        if self.start is None:
            self._initial = self._default_value()
        else:
            self._initial = self.read(self.start, "start")
        return self

    def _check_range(self) -> None:
        if self.has_choices and not self.choices:
            raise SchemaError(f"List what this {self.type} can hold under 'values', or as the keys of 'looks'.")
        for key in _FORBIDDEN_KEYS_BY_TYPE[self.type]:
            if key in self.model_fields_set:
                raise SchemaError(f"A variable of type {self.type} has no '{key}'.", key)
        if self.min > self.max:
            raise SchemaError("min is greater than max.", "min")

    def _check_visibility(self) -> None:
        if self.hud == "bar" and (self.type != "int" or not self.has_max):
            raise SchemaError("A bar needs an int with a max.", "hud")
        if self.hidden and (self.observed or self.on_hud):
            raise SchemaError("A hidden variable cannot be observed or on the HUD.", "hidden")
        if self.observed and not self._can_be_read_from_a_frame():
            message = "To be observed, an int needs an 'ask', and a bool or enum two or more 'looks'."
            raise SchemaError(message, "observed")

    def _can_be_read_from_a_frame(self) -> bool:
        if self.type == "int":
            return bool(self.ask)
        return self.type != "set" and len(self.looks) > 1

    def _default_value(self) -> LedgerValue:
        match self.type:
            case "bool":
                return False
            case "int":
                return self.clamp(0)
            case "enum":
                return self.choices[0]
            case "set":
                return ()

    def _read_scalar(self, written: Any, *key_path: str) -> Any:
        """Parses a bool, an int, an enum's value or one item of a set."""
        if self.has_choices:
            if written not in self.choices:
                hint = suggest(str(written), self.choices)
                raise SchemaError(f"'{written}' is not one of its values. {hint}", *key_path)
            return written
        try:
            if self.type == "bool":
                return _BOOL_PARSER.validate_python(written)
            return _INT_PARSER.validate_python(written)
        except ValidationError:
            expected = "true or false" if self.type == "bool" else "a whole number"
            raise SchemaError(f"'{written}' is not {expected}.", *key_path) from None

    def read(self, written: Any, *key_path: str) -> LedgerValue:
        """Parses a value as a file or a user gives it. Raises SchemaError, at `key_path`, if it does not fit."""
        if self.type == "set":
            items = {self._read_scalar(item, *key_path) for item in as_list(written)}
            return tuple(sorted(items))
        value = self._read_scalar(written, *key_path)
        if self.clamp(value) != value:
            raise SchemaError(f"{value} is outside its range, {self.min} to {self.max}.", *key_path)
        return value

    def clamp(self, value: Any) -> Any:
        """Returns an int limited to the variable's range. A value of any other type is returned as it is."""
        if self.type != "int":
            return value
        return max(self.min, min(self.max, value))

    def phrases(self, value: Any) -> list[str]:
        """Returns the phrases that say how a value looks. A hidden variable has none, whatever the file says."""
        if self.hidden:
            return []
        phrase_by_value = self._phrase_by_value
        if self.type == "int":
            thresholds_reached = [threshold for threshold in phrase_by_value if threshold <= value]
            keys = [max(thresholds_reached)] if thresholds_reached else []
        elif self.type == "set":
            keys = list(value)
        else:
            keys = [value]
        return [phrase_by_value[key] for key in keys if phrase_by_value.get(key)]

    def single_phrase(self, value: Any) -> str | None:
        """Returns the one phrase by which a value can be recognised, or None if it has none or is a set.

        A bool with only one look shows its other value by that look's absence.
        """
        if self.type == "set":
            return None
        phrases = self.phrases(value)
        if phrases:
            return phrases[0]
        if self.type == "bool":
            opposite_phrases = self.phrases(not value)
            if opposite_phrases:
                return negate(opposite_phrases[0])
        return None

    def possible_values(self, max_int_values: int = 0) -> list[LedgerValue]:
        """Returns every value of a bool, of an enum, or of an int that has at most `max_int_values` of them.

        The list is empty for a set, and for an int with a wider range.
        """
        if self.type == "bool":
            return [False, True]
        if self.type == "enum":
            return list(self.choices)
        if self.type == "int" and self.max - self.min < max_int_values:
            return list(range(self.min, self.max + 1))
        return []
