"""Renders one scene to colour, depth and an object mask, with a depth buffer.

Everything is done in inverse depth. Over the pixels of a plane that is linear, and over those of a sphere or cylinder
it is the root of a quadratic, so each surface is exact and costs a few array operations within its own bounding box.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from ..media.images import Picture, Size
from ..state.scene import Scene
from .background import SUN_DIRECTION, paint_background
from .camera import NEAR_PLANE, PinholeCamera
from .solids import CUBE_CORNERS, Solid, SolidKind, solids_of

_FACE_OVERLAP = 1.0001
"""Faces are this much too large, so that rounding leaves no crack between them."""
_SHADE_MIDDLE = 127.5
_SHADE_RANGE = 127
"""A surface's index among the 256 shades is the middle plus the range times the cosine of its angle to the sun."""
_Y_AXIS = 1


@dataclass(frozen=True)
class RenderedFrame:
    """One rendered image, with its depth, its object mask and the camera that took it."""

    colour: np.ndarray
    """Height x width x RGB."""
    depth: np.ndarray
    """Metres along the camera's axis; infinite for the sky."""
    mask: np.ndarray
    """0 for floor and sky, else one more than the prop's index."""
    intrinsics: np.ndarray
    camera_to_world: np.ndarray

    def picture(self) -> Picture:
        """Returns the colour image as a Pillow image."""
        return Image.fromarray(self.colour)


def render(scene: Scene, size: Size) -> RenderedFrame:
    """Renders a scene as its camera sees it."""
    camera = PinholeCamera.from_camera(scene.camera, size)
    solids: list[Solid] = []
    mask_values: list[int] = []
    for mask_value, prop in enumerate(scene.props, 1):
        for solid in solids_of(prop):
            solids.append(solid)
            mask_values.append(mask_value)

    background, inverse_depth = paint_background(scene, camera, solids)
    buffers = _FrameBuffers(background, inverse_depth)
    with np.errstate(divide="ignore", invalid="ignore"):
        for solid, mask_value in zip(solids, mask_values, strict=True):
            for patch in _SolidView(solid, camera).patches():
                buffers.draw(patch, mask_value)
        depth = 1 / buffers.inverse_depth
    # One sample to a pixel leaves stairs on the edges. Depth and masks stay exact.
    colour = cv2.GaussianBlur(buffers.colour, (3, 3), 0)
    return RenderedFrame(colour, depth, buffers.mask, camera.intrinsics, camera.camera_to_world)


class _Window(NamedTuple):
    """A rectangle of pixels. It can be used as an index into an image."""

    rows: slice
    columns: slice


class _Patch(NamedTuple):
    """One surface as the camera sees it. Each array has the window's shape."""

    window: _Window
    inverse_depth: np.ndarray
    covered: np.ndarray
    """Which pixels the surface covers."""
    colour: np.ndarray


class _Face(NamedTuple):
    """The flat face of a unit solid that lies at `side` (-1 or 1) along `axis`."""

    axis: int
    side: int
    corners: np.ndarray


def _faces_along(axis: int) -> list[_Face]:
    return [_Face(axis, side, CUBE_CORNERS[CUBE_CORNERS[:, axis] == side]) for side in (-1, 1)]


_FLAT_FACES: dict[SolidKind, list[_Face]] = {
    "box": [*_faces_along(0), *_faces_along(1), *_faces_along(2)],
    "cylinder": _faces_along(_Y_AXIS),
    "sphere": [],
}
_CURVED_AXES: dict[SolidKind, slice] = {"sphere": slice(None), "cylinder": slice(None, None, 2)}
"""The axes in which a solid is round: all three, or x and z."""


class _FrameBuffers:
    """The image so far. Each pixel holds the nearest surface that has been drawn on it."""

    def __init__(self, colour: np.ndarray, inverse_depth: np.ndarray) -> None:
        self.colour = colour
        self.inverse_depth = inverse_depth
        self.mask = np.zeros(inverse_depth.shape, np.uint8)

    def draw(self, patch: _Patch, mask_value: int) -> None:
        window = patch.window
        is_nearer = patch.inverse_depth > self.inverse_depth[window]
        write_mask = (is_nearer & patch.covered).view(np.uint8)
        cv2.copyTo(patch.inverse_depth, write_mask, self.inverse_depth[window])
        cv2.copyTo(patch.colour, write_mask, self.colour[window])
        cv2.copyTo(write_mask * np.uint8(mask_value), write_mask, self.mask[window])


class _SolidView:
    """Works out how one solid looks to the camera."""

    def __init__(self, solid: Solid, camera: PinholeCamera) -> None:
        self._kind = solid.kind
        self._image_size = camera.size
        self._shades = _shades(solid.colour, solid.glow)
        self._projected_axes = camera.projection[:, :3] @ solid.axes
        self._projected_centre = camera.projection[:, :3] @ solid.centre + camera.projection[:, 3]
        # The camera, its rays and the sun, in the space where the solid is a unit one.
        self._eye = solid.inverse_axes @ (camera.position - solid.centre)
        self._rays = solid.inverse_axes @ camera.pixel_to_ray
        half_sides = np.sqrt((solid.axes**2).sum(axis=0))
        self._sun = solid.inverse_axes @ SUN_DIRECTION * half_sides

    def patches(self) -> list[_Patch]:
        """Returns the surfaces of the solid that face the camera."""
        window = self._bounding_window(CUBE_CORNERS)
        if window is None:
            return []
        patches = []
        if self._kind in _CURVED_AXES:
            patches.append(self._curved_surface(window))
        for face in _FLAT_FACES[self._kind]:
            patches.append(self._flat_face(face))
        return [patch for patch in patches if patch is not None]

    def _bounding_window(self, unit_points: np.ndarray) -> _Window | None:
        """Returns the pixels that the hull of these points can cover, or None if it is out of view."""
        width, height = self._image_size
        projected = unit_points @ self._projected_axes.T + self._projected_centre
        depths = projected[:, 2].tolist()
        if max(depths) < NEAR_PLANE:
            return None
        if min(depths) < NEAR_PLANE:
            # Part of it is behind the camera, so its projection has no bounds.
            return _Window(rows=slice(0, height), columns=slice(0, width))
        xs, ys = (projected[:, :2] / projected[:, 2:]).T.tolist()
        left = max(0, int(min(xs)))
        right = min(width, int(max(xs)) + 2)
        top = max(0, int(min(ys)))
        bottom = min(height, int(max(ys)) + 2)
        if left >= right or top >= bottom:
            return None
        return _Window(rows=slice(top, bottom), columns=slice(left, right))

    def _flat_face(self, face: _Face) -> _Patch | None:
        """Returns a side of a box or a cap of a cylinder, or None if it cannot be seen."""
        faces_camera = self._eye[face.axis] * face.side > 1
        if not faces_camera:
            return None
        window = self._bounding_window(face.corners)
        if window is None:
            return None
        plane = self._rays[face.axis] / (face.side - self._eye[face.axis])
        inverse_depth = _evaluate_linear(plane, window)

        # How far from the face's centre each ray meets the plane, along the face's two sides, times its inverse depth.
        offsets = []
        for axis in range(3):
            if axis != face.axis:
                coefficients = (self._rays[axis] + self._eye[axis] * plane) / _FACE_OVERLAP
                offsets.append(np.abs(_evaluate_linear(coefficients, window)))
        u, v = offsets
        distance = np.maximum(u, v) if self._kind == "box" else cv2.magnitude(u, v)

        shade = round(_SHADE_MIDDLE + _SHADE_RANGE * face.side * self._sun[face.axis])
        height, width = inverse_depth.shape
        colour = cv2.resize(self._shades[None, None, shade], (width, height), interpolation=cv2.INTER_NEAREST)
        return _Patch(window, inverse_depth, covered=distance <= inverse_depth, colour=colour)

    def _curved_surface(self, window: _Window) -> _Patch | None:
        """Returns the near side of a sphere or of a cylinder's wall, or None if the camera is within its radius."""
        curved_axes = _CURVED_AXES[self._kind]
        eye = self._eye[curved_axes]
        rays = self._rays[curved_axes]
        clearance = eye @ eye - 1
        if clearance <= 0:
            return None

        # A ray meets the surface where |eye + ray / w| = 1. The larger root w is the nearer hit's inverse depth.
        linear_term = -eye @ rays / clearance
        discriminant = np.outer(linear_term, linear_term) - rays.T @ rays / clearance
        inverse_depth = _evaluate_quadratic(discriminant, window)
        np.sqrt(inverse_depth, out=inverse_depth)  # NaN where the ray misses, which fails every comparison below.
        inverse_depth += _evaluate_linear(linear_term, window)

        if self._kind == "cylinder":
            hit_height = _evaluate_linear(self._rays[_Y_AXIS], window) / inverse_depth + float(self._eye[_Y_AXIS])
            covered = np.abs(hit_height) <= 1
        else:
            covered = inverse_depth > 0

        # On a unit solid, the point that is hit is also the surface's normal.
        sun = _SHADE_RANGE * self._sun[curved_axes]
        shade = _evaluate_linear(sun @ rays, window) / inverse_depth
        shade += float(_SHADE_MIDDLE + sun @ eye)
        colour = self._shades.take(cv2.convertScaleAbs(shade), axis=0)
        return _Patch(window, inverse_depth, covered, colour)


@lru_cache(maxsize=1024)
def _shades(colour: tuple[int, ...], glow: bool) -> np.ndarray:
    """Returns 256 shades of a colour, from facing away from the sun to facing it."""
    sun_cosine = np.linspace(-1, 1, 256)[:, None]
    if glow:
        brightness = 0.94 + 0.06 * sun_cosine
    else:
        ambient = 0.62 + 0.14 * sun_cosine
        direct = 0.3 * np.maximum(sun_cosine, 0)
        brightness = ambient + direct
    return (np.array(colour) * brightness).clip(0, 255).astype(np.uint8)


def _evaluate_linear(coefficients: np.ndarray, window: _Window) -> np.ndarray:
    """Returns a x + b y + c for each pixel (x, y) of the window."""
    a, b, c = coefficients
    rows, columns = window
    top_row = a * np.arange(columns.start, columns.stop) + b * rows.start + c
    row_offsets = b * np.arange(rows.stop - rows.start)
    return top_row.astype(np.float32) + row_offsets.astype(np.float32)[:, None]


def _evaluate_quadratic(matrix: np.ndarray, window: _Window) -> np.ndarray:
    """Returns p M p for each pixel p = (x, y, 1) of the window, where M is a symmetric 3x3 matrix."""
    rows, columns = window
    # Pixels are measured from the window's middle, which keeps the terms well within float32.
    middle_x = (columns.start + columns.stop) / 2
    middle_y = (rows.start + rows.stop) / 2
    xs = np.arange(columns.start - middle_x, columns.stop - middle_x, dtype=np.float32)
    ys = np.arange(rows.start - middle_y, rows.stop - middle_y, dtype=np.float32)[:, None]
    shift = np.array([[1, 0, middle_x], [0, 1, middle_y], [0, 0, 1]])
    terms = (shift.T @ matrix @ shift).tolist()

    values = (2 * terms[0][1] * ys) * xs
    values += (terms[0][0] * xs + 2 * terms[0][2]) * xs
    values += (terms[1][1] * ys + 2 * terms[1][2]) * ys + terms[2][2]
    return values


# The name that this was released under.
Rendered = RenderedFrame
