"""What every section of a world file shares: strict keys, and errors that suggest what was meant."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, model_validator

from .document import Place

Prose = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]


class SchemaError(ValueError):
    """A problem at `place`, below the section that raises it."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place: Place = place


def suggest(word: str, known: Iterable[str]) -> str:
    known = list(known)
    by_lower = {name.lower(): name for name in known}
    if close := get_close_matches(word[:80].lower(), by_lower, 1):
        return f"Did you mean '{by_lower[close[0]]}'?"
    return f"Use one of: {', '.join(known[:20])}." if known else "None is declared."


def as_list(value: Any) -> Any:
    """One item may stand for a list. YAML splits `[give(bag, key)]` at the comma, so such halves are rejoined."""
    items: list[Any] = []
    for item in value if isinstance(value, list | tuple) else [value]:
        if (
            items
            and isinstance(item, str)
            and isinstance(items[-1], str)
            and items[-1].count("(") > items[-1].count(")")
        ):
            items[-1] += f", {item}"
        else:
            items.append(item)
    return items


Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]

Words = Annotated[Names, BeforeValidator(lambda text: re.split(r"\s*,\s*", text) if isinstance(text, str) else text)]
"""`a, b` without its brackets is still two."""

_SPELLINGS = {"color": "colour"}


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True)

    @classmethod
    def shorthand(cls, value: str) -> Any:
        """What a bare string means here."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        data = cls.shorthand(data) if isinstance(data, str) else data
        if not isinstance(data, dict):
            return data
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        given = {}
        for written, value in data.items():
            key = _SPELLINGS.get(written) or str(written)
            if key not in fields:
                stray = value is None and not key.isidentifier()
                hint = "Put quotes round text, or a rule, that has a comma in it." if stray else suggest(key, fields)
                raise SchemaError(f"'{key}' is not a key here. {hint}", written)
            if value is not None:
                given[key] = value
            elif fields[key].default not in ({}, ()):
                raise SchemaError("This is empty. Give a value, and quote one that starts with #.", written)
        return given
