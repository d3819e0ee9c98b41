"""Keeps frames and clips on disk, each named by a hash of its content. Saved values refer to them by that hash."""

import os
import re
import uuid
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from .files import HASH_LENGTH, copy_file, file_digest, make_folder, require_file
from .images import Picture, image_hash, read_image, write_png
from .sound import Sound
from .video import write_video

HASH_PATTERN = f"^[0-9a-f]{{{HASH_LENGTH}}}$"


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
        if not touch(path):
            write_png(path, image.convert("RGB"))
        return key

    def get(self, key: str) -> Picture:
        """Returns the frame with this hash. Raises an InputError if the store lacks it."""
        path = self.frame_path(key)
        if not touch(path):
            raise _missing_file_error(path)
        return read_image(path)

    def put_clip(
        self, frames: Iterable[Picture], fps: float, draft: bool = False, sound: Sound | None = None
    ) -> tuple[str, int]:
        """Encodes frames as a clip and stores it. Returns the clip's hash and its number of frames."""
        # The hash, and so the clip's name, is known only once the file is written.
        scratch = make_folder(self.root / "clips") / f".{uuid.uuid4().hex}.mp4"
        frame_count = write_video(scratch, frames, fps, draft, sound)
        key = file_digest(scratch)
        path = self.clip_path(key)
        if touch(path):
            scratch.unlink()
        else:
            scratch.replace(path)
        return key, frame_count

    def put_file(self, video: Path) -> str:
        """Stores a copy of a video file, byte for byte but without its name, and returns its hash."""
        require_file(video, "video")
        key = file_digest(video)
        path = self.clip_path(key)
        if not touch(path):
            copy_file(video, path)
        return key

    def take_from(self, source: "Store", frames: Iterable[str], clips: Iterable[str] = ()) -> None:
        """Copies from another store whichever of these frames and clips this one lacks.

        A frame whose pixels do not match its hash is refused.
        """
        for key in frames:
            if not touch(self.frame_path(key)):
                self._copy_frame(source, key)
        for key in clips:
            if not touch(self.clip_path(key)):
                self._copy_clip(source, key)

    def _copy_frame(self, source: "Store", key: str) -> None:
        source_path = source.frame_path(key)
        if image_hash(source.get(key)) != key:
            raise InputError(f"{source_path}: this picture was altered. Restore the original file.")
        copy_file(source_path, self.frame_path(key))

    def _copy_clip(self, source: "Store", key: str) -> None:
        source_path = source.clip_path(key)
        if not source_path.is_file():
            raise _missing_file_error(source_path)
        copy_file(source_path, self.clip_path(key))


def touch(path: Path) -> bool:
    """Marks a file as just used, so that pruning spares it. Returns whether the file exists."""
    try:
        os.utime(path)
    except OSError:
        return path.is_file()  # It may exist in a folder that is read-only.
    return True


def _missing_file_error(path: Path) -> InputError:
    return InputError(
        f"{path} is missing. Keep the '{path.parent.name}' folder beside the file that was saved with it; "
        "if this is the cache, run again, in ComfyUI after a restart."
    )
