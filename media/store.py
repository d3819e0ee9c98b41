"""Frames and clips on disk, named by their content."""

import os
import re
import uuid
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from .files import copy_file, file_digest, make_folder, require_file
from .images import Picture, image_hash, read_image, write_png
from .sound import Sound
from .video import write_video

HASH_PATTERN = "^[0-9a-f]{32}$"


class Store:
    """A folder with `frames/<hash>.png` and `clips/<hash>.mp4`.

    The cache is one, and so is every result folder, which therefore opens anywhere.
    """

    def __init__(self, root: Path) -> None:
        self.root = root

    def _path(self, folder: str, key: str, suffix: str) -> Path:
        if not re.fullmatch(HASH_PATTERN, key):
            raise InputError(f"'{key}' is not the hash of a frame or clip.")
        return self.root / folder / f"{key}{suffix}"

    def frame_path(self, key: str) -> Path:
        return self._path("frames", key, ".png")

    def clip_path(self, key: str) -> Path:
        return self._path("clips", key, ".mp4")

    def put(self, image: Picture) -> str:
        key = image_hash(image)
        if not touch(self.frame_path(key)):
            write_png(self.frame_path(key), image.convert("RGB"))
        return key

    def get(self, key: str) -> Picture:
        path = self.frame_path(key)
        if not touch(path):
            raise self._lost(path)
        return read_image(path)

    def put_clip(
        self, frames: Iterable[Picture], fps: float, draft: bool = False, sound: Sound | None = None
    ) -> tuple[str, int]:
        """The clip's hash and its number of frames."""
        scratch = make_folder(self.root / "clips") / f".{uuid.uuid4().hex}.mp4"
        length = write_video(scratch, frames, fps, draft, sound)
        key = file_digest(scratch)
        if touch(self.clip_path(key)):
            scratch.unlink()
        else:
            scratch.replace(self.clip_path(key))
        return key, length

    def put_file(self, video: Path) -> str:
        """A video file as it is, without its name."""
        require_file(video, "video")
        key = file_digest(video)
        if not touch(self.clip_path(key)):
            copy_file(video, self.clip_path(key))
        return key

    def take_from(self, source: "Store", frames: Iterable[str], clips: Iterable[str] = ()) -> None:
        """Copy in whichever of these this store lacks. A frame must be what its name says."""
        for key in frames:
            if touch(self.frame_path(key)):
                continue
            if image_hash(source.get(key)) != key:
                raise InputError(f"{source.frame_path(key)}: this picture was altered. Restore the original file.")
            copy_file(source.frame_path(key), self.frame_path(key))
        for key in clips:
            if touch(self.clip_path(key)):
                continue
            if not source.clip_path(key).is_file():
                raise self._lost(source.clip_path(key))
            copy_file(source.clip_path(key), self.clip_path(key))

    @staticmethod
    def _lost(path: Path) -> InputError:
        return InputError(
            f"{path} is missing. Keep the '{path.parent.name}' folder beside the file that was saved with it; "
            "if this is the cache, run again, in ComfyUI after a restart."
        )


def touch(path: Path) -> bool:
    """Mark a file as just used, which pruning goes by. False if it is not there."""
    try:
        os.utime(path)
    except OSError:
        return path.is_file()
    return True
