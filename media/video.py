"""Video in and out through PyAV, one frame in memory at a time."""

import bisect
from collections.abc import Generator, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image

from ..errors import InputError
from .container import opened, undecodable
from .files import replacing
from .images import Picture, Size, stretch
from .sound import RATE, Sound, as_frame

WHOLE = (0.0, 0.0)
"""A window of (start, duration) in seconds; a duration of 0 runs to the end."""

_BT709 = 1
_EXACT: Any = 0x2 | 0x2000 | 0x4000 | 0x40000
"""swscale's bilinear, full chroma in and out, and accurate rounding. Without them each pass darkens by a level."""
_DRAFT = "WorldState draft"


def _decoded(container: InputContainer) -> Iterator[av.VideoFrame]:
    """Frames from the current position on. A damaged packet costs its own frame, not the clip."""
    for packet in container.demux(container.streams.video[0]):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            continue
        yield from (frame for frame in frames if isinstance(frame, av.VideoFrame))


def _upright(frame: av.VideoFrame, container: InputContainer) -> Picture:
    image = Image.fromarray(frame.to_ndarray(format="rgb24", interpolation=_EXACT))
    pixel_shape = container.streams.video[0].sample_aspect_ratio
    if pixel_shape and pixel_shape != 1:
        image = stretch(image, (round(image.width * pixel_shape), image.height))
    return image.rotate(frame.rotation, expand=True) if frame.rotation else image


def read_frames(path: Path) -> Generator[Picture, None, None]:
    """Every frame, upright."""
    with opened(path) as container:
        for frame in _decoded(container):
            yield _upright(frame, container)


def at_rate(path: Path, fps: float) -> Iterator[Picture]:
    """The clip at another frame rate and its own speed, ending on its true last frame."""
    with opened(path) as container:
        rate = float(container.streams.video[0].average_rate or 25)
        shown, origin, held = 0, None, None
        for index, frame in enumerate(_decoded(container)):
            time = index / rate if frame.pts is None else frame.time
            origin = time if origin is None else origin
            while held is not None and shown / fps < time - origin - 1e-6:
                shown += 1
                yield _upright(held, container)
            held = frame
        if held is not None:
            yield _upright(held, container)


class Header(NamedTuple):
    size: Size
    fps: float
    length: int
    draft: bool


def measure(path: Path) -> Header:
    """To be trusted only for clips that this package wrote."""
    with opened(path) as container:
        stream = container.streams.video[0]
        draft = container.metadata.get("comment") == _DRAFT
        return Header((stream.width, stream.height), float(stream.average_rate or 16), stream.frames, draft)


def duration(path: Path) -> float:
    """Seconds from the first frame to the last, by the packets."""
    with opened(path) as container:
        stream = container.streams.video[0]
        stamps = [packet.pts for packet in container.demux(stream) if packet.size]
        known = [stamp for stamp in stamps if stamp is not None]
        if known and stream.time_base:
            return float((max(known) - min(known)) * stream.time_base)
        return max(0, len(stamps) - 1) / float(stream.average_rate or 25)


def spread(positions: Sequence[float], count: int) -> list[int]:
    """Indices of up to `count` sorted positions at even steps. The last one is always among them."""
    if len(positions) <= count:
        return list(range(len(positions)))
    targets = np.linspace(positions[-1], positions[0], count)
    return sorted({max(0, bisect.bisect_right(positions, target) - 1) for target in targets})


def thin(frames: Iterable[Picture], count: int) -> list[Picture]:
    """As `spread`, for a stream of unknown length, holding only a few times `count` frames at once."""
    kept: dict[int, Picture] = {}
    stride = 1
    for index, frame in enumerate(frames):
        if (index - 1) % stride:
            del kept[index - 1]
        if len(kept) > 8 * count:
            stride *= 2
            kept = {at: picture for at, picture in kept.items() if at % stride == 0}
        kept[index] = frame
    positions = list(kept)
    return [kept[positions[index]] for index in spread(positions, count)]


def sample_frames(path: Path, count: int, window: tuple[float, float] = WHOLE) -> list[Picture]:
    """Up to `count` upright frames at even times, in order, ending with the true last frame.

    Times come from the packets, since headers misstate both length and frame rate.
    """
    frames = _sample_by_seeking(path, count, window) or _sample_by_decoding(path, count, window)
    if not frames:
        raise undecodable(path, "no frame could be read")
    return frames


def _within(seconds: float, window: tuple[float, float]) -> bool:
    start, duration = window
    return seconds >= start - 1e-6 and (not duration or seconds < start + duration - 1e-6)


def _sample_by_seeking(path: Path, count: int, window: tuple[float, float]) -> list[Picture] | None:
    """None when the file's timestamps cannot be trusted to find every frame."""
    with opened(path) as container:
        stream = container.streams.video[0]
        stamps, keyframes = [], []
        for packet in container.demux():
            if packet.is_corrupt and "mp4" in container.format.name:
                # This format indexes every packet, so a short one means that the file stops before its clip does.
                raise InputError(f"{path}: the file is cut short, so its last frame is lost. Copy or export it again.")
            if not packet.size or packet.stream.index != stream.index:
                continue
            if packet.pts is None:
                return None
            if packet.is_keyframe:
                keyframes.append(packet.pts)
            if not packet.is_discard:
                stamps.append(packet.pts)
        if not stamps or not keyframes or not stream.time_base:
            return None
        origin = min(stamps)
        stamps = sorted(stamp for stamp in stamps if _within(float((stamp - origin) * stream.time_base), window))
        keyframes.sort()
        images: list[Picture] = []
        frames: Iterator[av.VideoFrame] = iter(())
        reached = None
        for target in (stamps[index] for index in spread(stamps, count)):
            keyframe = keyframes[max(0, bisect.bisect_right(keyframes, target) - 1)]
            if reached is None or keyframe > reached:
                try:
                    container.seek(keyframe, stream=stream)
                except av.FFmpegError:
                    return None
                frames = _decoded(container)
            frame = next((frame for frame in frames if frame.pts is None or frame.pts >= target), None)
            if frame is None or frame.pts != target:
                return None
            images.append(_upright(frame, container))
            reached = target
        # Some containers stamp frames in decoding order, so the latest stamp need not be the last frame.
        return None if not window[1] and next(frames, None) is not None else images


def _sample_by_decoding(path: Path, count: int, window: tuple[float, float]) -> list[Picture]:
    with opened(path) as container:
        rate = float(container.streams.video[0].average_rate or 25)
        times = sorted(index / rate if f.pts is None else f.time for index, f in enumerate(_decoded(container)))
    kept = [index for index, time in enumerate(times) if _within(time - times[0], window)]
    wanted = {kept[index] for index in spread([times[index] for index in kept], count)}
    with opened(path) as container:
        return [_upright(frame, container) for index, frame in enumerate(_decoded(container)) if index in wanted]


class _Track:
    """Writes sound beside the frames as they come, so that neither piles up."""

    def __init__(self, container: OutputContainer, sound: Sound) -> None:
        self._container, self._stream = container, container.add_stream("aac", RATE, layout="stereo")
        self._blocks, self._waiting, self._written = iter(sound), np.zeros((2, 0), np.float32), 0

    def write_until(self, seconds: float) -> None:
        while (wanted := round(seconds * RATE) - self._written) > 0:
            if not self._waiting.size:
                self._waiting = next(self._blocks, np.zeros((2, wanted), np.float32))
                continue
            frame, self._waiting = as_frame(self._waiting[:, :wanted]), self._waiting[:, wanted:]
            frame.pts, self._written = self._written, self._written + frame.samples
            self._container.mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._container.mux(self._stream.encode())


def write_video(
    path: Path, frames: Iterable[Picture], fps: float, draft: bool = False, sound: Sound | None = None
) -> int:
    """Stream frames of one size into an H.264 MP4, and return how many there were. The sound ends when they do."""
    written = 0
    with replacing(path) as scratch:
        with av.open(str(scratch.resolve()), "w", format="mp4", options={"movflags": "+faststart"}) as container:
            container.metadata.update({"comment": _DRAFT} if draft else {})
            stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), {"crf": "16"})
            track = None if sound is None else _Track(container, sound)
            for image in frames:
                if not written:
                    # Players expect 4:2:0, which has no odd sizes.
                    stream.width, stream.height = (side + side % 2 for side in image.size)
                    stream.pix_fmt = "yuv420p"
                    codec = stream.codec_context
                    codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
                    codec.color_range = ColorRange.MPEG
                frame = av.VideoFrame.from_image(image).reformat(
                    stream.width,
                    stream.height,
                    "yuv420p",
                    dst_colorspace=Colorspace.ITU709,
                    dst_color_range=ColorRange.MPEG,
                    interpolation=_EXACT,
                )
                container.mux(stream.encode(frame))
                written += 1
                if track:
                    track.write_until(written / fps)
            if written:
                container.mux(stream.encode())
                if track:
                    track.finish()
        if not written:
            raise InputError(f"{path.name}: there are no frames to write.")
    return written
