"""Depth and camera poses for a video's frames, in OpenCV's axes."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ..errors import InputError
from ..media.files import require_file
from ..media.images import Size
from ..media.video import spread
from ..scene.motion import scene_at
from ..state.scene import Staging

MAX_BYTES = 4 << 30
Poses = Literal["world-to-camera", "camera-to-world"]


@dataclass(frozen=True)
class Geometry:
    times: np.ndarray
    """From 0 to 1."""
    depth: np.ndarray
    intrinsics: np.ndarray
    """At the depth's size."""
    camera_to_world: np.ndarray
    masks: np.ndarray | None = None

    @property
    def size(self) -> Size:
        return self.depth.shape[2], self.depth.shape[1]

    def step(self, start: int, end: int) -> np.ndarray:
        """Takes a point in the one camera's axes to the other's."""
        return np.linalg.inv(self.camera_to_world[end]) @ self.camera_to_world[start]

    def scale(self, index: int) -> float:
        """A typical distance, which makes a move comparable with a turn."""
        near = self.depth[index][np.isfinite(self.depth[index]) & (self.depth[index] > 0)]
        return float(np.median(near)) if near.size else 1.0

    def apart(self, first: int, second: int) -> float:
        """In radians, a move counting as the angle that it makes at a typical distance."""
        step = self.step(first, second)
        turn = np.arccos(np.clip((np.trace(step[:3, :3]) - 1) / 2, -1, 1))
        return float(turn + np.linalg.norm(step[:3, 3]) / self.scale(first))

    def project(self, points: np.ndarray, start: int, end: int) -> np.ndarray:
        """Where the one frame's pixels are in the other. NaN for any that is out of its view."""
        columns, rows = np.clip(points.round().astype(int), 0, np.subtract(self.size, 1)).T
        depth = np.nan_to_num(self.depth[start][rows, columns].astype(float), nan=0, posinf=1e6)
        rays = np.column_stack([points, np.ones(len(points))]) @ np.linalg.inv(self.intrinsics[start]).T
        step = self.step(start, end)
        seen = ((rays * depth[:, None]) @ step[:3, :3].T + step[:3, 3]) @ self.intrinsics[end].T
        found = seen[:, :2] / np.maximum(seen[:, 2:], 1e-9)
        inside = (depth > 0) & (seen[:, 2] > 0) & ((found > -0.5) & (found < np.subtract(self.size, 0.5))).all(axis=1)
        return np.where(inside[:, None], found, np.nan)


def read_geometry(path: Path, poses: Poses, count: int) -> Geometry:
    """Up to `count` of its entries, which are taken to span the video evenly. No pickle is ever loaded."""
    require_file(path, "results.npz")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: it unpacks to over {MAX_BYTES >> 30} GB.")
        with np.load(path, allow_pickle=False) as arrays:
            depth, intrinsics, extrinsics = (arrays[name] for name in ("depth", "intrinsics", "extrinsics"))
            masks = arrays.get("masks")
        total, kept = len(depth), spread(range(len(depth)), count)
        shapes = depth.ndim, intrinsics.shape, extrinsics[:, :3].shape, depth.shape if masks is None else masks.shape
        if total < 2 or not depth.size or shapes != (3, (total, 3, 3), (total, 3, 4), depth.shape):
            raise ValueError("depth and masks are N by H by W, intrinsics N by 3 by 3 and extrinsics N by 3 by 4")
        matrices = np.tile(np.eye(4), (len(kept), 1, 1))
        matrices[:, :3] = extrinsics[kept, :3]
        inverted = np.linalg.inv(matrices)
        if not np.isfinite(inverted).all() or not np.isfinite(np.linalg.inv(intrinsics)).all():
            raise ValueError("a camera matrix is not finite")
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        MemoryError,
        EOFError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(f"{path}: cannot be read as depth, intrinsics and extrinsics ({error}).") from error
    found = Geometry(
        np.divide(kept, total - 1), depth[kept], intrinsics[kept], inverted if poses == "world-to-camera" else matrices
    )
    return found if masks is None else replace(found, masks=masks[kept] > 0)


def scene_geometry(staging: Staging, size: Size, times: Sequence[float], subject: str = "") -> Geometry:
    from ..scene.raster import render

    frames = [render(scene_at(staging, time), size) for time in times]
    arrays = (
        np.stack([getattr(frame, name) for frame in frames]) for name in ("depth", "intrinsics", "camera_to_world")
    )
    named = subject in {prop.name for prop in staging.keys[0].props}
    masks = np.stack([np.isin(frame.mask, staging.mask_values([subject])) for frame in frames]) if named else None
    return Geometry(np.array(times), next(arrays), next(arrays), next(arrays), masks)
