"""Measures whether the camera moves as it was told to."""

from itertools import pairwise

import numpy as np

from ...backends.features import MissingRequirement
from ...scene.camera_commands import CAMERA_COMMANDS, read_command
from ..dimension_score import DimensionScore
from ..footage import Footage
from ..geometry import Geometry, rotation_vector

_MIN_MOTION = 1e-4
"""A step of no more than this many radians has no direction."""
_STATIC_FALLOFF = 0.01
"""The step, in radians, at which the score of a camera that should stand still falls to 1/e."""


def camera_interaction(footage: Footage) -> DimensionScore:
    """Scores the cosine between each step of the camera and the direction that it was told to take.

    A step that goes nowhere scores 0, unless the camera was told to stand still.
    """
    command = read_command(footage.context.camera)
    if command is None:
        raise MissingRequirement(f"It needs the camera's command: one of {', '.join(CAMERA_COMMANDS)}.")
    directions = [np.sign([move.turn, 0, move.advance]) for move in command.moves]
    geometry = footage.require_geometry()
    series = []
    for start, end in pairwise(range(len(footage.frames))):
        time = (footage.times[start] + footage.times[end]) / 2
        motion = _camera_motion(geometry, start, end)
        amount = float(np.linalg.norm(motion))
        direction = directions[min(int(time * len(directions)), len(directions) - 1)]
        if not direction.any():
            score = np.exp(-amount / _STATIC_FALLOFF)
        elif amount > _MIN_MOTION:
            score = motion @ direction / amount
        else:
            score = 0.0
        series.append((time, score))
    return DimensionScore.from_series(series, reason_if_empty="It has only one frame.")


def _camera_motion(geometry: Geometry, start: int, end: int) -> np.ndarray:
    """Returns how the view shifts between two frames, in radians. A pan and a move to the same side count alike."""
    pose = geometry.relative_pose(source=end, target=start)
    pitch, yaw, _ = rotation_vector(pose)
    move = pose[:3, 3] / geometry.median_depth(start)
    return move + np.array([yaw, -pitch, 0])
