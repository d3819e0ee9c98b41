"""What every section of a world file shares: strict keys, and errors that suggest what was meant."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, model_validator

from .document import KeyPath

_MAX_COMPARED_CHARACTERS = 80
_MAX_SUGGESTIONS = 20
_KEY_ALIASES = {"color": "colour"}


class SchemaError(ValueError):
    """A part of a world file is wrong. `key_path` leads to it from the section that raises the error."""

    def __init__(self, message: str, *key_path: str | int) -> None:
        super().__init__(message)
        self.key_path: KeyPath = key_path


def suggest(unknown_name: str, known_names: Iterable[str]) -> str:
    """Returns a sentence that offers the closest known name, or lists the names if none is close."""
    names = list(known_names)
    if not names:
        return "None is declared."
    by_lower_case = {name.lower(): name for name in names}
    matches = get_close_matches(unknown_name[:_MAX_COMPARED_CHARACTERS].lower(), by_lower_case, n=1)
    if matches:
        return f"Did you mean '{by_lower_case[matches[0]]}'?"
    return f"Use one of: {', '.join(names[:_MAX_SUGGESTIONS])}."


def as_list(value: Any) -> list[Any]:
    """Returns a value as a list, so that a file may give one item where a list is expected.

    YAML splits `[give(bag, key)]` at the comma, so such halves are joined again.
    """
    if not isinstance(value, list | tuple):
        return [value]
    items: list[Any] = []
    for item in value:
        if items and isinstance(item, str) and _has_open_bracket(items[-1]):
            items[-1] += f", {item}"
        else:
            items.append(item)
    return items


def _has_open_bracket(item: Any) -> bool:
    return isinstance(item, str) and item.count("(") > item.count(")")


def _split_at_commas(value: Any) -> Any:
    if isinstance(value, str):
        return re.split(r"\s*,\s*", value)
    return value


ShortText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
"""A phrase or a few sentences."""

TextList = Annotated[tuple[str, ...], BeforeValidator(as_list)]
"""A list of strings, or a single string that stands for a list of one."""

WordList = Annotated[TextList, BeforeValidator(_split_at_commas)]
"""A list of strings, in which `a, b` without its brackets is still two."""


class Section(BaseModel):
    """The base of every mapping in a world file. It refuses unknown keys and empty values, and says what to do."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True)

    @classmethod
    def expand_shorthand(cls, text: str) -> Any:
        """Returns the mapping that a bare string stands for. By default there is none, and the string is refused."""
        return text

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if isinstance(data, str):
            data = cls.expand_shorthand(data)
        if not isinstance(data, dict):
            return data

        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        values = {}
        for written_key, value in data.items():
            key = _KEY_ALIASES.get(written_key, str(written_key))
            if key not in fields:
                raise SchemaError(f"'{key}' is not a key here. {_hint_for_key(key, value, fields)}", written_key)
            may_be_empty = fields[key].default in ({}, ())
            if value is not None:
                values[key] = value
            elif not may_be_empty:
                raise SchemaError("This is empty. Give a value, and quote one that starts with #.", written_key)
        return values


def _hint_for_key(key: str, value: Any, known_keys: Iterable[str]) -> str:
    # Between braces, YAML reads the text after a comma as another key, which has no value.
    if value is None and not key.isidentifier():
        return "Put quotes round text, or a rule, that has a comma in it."
    return suggest(key, known_keys)
