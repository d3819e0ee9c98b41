"""Finds the recipes in a package by importing its files, so that a new recipe needs no line in any list."""

import importlib
import pkgutil
from typing import TypeVar

from .catalogue import catalogue

_Class = TypeVar("_Class", bound=type)


def find_recipes(package_name: str, base: _Class) -> dict[str, _Class]:
    """Returns the package's subclasses of `base` that set `model_name`, by that name."""
    package = importlib.import_module(package_name)
    recipes: dict[str, _Class] = {}
    for module_info in pkgutil.iter_modules(package.__path__):
        module = importlib.import_module(f"{package_name}.{module_info.name}")
        for member in vars(module).values():
            if not _is_recipe(member, base) or member.__module__ != module.__name__:
                continue
            name = member.model_name
            catalogue().model(name)  # Raises if the model has no entry.
            if name in recipes:
                raise TypeError(f"{recipes[name].__name__} and {member.__name__} are both for {name}. Remove one.")
            recipes[name] = member
    return recipes


def _is_recipe(member: object, base: type) -> bool:
    return isinstance(member, type) and "model_name" in vars(member) and issubclass(member, base)
