"""Breaks each prop into the simple solids that the renderer can draw.

A solid is a unit cube, sphere or upright cylinder, spanning -1 to 1, that has been scaled, rotated and moved.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..state.scene import Colour, Prop, Vector

SolidKind = Literal["box", "sphere", "cylinder"]

_MIN_THICKNESS = 1e-3
"""A prop that is thinner than this, in metres, is not drawn."""
_EYE_COLOUR = (40, 36, 44)
_LEG_BRIGHTNESS = 0.55
_ARM_SPREAD_DEGREES = 6


def _ring(radius: float, height: float) -> np.ndarray:
    """Returns 16 points on a level circle round the y axis."""
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    return np.column_stack([np.cos(angles) * radius, np.full_like(angles, height), np.sin(angles) * radius])


CUBE_CORNERS = np.array(list(product((-1, 1), repeat=3)), float)
_SPHERE_LATITUDES = np.linspace(-1.3, 1.3, 7)
HULL_POINTS: dict[SolidKind, np.ndarray] = {
    "box": CUBE_CORNERS,
    "cylinder": np.vstack([_ring(radius=1, height=-1), _ring(radius=1, height=1)]),
    "sphere": np.vstack([_ring(math.cos(latitude), math.sin(latitude)) for latitude in _SPHERE_LATITUDES]),
}
"""For each unit solid, points whose convex hull is close to its shape."""


@dataclass(frozen=True, eq=False)
class Solid:
    """A unit solid that has been placed in the world."""

    kind: SolidKind
    axes: np.ndarray
    """3x3. Its columns are the solid's half-sides in the world."""
    centre: np.ndarray
    inverse_axes: np.ndarray
    colour: tuple[int, ...]
    glow: bool

    def to_world(self, points: np.ndarray) -> np.ndarray:
        """Returns where points of the unit solid are in the world."""
        return points @ self.axes.T + self.centre


class _Part(NamedTuple):
    """A solid in its prop's own coordinates, before the prop is rotated and moved."""

    kind: SolidKind
    axes: np.ndarray
    centre: np.ndarray
    colour: Colour


@lru_cache(maxsize=1024)
def solids_of(prop: Prop) -> tuple[Solid, ...]:
    """Returns the solids that make up a prop. An invisible or flat prop has none."""
    if not prop.visible or min(prop.size) < _MIN_THICKNESS:
        return ()
    rotation = _rotation_matrix(prop.turn)
    pivot = np.array(prop.pivot)
    solids = []
    for part in _parts(prop):
        axes = rotation @ part.axes
        centre = rotation @ (part.centre - pivot) + pivot + prop.at
        colour = tuple(round(channel) for channel in part.colour)
        solids.append(Solid(part.kind, axes, centre, np.linalg.inv(axes), colour, prop.glow))
    return tuple(solids)


@lru_cache(maxsize=1024)
def _rotation_matrix(degrees: Vector) -> np.ndarray:
    """Returns the rotation by these angles about x, y and z, which are applied in the order z, x, y."""
    about_x, about_y, about_z = degrees
    return Rotation.from_euler("zxy", [about_z, about_x, about_y], degrees=True).as_matrix()


def _parts(prop: Prop) -> list[_Part]:
    if prop.shape == "figure":
        height = prop.size[1]
        return [_Part(part.kind, part.axes * height, part.centre * height, part.colour) for part in _unit_figure(prop)]
    half_size = np.array(prop.size) / 2
    centre = np.array([0, half_size[1], 0])
    return [_Part(prop.shape, np.diag(half_size), centre, prop.colour)]


def _unit_figure(prop: Prop) -> list[_Part]:
    """Returns the parts of a person who is one metre tall and faces +z."""
    torso = _Part("cylinder", np.diag([0.135, 0.2, 0.1]), np.array([0, 0.55, 0]), prop.colour)
    head = _Part("sphere", np.eye(3) * 0.125, np.array([0, 0.875, 0]), prop.head)
    red, green, blue = (channel * _LEG_BRIGHTNESS for channel in prop.colour)
    parts = [torso, head]
    for side in (-1, 1):
        leg = _Part("cylinder", np.diag([0.055, 0.18, 0.055]), np.array([0.068 * side, 0.18, 0]), (red, green, blue))
        swing = _rotation_matrix((-prop.arms, 0, _ARM_SPREAD_DEGREES * side))
        shoulder = np.array([0.172 * side, 0.72, 0])
        elbow = shoulder + swing @ (0, -0.15, 0)
        arm = _Part("cylinder", swing @ np.diag([0.038, 0.17, 0.038]), elbow, prop.colour)
        eye = _Part("sphere", np.eye(3) * 0.017, np.array([0.045 * side, 0.89, 0.11]), _EYE_COLOUR)
        parts += [leg, arm, eye]
    return parts
