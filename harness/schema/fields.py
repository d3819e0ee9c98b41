"""The types of the world file's fields that hold rules, or that name other parts of the file.

Rules are compiled, and names are looked up, while the file is validated. Both need a `ValidationContext`.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationInfo

from ..rules.evaluation import Effect, Expression
from ..rules.language import RuleCompiler
from .sections import SchemaError, Section, as_list, suggest


@dataclass(frozen=True)
class ValidationContext:
    """What the rest of a world file declares, which one field's validator cannot see for itself."""

    compiler: RuleCompiler
    places: Collection[str]
    scene_objects: Collection[str]
    camera_moves: Collection[str]


def _context(info: ValidationInfo) -> ValidationContext:
    assert isinstance(info.context, ValidationContext)
    return info.context


def _compile_condition(source: Any, info: ValidationInfo) -> Expression:
    return _context(info).compiler.condition(source)


def _compile_dice_condition(source: Any, info: ValidationInfo) -> Expression:
    return _context(info).compiler.condition(source, allow_dice=True)


def _compile_quantity(source: Any, info: ValidationInfo) -> Expression:
    return _context(info).compiler.quantity(source)


def _compile_effects(source: Any, info: ValidationInfo) -> tuple[Effect, ...]:
    return _context(info).compiler.effects(source)


def _join_effect_lines(lines: tuple[tuple[Effect, ...], ...]) -> tuple[Effect, ...]:
    return tuple(chain.from_iterable(lines))


def _require_declared(name: str, kind: str, declared_names: Collection[str]) -> str:
    if name not in declared_names:
        raise SchemaError(f"There is no {kind} '{name}'. {suggest(name, declared_names)}")
    return name


def _check_place(name: str, info: ValidationInfo) -> str:
    return _require_declared(name, "place", _context(info).places)


def _check_scene_object(name: str, info: ValidationInfo) -> str:
    return _require_declared(name, "scene object", _context(info).scene_objects)


def _check_camera_move(name: str, info: ValidationInfo) -> str:
    return _require_declared(name, "camera move", _context(info).camera_moves)


Condition = Annotated[Expression, PlainValidator(_compile_condition)]
"""A rule that is true or false."""
DiceCondition = Annotated[Expression, PlainValidator(_compile_dice_condition)]
"""A condition that may roll dice."""
Quantity = Annotated[Expression, PlainValidator(_compile_quantity)]
"""A rule that gives a number."""

_EffectLine = Annotated[Any, PlainValidator(_compile_effects)]
Effects = Annotated[tuple[_EffectLine, ...], BeforeValidator(as_list), AfterValidator(_join_effect_lines)]
"""One or more lines of assignments, which are compiled into a single tuple of `Effect`."""

PlaceName = Annotated[str, AfterValidator(_check_place)]
PlaceNames = Annotated[tuple[PlaceName, ...], BeforeValidator(as_list)]
ObjectName = Annotated[str, AfterValidator(_check_scene_object)]
MoveName = Annotated[str, AfterValidator(_check_camera_move)]


def expressions_in(part: Any) -> Iterator[Expression]:
    """Yields every compiled expression within a part of a world, however deeply it is nested."""
    if isinstance(part, Expression):
        yield part
    elif isinstance(part, Effect):
        yield part.value
    elif isinstance(part, Section):
        yield from expressions_in(vars(part))
    elif isinstance(part, dict):
        yield from expressions_in(list(part.values()))
    elif isinstance(part, tuple | list):
        for member in part:
            yield from expressions_in(member)


def variables_read_by(part: Any) -> set[str]:
    """Returns the names of the variables that the rules within a part of a world read."""
    paths: set[str] = set()
    for expression in expressions_in(part):
        paths |= expression.variables_read
    return paths
