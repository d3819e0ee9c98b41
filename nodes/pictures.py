"""Between ComfyUI's IMAGE and VIDEO and this package's pictures and clips."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from comfy_api.latest import InputImpl
from PIL import Image

from ..errors import InputError
from ..media.images import Picture, cover
from ..media.video import sample_frames, spread


def to_pictures(images: torch.Tensor) -> Iterator[Picture]:
    for image in images:
        pixels = (image.float().clamp(0, 1) * 255).round().to("cpu", torch.uint8).numpy()
        yield Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels[..., :3]).convert("RGB")


def last_picture(images: torch.Tensor) -> Picture:
    if not len(images):
        raise InputError("This batch of images is empty.")
    return next(to_pictures(images[-1:]))


def to_images(pictures: Sequence[Picture]) -> torch.Tensor:
    """A batch at the size of the first."""
    stack = np.stack([np.asarray(cover(picture, pictures[0].size)) for picture in pictures])
    return torch.from_numpy(stack).float() / 255


def to_video(path: Path) -> Any:
    return InputImpl.VideoFromFile(str(path))


def sample_video(video: Any, count: int) -> list[Picture]:
    """Frames at even times. A file is read in place, and frames in memory are never put through a codec."""
    if hasattr(video, "get_backing_file"):
        # Newer cores can also crop and join lazily, and say when a file is the whole video.
        if source := video.get_backing_file():
            return sample_frames(Path(source), count)
    elif isinstance(video, InputImpl.VideoFromFile) and isinstance(source := video.get_stream_source(), str):
        return sample_frames(Path(source), count, video.get_active_trim_window())
    images = video.get_components().images
    if not len(images):
        raise InputError("This video has no frames.")
    return list(to_pictures(images[spread(range(len(images)), count)]))
