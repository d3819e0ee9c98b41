"""Takes back shots that have been through an upscaler or an interpolator."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path

from ...backends.protocols import SILENT, Monitor
from ...errors import InputError
from ...media.images import Picture, Size
from ...media.video import VIDEO_SUFFIXES, read_frames, read_header
from .formats import MAX_FPS, exact_rate
from .shots import Shot

_NUMBER = re.compile(r"\d+")
_LOST_FRAMES = 1.5
"""How many of a shot's own frames an interpolator and rounding may take from its length, or add to it."""


@dataclass(frozen=True)
class ProcessedShot:
    """New pictures for a shot. They fill the shot's time, however many they are, and the shot keeps its own sound."""

    frames: Callable[[], Iterator[Picture]]
    length: int
    size: Size
    stated_fps: float

    @classmethod
    def measure(
        cls, name: str, frames: Callable[[], Iterator[Picture]], stated_fps: float, monitor: Monitor = SILENT
    ) -> "ProcessedShot":
        """Counts the frames by reading them all, since another program's header cannot be trusted."""
        monitor.report(f"Reading {name}")
        length = 0
        for frame in frames():
            monitor.check_cancel()
            length += 1
            size = frame.size
        if length == 0:
            raise InputError(f"{name} has no frames. Process that shot again.")
        return cls(frames, length, size, stated_fps)

    def rate_for(self, shot: Shot) -> Fraction:
        """Returns the frame rate at which these frames last as long as the shot.

        Interpolators often leave the old rate on the new frames, so the stated rate is used only if it fits.
        """
        filmed = shot.footage
        stated_seconds = self.length / self.stated_fps
        if abs(stated_seconds - shot.seconds) * filmed.rate <= _LOST_FRAMES:
            rate = exact_rate(self.stated_fps)
        else:
            multiplier = round((self.length - 1) / max(1, filmed.length - 1))
            rate = filmed.rate * max(1, multiplier)
        return min(rate, Fraction(MAX_FPS))


def find_processed_files(folder: Path, shots: Sequence[Shot]) -> dict[int, Path]:
    """Returns a folder's videos by shot. The first number in a file's name says which shot it is."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Give the folder that has the processed shots.")
    numbers = {shot.number for shot in shots}
    files: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.suffix.lower() not in VIDEO_SUFFIXES:
            continue
        match = _NUMBER.search(path.stem)
        if not match or int(match[0]) not in numbers:
            raise InputError(
                f"{path}: the first number in its name must be that of a shot, from {min(numbers)} to {max(numbers)}, "
                f"as in {shots[-1].name}.mp4. Rename the file, or move it."
            )
        number = int(match[0])
        _check_not_renumbered(path, number, path.stem[match.end() :], shots)
        if number in files:
            raise InputError(
                f"{folder}: both {files[number].name} and {path.name} have the number of shot {number}. "
                "Rename one, or move it."
            )
        files[number] = path
    if not files:
        raise InputError(f"{folder} has no videos. Put the processed shots in it, named as {shots[-1].name}.mp4 is.")
    return files


def _check_not_renumbered(path: Path, number: int, after_number: str, shots: Sequence[Shot]) -> None:
    """Refuses a file that has one shot's number and another's words, as it will once the script's shots have moved."""
    named = [shot for shot in shots if after_number.startswith(f"-{shot.words}")]
    if not named:
        return
    best = max(named, key=lambda shot: (len(shot.words), shot.number == number))
    if best.number != number:
        raise InputError(
            f"{path} has the number of shot {number}, but is named after what is now shot {best.number}. "
            f"Rename it to {best.name}{path.suffix}, or process the shots again."
        )


def read_processed_file(path: Path, monitor: Monitor = SILENT) -> ProcessedShot:
    """Returns the processed shot in a video file."""
    return ProcessedShot.measure(str(path), partial(read_frames, path), read_header(path).fps, monitor)
