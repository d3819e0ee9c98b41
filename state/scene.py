"""A 3D scene at one moment, and a shot's staging. Metres and degrees; y is up and the floor is at y = 0."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, model_validator

from ..errors import InputError
from .values import Value

MAX_OBJECTS = 200

Number = Annotated[float, Field(ge=-1e4, le=1e4)]
Vector = tuple[Number, Number, Number]
Channel = Annotated[float, Field(ge=0, le=255)]
Colour = tuple[Channel, Channel, Channel]
Shape = Literal["box", "sphere", "cylinder", "figure"]


class Prop(Value):
    name: str
    shape: Shape = "box"
    at: Vector = (0, 0, 0)
    """The middle of its base."""
    size: Vector = (1, 1, 1)
    turn: Vector = (0, 0, 0)
    """About x, y and z; applied as z, x, then y."""
    pivot: Vector = (0, 0, 0)
    """What it turns about, measured from `at`."""
    colour: Colour = (180, 180, 180)
    head: Colour = (238, 200, 170)
    """A figure's."""
    glow: bool = False
    """Unshaded, as a light is."""
    arms: Number = 0
    """How far a figure's arms are raised. Unturned, it faces +z."""
    visible: bool = True

    @model_validator(mode="after")
    def _has_a_size(self) -> "Prop":
        if min(self.size) < 0:
            raise ValueError("a size cannot be negative")
        return self


class Camera(Value):
    at: Vector = (0, 2, 7)
    looks_at: Vector = (0, 1, 0)
    fov: float = Field(default=40, ge=5, le=140)
    """Vertical."""

    @model_validator(mode="after")
    def _can_see(self) -> "Camera":
        if self.at == self.looks_at or self.at[1] <= 0:
            raise ValueError("the camera must be above the floor, and look at some point other than its own")
        return self


class Scene(Value):
    props: tuple[Prop, ...] = Field(default=(), max_length=MAX_OBJECTS)
    camera: Camera = Camera()
    sky: Colour = (176, 204, 228)
    floor: Colour = (168, 164, 152)


class Staging(Value):
    """The scenes that a shot passes through, in order. All have the same props."""

    keys: tuple[Scene, ...] = Field(min_length=1, max_length=64)

    def mask_values(self, names: Sequence[str]) -> list[int]:
        """What these props are numbered in a rendered mask. No names means all."""
        numbers = {prop.name: number for number, prop in enumerate(self.keys[0].props, 1)}
        for name in set(names) - numbers.keys():
            raise InputError(f"The scene has no object '{name}' here. Use any of: {', '.join(numbers)}.")
        return [numbers[name] for name in names or numbers]
