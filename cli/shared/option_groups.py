"""Lets several commands share a group of options. Typer itself needs each option in each command's signature."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from typing import Any


@dataclass(frozen=True)
class OptionGroup:
    """The base of a dataclass whose fields are Typer options, each with a default."""


def with_option_groups(function: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of each `OptionGroup` parameter as options, and passes the function the filled group."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, type[OptionGroup]] = {}
    for parameter in inspect.signature(function).parameters.values():
        annotation = parameter.annotation
        if inspect.isclass(annotation) and issubclass(annotation, OptionGroup):
            groups[parameter.name] = annotation
            group_options = inspect.signature(annotation).parameters.values()
            parameters.extend(group_options)
        else:
            parameters.append(parameter)

    @wraps(function)
    def run(**arguments: Any) -> None:
        for name, group in groups.items():
            values = {field.name: arguments.pop(field.name) for field in fields(group)}
            arguments[name] = group(**values)
        function(**arguments)

    # Typer reads the signature and the annotations. Keyword-only parameters may come in any order of defaults.
    by_keyword = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = inspect.Signature(by_keyword)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
