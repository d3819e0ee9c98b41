"""Depth and camera poses for a video's frames, read from a file or rendered from a 3D scene.

The axes are OpenCV's: x right, y down, z forward.
"""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from ..errors import InputError
from ..media.files import require_file
from ..media.images import Size
from ..media.video import evenly_spaced_indices
from ..scene.motion import scene_at
from ..state.scene import Staging

PoseConvention = Literal["world-to-camera", "camera-to-world"]
"""Which way a file's extrinsic matrices map."""

_MAX_UNPACKED_BYTES = 4 << 30
_SKY_DEPTH = 1e6
"""This stands in for an infinite depth."""
_READ_ERRORS = (OSError, ValueError, LookupError, TypeError, MemoryError, EOFError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Geometry:
    """The depth map and the camera of each sampled frame. Every array's first axis is the frame."""

    times: np.ndarray
    """When each frame is shown, from 0 to 1."""
    depth: np.ndarray
    intrinsics: np.ndarray
    """For images of the depth maps' size."""
    camera_to_world: np.ndarray
    masks: np.ndarray | None = None
    """The subject's mask in each frame, if that is known."""

    @property
    def size(self) -> Size:
        """Returns the width and height of the depth maps."""
        _, height, width = self.depth.shape
        return width, height

    def relative_pose(self, source: int, target: int) -> np.ndarray:
        """Returns the 4x4 matrix that takes a point from the source camera's axes to the target camera's."""
        return np.linalg.inv(self.camera_to_world[target]) @ self.camera_to_world[source]

    def median_depth(self, index: int) -> float:
        """Returns a typical distance in a frame. A move divided by it can be compared with a rotation."""
        depth = self.depth[index]
        valid = depth[np.isfinite(depth) & (depth > 0)]
        if valid.size == 0:
            return 1.0
        return float(np.median(valid))

    def view_distance(self, first: int, second: int) -> float:
        """Returns how far apart two views are in radians. A move counts as its angle at the median depth."""
        pose = self.relative_pose(first, second)
        rotation_angle = np.linalg.norm(rotation_vector(pose))
        move_angle = np.linalg.norm(pose[:3, 3]) / self.median_depth(first)
        return float(rotation_angle + move_angle)

    def reproject(self, points: np.ndarray, source: int, target: int) -> np.ndarray:
        """Returns where pixels of the source frame are in the target frame, with NaN for any out of its view."""
        last_pixel = np.subtract(self.size, 1)
        columns, rows = np.clip(points.round().astype(int), 0, last_pixel).T
        depth = self.depth[source][rows, columns].astype(float)
        depth = np.nan_to_num(depth, nan=0, posinf=_SKY_DEPTH)

        rays = homogeneous(points) @ np.linalg.inv(self.intrinsics[source]).T
        in_source_axes = rays * depth[:, None]
        pose = self.relative_pose(source, target)
        in_target_axes = in_source_axes @ pose[:3, :3].T + pose[:3, 3]
        projected = in_target_axes @ self.intrinsics[target].T
        pixels = projected[:, :2] / np.maximum(projected[:, 2:], 1e-9)

        in_front = (depth > 0) & (projected[:, 2] > 0)
        in_frame = ((pixels > -0.5) & (pixels < last_pixel + 0.5)).all(axis=1)
        return np.where((in_front & in_frame)[:, None], pixels, np.nan)


def homogeneous(points: np.ndarray) -> np.ndarray:
    """Returns (x, y, 1) for each point (x, y)."""
    return np.column_stack([points, np.ones(len(points))])


def rotation_vector(pose: np.ndarray) -> np.ndarray:
    """Returns the axis of a 4x4 pose's rotation, scaled by its angle in radians."""
    from scipy.spatial.transform import Rotation  # It is slow to import, and every command imports this module.

    matrix = pose[:3, :3]
    if np.linalg.det(matrix) <= 0:
        # A file can hold a mirrored camera, which SciPy refuses. No view is further off, so it counts as a half turn.
        return np.array([0, 0, np.pi])
    return Rotation.from_matrix(matrix).as_rotvec()


def read_geometry(path: Path, poses: PoseConvention, count: int) -> Geometry:
    """Reads up to `count` frames of a results.npz, whose frames are taken to span the video evenly.

    No pickle is ever loaded.
    """
    require_file(path, "results.npz")
    try:
        _check_unpacked_size(path)
        return _load_geometry(path, poses, count)
    except _READ_ERRORS as error:
        raise InputError(f"{path}: cannot be read as depth, intrinsics and extrinsics ({error}).") from error


def _check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        unpacked_bytes = sum(member.file_size for member in archive.infolist())
    if unpacked_bytes > _MAX_UNPACKED_BYTES:
        raise InputError(f"{path}: it unpacks to over {_MAX_UNPACKED_BYTES >> 30} GB.")


def _load_geometry(path: Path, poses: PoseConvention, count: int) -> Geometry:
    with np.load(path, allow_pickle=False) as arrays:
        depth = arrays["depth"]
        intrinsics = arrays["intrinsics"]
        extrinsics = arrays["extrinsics"]
        masks = arrays.get("masks")
    _check_shapes(depth, intrinsics, extrinsics, masks)

    total = len(depth)
    indices = evenly_spaced_indices(range(total), count)
    matrices = np.tile(np.eye(4), (len(indices), 1, 1))
    matrices[:, :3] = extrinsics[indices, :3]
    inverses = np.linalg.inv(matrices)
    if not np.isfinite(inverses).all() or not np.isfinite(np.linalg.inv(intrinsics)).all():
        raise ValueError("a camera matrix is not finite")
    return Geometry(
        times=np.divide(indices, total - 1),
        depth=depth[indices],
        intrinsics=intrinsics[indices],
        camera_to_world=inverses if poses == "world-to-camera" else matrices,
        masks=None if masks is None else masks[indices] > 0,
    )


def _check_shapes(depth: np.ndarray, intrinsics: np.ndarray, extrinsics: np.ndarray, masks: np.ndarray | None) -> None:
    total = len(depth)
    depth_fits = total >= 2 and depth.ndim == 3 and depth.size > 0
    intrinsics_fit = intrinsics.shape == (total, 3, 3)
    # The extrinsics may be 4 by 4, and then their last row is ignored.
    extrinsics_fit = extrinsics[:, :3].shape == (total, 3, 4)
    masks_fit = masks is None or masks.shape == depth.shape
    if not (depth_fits and intrinsics_fit and extrinsics_fit and masks_fit):
        raise ValueError("depth and masks are N by H by W, intrinsics N by 3 by 3 and extrinsics N by 3 by 4")


def scene_geometry(staging: Staging, size: Size, times: Sequence[float], subject: str = "") -> Geometry:
    """Renders the exact geometry of a staging at `times`. If a prop is called `subject`, its masks are included."""
    from ..scene.raster import render

    frames = [render(scene_at(staging, time), size) for time in times]
    masks = None
    if any(prop.name == subject for prop in staging.keys[0].props):
        mask_values = staging.mask_values([subject])
        masks = np.stack([np.isin(frame.mask, mask_values) for frame in frames])
    return Geometry(
        times=np.array(times),
        depth=np.stack([frame.depth for frame in frames]),
        intrinsics=np.stack([frame.intrinsics for frame in frames]),
        camera_to_world=np.stack([frame.camera_to_world for frame in frames]),
        masks=masks,
    )
