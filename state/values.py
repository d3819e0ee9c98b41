"""Defines the base classes of all values: immutable pydantic models, some of which are saved as JSON files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NoReturn, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError, model_validator

from ..errors import InputError
from ..media.files import read_json, write_text
from ..media.store import HASH_PATTERN, Store

MAX_DOCUMENT_BYTES = 64 << 20

FrameHash = Annotated[str, StringConstraints(pattern=HASH_PATTERN)]
"""The hash under which a `Store` keeps a frame. Values hold hashes, and never pixels."""

_V = TypeVar("_V", bound="Value")
_D = TypeVar("_D", bound="Document")
_T = TypeVar("_T")


class _FrozenDict(dict[str, Any]):
    """A dict that cannot be changed, but can be copied and pickled."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("values are immutable; make a changed copy with .but()")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return _FrozenDict, (dict(self),)


FrozenMap = Annotated[dict[str, _T], AfterValidator(_FrozenDict)]
"""The type of a field that holds a read-only dict with string keys."""


class Value(BaseModel):
    """An immutable model that is validated whenever it is made, and refuses unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True)

    def but(self: _V, **changes: Any) -> _V:
        """Returns a validated copy with these fields changed."""
        fields = dict(self)
        fields.update(changes)
        return type(self)(**fields)

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of every frame that this value, or a value inside it, holds."""
        for value in self._inner_values():
            yield from value.held_frames()

    def held_clips(self) -> Iterator[str]:
        """Yields the hash of every clip that a value inside this one holds, such as a tail or a voice."""
        for value in self._inner_values():
            yield from value.held_clips()

    def _inner_values(self) -> Iterator["Value"]:
        for field in vars(self).values():
            items = field if isinstance(field, tuple) else (field,)
            for item in items:
                if isinstance(item, Value):
                    yield item


class Foreign(BaseModel):
    """A part of a file in someone else's format. Unknown keys are ignored, and a null counts as a missing key."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None}


class Document(Value):
    """A value that is saved as a JSON file, with its frames in a `frames` folder beside it."""

    format: str
    """The kind of document and its version, such as `worldstate/state@1`."""

    def clips(self) -> Iterator[str]:
        """Yields the hash of every clip that is saved with the document, in a `clips` folder."""
        return self.held_clips()

    def save(self, path: Path, store: Store) -> None:
        """Writes the document to `path`, and copies its frames and clips from the store to folders beside it."""
        text = self.model_dump_json(indent=2) + "\n"
        if len(text.encode()) > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"{path}: this would be over {MAX_DOCUMENT_BYTES >> 20} MB and not open again, so it was not written."
            )
        Store(path.parent).take_from(store, self.held_frames(), self.clips())
        write_text(path, text)

    @classmethod
    def read(cls: type[_D], path: Path) -> _D:
        """Returns the document in a file, without looking for its frames and clips."""
        data = read_json(path, cls._kind(), MAX_DOCUMENT_BYTES)
        return cls.of_json(data, path)

    @classmethod
    def _kind(cls) -> str:
        """Returns the middle of the format: 'state' for `worldstate/state@1`."""
        unversioned, _, _ = str(cls.model_fields["format"].default).partition("@")
        _, _, kind = unversioned.partition("/")
        return kind

    @classmethod
    def of_json(cls: type[_D], data: Any, path: Path) -> _D:
        """Returns the document in parsed JSON. Any problem raises InputError, whose message names `path`."""
        kind = cls._kind()
        expected = cls.model_fields["format"].default
        actual = data.get("format") if isinstance(data, dict) else None
        if actual != expected:
            is_other_version = isinstance(actual, str) and actual.startswith(f"worldstate/{kind}@")
            if is_other_version:
                raise InputError(f"{path}: this release reads {expected}, not {actual}. Update WorldState.")
            raise InputError(f'{path}: this is not a {kind} file, which would say "format": "{expected}".')
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(f"{path}: {explain_validation_error(error)}") from error

    @classmethod
    def load(cls: type[_D], path: Path, store: Store) -> _D:
        """Returns the document in a file, and copies its frames and clips into the store."""
        value = cls.read(path)
        store.take_from(Store(path.parent), value.held_frames(), value.clips())
        return value


def explain_validation_error(error: ValidationError) -> str:
    """Returns a validation error's first problem as one line, such as 'entities.0.colour: unknown key.'."""
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = "unknown key"
    location = ".".join(str(part) for part in problem["loc"])
    if location:
        return f"{location}: {message}."
    return f"{message}."
