"""Reads, samples and writes video files. Frames are streamed, so a whole clip is never held in memory."""

import bisect
from collections.abc import Generator, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import ColorRange, Colorspace

from ..errors import InputError
from .container import EXACT_CONVERSION, decode_error, decode_frames, open_video, upright_picture
from .files import atomic_write
from .images import Picture, Size
from .sound import Sound, SoundWriter

Window = tuple[float, float]
"""A part of a clip, as its start and its duration in seconds. A duration of 0 runs to the end."""

WHOLE_CLIP: Window = (0.0, 0.0)
"""The window that is all of a clip."""

_ASSUMED_FPS = 25
"""For a file that states no frame rate."""
_ASSUMED_OWN_FPS = 16
"""The same, for a clip that is taken to come from this package."""
_TIME_TOLERANCE = 1e-6
_HELD_PER_SAMPLE = 8
"""How many frames of a stream may be held for each one that is wanted."""

_DRAFT_COMMENT = "WorldState draft"
_PIXEL_FORMAT = "yuv420p"
_BT709 = 1
_CONSTANT_RATE_FACTOR = "16"
_MAX_RATE_DENOMINATOR = 1001
"""As in NTSC's 30000/1001."""


class Header(NamedTuple):
    """What a video file says of itself."""

    size: Size
    fps: float
    length: int
    """The number of frames."""
    draft: bool


def read_header(path: Path) -> Header:
    """Returns a video file's header. It is to be trusted only for clips that this package wrote."""
    with open_video(path) as container:
        stream = container.streams.video[0]
        return Header(
            size=(stream.width, stream.height),
            fps=float(stream.average_rate or _ASSUMED_OWN_FPS),
            length=stream.frames,
            draft=container.metadata.get("comment") == _DRAFT_COMMENT,
        )


def duration(path: Path) -> float:
    """Returns the seconds from a video's first frame to its last, by its packets and not by its header."""
    with open_video(path) as container:
        stream = container.streams.video[0]
        timestamps = [packet.pts for packet in container.demux(stream) if packet.size]
        known = [timestamp for timestamp in timestamps if timestamp is not None]
        if known and stream.time_base:
            return float((max(known) - min(known)) * stream.time_base)
        intervals = max(0, len(timestamps) - 1)
        return intervals / _frame_rate(container)


def read_frames(path: Path) -> Generator[Picture, None, None]:
    """Yields every frame of a video file, upright."""
    with open_video(path) as container:
        for frame in decode_frames(container):
            yield upright_picture(frame, container)


def read_frames_at_rate(path: Path, fps: float) -> Iterator[Picture]:
    """Yields a video's frames at another frame rate, ending on its true last frame.

    Frames are repeated or dropped, so the clip keeps its speed.
    """
    with open_video(path) as container:
        timed_frames = _timed_frames(container)
        first = next(timed_frames, None)
        if first is None:
            return
        start_time, current = first
        yielded = 0
        for time, following in timed_frames:
            while yielded / fps < time - start_time - _TIME_TOLERANCE:
                yielded += 1
                yield upright_picture(current, container)
            current = following
        yield upright_picture(current, container)


def _frame_rate(container: InputContainer) -> float:
    return float(container.streams.video[0].average_rate or _ASSUMED_FPS)


def _timed_frames(container: InputContainer) -> Iterator[tuple[float, av.VideoFrame]]:
    """Yields each frame with its time in seconds. A frame without a timestamp is timed by the frame rate."""
    rate = _frame_rate(container)
    for index, frame in enumerate(decode_frames(container)):
        time = index / rate if frame.pts is None else frame.time
        yield time, frame


def evenly_spaced_indices(positions: Sequence[float], count: int) -> list[int]:
    """Returns the indices of up to `count` of the sorted positions, at even steps. The last is always among them."""
    if len(positions) <= count:
        return list(range(len(positions)))
    # The targets run backwards, so that a count of 1 gives the last position.
    targets = np.linspace(positions[-1], positions[0], count)
    return sorted({_index_at_or_before(positions, target) for target in targets})


def _index_at_or_before(positions: Sequence[float], target: float) -> int:
    return max(0, bisect.bisect_right(positions, target) - 1)


def sample_stream(frames: Iterable[Picture], count: int) -> list[Picture]:
    """Returns up to `count` evenly spaced frames of a stream of unknown length, ending with its last.

    It holds one frame in every `stride`, and doubles the stride whenever it holds too many.
    """
    held: dict[int, Picture] = {}
    stride = 1
    for index, frame in enumerate(frames):
        previous = index - 1
        if previous % stride != 0:  # That frame was held only in case it was the last.
            del held[previous]
        if len(held) > _HELD_PER_SAMPLE * count:
            stride *= 2
            held = {position: picture for position, picture in held.items() if position % stride == 0}
        held[index] = frame
    positions = list(held)
    return [held[positions[index]] for index in evenly_spaced_indices(positions, count)]


def sample_frames(path: Path, count: int, window: Window = WHOLE_CLIP) -> list[Picture]:
    """Returns up to `count` upright frames at even times, in order, ending with the true last frame.

    Times come from the packets, since headers misstate both length and frame rate.
    """
    frames = _sample_by_seeking(path, count, window)
    if not frames:
        frames = _sample_by_decoding(path, count, window)
    if not frames:
        raise decode_error(path, "no frame could be read")
    return frames


def _is_within(seconds: float, window: Window) -> bool:
    start, length = window
    if seconds < start - _TIME_TOLERANCE:
        return False
    return not length or seconds < start + length - _TIME_TOLERANCE


class _PacketIndex(NamedTuple):
    """The sorted timestamps of a video's frames, and of those among them that can be sought to."""

    frames: list[int]
    keyframes: list[int]


def _index_packets(container: InputContainer, path: Path) -> _PacketIndex | None:
    """Lists the timestamps without decoding anything. Returns None if any are missing."""
    stream = container.streams.video[0]
    frames = []
    keyframes = []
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
            frames.append(packet.pts)
    if not frames or not keyframes:
        return None
    return _PacketIndex(sorted(frames), sorted(keyframes))


def _sample_by_seeking(path: Path, count: int, window: Window) -> list[Picture] | None:
    """Decodes only from the keyframe before each sample. Returns None if the timestamps cannot be trusted."""
    with open_video(path) as container:
        stream = container.streams.video[0]
        index = _index_packets(container, path)
        if index is None or not stream.time_base:
            return None
        start = index.frames[0]
        timestamps = [pts for pts in index.frames if _is_within(float((pts - start) * stream.time_base), window)]
        targets = [timestamps[position] for position in evenly_spaced_indices(timestamps, count)]

        pictures: list[Picture] = []
        frames: Iterator[av.VideoFrame] = iter(())
        previous_target = None
        for target in targets:
            keyframe = index.keyframes[_index_at_or_before(index.keyframes, target)]
            if previous_target is None or keyframe > previous_target:
                try:
                    container.seek(keyframe, stream=stream)
                except av.FFmpegError:
                    return None
                frames = decode_frames(container)
            frame = _advance_to(frames, target)
            if frame is None:
                return None
            pictures.append(upright_picture(frame, container))
            previous_target = target

        # Some containers stamp frames in decoding order, so the latest timestamp need not be the last frame's.
        _, length = window
        if not length and next(frames, None) is not None:
            return None
        return pictures


def _advance_to(frames: Iterator[av.VideoFrame], timestamp: int) -> av.VideoFrame | None:
    """Decodes up to the frame with this timestamp, and returns it. Returns None if it is not where it should be."""
    for frame in frames:
        if frame.pts == timestamp:
            return frame
        if frame.pts is None or frame.pts > timestamp:
            return None
    return None


def _sample_by_decoding(path: Path, count: int, window: Window) -> list[Picture]:
    """Decodes the whole file twice: once to learn the frames' times, and once to keep the samples."""
    with open_video(path) as container:
        times = sorted(time for time, _ in _timed_frames(container))
    indices = [index for index, time in enumerate(times) if _is_within(time - times[0], window)]
    times_in_window = [times[index] for index in indices]
    wanted = {indices[position] for position in evenly_spaced_indices(times_in_window, count)}
    with open_video(path) as container:
        frames = decode_frames(container)
        return [upright_picture(frame, container) for index, frame in enumerate(frames) if index in wanted]


def write_video(
    path: Path, frames: Iterable[Picture], fps: float, draft: bool = False, sound: Sound | None = None
) -> int:
    """Streams frames of one size into an H.264 MP4, and returns how many there were. The sound ends when they do."""
    with atomic_write(path) as scratch:
        with av.open(str(scratch.resolve()), "w", format="mp4", options={"movflags": "+faststart"}) as container:
            if draft:
                container.metadata["comment"] = _DRAFT_COMMENT
            frame_count = _encode(container, frames, fps, sound)
        if frame_count == 0:
            raise InputError(f"{path.name}: there are no frames to write.")
    return frame_count


def _encode(container: OutputContainer, frames: Iterable[Picture], fps: float, sound: Sound | None) -> int:
    """Adds the video and sound streams to an open file, and returns the number of frames."""
    rate = Fraction(fps).limit_denominator(_MAX_RATE_DENOMINATOR)
    stream = container.add_stream("libx264", rate, {"crf": _CONSTANT_RATE_FACTOR})
    sound_writer = None if sound is None else SoundWriter(container, sound)

    frame_count = 0
    for picture in frames:
        if frame_count == 0:
            _set_format(stream, picture.size)
        container.mux(stream.encode(_to_yuv(picture, stream)))
        frame_count += 1
        if sound_writer:
            sound_writer.write_until(frame_count / fps)

    if frame_count > 0:
        container.mux(stream.encode())  # Flushes the encoder.
        if sound_writer:
            sound_writer.finish()
    return frame_count


def _set_format(stream: av.VideoStream, size: Size) -> None:
    # Players expect 4:2:0, which has no odd sizes.
    width, height = size
    stream.width = width + width % 2
    stream.height = height + height % 2
    stream.pix_fmt = _PIXEL_FORMAT
    codec = stream.codec_context
    codec.colorspace = _BT709
    codec.color_primaries = _BT709
    codec.color_trc = _BT709
    codec.color_range = ColorRange.MPEG


def _to_yuv(picture: Picture, stream: av.VideoStream) -> av.VideoFrame:
    return av.VideoFrame.from_image(picture).reformat(
        stream.width,
        stream.height,
        _PIXEL_FORMAT,
        dst_colorspace=Colorspace.ITU709,
        dst_color_range=ColorRange.MPEG,
        interpolation=EXACT_CONVERSION,
    )
