"""Reads what a user's function returns as pictures, and fits a clip to the size and length that were asked for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ...errors import InputError
from ...media.images import Picture, Size, read_image, stretch, to_rgb
from ...media.sound import Sound, sound_if_any
from ...media.video import read_steadily

MAX_RETURNED_FRAMES = 2000
"""The most frames that a renderer's function may return for one clip, other than in a video file."""

_CHANNEL_COUNTS = (3, 4)
_FLOAT_OVERSHOOT = 0.25
"""How far outside 0 to 1 a decoder's values may stray. Beyond that they are on another scale."""
_SAME_DURATION = 0.05
"""Sound is kept if fitting changes a clip's duration by no more than this share of it."""
_FRAME_FORMS = "Give PIL images, or arrays of shape (height, width, 3) with bytes or with floats from 0 to 1."


def as_picture(result: Any) -> Picture:
    """Returns a PIL image, an image file's path, or an array or tensor of pixels as an RGB picture."""
    if isinstance(result, Picture):
        return to_rgb(result)
    if isinstance(result, str | Path):
        return read_image(Path(result))
    if hasattr(result, "detach"):  # It is a tensor, which may be on a GPU or of a type that NumPy lacks.
        tensor = result.detach().cpu()
        result = (tensor.float() if tensor.is_floating_point() else tensor).numpy()
    if not isinstance(result, np.ndarray):
        raise InputError(f"The function gave a picture of type {type(result).__name__}. {_FRAME_FORMS}")
    if result.ndim != 3 or result.shape[-1] not in _CHANNEL_COUNTS:
        raise InputError(f"The function gave a picture of shape {result.shape}. {_FRAME_FORMS}")
    return to_rgb(Image.fromarray(_as_bytes(result)))


def _as_bytes(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    low, high = pixels.min(), pixels.max()
    is_on_scale = low >= -_FLOAT_OVERSHOOT and high <= 1 + _FLOAT_OVERSHOOT
    if not np.issubdtype(pixels.dtype, np.floating) or not is_on_scale:
        raise InputError(f"The function gave {pixels.dtype} pixels from {low:g} to {high:g}. {_FRAME_FORMS}")
    return np.rint(pixels.clip(0, 1) * 255).astype(np.uint8)


def as_frames(result: Any) -> Iterator[Picture]:
    """Returns the frames in a list, an array or a generator as RGB pictures."""
    if isinstance(result, dict) or not isinstance(result, Iterable):
        raise InputError(f"The function returned {type(result).__name__}. Return a video's path, or its frames.")
    return map(as_picture, result)


@dataclass(frozen=True)
class ReturnedClip:
    """A clip as a model made it, which may have another size or length than was asked for."""

    frames: Iterable[Picture]
    size: Size
    length: int
    fps: float | None = None
    """It is known only for a video file."""
    sound: Sound | None = None

    @classmethod
    def of(cls, result: Any) -> "ReturnedClip":
        """Reads a video's path, or its frames. A video is streamed."""
        if isinstance(result, str | Path):
            return cls._of_file(Path(result))
        frames = list(islice(as_frames(result), MAX_RETURNED_FRAMES + 1))
        if not frames:
            raise InputError("The function returned no frames.")
        if len(frames) > MAX_RETURNED_FRAMES:
            raise InputError(f"The function returned more than {MAX_RETURNED_FRAMES:,} frames for one clip.")
        return cls(frames, frames[0].size, len(frames))

    @classmethod
    def _of_file(cls, path: Path) -> "ReturnedClip":
        frames, fps = read_steadily(path)
        sizes = [frame.size for frame in frames]
        frames_again, _ = read_steadily(path)
        return cls(frames_again, sizes[0], len(sizes), fps, sound_if_any(path))

    def fitted_frames(self, size: Size, length: int) -> Iterator[Picture]:
        """Yields `length` frames of this size. Frames are dropped or repeated evenly, and the first and last stay."""
        source_indices = np.rint(np.linspace(0, self.length - 1, length)).astype(int)
        repeats = np.bincount(source_indices, minlength=self.length)
        for frame, count in zip(self.frames, repeats, strict=True):
            if count:
                yield from [stretch(frame, size)] * count

    def keeps_sound(self, length: int, fps: float) -> bool:
        """Returns whether the clip has sound that stays in step, once it is `length` frames at this rate."""
        if self.sound is None or self.fps is None:
            return False
        speed = (self.length / self.fps) / (length / fps)
        return abs(speed - 1) <= _SAME_DURATION
