"""The sky, and the tiled floor with the solids' shadows on it."""

from collections.abc import Sequence
from functools import cache, lru_cache

import cv2
import numpy as np

from ..state.scene import Scene
from .camera import Lens
from .solids import HULLS, Solid

LIGHT = np.array([-0.42, 0.78, 0.46]) / np.linalg.norm([-0.42, 0.78, 0.46])
"""Towards the sun."""

_REACH, _TEXELS = 16.0, 1024
"""The floor has tiles and shadows this far from the origin, and fades into haze on the way."""
_TO_TEXTURE = np.array([[_TEXELS / 2 / _REACH, 0, _TEXELS / 2], [0, _TEXELS / 2 / _REACH, _TEXELS / 2], [0, 0, 1]])
_LIT, _SHADOW = 100, 60
_SUBPIXEL = 4


@cache
def _tiles() -> np.ndarray:
    """Brightness levels: 0 is deep shade, _LIT the floor's own colour and 255 the haze."""
    metres = (np.arange(_TEXELS) - _TEXELS / 2) * 2 * _REACH / _TEXELS
    chequer = (np.floor(metres)[:, None] + np.floor(metres)) % 2
    haze = np.clip((np.hypot(metres[:, None], metres) / _REACH - 0.35) / 0.63, 0, 1) ** 1.5
    return ((_LIT - 9 * chequer) * (1 - haze) + 255 * haze).round().astype(np.uint8)


@lru_cache(maxsize=1024)
def _shadow(solid: Solid) -> np.ndarray:
    points = solid.place(HULLS[solid.kind])
    fallen = points[:, ::2] - np.maximum(points[:, 1:2], 0) * LIGHT[::2] / LIGHT[1]
    return cv2.convexHull(((fallen * _TO_TEXTURE[0, 0] + _TEXELS / 2) * (1 << _SUBPIXEL)).astype(np.int32))


@lru_cache(maxsize=2)
def _texture(casters: tuple[Solid, ...]) -> np.ndarray:
    shade = np.zeros((_TEXELS, _TEXELS), np.uint8)
    for solid in casters:
        cv2.fillConvexPoly(shade, _shadow(solid), _SHADOW, cv2.LINE_AA, _SUBPIXEL)
    return cv2.subtract(_tiles(), shade)


def paint_ground(scene: Scene, lens: Lens, solids: Sequence[Solid]) -> tuple[np.ndarray, np.ndarray]:
    """Colour and inverse depth. The camera never rolls, so the horizon is level and the floor's depth goes by row."""
    width, height = lens.size
    rows = np.arange(height)
    slope = lens.rays[1, 1] * rows + lens.rays[1, 2] + lens.rays[1, 0] * (width - 1) / 2
    horizon = int((slope >= -1e-6).sum())
    nearness = np.empty((height, width), np.float32)
    nearness[:] = np.maximum(-slope / lens.origin[1], 0)[:, None]

    sky, floor = np.array(scene.sky), np.array(scene.floor)
    haze = 0.55 * sky + 0.35 * floor + 22
    colour = np.empty((height, width, 3), np.uint8)
    if horizon:
        rise = np.clip(slope[:horizon, None] * 4, 0, 1)
        column = (haze + (sky - haze) * rise).round().astype(np.uint8)[:, None]
        colour[:horizon] = cv2.resize(column, (width, horizon), interpolation=cv2.INTER_NEAREST)
    if horizon < height:
        below = np.array([[1, 0, 0], [0, 1, horizon], [0, 0, 1]])
        to_texture = _TO_TEXTURE @ np.linalg.inv(lens.projection[:, (0, 2, 3)]) @ below
        texture = _texture(tuple(solid for solid in solids if not solid.glow))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        levels = cv2.warpPerspective(texture, to_texture, (width, height - horizon), flags=flags, borderValue=255)
        stops = np.array([floor * 0.45, floor, haze])
        ramp = np.column_stack([np.interp(np.arange(256), (0, _LIT, 255), channel) for channel in stops.T])
        colour[horizon:] = cv2.applyColorMap(levels, ramp.round().astype(np.uint8)[:, None])
    return colour, nearness
