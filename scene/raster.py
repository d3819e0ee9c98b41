"""Draws one scene into a depth buffer.

Everything is done in inverse depth. Over the pixels of a plane that is linear, and over those of a sphere or cylinder
it is the root of a quadratic, so each surface is exact and costs a few array operations within its own bounding box.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image

from ..media.images import Picture, Size
from ..state.scene import Scene
from .camera import NEAR, Lens
from .ground import LIGHT, paint_ground
from .solids import CORNERS, Solid, solids_of

_FACES = [(axis, side, CORNERS[CORNERS[:, axis] == side]) for axis in range(3) for side in (-1, 1)]
_FLAT_FACES = {"box": _FACES, "cylinder": _FACES[2:4], "sphere": []}
_OVERLAP = 1.0001
"""Faces are this much too large, so that rounding leaves no crack between them."""

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Rendered:
    colour: np.ndarray
    """Height x width x RGB."""
    depth: np.ndarray
    """Metres along the camera's axis; infinite for the sky."""
    mask: np.ndarray
    """0 for floor and sky, else one more than the prop's index."""
    intrinsics: np.ndarray
    camera_to_world: np.ndarray

    def picture(self) -> Picture:
        return Image.fromarray(self.colour)


def render(scene: Scene, size: Size) -> Rendered:
    lens = Lens.of(scene.camera, size)
    solids = [(number, solid) for number, prop in enumerate(scene.props, 1) for solid in solids_of(prop)]
    buffers = _Buffers(lens, *paint_ground(scene, lens, [solid for _, solid in solids]))
    with np.errstate(divide="ignore", invalid="ignore"):
        for number, solid in solids:
            buffers.draw(solid, number)
        depth = 1 / buffers.nearness
    # One sample to a pixel leaves stairs on the edges. Depth and masks stay exact.
    colour = cv2.GaussianBlur(buffers.colour, (3, 3), 0)
    return Rendered(colour, depth, buffers.mask, lens.intrinsics, lens.camera_to_world)


@lru_cache(maxsize=1024)
def _shades(colour: tuple[int, ...], glow: bool) -> np.ndarray:
    """From facing away from the sun (0) to facing it (255)."""
    facing = np.linspace(-1, 1, 256)[:, None]
    light = 0.94 + 0.06 * facing if glow else 0.62 + 0.14 * facing + 0.3 * np.maximum(facing, 0)
    return (np.array(colour) * light).clip(0, 255).astype(np.uint8)


def _linear(terms: np.ndarray, window: Window) -> np.ndarray:
    """a x + b y + c over a window's pixels."""
    (rows, columns), (a, b, c) = window, terms
    across = (a * np.arange(columns.start, columns.stop) + b * rows.start + c).astype(np.float32)
    return across + (b * np.arange(rows.stop - rows.start)).astype(np.float32)[:, None]


class _Buffers:
    def __init__(self, lens: Lens, colour: np.ndarray, nearness: np.ndarray) -> None:
        self.lens, self.colour, self.nearness = lens, colour, nearness
        self.mask = np.zeros(nearness.shape, np.uint8)

    def draw(self, solid: Solid, number: int) -> None:
        project = self.lens.projection[:, :3] @ solid.axes
        centre = self.lens.projection[:, :3] @ solid.centre + self.lens.projection[:, 3]
        window = self._window(CORNERS @ project.T + centre)
        if window is None:
            return
        # The camera and its rays, in the space where the solid is a unit one.
        eye, rays = solid.inverse @ (self.lens.origin - solid.centre), solid.inverse @ self.lens.rays
        sun = solid.inverse @ LIGHT * np.sqrt((solid.axes**2).sum(axis=0))
        shades = _shades(solid.colour, solid.glow)
        if solid.kind != "box":
            self._curved(solid.kind == "cylinder", window, eye, rays, sun, shades, number)
        for axis, side, corners in _FLAT_FACES[solid.kind]:
            if eye[axis] * side > 1 and (window := self._window(corners @ project.T + centre)):
                plane = rays[axis] / (side - eye[axis])
                nearness = _linear(plane, window)
                # Where each ray meets the plane, along the face's two sides, times its nearness.
                u, v = (np.abs(_linear((rays[i] + eye[i] * plane) / _OVERLAP, window)) for i in range(3) if i != axis)
                reach = np.maximum(u, v) if solid.kind == "box" else cv2.magnitude(u, v)
                shade = shades[None, None, round(127.5 + 127 * side * sun[axis])]
                paint = cv2.resize(shade, nearness.shape[::-1], interpolation=cv2.INTER_NEAREST)
                self._write(window, nearness, reach <= nearness, paint, number)

    def _window(self, points: np.ndarray) -> Window | None:
        """The pixels that projected points can cover."""
        width, height = self.lens.size
        depths = points[:, 2].tolist()
        if max(depths) < NEAR:
            return None
        if min(depths) < NEAR:
            return slice(0, height), slice(0, width)
        xs, ys = (points[:, :2] / points[:, 2:]).T.tolist()
        left, right = max(0, int(min(xs))), min(width, int(max(xs)) + 2)
        top, bottom = max(0, int(min(ys))), min(height, int(max(ys)) + 2)
        return (slice(top, bottom), slice(left, right)) if left < right and top < bottom else None

    def _curved(
        self,
        tube: bool,
        window: Window,
        eye: np.ndarray,
        rays: np.ndarray,
        sun: np.ndarray,
        shades: np.ndarray,
        number: int,
    ) -> None:
        rows, columns = window
        # Measured from the window's middle, which keeps the quadratic well within float32.
        x, y = (columns.start + columns.stop) / 2, (rows.start + rows.stop) / 2
        recentre = np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])
        xs = np.arange(columns.start - x, columns.stop - x, dtype=np.float32)
        ys = np.arange(rows.start - y, rows.stop - y, dtype=np.float32)[:, None]

        round_axes = slice(None, None, 2 if tube else 1)
        origin, directions = eye[round_axes], rays[round_axes]
        outside = origin @ origin - 1
        if outside <= 0:
            return
        towards = -origin @ directions / outside
        quadratic = np.outer(towards, towards) - directions.T @ directions / outside
        (xx, xy, x1), (_, yy, y1), (_, _, one) = (recentre.T @ quadratic @ recentre).tolist()
        nearness = (2 * xy * ys) * xs
        nearness += (xx * xs + 2 * x1) * xs
        nearness += (yy * ys + 2 * y1) * ys + one
        np.sqrt(nearness, out=nearness)  # NaN where the ray misses, which fails every comparison below.
        nearness += _linear(towards, window)
        covered = np.abs(_linear(rays[1], window) / nearness + float(eye[1])) <= 1 if tube else nearness > 0
        facing = _linear(127 * sun[round_axes] @ directions, window) / nearness
        facing += float(127.5 + 127 * sun[round_axes] @ origin)
        self._write(window, nearness, covered, shades.take(cv2.convertScaleAbs(facing), axis=0), number)

    def _write(self, window: Window, nearness: np.ndarray, covered: np.ndarray, paint: np.ndarray, number: int) -> None:
        nearer = ((nearness > self.nearness[window]) & covered).view(np.uint8)
        cv2.copyTo(nearness, nearer, self.nearness[window])
        cv2.copyTo(paint, nearer, self.colour[window])
        cv2.copyTo(nearer * np.uint8(number), nearer, self.mask[window])
