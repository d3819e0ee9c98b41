"""Says how much RAM there is, and whether enough of it is free."""

from pathlib import Path

import psutil

GIB = 2**30
WORKING_BYTES = 3 * GIB
"""The RAM that is needed beside the weights, for the libraries, the frames and the rest of the system."""

_CONTAINER_LIMIT_FILES = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
"""A rented GPU is usually in a container, where psutil reports the RAM of the whole host."""


def total_ram() -> int:
    """Returns the bytes of RAM that this computer has, or that its container may use."""
    limits = [psutil.virtual_memory().total]
    for file in _CONTAINER_LIMIT_FILES:
        if file.is_file():
            limit = file.read_text("ascii").strip()
            if limit.isdigit():
                limits.append(int(limit))
    return min(limits)


def used_ram() -> int:
    """Returns the bytes of RAM that this process holds."""
    return psutil.Process().memory_info().rss


def available_ram() -> int:
    """Returns how many more bytes this process can take before the computer pages or the container ends it."""
    return min(psutil.virtual_memory().available, total_ram() - used_ram())


def has_room_for(needed_bytes: int) -> bool:
    """Returns whether RAM can take this many more bytes of weights, and still leave room to work."""
    return available_ram() >= needed_bytes + WORKING_BYTES
