"""Reads and checks values for a world's variables that come from outside its rules, such as `--set stamina=5`."""

from collections.abc import Mapping
from typing import Any

from ..errors import InputError
from ..state.state import LedgerValue
from ..state.typed_text import plain_lines
from .schema.sections import SchemaError, suggest
from .schema.world import World

_QUOTES = "'\""


def validate_values(world: World, values: Mapping[str, Any]) -> dict[str, LedgerValue]:
    """Returns each value converted to its variable's type. Raises InputError for an unknown name or a bad value."""
    validated = {}
    for path, value in values.items():
        if path not in world.state:
            raise InputError(f"{world.document.origin} has no variable '{path}'. {suggest(path, world.state)}")
        try:
            validated[path] = world.state[path].read(value)
        except SchemaError as error:
            raise InputError(f"{path}: {error}") from error
    return validated


def read_starting_values(world: World, lines: list[str]) -> dict[str, LedgerValue]:
    """Parses starting values as users type them, one to a line: `stamina = 5`, or `bag = rope key` for a set."""
    values: dict[str, Any] = {}
    for typed_line in plain_lines("\n".join(lines)):
        line = typed_line.text
        if "=" not in line:
            raise InputError(f"'{line}' is not a starting value. Write name=value.")
        path, text = (part.strip() for part in line.split("=", maxsplit=1))
        if path in world.state and world.state[path].type == "set":
            values[path] = _split_items(text)
        else:
            values[path] = text.strip(_QUOTES)
    return validate_values(world, values)


def _split_items(text: str) -> list[str]:
    """Splits a set's items at spaces or commas. Brackets and quotes are optional."""
    items = text.strip("[]").replace(",", " ").split()
    return [item.strip(_QUOTES) for item in items]
