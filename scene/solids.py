"""Props as placed unit solids: the cube, ball and upright cylinder that span -1 to 1."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from ..state.scene import Colour, Prop, Vector

SolidKind = Literal["box", "sphere", "cylinder"]

_EYES = (40, 36, 44)
_THINNEST = 1e-3

_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_RING = np.column_stack([np.cos(_ANGLES), np.zeros(32), np.sin(_ANGLES)])
CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
HULLS: dict[SolidKind, np.ndarray] = {
    "box": CORNERS,
    "cylinder": np.vstack([_RING[::2] + np.array([0, y, 0]) for y in (-1, 1)]),
    "sphere": np.vstack([_RING[::2] * math.cos(a) + np.array([0, math.sin(a), 0]) for a in np.linspace(-1.3, 1.3, 7)]),
}
"""Points whose convex hull is about the solid's."""


@dataclass(frozen=True, eq=False)
class Solid:
    kind: SolidKind
    axes: np.ndarray
    """Columns are its half-sides in the world."""
    centre: np.ndarray
    inverse: np.ndarray
    colour: tuple[int, ...]
    glow: bool

    def place(self, points: np.ndarray) -> np.ndarray:
        return points @ self.axes.T + self.centre


def _rotation(turn: Vector) -> np.ndarray:
    (cx, cy, cz), (sx, sy, sz) = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    about_x = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    return about_y @ about_x @ np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]])


_Piece = tuple[SolidKind, np.ndarray, np.ndarray, Colour]


def _figure(prop: Prop) -> list[_Piece]:
    """In proportion to its height."""
    legs = (prop.colour[0] * 0.55, prop.colour[1] * 0.55, prop.colour[2] * 0.55)
    pieces: list[_Piece] = [
        ("cylinder", np.diag([0.135, 0.2, 0.1]), np.array([0, 0.55, 0]), prop.colour),
        ("sphere", np.eye(3) * 0.125, np.array([0, 0.875, 0]), prop.head),
    ]
    for side in (-1, 1):
        swing = _rotation((-prop.arms, 0, 6 * side))
        arm = np.array([0.172 * side, 0.72, 0]) + swing @ (0, -0.15, 0)
        pieces += [
            ("cylinder", np.diag([0.055, 0.18, 0.055]), np.array([0.068 * side, 0.18, 0]), legs),
            ("cylinder", swing @ np.diag([0.038, 0.17, 0.038]), arm, prop.colour),
            ("sphere", np.eye(3) * 0.017, np.array([0.045 * side, 0.89, 0.11]), _EYES),
        ]
    return [(kind, axes * prop.size[1], centre * prop.size[1], colour) for kind, axes, centre, colour in pieces]


@lru_cache(maxsize=1024)
def solids_of(prop: Prop) -> tuple[Solid, ...]:
    if not prop.visible or min(prop.size) < _THINNEST:
        return ()
    half = np.array(prop.size) / 2
    pieces = _figure(prop) if prop.shape == "figure" else [(prop.shape, np.diag(half), half * (0, 1, 0), prop.colour)]
    rotation, pivot = _rotation(prop.turn), np.array(prop.pivot)
    solids = []
    for kind, axes, centre, colour in pieces:
        placed, middle = rotation @ axes, rotation @ (centre - pivot) + pivot + prop.at
        solids.append(Solid(kind, placed, middle, np.linalg.inv(placed), tuple(map(round, colour)), prop.glow))
    return tuple(solids)
