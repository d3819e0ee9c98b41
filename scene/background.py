"""Paints what is behind a scene's props: the sky, and the tiled floor with the props' shadows on it.

The floor is a top-down texture of brightness levels, which is warped into the camera's view and then coloured.
"""

from collections.abc import Sequence
from functools import cache, lru_cache

import cv2
import numpy as np

from ..state.scene import Scene
from .camera import PinholeCamera
from .solids import HULL_POINTS, Solid

SUN_DIRECTION = np.array([-0.42, 0.78, 0.46]) / np.linalg.norm([-0.42, 0.78, 0.46])
"""The unit vector towards the sun."""

_FLOOR_RADIUS = 16.0
"""The floor has tiles and shadows this many metres from the origin, and fades into haze on the way."""
_HAZE_START = 0.35
_HAZE_WIDTH = 0.63
"""Where the fade begins and how long it takes, as shares of the floor's radius."""
_TEXTURE_SIDE = 1024
_TEXTURE_CENTRE = _TEXTURE_SIDE / 2
_TEXELS_PER_METRE = _TEXTURE_CENTRE / _FLOOR_RADIUS
_FLOOR_TO_TEXTURE = np.array(
    [[_TEXELS_PER_METRE, 0, _TEXTURE_CENTRE], [0, _TEXELS_PER_METRE, _TEXTURE_CENTRE], [0, 0, 1]]
)
_SUBPIXEL_BITS = 4
_LEAST_CORNER_DEPTH = 1e-5
_TEXTURE_NUDGE = np.array([[1, 0, 0.1], [0, 1, 0.037], [0, 0, 1]])
"""It moves the texture by too little to see, and at an angle that no round heading has."""

# The texture's brightness levels. Level 0 is deep shade.
_FLOOR_LEVEL = 100
_HAZE_LEVEL = 255
_DARK_TILE_DROP = 9
_SHADOW_DROP = 60
_DEEP_SHADE_BRIGHTNESS = 0.45


def paint_background(scene: Scene, camera: PinholeCamera, solids: Sequence[Solid]) -> tuple[np.ndarray, np.ndarray]:
    """Returns the colour and the inverse depth of the sky and the floor.

    The camera never rolls, so the horizon is level and the floor's depth is the same along each row.
    """
    width, height = camera.size
    rise_per_column, rise_per_row, rise_at_corner = camera.pixel_to_ray[1]
    ray_slopes = rise_per_row * np.arange(height) + rise_at_corner + rise_per_column * (width - 1) / 2
    horizon_row = int(np.count_nonzero(ray_slopes >= -1e-6))

    camera_height = camera.position[1]
    inverse_depth = np.empty((height, width), np.float32)
    inverse_depth[:] = np.maximum(-ray_slopes / camera_height, 0)[:, None]

    colour = np.empty((height, width, 3), np.uint8)
    if horizon_row > 0:
        colour[:horizon_row] = _paint_sky(scene, ray_slopes[:horizon_row], width)
    if horizon_row < height:
        colour[horizon_row:] = _paint_floor(scene, camera, solids, horizon_row)
    return colour, inverse_depth


def _haze_colour(scene: Scene) -> np.ndarray:
    """Returns the colour in which the sky and the floor meet: a lightened mix of the two."""
    return 0.55 * np.array(scene.sky) + 0.35 * np.array(scene.floor) + 22


def _paint_sky(scene: Scene, ray_slopes: np.ndarray, width: int) -> np.ndarray:
    """Returns the rows above the horizon, which clear from haze to the sky's own colour."""
    haze = _haze_colour(scene)
    clearness = np.clip(ray_slopes[:, None] * 4, 0, 1)
    row_colours = haze + (np.array(scene.sky) - haze) * clearness
    column = row_colours.round().astype(np.uint8)[:, None]
    return cv2.resize(column, (width, len(ray_slopes)), interpolation=cv2.INTER_NEAREST)


def _paint_floor(scene: Scene, camera: PinholeCamera, solids: Sequence[Solid], horizon_row: int) -> np.ndarray:
    """Returns the rows from the horizon down."""
    width, height = camera.size
    shift_to_horizon = np.array([[1, 0, 0], [0, 1, horizon_row], [0, 0, 1]])
    # On the floor y is 0, so the projection needs only its other columns.
    floor_to_pixel = camera.projection[:, (0, 2, 3)]
    pixel_to_texture = _FLOOR_TO_TEXTURE @ np.linalg.inv(floor_to_pixel) @ shift_to_horizon
    corner_depth = floor_to_pixel[2] @ (-_FLOOR_RADIUS, -_FLOOR_RADIUS, 1)
    if abs(corner_depth) < _LEAST_CORNER_DEPTH:
        # OpenCV's IPP code paints nothing if the texture's corner is exactly abreast of the camera.
        pixel_to_texture = _TEXTURE_NUDGE @ pixel_to_texture
    shadow_casters = tuple(solid for solid in solids if not solid.glow)
    levels = cv2.warpPerspective(
        _shadowed_tiles(shadow_casters),
        pixel_to_texture,
        (width, height - horizon_row),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=_HAZE_LEVEL,
    )
    return cv2.applyColorMap(levels, _floor_colour_map(scene))


def _floor_colour_map(scene: Scene) -> np.ndarray:
    """Returns the colour of each of the texture's 256 brightness levels."""
    floor = np.array(scene.floor)
    stop_levels = (0, _FLOOR_LEVEL, _HAZE_LEVEL)
    stop_colours = np.array([floor * _DEEP_SHADE_BRIGHTNESS, floor, _haze_colour(scene)])
    channels = [np.interp(np.arange(256), stop_levels, channel) for channel in stop_colours.T]
    return np.column_stack(channels).round().astype(np.uint8)[:, None]


@cache
def _tiles() -> np.ndarray:
    """Returns the texture of the bare floor: a chequerboard of one-metre tiles that fades into haze."""
    metres = (np.arange(_TEXTURE_SIDE) - _TEXTURE_CENTRE) / _TEXELS_PER_METRE
    tile_index = np.floor(metres)
    is_dark = (tile_index[:, None] + tile_index) % 2 == 1
    tile_levels = np.where(is_dark, _FLOOR_LEVEL - _DARK_TILE_DROP, _FLOOR_LEVEL)
    distance = np.hypot(metres[:, None], metres) / _FLOOR_RADIUS
    haze = np.clip((distance - _HAZE_START) / _HAZE_WIDTH, 0, 1) ** 1.5
    levels = tile_levels * (1 - haze) + _HAZE_LEVEL * haze
    return levels.round().astype(np.uint8)


@lru_cache(maxsize=2)
def _shadowed_tiles(shadow_casters: tuple[Solid, ...]) -> np.ndarray:
    shadows = np.zeros((_TEXTURE_SIDE, _TEXTURE_SIDE), np.uint8)
    for solid in shadow_casters:
        cv2.fillConvexPoly(shadows, _shadow_outline(solid), _SHADOW_DROP, cv2.LINE_AA, _SUBPIXEL_BITS)
    return cv2.subtract(_tiles(), shadows)


@lru_cache(maxsize=1024)
def _shadow_outline(solid: Solid) -> np.ndarray:
    """Returns the polygon that a solid shades, in the texture's fixed-point coordinates."""
    points = solid.to_world(HULL_POINTS[solid.kind])
    heights = np.maximum(points[:, 1:2], 0)
    # `::2` picks x and z.
    on_floor = points[:, ::2] - heights * SUN_DIRECTION[::2] / SUN_DIRECTION[1]
    texels = on_floor * _TEXELS_PER_METRE + _TEXTURE_CENTRE
    return cv2.convexHull((texels * 2**_SUBPIXEL_BITS).astype(np.int32))
