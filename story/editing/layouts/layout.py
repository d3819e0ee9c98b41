"""What every layout can do."""

from collections.abc import Iterator
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Layout(Protocol):
    """Suggests new texts for a script, the least changed first. The caller reads each back, to see if it is right.

    Shots are counted from 0.
    """

    def source(self, index: int) -> str:
        """Returns the part of the script that a user edits to change this shot."""

    def rewritten(self, index: int, source: str) -> Iterator[str]:
        """Yields texts in which this shot has another source."""

    def inserted(self, index: int, action: str) -> Iterator[str]:
        """Yields texts with a new shot at this index, in the scene of the shot before it."""

    def removed(self, index: int) -> Iterator[str]:
        """Yields texts without this shot."""

    def moved(self, index: int, to: int) -> Iterator[str]:
        """Yields texts in which this shot has the index `to`."""


def with_item_moved(items: list[Item], index: int, to: int) -> list[Item]:
    """Returns a copy of the list in which the item at `index` is at `to`."""
    moved = list(items)
    moved.insert(to, moved.pop(index))
    return moved
