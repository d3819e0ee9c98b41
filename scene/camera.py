"""The pinhole camera, in OpenCV's convention: x right, y down, z forward."""

import math
from dataclasses import dataclass

import numpy as np

from ..media.images import Size
from ..state.scene import Camera

NEAR = 0.05


@dataclass(frozen=True)
class Lens:
    size: Size
    intrinsics: np.ndarray
    camera_to_world: np.ndarray
    projection: np.ndarray
    """3x4: a world point to (x z, y z, z), with pixel centres at whole numbers."""
    rays: np.ndarray
    """3x3: a pixel (x, y, 1) to the world direction that gains one unit of depth."""

    @property
    def origin(self) -> np.ndarray:
        return self.camera_to_world[:3, 3]

    @classmethod
    def of(cls, camera: Camera, size: Size) -> "Lens":
        forward = np.subtract(camera.looks_at, camera.at)
        forward = forward / np.linalg.norm(forward)
        level = math.hypot(forward[0], forward[2])
        right = np.array([-forward[2], 0, forward[0]]) / level if level > 1e-9 else np.array([1.0, 0, 0])
        pose = np.eye(4)
        pose[:3] = np.column_stack([right, np.cross(forward, right), forward, camera.at])
        focal = size[1] / 2 / math.tan(math.radians(camera.fov) / 2)
        intrinsics = np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])
        projection = intrinsics @ np.linalg.inv(pose)[:3]
        return cls(size, intrinsics, pose, projection, np.linalg.inv(projection[:, :3]))
