"""Holds frames uncompressed, for work that must see the last frame before it treats the first."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from PIL import Image

from ..files import scratch_file
from ..images import Picture, Size

MAX_PIXELS_IN_MEMORY = 40_000_000
"""About 100 frames at 832x480, which take 160 MB. Any more go into a scratch file."""


@contextmanager
def spooled(frames: Iterable[Picture], folder: Path) -> Iterator[Iterator[Picture]]:
    """Reads all of a stream of frames, and yields a second stream of the same frames. Its file is in `folder`."""
    in_memory = []
    sizes_in_file = []
    pixel_count = 0
    with scratch_file(folder, ".rgb") as scratch:
        with scratch.open("wb") as file:
            for frame in frames:
                pixel_count += frame.width * frame.height
                if pixel_count <= MAX_PIXELS_IN_MEMORY:
                    in_memory.append(frame)
                else:
                    file.write(frame.tobytes())
                    sizes_in_file.append(frame.size)
        yield chain(in_memory, _read_back(scratch, sizes_in_file))


def _read_back(path: Path, sizes: Iterable[Size]) -> Iterator[Picture]:
    with path.open("rb") as file:
        for width, height in sizes:
            yield Image.frombytes("RGB", (width, height), file.read(3 * width * height))
