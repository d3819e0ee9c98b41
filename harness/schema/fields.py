"""Fields of a world file that hold rules or name other parts of it. They are compiled and checked as it is read."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationInfo

from ..rules.evaluation import Effect, Expression
from ..rules.language import Language
from .sections import SchemaError, Section, as_list, suggest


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
            raise SchemaError(f"There is no {kind} '{name}'. {suggest(name, known)}")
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


def expressions(part: Any) -> Iterator[Expression]:
    """Every rule within a part of a world."""
    if isinstance(part, Expression):
        yield part
    elif isinstance(part, Effect):
        yield part.value
    elif isinstance(part, Section | dict | tuple | list):
        members = (
            vars(part).values() if isinstance(part, Section) else part.values() if isinstance(part, dict) else part
        )
        for member in members:
            yield from expressions(member)


def reads(part: Any) -> set[str]:
    """The variables that a part of a world looks at."""
    return {name for expression in expressions(part) for name in expression.reads}
