"""Reads YAML or JSON as plain lists, mappings and strings, and remembers the line of each.

No scalar is given a type here, so `no`, `on` and `007` stay as they were written until the format says what they are.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from ...errors import InputError

MAX_BYTES = 256 << 10
MAX_DEPTH = 16
MAX_VALUES = 50_000
"""With every alias written out."""

Place = tuple[str | int, ...]

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_REMEDIES = {
    "\t": "Indent with spaces, not tabs.",
    "\u00a0": "There is a no-break space here. Type an ordinary one.",
    "```": "Remove the ``` lines round the text.",
    "// ": "A comment starts with #.",
    r"[:-] '[^']*' *[^ ,}\]\n]": "Put a whole rule in double quotes if it starts with a quote.",
    "": "Check the indentation, and quote text that has ': ' in it.",
}
_NULLS = ("", "~", "null", "Null", "NULL")


class WorldError(InputError):
    """Everything that is wrong with a world, each with its place."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


@dataclass(frozen=True)
class SourceDocument:
    origin: str
    data: Any
    lines: dict[Place, int] = field(default_factory=dict)

    def line(self, place: Place) -> int | None:
        return next((self.lines[place[:n]] for n in range(len(place), -1, -1) if place[:n] in self.lines), None)

    def where(self, place: Place) -> str:
        line = self.line(place)
        path = ".".join(str(part + 1 if isinstance(part, int) else part) for part in place)
        return self.origin + (f", line {line}" if line else "") + (f" ({path})" if path else "")


def read_document(text: str, origin: str) -> SourceDocument:
    if len(text) > MAX_BYTES:
        raise WorldError(f"{origin}: this is over the limit of {MAX_BYTES >> 10} KB.")
    text = text.lstrip("\ufeff")
    if text.lstrip().startswith("{"):
        # JSON allows tabs between values and split emoji escapes, and YAML parsers do not.
        text = re.sub(r"(?<!\\)(\\ud[89ab]..)(\\ud[c-f]..)", _joined, text.replace("\t", " "), flags=re.IGNORECASE)
    reader = _Reader(origin, yaml.parse(text, _Loader))
    try:
        return reader.read()
    except yaml.MarkedYAMLError as error:
        line = (error.problem_mark.line if error.problem_mark else 0) + 1
        there = "".join(text.split("\n")[max(0, line - 2) : line])
        remedy = next(remedy for mark, remedy in _REMEDIES.items() if re.search(mark, there))
        raise WorldError(f"{origin}, line {line}: {error.problem}. {remedy}") from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise WorldError(f"{origin}: this is not YAML or JSON text ({str(error).splitlines()[0]}).") from error


def _joined(pair: re.Match[str]) -> str:
    return pair[0].encode().decode("unicode_escape").encode("utf-16", "surrogatepass").decode("utf-16")


class _Reader:
    def __init__(self, origin: str, events: Iterator[Any]) -> None:
        self.origin, self.events = origin, events
        self.lines: dict[Place, int] = {}
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.values = self.deepest = 0

    def read(self) -> SourceDocument:
        documents = []
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                if (data := self._value(start := next(self.events), ())) is not None:
                    documents.append(data)
                if documents[1:]:
                    raise self._refuse(start, "a second document starts here. Keep one to a file.")
        if not documents:
            raise WorldError(f"{self.origin}: there is nothing in it.")
        return SourceDocument(self.origin, documents[0], self.lines)

    def _refuse(self, event: Any, problem: str) -> WorldError:
        return WorldError(f"{self.origin}, line {event.start_mark.line + 1}: {problem}")

    def _count(self, event: Any, values: int, depth: int) -> None:
        self.values += values
        self.deepest = max(self.deepest, depth)
        if self.values > MAX_VALUES:
            raise self._refuse(event, f"with its aliases written out, this holds over {MAX_VALUES:,} values.")
        if depth > MAX_DEPTH:
            raise self._refuse(event, f"this is nested more than {MAX_DEPTH} deep.")

    def _value(self, event: Any, place: Place) -> Any:
        self.lines.setdefault(place, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self._refuse(event, f"the alias *{event.anchor} has no finished anchor before it.")
            value, size, height = self.anchors[str(event.anchor)]
            self._count(event, size, len(place) + height)
            return value
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._refuse(event, "tags such as this are not read. A world is only data; for 'not', write not.")
        before, outer, self.deepest = self.values, self.deepest, 0
        self._count(event, 1, len(place))
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*place, index)) for index, item in enumerate(self._until_end())]
        else:
            value = self._mapping(place)
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - before, self.deepest - len(place)
        self.deepest = max(outer, self.deepest)
        return value

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, place: Place) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key in self._until_end():
            if not isinstance(key, yaml.ScalarEvent):
                raise self._refuse(key, "a key must be plain text.")
            if key.value in found:
                raise self._refuse(key, f"'{key.value}' is given twice. Keep one.")
            self.lines[(*place, key.value)] = key.start_mark.line + 1  # type: ignore[union-attr]
            found[key.value] = self._value(next(self.events), (*place, key.value))
        merged = found.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, dict):
                raise WorldError(f"{self.origin}, line {self.lines[(*place, '<<')]}: only mappings can be merged.")
            found = {**base, **found}
        return found
