"""What every value has in common: it is immutable, and its JSON names its format."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NoReturn, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError, model_validator

from ..errors import InputError
from ..media.files import read_json, write_text
from ..media.store import HASH_PATTERN, Store

MAX_DOCUMENT_BYTES = 64 << 20

FrameHash = Annotated[str, StringConstraints(pattern=HASH_PATTERN)]

_V = TypeVar("_V", bound="Value")
_D = TypeVar("_D", bound="Document")
_T = TypeVar("_T")


class _FrozenDict(dict[str, Any]):
    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("values are immutable; make a changed copy with .but()")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return _FrozenDict, (dict(self),)


FrozenMap = Annotated[dict[str, _T], AfterValidator(_FrozenDict)]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True)

    def but(self: _V, **changes: Any) -> _V:
        """A validated copy with some fields changed."""
        return type(self)(**{**dict(self), **changes})

    def held_frames(self) -> Iterator[str]:
        """The hash of every frame that this value, or one inside it, holds."""
        for _, field in self:
            for item in field if isinstance(field, tuple) else (field,):
                if isinstance(item, Value):
                    yield from item.held_frames()


class Foreign(BaseModel):
    """Part of a file in someone else's format. Keys that are not needed are passed over, and null means absent."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class Document(Value):
    """A value that is saved as a JSON file, with its frames in a `frames` folder beside it."""

    format: str

    def clips(self) -> Iterator[str]:
        """The hash of every clip that is kept with it, in a `clips` folder."""
        return iter(())

    def save(self, path: Path, store: Store) -> None:
        text = self.model_dump_json(indent=2) + "\n"
        if len(text.encode()) > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"{path}: this would be over {MAX_DOCUMENT_BYTES >> 20} MB and not open again, so it was not written."
            )
        Store(path.parent).take_from(store, self.held_frames(), self.clips())
        write_text(path, text)

    @classmethod
    def read(cls: type[_D], path: Path) -> _D:
        """The value alone, without looking for its frames."""
        return cls.of_json(read_json(path, cls._kind(), MAX_DOCUMENT_BYTES), path)

    @classmethod
    def _kind(cls) -> str:
        return str(cls.model_fields["format"].default.partition("@")[0].partition("/")[2])

    @classmethod
    def of_json(cls: type[_D], data: Any, path: Path) -> _D:
        expected, kind = cls.model_fields["format"].default, cls._kind()
        found = data.get("format") if isinstance(data, dict) else None
        if found != expected:
            if isinstance(found, str) and found.startswith(f"worldstate/{kind}@"):
                raise InputError(f"{path}: this release reads {expected}, not {found}. Update WorldState.")
            raise InputError(f'{path}: this is not a {kind} file, which would say "format": "{expected}".')
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(f"{path}: {explain(error)}") from error

    @classmethod
    def load(cls: type[_D], path: Path, store: Store) -> _D:
        """The value, with its frames and clips copied into `store`."""
        value = cls.read(path)
        store.take_from(Store(path.parent), value.held_frames(), value.clips())
        return value


def explain(error: ValidationError) -> str:
    """The first problem, with its place."""
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    message = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}." if place else f"{message}."
