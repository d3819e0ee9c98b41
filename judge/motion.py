"""Tells, without a model, whether anything in a clip moves."""

from collections.abc import Sequence

from ..media.images import Picture
from ..media.moments import changed_cells, coarse_grid

MIN_CHANGE = 0.002
"""The share of a picture that must differ for there to be a change."""


def is_frozen(frames: Sequence[Picture]) -> bool:
    """Returns whether every frame looks like the first."""
    first = coarse_grid(frames[0])
    return all(changed_cells(first, coarse_grid(frame)).mean() <= MIN_CHANGE for frame in frames[1:])
