"""The things in a probe, and the sets that hide them."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..state.scene import Camera, Colour, Prop, Scene, Shape, Vector

COLOURS: dict[str, Colour] = {
    "red": (220, 35, 30),
    "green": (40, 165, 60),
    "blue": (35, 80, 220),
    "yellow": (240, 205, 30),
}
SHAPES: dict[str, Shape] = {"ball": "sphere", "cube": "box", "cylinder": "cylinder"}
_WOOD, _GREY, _WHITE = (176, 132, 84), (120, 122, 130), (236, 232, 224)


@dataclass(frozen=True)
class Thing:
    colour: str
    shape: str
    """One of SHAPES, or 'chest'."""
    open: bool = False

    @property
    def name(self) -> str:
        return f"{self.colour} {self.shape}"

    def props(self, name: str, at: Vector, size: float) -> list[Prop]:
        colour = COLOURS[self.colour]
        if self.shape == "chest":
            return crate(name, at, (1.4 * size, 0.6 * size, size), self.open, colour)
        tall = (0.75 * size, 1.2 * size, 0.75 * size) if self.shape == "cylinder" else (size, size, size)
        sides = (0.82 * size,) * 3 if self.shape == "cube" else tall
        return [Prop(name=name, shape=SHAPES[self.shape], at=at, size=sides, turn=(0, 25, 0), colour=colour)]


def crate(name: str, at: Vector, size: Vector, opened: bool, colour: Colour = _WOOD) -> list[Prop]:
    """A hollow box, with a lid hinged at the back."""
    (x, y, z), (width, height, depth), wall = at, size, 0.06
    parts: dict[str, tuple[Vector, Vector]] = {
        "base": ((x, y, z), (width, 0.03, depth)),
        **{f"side{s}": ((x + s * width / 2, y, z), (wall, height, depth)) for s in (-1, 1)},
        **{f"face{s}": ((x, y, z + s * depth / 2), (width + wall, height, wall)) for s in (-1, 1)},
    }
    shade = (colour[0] * 0.45, colour[1] * 0.45, colour[2] * 0.45)
    lid = Prop(name=f"{name} lid", at=(x, y + height, z), size=(width + 0.1, wall, depth + 0.1), colour=colour)
    walls = [Prop(name=f"{name} {part}", at=place, size=sides, colour=colour) for part, (place, sides) in parts.items()]
    walls.append(
        Prop(
            name=f"{name} lining",
            at=(x, y, z - depth / 2 + wall),
            size=(width - wall, height - 0.02, 0.02),
            colour=shade,
        )
    )
    return [*walls, lid.but(pivot=(0, 0, -depth / 2), turn=(-125 if opened else 0, 0, 0))]


def box(opened: bool) -> list[Prop]:
    return crate("box", (0, 0, 0), (2.7, 1, 1.9), opened)


def cover(opened: bool) -> list[Prop]:
    return [Prop(name="cover", shape="cylinder", at=(0, 1.9 if opened else 0, 0), size=(2.6, 1.3, 2.6), colour=_GREY)]


def screen(opened: bool) -> list[Prop]:
    """A curtain, which gathers at both sides."""
    width, middle = (0.7, 2.5) if opened else (2.85, 1.425)
    return [
        Prop(
            name=f"fold{side} {fold}",
            shape="cylinder",
            at=(side * (middle + width * (fold - 3) / 7), 0, 1.3),
            size=(max(0.3, width / 5.5), 2.6, 0.3),
            colour=_GREY,
        )
        for side in (-1, 1)
        for fold in range(7)
    ]


def cups(opened: bool, places: Sequence[tuple[float, float]] = ((-1.3, 0), (1.3, 0))) -> list[Prop]:
    lift = 1.6 if opened else 0
    return [
        Prop(name=f"cup{number}", shape="cylinder", at=(x, lift, z), size=(1.25, 1.25, 1.25), colour=_WHITE)
        for number, (x, z) in enumerate(places)
    ]


def nothing(opened: bool) -> list[Prop]:
    return []


Hider = Callable[[bool], list[Prop]]


def backdrop(chance: random.Random, from_above: bool) -> Scene:
    """The light, the floor and the camera differ from probe to probe."""
    sky, floor = chance.uniform(205, 240), chance.uniform(165, 215)
    x, height, reach = chance.uniform(-0.6, 0.6), 5.2 if from_above else 2.1, 3.9 if from_above else 6.2
    camera = Camera(at=(x, height, reach * chance.uniform(0.95, 1.08)), looks_at=(0, 0.4 if from_above else 1, 0))
    return Scene(camera=camera, sky=(sky - 8, sky - 3, sky), floor=(floor, floor - chance.uniform(0, 10), floor - 14))
