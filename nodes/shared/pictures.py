"""Converts between ComfyUI's IMAGE, VIDEO and AUDIO values and this package's pictures, clips and sound."""

import hashlib
import io
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import folder_paths
import numpy as np
import torch
from comfy_api.latest import InputImpl
from PIL import Image

from ...errors import InputError
from ...media.endings import Ending, read_ending
from ...media.files import HASH_LENGTH, atomic_write
from ...media.images import Picture, cover, to_rgb
from ...media.joining import ClipPart, can_copy
from ...media.sound import SAMPLE_RATE, Sound, excerpt, sound_from_samples, sound_if_any
from ...media.store import Store
from ...media.video import (
    WHOLE_CLIP,
    Window,
    duration,
    read_frames,
    read_header,
    read_steadily,
    sample_frames,
    sample_stream,
)


def to_pictures(images: torch.Tensor) -> Iterator[Picture]:
    """Yields each image of an IMAGE batch as an RGB picture. Transparent parts are laid over white."""
    for image in images:
        levels = (image.float().clamp(0, 1) * 255).round()
        pixels = levels.to("cpu", torch.uint8).numpy()
        is_grey = pixels.shape[-1] == 1
        channels = pixels[..., 0] if is_grey else pixels[..., :4]
        yield to_rgb(Image.fromarray(channels))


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
    if file:
        return read_frames(file.path, file.window)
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


def video_ending(video: Any, seconds: float) -> Ending | None:
    """Returns the last `seconds` of a VIDEO with their sound, or None if it has only one frame in that time."""
    file = _backing_file(video)
    if file:
        return read_ending(file.path, seconds, file.window)
    components = video.get_components()
    fps = float(components.frame_rate)
    frames = list(deque(_pictures_of(components), maxlen=round(seconds * fps) + 1))
    if len(frames) < 2:
        return None
    start_seconds = (len(components.images) - len(frames)) / fps
    return Ending.of(frames, fps, to_sound(components.audio), start_seconds)


def video_seconds(video: Any) -> float:
    """Returns how long a VIDEO is."""
    file = _backing_file(video)
    if file and file.window == WHOLE_CLIP:
        return duration(file.path)
    return float(video.get_duration())


def is_draft(video: Any) -> bool:
    """Returns whether a VIDEO plays a file that is tagged as a draft."""
    file = _backing_file(video)
    return file is not None and read_header(file.path).draft


def store_video(video: Any, store: Store, lossless: bool = False) -> tuple[str, bool]:
    """Stores a VIDEO as a clip, with its sound. Returns the clip's hash, and whether it is a draft.

    This reads all of the picture and the sound, so it also finds whatever `check_clip` would.
    """
    file = _backing_file(video)
    draft = is_draft(video)
    if file:
        frames, fps = read_steadily(file.path, file.window)
        sound = sound_if_any(file.path)
        if sound is not None:
            start, _ = file.window
            sound = excerpt(sound, skip=round(start * SAMPLE_RATE))
    else:
        components = video.get_components()
        frames = _pictures_of(components)
        fps = float(components.frame_rate)
        sound = to_sound(components.audio)
    clip_hash, _ = store.put_clip(frames, fps, draft, sound, lossless)
    return clip_hash, draft


def copyable_file(video: Any, store: Store) -> Path:
    """Returns a VIDEO as a clip that can be copied into a film. It is compressed only if it is not one already."""
    file = _backing_file(video)
    if file and file.window == WHOLE_CLIP:
        header = read_header(file.path)
        if can_copy(ClipPart(file.path), header.size, header.fps):
            return file.path
    clip_hash, _ = store_video(video, store)
    return store.clip_path(clip_hash)


def unchanged_file(video: Any, store: Store) -> Path:
    """Returns a file with exactly the frames of a VIDEO: its own, or else a lossless one."""
    file = _backing_file(video)
    if file and file.window == WHOLE_CLIP:
        return file.path
    clip_hash, _ = store_video(video, store, lossless=True)
    return store.clip_path(clip_hash)


@dataclass(frozen=True)
class _BackingFile:
    """The file that a VIDEO plays, and which part of it."""

    path: Path
    window: Window


def _backing_file(video: Any) -> _BackingFile | None:
    """Returns the file that can be read in place of a VIDEO, or None if the video is frames, cropped or joined."""
    # Another pack's subclass may give other frames than its file holds.
    if type(video) is not InputImpl.VideoFromFile:
        return None
    path = _on_disk(video.get_stream_source())
    if _is_cropped(video, path):
        return None
    return _BackingFile(path, video.get_active_trim_window())


def _on_disk(source: str | io.BytesIO) -> Path:
    """Returns the path of a VIDEO's file. One that is held in memory is first written to ComfyUI's temporary folder."""
    if not isinstance(source, io.BytesIO):
        return Path(source)
    content = source.getvalue()
    name = hashlib.sha256(content).hexdigest()[:HASH_LENGTH]
    path = Path(folder_paths.get_temp_directory()) / f"worldstate-{name}.video"
    if not path.is_file():
        with atomic_write(path) as scratch:
            scratch.write_bytes(content)
    return path


def _is_cropped(video: Any, path: Path) -> bool:
    if not hasattr(video, "as_cropped"):
        return False
    # The sides are sorted, because turning a video upright swaps them.
    return sorted(to_video(path).get_dimensions()) != sorted(video.get_dimensions())


def _decode_with_comfyui(video: Any) -> Iterator[Picture]:
    """Yields the frames as ComfyUI decodes them, in chunks where this version of it can."""
    chunks = video.decode_chunked() if hasattr(video, "decode_chunked") else [video.get_components()]
    for chunk in chunks:
        yield from _pictures_of(chunk)


def _pictures_of(components: Any) -> Iterator[Picture]:
    """Yields the frames of a VIDEO's components, which keep their transparency apart from their colours."""
    alpha = getattr(components, "alpha", None)
    if alpha is None:
        yield from to_pictures(components.images)
        return
    for colours, opacity in zip(components.images, alpha, strict=True):
        image = torch.dstack([colours[..., :3], opacity])
        yield from to_pictures(image[None])
