"""Stages a camera path in a stand-in place, for a picture whose own geometry is not known.

A turn over a bare floor changes no depth, so the place has a ring of blocks. They have nothing to do with the picture.
"""

import math
import random
from collections.abc import Sequence
from functools import cache

from ..state.scene import Camera, Prop, Scene, Staging

_BLOCK_COUNT = 28
_DISTANCES = (8.0, 15.0)
"""In metres from the origin. The nearest is well beyond the reach of a camera that moves forward."""
_WIDTHS = (0.7, 1.8)
_HEIGHTS = (1.0, 5.0)
_GREYS = (70, 220)


def stage_path(cameras: Sequence[Camera]) -> Staging:
    """Returns a staging of the stand-in place that has one of these cameras for each frame."""
    keys = tuple(Scene(props=_blocks(), camera=camera) for camera in (cameras[0], cameras[-1]))
    return Staging(keys=keys, camera_path=tuple(cameras))


@cache
def _blocks() -> tuple[Prop, ...]:
    """Returns the ring, which is always the same. It is irregular, so that no view can be taken for another."""
    generator = random.Random(0)

    def between(limits: tuple[float, float]) -> float:
        return round(generator.uniform(*limits), 2)

    blocks = []
    for number in range(_BLOCK_COUNT):
        bearing = math.tau * (number + between((0, 0.6))) / _BLOCK_COUNT
        distance = between(_DISTANCES)
        position = (round(distance * math.sin(bearing), 2), 0, round(distance * math.cos(bearing), 2))
        width = between(_WIDTHS)
        size = (width, between(_HEIGHTS), width)
        grey = between(_GREYS)
        blocks.append(Prop(name=f"block {number + 1}", at=position, size=size, colour=(grey, grey, grey)))
    return tuple(blocks)
