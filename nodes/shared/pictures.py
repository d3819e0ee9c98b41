"""Converts between ComfyUI's IMAGE, VIDEO and AUDIO values and this package's pictures, clips and sound."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from comfy_api.latest import InputImpl
from PIL import Image

from ...errors import InputError
from ...media.images import Picture, cover
from ...media.sound import Sound, sound_from_samples, sound_if_any
from ...media.store import Store
from ...media.video import WHOLE_CLIP, Window, read_frames, read_header, sample_frames, sample_stream


def to_pictures(images: torch.Tensor) -> Iterator[Picture]:
    """Yields each image of an IMAGE batch as an RGB picture. An alpha channel is dropped."""
    for image in images:
        levels = (image.float().clamp(0, 1) * 255).round()
        pixels = levels.to("cpu", torch.uint8).numpy()
        is_grey = pixels.shape[-1] == 1
        channels = pixels[..., 0] if is_grey else pixels[..., :3]
        yield Image.fromarray(channels).convert("RGB")


def last_picture(images: torch.Tensor) -> Picture:
    """Returns the last image of an IMAGE batch as a picture."""
    if len(images) == 0:
        raise InputError("This batch of images is empty.")
    return next(to_pictures(images[-1:]))


def to_images(pictures: Sequence[Picture]) -> torch.Tensor:
    """Returns pictures as an IMAGE batch. Each is scaled and cropped to the size of the first."""
    arrays = [np.asarray(cover(picture, pictures[0].size)) for picture in pictures]
    return torch.from_numpy(np.stack(arrays)).float() / 255


def to_video(path: Path) -> Any:
    """Returns a VIDEO that plays this file."""
    return InputImpl.VideoFromFile(str(path))


def to_sound(audio: Any) -> Sound | None:
    """Returns the first track of an AUDIO as a Sound, or None if there is no audio."""
    if not audio:
        return None
    samples = audio["waveform"][0].float().cpu().numpy()
    return sound_from_samples(samples, int(audio["sample_rate"]))


def all_frames(video: Any) -> Iterator[Picture]:
    """Yields every frame of a VIDEO."""
    file = _backing_file(video)
    if file and file.is_whole:
        return read_frames(file.path)
    return _decode_with_comfyui(video)


def sample_video(video: Any, count: int) -> list[Picture]:
    """Returns up to `count` frames of a VIDEO, at even times.

    A file is read in place, and frames in memory are never put through a codec.
    """
    file = _backing_file(video)
    if file:
        return sample_frames(file.path, count, file.window)
    frames = sample_stream(_decode_with_comfyui(video), count)
    if not frames:
        raise InputError("This video has no frames.")
    return frames


def is_draft(video: Any) -> bool:
    """Returns whether a VIDEO plays a file that is tagged as a draft."""
    file = _backing_file(video)
    return file is not None and read_header(file.path).draft


def store_video(video: Any, store: Store) -> tuple[str, bool]:
    """Stores a VIDEO as a clip, with its sound. Returns the clip's hash, and whether it is a draft."""
    file = _backing_file(video)
    draft = is_draft(video)
    fps = float(video.get_frame_rate())
    frames: Iterator[Picture]
    if file and file.is_whole:
        frames = read_frames(file.path)
        sound = sound_if_any(file.path)
    else:
        components = video.get_components()
        frames = to_pictures(components.images)
        sound = to_sound(components.audio)
    clip_hash, _ = store.put_clip(frames, fps, draft, sound)
    return clip_hash, draft


@dataclass(frozen=True)
class _BackingFile:
    """The file that a VIDEO plays, and which part of it."""

    path: Path
    window: Window

    @property
    def is_whole(self) -> bool:
        return self.window == WHOLE_CLIP


def _backing_file(video: Any) -> _BackingFile | None:
    """Returns the file that can be read in place of a VIDEO, or None if the video is in memory, cropped or joined."""
    if hasattr(video, "get_backing_file"):
        # Newer versions of ComfyUI can also crop and join lazily, and say when a file is the whole video.
        source = video.get_backing_file()
        return _BackingFile(Path(source), WHOLE_CLIP) if source else None

    if not isinstance(video, InputImpl.VideoFromFile):
        return None
    source = video.get_stream_source()
    if not isinstance(source, str) or _is_cropped(video, Path(source)):
        return None
    return _BackingFile(Path(source), video.get_active_trim_window())


def _is_cropped(video: Any, path: Path) -> bool:
    if not hasattr(video, "as_cropped"):
        return False
    # The sides are sorted, because turning a video upright swaps them.
    return sorted(read_header(path).size) != sorted(video.get_dimensions())


def _decode_with_comfyui(video: Any) -> Iterator[Picture]:
    """Yields the frames as ComfyUI decodes them, in chunks where this version of it can."""
    chunks = video.decode_chunked() if hasattr(video, "decode_chunked") else [video.get_components()]
    for chunk in chunks:
        yield from to_pictures(chunk.images)
