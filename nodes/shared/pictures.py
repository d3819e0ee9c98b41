"""Between ComfyUI's IMAGE and VIDEO and this package's pictures and clips."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from comfy_api.latest import InputImpl
from PIL import Image

from ...errors import InputError
from ...media.images import Picture, cover
from ...media.sound import Sound, from_samples, sound_if_any
from ...media.store import Store
from ...media.video import WHOLE, measure, read_frames, sample_frames, thin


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


def _in_place(video: Any) -> tuple[Path, tuple[float, float]] | None:
    """The file and the window of it that a video plays, if that is all there is to it."""
    if hasattr(video, "get_backing_file"):
        # Newer cores can also crop and join lazily, and say when a file is the whole video.
        return (Path(source), WHOLE) if (source := video.get_backing_file()) else None
    if isinstance(video, InputImpl.VideoFromFile) and isinstance(source := video.get_stream_source(), str):
        cropped = hasattr(video, "as_cropped") and sorted(measure(Path(source)).size) != sorted(video.get_dimensions())
        return None if cropped else (Path(source), video.get_active_trim_window())
    return None


def _decoded(video: Any) -> Iterator[Picture]:
    for chunk in video.decode_chunked() if hasattr(video, "decode_chunked") else [video.get_components()]:
        yield from to_pictures(chunk.images)


def all_frames(video: Any) -> Iterator[Picture]:
    file = _in_place(video)
    return read_frames(file[0]) if file and file[1] == WHOLE else _decoded(video)


def sample_video(video: Any, count: int) -> list[Picture]:
    """Frames at even times. A file is read in place, and frames in memory are never put through a codec."""
    file = _in_place(video)
    frames = sample_frames(file[0], count, file[1]) if file else thin(_decoded(video), count)
    if not frames:
        raise InputError("This video has no frames.")
    return frames


def is_draft(video: Any) -> bool:
    file = _in_place(video)
    return bool(file and measure(file[0]).draft)


def to_sound(audio: Any) -> Sound | None:
    """From core's AUDIO."""
    return from_samples(audio["waveform"][0].float().cpu().numpy(), int(audio["sample_rate"])) if audio else None


def store_video(video: Any, store: Store) -> tuple[str, bool]:
    """The clip's hash, and whether it is a draft. Its sound is kept."""
    file, draft, fps = _in_place(video), is_draft(video), float(video.get_frame_rate())
    if file and file[1] == WHOLE:
        return store.put_clip(read_frames(file[0]), fps, draft, sound_if_any(file[0]))[0], draft
    parts = video.get_components()
    return store.put_clip(to_pictures(parts.images), fps, draft, to_sound(parts.audio))[0], draft
