"""Fields of a world file that hold rules or name other parts of it. They are compiled and checked as it is read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationInfo

from .language import Language
from .scope import Expression
from .sections import Mistake, as_list, suggest


@dataclass(frozen=True)
class Context:
    language: Language
    declared: Mapping[str, Collection[str]]
    """The names of each kind of thing."""


def _context(info: ValidationInfo) -> Context:
    assert isinstance(info.context, Context)
    return info.context


def _named(kind: str) -> AfterValidator:
    def check(name: str, info: ValidationInfo) -> str:
        known = _context(info).declared[kind]
        if name not in known:
            raise Mistake(f"There is no {kind} '{name}'. {suggest(name, known)}")
        return name

    return AfterValidator(check)


Condition = Annotated[Expression, PlainValidator(lambda text, info: _context(info).language.condition(text))]
DiceCondition = Annotated[Expression, PlainValidator(lambda text, info: _context(info).language.condition(text, True))]
Quantity = Annotated[Expression, PlainValidator(lambda text, info: _context(info).language.quantity(text))]
_Line = Annotated[Any, PlainValidator(lambda text, info: _context(info).language.effects(text))]
Effects = Annotated[tuple[_Line, ...], BeforeValidator(as_list), AfterValidator(lambda lines: sum(lines, ()))]
"""A tuple of Effect."""

PlaceName = Annotated[str, _named("place")]
PlaceNames = Annotated[tuple[PlaceName, ...], BeforeValidator(as_list)]
ObjectName = Annotated[str, _named("scene object")]
MoveName = Annotated[str, _named("camera move")]
