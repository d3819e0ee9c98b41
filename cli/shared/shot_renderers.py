"""Finds the renderers that a story's directions name: those of `--shot-renderer`, and those of the catalogue."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...backends.catalogue import catalogue
from ...backends.external.functions import UserFunction
from ...errors import InputError
from ...story.directions import Direction, renderer_name
from ...story.renderers import check_renderer_names
from .options import ModelChoice


def with_absolute_folder(specifier: str) -> str:
    """Returns an editor or a renderer as it was typed, in a form that means the same from any folder."""
    function = UserFunction.parse(specifier)
    if function:
        return function.reference
    name, _, weights = specifier.partition("=")
    if not weights:
        return specifier
    return f"{name}={Path(weights).expanduser().resolve()}"


def read_shot_renderers(requests: Sequence[str]) -> dict[str, str]:
    """Returns the renderer that each request of the form `NAME=MODEL` or `NAME=MODEL=FOLDER` gives, by its name."""
    specifiers = {}
    for request in requests:
        name, _, specifier = request.partition("=")
        if not specifier:
            raise InputError(f"--shot-renderer takes NAME=MODEL or NAME=MODEL=FOLDER, not '{request}'.")
        ModelChoice(renderer=specifier).canvas()  # Raises if there is no such renderer.
        specifiers[renderer_name(name)] = with_absolute_folder(specifier)
    return specifiers


def choices_by_name(
    directions: Sequence[Direction], specifiers: Mapping[str, str], choice: ModelChoice
) -> dict[str, ModelChoice]:
    """Returns, for each name that the directions use, the story's models with that renderer in place of its own."""
    known = {**{name: name for name in catalogue().names("renderer")}, **specifiers}
    check_renderer_names(directions, list(known), "Or name another, with --shot-renderer NAME=MODEL.")
    used_names = dict.fromkeys(direction.renderer for direction in directions if direction.renderer)
    return {name: replace(choice, renderer=known[name]) for name in used_names}
