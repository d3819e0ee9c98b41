"""Keeps frames and clips on disk, each named by a hash of its content. Saved values refer to them by that hash.

A file is checked against its name when it is used. A damaged one counts as absent, so it is copied or made again.
"""

import os
import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..errors import InputError
from .files import HASH_LENGTH, copy_file, file_digest, require_file, scratch_file
from .images import Picture, image_hash, read_image, write_png
from .sound import Sound
from .video import write_video

HASH_PATTERN = f"^[0-9a-f]{{{HASH_LENGTH}}}$"

_MAX_REMEMBERED_FILES = 100_000
_checked_files: dict[Path, tuple[int, ...]] = {}
"""The files that are known to be intact, each with its status at the time. One that has changed is checked again."""


class Store:
    """A folder with `frames/<hash>.png` and `clips/<hash>.mp4`.

    The cache is a store, and so is every result folder, which therefore opens on any computer.
    """

    def __init__(self, root: Path) -> None:
        self.root = root

    def frame_path(self, key: str) -> Path:
        """Returns where the frame with this hash is kept, whether or not it is there."""
        return self._path("frames", key, ".png")

    def clip_path(self, key: str) -> Path:
        """Returns where the clip with this hash is kept, whether or not it is there."""
        return self._path("clips", key, ".mp4")

    def _path(self, folder: str, key: str, suffix: str) -> Path:
        if not re.fullmatch(HASH_PATTERN, key):
            raise InputError(f"'{key}' is not the hash of a frame or clip.")
        return self.root / folder / f"{key}{suffix}"

    def put(self, image: Picture) -> str:
        """Stores a frame, and returns its hash."""
        key = image_hash(image)
        path = self.frame_path(key)
        if not is_intact(path):
            write_png(path, image.convert("RGB"))
            _mark_intact(path)
        return key

    def get(self, key: str) -> Picture:
        """Returns the frame with this hash. Raises an InputError if it is missing or damaged."""
        return _read_frame(_require_intact(self.frame_path(key))).copy()

    def get_clip(self, key: str) -> Path:
        """Returns the path of the clip with this hash. Raises an InputError if it is missing or damaged."""
        return _require_intact(self.clip_path(key))

    def put_clip(
        self,
        frames: Iterable[Picture],
        fps: float,
        draft: bool = False,
        sound: Sound | None = None,
        lossless: bool = False,
    ) -> tuple[str, int]:
        """Encodes frames as a clip and stores it. Returns the clip's hash and its number of frames."""
        return self.put_written(lambda path: write_video(path, frames, fps, draft, sound, lossless))

    def put_written(self, write: Callable[[Path], int]) -> tuple[str, int]:
        """Stores the clip that `write` puts at a path. Returns its hash, and the number of frames that `write` gave."""
        # The hash, and so the clip's name, is known only once the file is written.
        with scratch_file(self.root / "clips", ".mp4") as scratch:
            frame_count = write(scratch)
            key = file_digest(scratch)
            path = self.clip_path(key)
            if not is_intact(path):
                scratch.replace(path)
                _mark_intact(path)
        return key, frame_count

    def put_file(self, video: Path) -> str:
        """Stores a copy of a video file, byte for byte but without its name, and returns its hash."""
        require_file(video, "video")
        key = file_digest(video)
        path = self.clip_path(key)
        if not is_intact(path):
            copy_file(video, path)
        return key

    def take_from(self, source: "Store", frames: Iterable[str], clips: Iterable[str] = ()) -> None:
        """Copies from another store whichever of these frames and clips are missing or damaged in this one.

        Raises an InputError, which names the file, if neither store has one of them intact.
        """
        for key in frames:
            _restore(source.frame_path(key), self.frame_path(key))
        for key in clips:
            _restore(source.clip_path(key), self.clip_path(key))


@lru_cache(maxsize=4)
def _read_frame(path: Path) -> Picture:
    """Its results are kept, since each stage of a shot reads the same few frames. An intact file never changes."""
    return read_image(path)


def _restore(source: Path, target: Path) -> None:
    if is_intact(target):
        return
    if target.is_file() and not source.is_file():
        raise _damaged_file_error(target)
    copy_file(_require_intact(source), target)
    _mark_intact(target)


def is_intact(path: Path) -> bool:
    """Returns whether a stored frame or clip exists and matches its name, and marks it as just used.

    Its content is read only the first time, and again whenever the file has changed.
    """
    try:
        is_known = _checked_files.get(path) == _status(path)
        if not is_known and _content_hash(path) != path.stem:
            return False
    except (OSError, InputError):
        return False
    _mark_intact(path)
    return True


def _content_hash(path: Path) -> str:
    if path.suffix == ".png":
        return image_hash(read_image(path))
    return file_digest(path)


def _status(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _mark_intact(path: Path) -> None:
    touch(path)
    if len(_checked_files) >= _MAX_REMEMBERED_FILES:
        _checked_files.clear()
    with suppress(OSError):
        _checked_files[path] = _status(path)


def touch(path: Path) -> bool:
    """Marks a file as just used, so that pruning spares it. Returns whether the file exists."""
    # The file system's own clock is coarse. With an exact time, even a write straight after this shows as a change.
    now = time.time_ns()
    try:
        os.utime(path, ns=(now, now))
    except OSError:
        return path.is_file()  # It may exist in a folder that is read-only.
    return True


def _require_intact(path: Path) -> Path:
    if is_intact(path):
        return path
    if path.is_file():
        raise _damaged_file_error(path)
    raise InputError(
        f"{path} is missing. Keep the '{path.parent.name}' folder beside the file that was saved with it; "
        "if this is the cache, run again, in ComfyUI after a restart."
    )


def _damaged_file_error(path: Path) -> InputError:
    return InputError(
        f"{path} is damaged or was altered. Restore the original file, or repeat the command that made it, "
        "in ComfyUI after a restart."
    )
