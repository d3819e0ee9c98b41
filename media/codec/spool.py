"""Holds frames uncompressed in a scratch file, for work that must see the last frame before it treats the first."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from ..files import scratch_file
from ..images import Picture, Size


@contextmanager
def spooled(frames: Iterable[Picture], folder: Path) -> Iterator[Iterator[Picture]]:
    """Reads all of a stream of frames into a file in `folder`, and yields a second stream of the same frames."""
    with scratch_file(folder, ".rgb") as scratch:
        sizes = []
        with scratch.open("wb") as file:
            for frame in frames:
                file.write(frame.tobytes())
                sizes.append(frame.size)
        yield _read_back(scratch, sizes)


def _read_back(path: Path, sizes: Iterable[Size]) -> Iterator[Picture]:
    with path.open("rb") as file:
        for width, height in sizes:
            yield Image.frombytes("RGB", (width, height), file.read(3 * width * height))
