"""Finds the renderer of each shot: the story's own, or one that a direction names."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..backends.catalogue import Canvas
from ..backends.protocols import Renderer
from ..errors import InputError
from .directions import DEFAULT_RENDERER, Direction


class ShotRenderer(NamedTuple):
    """A renderer that shots can be filmed with."""

    canvas: Canvas
    model: Renderer | None = None
    """A storyboard is painted to suit the canvas, and needs no model."""

    @classmethod
    def of(cls, model: Renderer) -> "ShotRenderer":
        """Returns the one that films with this model."""
        return cls(model.canvas, model)


def check_renderer_names(directions: Sequence[Direction], names: Sequence[str], remedy: str) -> None:
    """Raises InputError, which ends with `remedy`, if a direction names a renderer that is not one of these."""
    for number, direction in enumerate(directions, 1):
        if direction.renderer and direction.renderer not in names:
            choices = ", ".join([DEFAULT_RENDERER, *names])
            message = f"Shot {number}: there is no renderer '{direction.renderer}'. Choose from: {choices}. {remedy}"
            raise InputError(message)


def renderers_of_shots(
    directions: Sequence[Direction], default: ShotRenderer, named: Mapping[str, ShotRenderer]
) -> list[ShotRenderer]:
    """Returns the renderer of each shot."""
    check_renderer_names(directions, list(named), "Or give it to make_story, in `renderers`.")
    return [named[direction.renderer] if direction.renderer else default for direction in directions]
