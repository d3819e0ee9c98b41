"""Defines a 3D scene at one moment, and the sequence of scenes that stages a shot.

Lengths are in metres and angles in degrees. The y axis points up, and the floor is at y = 0.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from ..errors import InputError
from .values import Value

MAX_OBJECTS = 200
MAX_PATH_FRAMES = 4000

Number = Annotated[float, Field(ge=-1e4, le=1e4)]
Vector = tuple[Number, Number, Number]
Channel = Annotated[float, Field(ge=0, le=255)]
Colour = tuple[Channel, Channel, Channel]
Shape = Literal["box", "sphere", "cylinder", "figure"]


class Prop(Value):
    """One object in a scene: a simple solid, or a figure that stands for a person."""

    name: str
    shape: Shape = "box"
    at: Vector = (0, 0, 0)
    """The middle of its base."""
    size: Vector = (1, 1, 1)
    turn: Vector = (0, 0, 0)
    """Its rotation about the x, y and z axes. They are applied in the order z, x, y."""
    pivot: Vector = (0, 0, 0)
    """The point that it turns about, measured from `at`."""
    colour: Colour = (180, 180, 180)
    head: Colour = (238, 200, 170)
    """The colour of the head, if it is a figure."""
    glow: bool = False
    """Whether it is drawn unshaded, as a light is."""
    arms: Number = 0
    """How far a figure's arms are raised. Unturned, it faces +z."""
    visible: bool = True

    @model_validator(mode="after")
    def _has_a_size(self) -> "Prop":
        if min(self.size) < 0:
            raise ValueError("a size cannot be negative")
        return self


class Camera(Value):
    """The position that a scene is seen from, and the point that is in the middle of the picture."""

    at: Vector = (0, 2, 7)
    looks_at: Vector = (0, 1, 0)
    fov: float = Field(default=40, ge=5, le=140)
    """The vertical field of view."""

    @model_validator(mode="after")
    def _can_see(self) -> "Camera":
        _, height, _ = self.at
        if self.at == self.looks_at or height <= 0:
            raise ValueError("the camera must be above the floor, and look at some point other than its own")
        return self


class Scene(Value):
    """The props, the camera and the colours of the sky and the floor, at one moment."""

    props: tuple[Prop, ...] = Field(default=(), max_length=MAX_OBJECTS)
    camera: Camera = Camera()
    sky: Colour = (176, 204, 228)
    floor: Colour = (168, 164, 152)


class Staging(Value):
    """The scenes that a shot passes through, in order. All have the same props."""

    keys: tuple[Scene, ...] = Field(min_length=1, max_length=64)
    """The keyframes."""
    camera_path: tuple[Camera, ...] = Field(default=(), max_length=MAX_PATH_FRAMES)
    """The camera of each frame, in place of one eased move. A clip with more frames holds the last."""

    @model_serializer(mode="wrap")
    def _without_an_empty_path(self, serialize: SerializerFunctionWrapHandler) -> Any:
        """Cache keys are digests of this JSON, and those of stagings without a path must stay as they were released."""
        fields = serialize(self)
        if not self.camera_path:
            fields.pop("camera_path", None)
        return fields

    def mask_values(self, names: Sequence[str]) -> list[int]:
        """Returns the values that the props with these names have in a rendered mask. No names means all props."""
        values_by_name = {prop.name: value for value, prop in enumerate(self.keys[0].props, 1)}
        if not names:
            return list(values_by_name.values())
        unknown = [name for name in names if name not in values_by_name]
        if unknown:
            raise InputError(f"The scene has no object '{unknown[0]}' here. Use any of: {', '.join(values_by_name)}.")
        return [values_by_name[name] for name in names]
