"""Reads a camera command, such as `left_then_right_25s`, and gives its moves, its path and its wording.

Whatever films a command and whatever measures it both read it here. A command is a motion, then optionally the degrees
of each of its turns, and then its duration: `left_720_10s`.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..media.images import Size
from ..state.scene import Camera
from .camera import PinholeCamera, look_at

FPS = 16
"""The rate of a command's path, where no renderer sets another."""
DEFAULT_SECONDS = 25
MAX_SECONDS = 60
MAX_DEGREES = 3600

_TURN_DEGREES = 90
"""A turn whose command gives no angle. It takes the whole of a 16:9 opening view out of the picture."""
_STEP_METRES = 4
_EYE_HEIGHT = 1.6
_TARGET_DISTANCE = 5
"""How far ahead the camera looks, in metres. That distance is mid-grey in a depth control."""


class Move(NamedTuple):
    """One stretch of a command, made at a steady speed."""

    turn: float = 0
    """The degrees by which the camera turns to the right, on the spot."""
    advance: float = 0
    """The metres by which it moves forward."""

    def part(self, share: float) -> "Move":
        """Returns so much of the move, from 0 to 1."""
        return Move(self.turn * share, self.advance * share)


_LEFT = Move(turn=-_TURN_DEGREES)
_RIGHT = Move(turn=_TURN_DEGREES)

CAMERA_COMMANDS: dict[str, tuple[Move, ...]] = {
    "left_then_right": (_LEFT, _RIGHT),
    "right_then_left": (_RIGHT, _LEFT),
    "forward_then_backward": (Move(advance=_STEP_METRES), Move(advance=-_STEP_METRES)),
    "left": (_LEFT,),
    "right": (_RIGHT,),
    "static": (Move(),),
}
"""Each motion's moves. They take equal shares of the video."""


@dataclass(frozen=True)
class CameraCommand:
    """What a camera is told to do for the length of one video."""

    motion: str
    """A key of `CAMERA_COMMANDS`."""
    degrees: int | None = None
    """The angle of each turn, if the command gives it."""
    seconds: float = DEFAULT_SECONDS

    @property
    def name(self) -> str:
        """Returns the command as text, with its duration."""
        angle = "" if self.degrees is None else f"_{self.degrees}"
        return f"{self.motion}{angle}_{self.seconds:g}s"

    @property
    def moves(self) -> tuple[Move, ...]:
        """Returns its moves, in order."""
        moves = CAMERA_COMMANDS[self.motion]
        if self.degrees is None:
            return moves
        return tuple(move._replace(turn=move.turn * self.degrees / _TURN_DEGREES) for move in moves)

    @property
    def length(self) -> int:
        """Returns its number of frames at 16 a second, counting the one that it starts on."""
        return round(self.seconds * FPS) + 1

    def camera_at(self, time: float) -> Camera:
        """Returns the camera at a time from 0 to 1. It starts above the origin, level and facing -z."""
        heading = 0.0
        position = np.array([0, _EYE_HEIGHT, 0])
        for index, move in enumerate(self.moves):
            share_done = min(max(time * len(self.moves) - index, 0), 1)
            done = move.part(share_done)
            heading += done.turn
            position += done.advance * _facing(heading)
        target = position + _TARGET_DISTANCE * _facing(heading)
        return Camera(at=position.round(6).tolist(), looks_at=target.round(6).tolist())

    def cameras(self, count: int | None = None) -> list[Camera]:
        """Returns the camera for each of `count` frames that span the command. By default they are `length`."""
        return [self.camera_at(time) for time in np.linspace(0, 1, count or self.length).tolist()]

    def poses(self, count: int | None = None) -> np.ndarray:
        """Returns the 4x4 camera-to-world matrix of each of those frames, in OpenCV's axes and in metres.

        The world's axes are those of the first frame's camera.
        """
        poses = np.stack([look_at(camera) for camera in self.cameras(count)])
        return np.linalg.inv(poses[0]) @ poses

    def intrinsics(self, size: Size) -> np.ndarray:
        """Returns the 3x3 matrix of the lens that the path is drawn with, for frames of this width and height."""
        return PinholeCamera.from_camera(self.camera_at(0), size).intrinsics


def _facing(heading: float) -> np.ndarray:
    angle = math.radians(heading)
    return np.array([math.sin(angle), 0, -math.cos(angle)])


def read_command(text: str) -> CameraCommand | None:
    """Returns the command in a text, or None if its motion is unknown. A suffix that means nothing here is skipped."""
    motion, *suffixes = re.split(r"_(?=[0-9])", text)
    if motion not in CAMERA_COMMANDS:
        return None
    degrees = None
    seconds: float = DEFAULT_SECONDS
    for suffix in suffixes:
        if re.fullmatch(r"[0-9]{1,9}", suffix):
            degrees = int(suffix)
        elif re.fullmatch(r"[0-9]+(\.[0-9]+)?s", suffix):
            seconds = float(suffix.removesuffix("s"))
    return CameraCommand(motion, degrees, seconds)


def require_command(text: str) -> CameraCommand:
    """Returns a command that is to be filmed. It raises InputError unless all of the text is understood."""
    command = read_command(text)
    if command is None or command.name not in (text, f"{text}_{DEFAULT_SECONDS}s"):
        raise InputError(
            f"There is no camera action '{text}'. Give one of {', '.join(CAMERA_COMMANDS)}, then any degrees, and then "
            "the seconds, as in left_then_right_25s or right_360_10s."
        )
    if not 1 <= command.seconds <= MAX_SECONDS:
        raise InputError(f"'{text}': give a camera action 1 to {MAX_SECONDS} seconds.")
    if command.degrees is None:
        return command
    if not any(move.turn for move in CAMERA_COMMANDS[command.motion]):
        raise InputError(f"'{text}': {command.motion} takes no degrees. For seconds, write {command.degrees}s.")
    if not 1 <= command.degrees <= MAX_DEGREES:
        raise InputError(f"'{text}': give a turn 1 to {MAX_DEGREES} degrees.")
    return command


def camera_prompt(moves: Sequence[Move], caption: str) -> str:
    """Returns a video prompt for these moves. They come first, since a text encoder cuts a long caption short."""
    wording = ", then ".join(_describe(move) for move in moves)
    return f"In one continuous shot, the camera {wording}. {caption}"


def _describe(move: Move) -> str:
    if move.turn:
        side = "right" if move.turn > 0 else "left"
        return f"pans steadily to the {side} by {_amount(round(move.turn), 'degree')}"
    if move.advance:
        way = "forward" if move.advance > 0 else "backward"
        return f"moves steadily {way} by {_amount(round(move.advance, 1), 'metre')}"
    return "stays completely still"


def _amount(signed: float, unit: str) -> str:
    amount = abs(signed)
    if amount == 0:
        return "a very small amount"
    plural = "" if amount == 1 else "s"
    return f"{amount:g} {unit}{plural}"
