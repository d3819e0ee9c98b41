"""Measures whether the camera moves as it was told to."""

import re
from itertools import pairwise

import numpy as np

from ...backends.features import MissingRequirement
from ..dimension_score import DimensionScore
from ..footage import Footage
from ..geometry import Geometry, rotation_vector

_Direction = tuple[int, int, int]
_LEFT = (-1, 0, 0)
_RIGHT = (1, 0, 0)
_FORWARD = (0, 0, 1)
_BACKWARD = (0, 0, -1)

CAMERA_COMMANDS: dict[str, tuple[_Direction, ...]] = {
    "left_then_right": (_LEFT, _RIGHT),
    "right_then_left": (_RIGHT, _LEFT),
    "forward_then_backward": (_FORWARD, _BACKWARD),
    "left": (_LEFT,),
    "right": (_RIGHT,),
    "static": (),
}
"""For each command, the directions that the camera should take, each for an equal share of the video."""

_MIN_MOTION = 1e-4
"""A step of no more than this many radians has no direction."""
_STATIC_FALLOFF = 0.01
"""The step, in radians, at which the score of a camera that should stand still falls to 1/e."""


def camera_interaction(footage: Footage) -> DimensionScore:
    """Scores the cosine between each step of the camera and the direction that it was told to take.

    A step that goes nowhere scores 0, unless the camera was told to stand still.
    """
    directions = _commanded_directions(footage.context.camera)
    geometry = footage.require_geometry()
    series = []
    for start, end in pairwise(range(len(footage.frames))):
        time = (footage.times[start] + footage.times[end]) / 2
        motion = _camera_motion(geometry, start, end)
        amount = float(np.linalg.norm(motion))
        if not directions:
            score = np.exp(-amount / _STATIC_FALLOFF)
        elif amount > _MIN_MOTION:
            direction = directions[int(time * len(directions))]
            score = motion @ direction / amount
        else:
            score = 0.0
        series.append((time, score))
    return DimensionScore.from_series(series, reason_if_empty="It has only one frame.")


def _commanded_directions(command: str) -> tuple[_Direction, ...]:
    """Parses a command, which may end in a duration as MBench's do: "left_then_right_25s"."""
    name = re.sub(r"_\d.*", "", command)
    if name not in CAMERA_COMMANDS:
        raise MissingRequirement(f"It needs the camera's command: one of {', '.join(CAMERA_COMMANDS)}.")
    return CAMERA_COMMANDS[name]


def _camera_motion(geometry: Geometry, start: int, end: int) -> np.ndarray:
    """Returns how the view shifts between two frames, in radians. A pan and a move to the same side count alike."""
    pose = geometry.relative_pose(source=end, target=start)
    pitch, yaw, _ = rotation_vector(pose)
    move = pose[:3, 3] / geometry.median_depth(start)
    return move + np.array([yaw, -pitch, 0])
