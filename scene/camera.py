"""The matrices of a pinhole camera, in OpenCV's convention: x right, y down, z forward."""

import math
from dataclasses import dataclass

import numpy as np

from ..media.images import Size
from ..state.scene import Camera

NEAR_PLANE = 0.05
"""The least depth, in metres, at which a point can be projected."""


@dataclass(frozen=True)
class PinholeCamera:
    """A scene's camera as matrices, for one image size."""

    size: Size
    intrinsics: np.ndarray
    camera_to_world: np.ndarray
    projection: np.ndarray
    """3x4: a world point to (x z, y z, z), with pixel centres at whole numbers."""
    pixel_to_ray: np.ndarray
    """3x3: a pixel (x, y, 1) to the world direction that gains one unit of depth."""

    @property
    def position(self) -> np.ndarray:
        """Returns where the camera is in the world."""
        return self.camera_to_world[:3, 3]

    @classmethod
    def from_camera(cls, camera: Camera, size: Size) -> "PinholeCamera":
        """Computes the matrices with which `camera` takes an image of `size`."""
        camera_to_world = look_at(camera)
        intrinsics = _intrinsics(camera.fov, size)
        projection = intrinsics @ np.linalg.inv(camera_to_world)[:3]
        return cls(size, intrinsics, camera_to_world, projection, pixel_to_ray=np.linalg.inv(projection[:, :3]))


def look_at(camera: Camera) -> np.ndarray:
    """Returns the 4x4 pose of a camera that faces its target and does not roll."""
    forward = np.subtract(camera.looks_at, camera.at)
    forward = forward / np.linalg.norm(forward)
    horizontal_length = math.hypot(forward[0], forward[2])
    if horizontal_length > 1e-9:
        right = np.array([-forward[2], 0, forward[0]]) / horizontal_length
    else:
        # It looks straight up or down, so any level direction will do.
        right = np.array([1.0, 0, 0])
    down = np.cross(forward, right)
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, down, forward, camera.at])
    return pose


def _intrinsics(vertical_fov: float, size: Size) -> np.ndarray:
    width, height = size
    focal_length = height / 2 / math.tan(math.radians(vertical_fov) / 2)
    centre_x = (width - 1) / 2
    centre_y = (height - 1) / 2
    return np.array([[focal_length, 0, centre_x], [0, focal_length, centre_y], [0, 0, 1]])
