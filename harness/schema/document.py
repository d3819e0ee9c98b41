"""Reads YAML or JSON as plain lists, mappings and strings, and remembers the line of each.

No scalar is given a type here, so `no`, `on` and `007` stay as they were written until the format says what they are.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from ...errors import InputError

MAX_KILOBYTES = 256
MAX_BYTES = MAX_KILOBYTES * 1024
MAX_DEPTH = 16
MAX_VALUES = 50_000
"""The most values in a document, counted with every alias written out."""

KeyPath = tuple[str | int, ...]
"""The keys and list indexes that lead to one value of a document, such as `("actions", "read", "outcomes", 0)`."""

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_ALLOWED_TAGS = (None, "tag:yaml.org,2002:str")
_MERGE_KEY = "<<"
_SURROGATE_PAIR = re.compile(r"(?<!\\)(\\ud[89ab]..)(\\ud[c-f]..)", re.IGNORECASE)

_REMEDY_BY_PATTERN = {
    "\t": "Indent with spaces, not tabs.",
    "\u00a0": "There is a no-break space here. Type an ordinary one.",
    "```": "Remove the ``` lines round the text.",
    "// ": "A comment starts with #.",
    r"[:-] '[^']*' *[^ ,}\]\n]": "Put a whole rule in double quotes if it starts with a quote.",
}
_GENERAL_REMEDY = "Check the indentation, and quote text that has ': ' in it."


class WorldError(InputError):
    """A world cannot be loaded. `problems` has one message for each thing that is wrong with it."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


@dataclass(frozen=True)
class SourceDocument:
    """The data of a YAML or JSON text, with the line on which each value was written."""

    origin: str
    """What error messages call the text, such as its file name."""
    data: Any
    lines: dict[KeyPath, int] = field(default_factory=dict)

    def line_of(self, key_path: KeyPath) -> int | None:
        """Returns the line of a value, or that of its nearest parent if the value was not written."""
        for length in range(len(key_path), -1, -1):
            prefix = key_path[:length]
            if prefix in self.lines:
                return self.lines[prefix]
        return None

    def location_of(self, key_path: KeyPath) -> str:
        """Returns where a value is, for an error message: `w.yaml, line 15 (actions.read.when)`."""
        location = self.origin
        line = self.line_of(key_path)
        if line:
            location += f", line {line}"
        dotted_path = ".".join(_format_key(key) for key in key_path)
        if dotted_path:
            location += f" ({dotted_path})"
        return location


def _format_key(key: str | int) -> str:
    if isinstance(key, int):
        return str(key + 1)  # People count a list's items from 1.
    return str(key)


def read_document(text: str, origin: str) -> SourceDocument:
    """Parses YAML or JSON text. Raises WorldError, with the line and a remedy, if it cannot be read."""
    if len(text) > MAX_BYTES:
        raise WorldError(f"{origin}: this is over the limit of {MAX_KILOBYTES} KB.")
    text = text.lstrip("\ufeff")
    if text.lstrip().startswith("{"):
        text = _json_as_yaml(text)

    reader = _EventReader(origin, yaml.parse(text, _Loader))
    try:
        return reader.read()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise WorldError(f"{origin}, line {line}: {error.problem}. {_remedy_for(text, line)}") from error
    except (yaml.YAMLError, UnicodeError) as error:
        reason = str(error).splitlines()[0]
        raise WorldError(f"{origin}: this is not YAML or JSON text ({reason}).") from error


def _json_as_yaml(text: str) -> str:
    """Rewrites what JSON allows and YAML parsers do not: tabs between values, and emoji as two escapes."""
    return _SURROGATE_PAIR.sub(_decode_surrogate_pair, text.replace("\t", " "))


def _decode_surrogate_pair(escapes: re.Match[str]) -> str:
    surrogates = escapes[0].encode().decode("unicode_escape")
    return surrogates.encode("utf-16", "surrogatepass").decode("utf-16")


def _remedy_for(text: str, line: int) -> str:
    """Guesses the cause of a syntax error from its line and the one before."""
    nearby_lines = text.split("\n")[max(0, line - 2) : line]
    nearby_text = "".join(nearby_lines)
    for pattern, remedy in _REMEDY_BY_PATTERN.items():
        if re.search(pattern, nearby_text):
            return remedy
    return _GENERAL_REMEDY


class _Anchor(NamedTuple):
    """A value that aliases can repeat, and how much each of them adds to the document."""

    value: Any
    value_count: int
    depth: int


class _EventReader:
    """Builds a document from the YAML parser's events, and stops as soon as it is too large or too deep."""

    def __init__(self, origin: str, events: Iterator[Any]) -> None:
        self._origin = origin
        self._events = events
        self._lines: dict[KeyPath, int] = {}
        self._anchors: dict[str, _Anchor] = {}
        self._value_count = 0
        self._deepest = 0
        """The greatest depth so far within the value that is being read."""

    def read(self) -> SourceDocument:
        """Returns the one document in the text. Empty documents round it are skipped."""
        document_data = None
        for event in self._events:
            if not isinstance(event, yaml.DocumentStartEvent):
                continue
            first_event = next(self._events)
            data = self._read_value(first_event, ())
            if data is None:
                continue
            if document_data is not None:
                raise self._error_at(first_event, "a second document starts here. Keep one to a file.")
            document_data = data
        if document_data is None:
            raise WorldError(f"{self._origin}: there is nothing in it.")
        return SourceDocument(self._origin, document_data, self._lines)

    def _error_at(self, event: Any, problem: str) -> WorldError:
        return WorldError(f"{self._origin}, line {_line_of(event)}: {problem}")

    def _count_against_limits(self, event: Any, value_count: int, depth: int) -> None:
        self._value_count += value_count
        self._deepest = max(self._deepest, depth)
        if self._value_count > MAX_VALUES:
            raise self._error_at(event, f"with its aliases written out, this holds over {MAX_VALUES:,} values.")
        if depth > MAX_DEPTH:
            raise self._error_at(event, f"this is nested more than {MAX_DEPTH} deep.")

    def _read_value(self, event: Any, key_path: KeyPath) -> Any:
        self._lines.setdefault(key_path, _line_of(event))
        depth = len(key_path)
        if isinstance(event, yaml.AliasEvent):
            return self._read_alias(event, depth)
        if event.tag not in _ALLOWED_TAGS:
            raise self._error_at(event, "tags such as this are not read. A world is only data; for 'not', write not.")

        count_before = self._value_count
        deepest_before = self._deepest
        self._deepest = 0
        self._count_against_limits(event, value_count=1, depth=depth)
        value = self._read_content(event, key_path)
        if event.anchor:
            self._anchors[event.anchor] = _Anchor(value, self._value_count - count_before, self._deepest - depth)
        self._deepest = max(deepest_before, self._deepest)
        return value

    def _read_alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise self._error_at(event, f"the alias *{event.anchor} has no finished anchor before it.")
        anchor = self._anchors[event.anchor]
        self._count_against_limits(event, anchor.value_count, depth + anchor.depth)
        return anchor.value

    def _read_content(self, event: Any, key_path: KeyPath) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and event.value in _NULLS
            return None if is_null else event.value
        if isinstance(event, yaml.SequenceStartEvent):
            return [self._read_value(item, (*key_path, index)) for index, item in enumerate(self._until_end())]
        return self._read_mapping(key_path)

    def _until_end(self) -> Iterator[Any]:
        """Yields the first event of each member of the current list or mapping."""
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield event

    def _read_mapping(self, key_path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key_event in self._until_end():
            if not isinstance(key_event, yaml.ScalarEvent):
                raise self._error_at(key_event, "a key must be plain text.")
            key = key_event.value
            if key in mapping:
                raise self._error_at(key_event, f"'{key}' is given twice. Keep one.")
            self._lines[(*key_path, key)] = _line_of(key_event)
            mapping[key] = self._read_value(next(self._events), (*key_path, key))
        return self._apply_merge_key(mapping, key_path)

    def _apply_merge_key(self, mapping: dict[str, Any], key_path: KeyPath) -> dict[str, Any]:
        """Adds the entries of the mappings under `<<`. The mapping's own entries win."""
        bases = mapping.pop(_MERGE_KEY, [])
        if not isinstance(bases, list):
            bases = [bases]
        for base in bases:
            if not isinstance(base, dict):
                line = self._lines[(*key_path, _MERGE_KEY)]
                raise WorldError(f"{self._origin}, line {line}: only mappings can be merged.")
            mapping = {**base, **mapping}
        return mapping


def _line_of(event: Any) -> int:
    return event.start_mark.line + 1
