"""Writes one video from several parts, compressing only those that are not compressed already."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from av.container import OutputContainer

from .codec.copying import ClipPart as ClipPart
from .codec.copying import VideoCopier
from .codec.copying import can_copy as can_copy
from .codec.filters import free_finished_chains
from .files import scratch_file
from .images import Picture, Size, cover
from .sound import Sound, SoundWriter
from .video import new_mp4, read_frames, write_video

Part = ClipPart | Iterator[Picture]
"""A stretch of a film: frames that are in a clip already, or new ones."""


def write_joined(
    path: Path,
    parts: Iterable[Part],
    size: Size,
    fps: float,
    draft: bool = False,
    sound: Sound | None = None,
    check_cancel: Callable[[], None] = lambda: None,
) -> int:
    """Writes the parts one after another as an H.264 MP4, and returns the number of frames.

    A clip that this release wrote at this size and rate is copied. Any other is compressed again.
    """
    with ExitStack() as scratch_files:
        # Compressing comes first, since a sound filter that is open at the end of a clip would not be freed.
        clips = [
            scratch_files.enter_context(_ready_to_copy(part, size, fps, path.parent, check_cancel)) for part in parts
        ]
        with new_mp4(path, draft) as container:
            frame_count = _copy(clips, container, size, fps, sound, check_cancel)
    free_finished_chains()
    return frame_count


def _copy(
    clips: Iterable[ClipPart],
    container: OutputContainer,
    size: Size,
    fps: float,
    sound: Sound | None,
    check_cancel: Callable[[], None],
) -> int:
    """Adds the streams to an open file, and returns the number of frames. Its filters are finished when it returns."""
    copier = VideoCopier(container, size, fps)
    sound_writer = None if sound is None else SoundWriter(container, sound)
    for clip in clips:
        check_cancel()
        for frame_count in copier.copy(clip):
            if sound_writer:
                sound_writer.write_until(frame_count / fps)
    if sound_writer:
        sound_writer.finish()
    return copier.frame_count


@contextmanager
def _ready_to_copy(
    part: Part, size: Size, fps: float, scratch_folder: Path, check_cancel: Callable[[], None]
) -> Iterator[ClipPart]:
    if isinstance(part, ClipPart):
        if can_copy(part, size, fps):
            yield part
            return
        part = islice(read_frames(part.path), part.start, None)

    def fitted(frame: Picture) -> Picture:
        check_cancel()
        return cover(frame, size)

    with scratch_file(scratch_folder, ".mp4") as scratch:
        write_video(scratch, map(fitted, part), fps)
        yield ClipPart(scratch)
