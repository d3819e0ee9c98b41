"""The 3D props of the probes: the things that get hidden, the occluders that hide them, and the backdrop."""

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
"""The renderer's shape for each word that the prompts use."""
CHEST = "chest"
"""The one further shape, which is built of several props and has a lid."""

_PROPORTIONS: dict[str, Vector] = {
    "ball": (1, 1, 1),
    "cube": (0.82, 0.82, 0.82),
    "cylinder": (0.75, 1.2, 0.75),
    CHEST: (1.4, 0.6, 1),
}
_WOOD = (176, 132, 84)
_GREY = (120, 122, 130)
_WHITE = (236, 232, 224)
_WALL_THICKNESS = 0.06
_LID_OVERHANG = 0.1
_OPEN_LID_DEGREES = -125
_LINING_BRIGHTNESS = 0.45
_CURTAIN_FOLDS = 7
"""On each side."""

Occluder = Callable[[bool], list[Prop]]
"""Builds the props that hide a thing. Its argument says whether they are open."""


@dataclass(frozen=True)
class Thing:
    """A coloured object that a probe hides."""

    colour: str
    shape: str
    """One of SHAPES, or CHEST."""
    is_open: bool = False

    @property
    def name(self) -> str:
        """Returns what the prompts call it, such as "red ball"."""
        return f"{self.colour} {self.shape}"

    @property
    def closure(self) -> str | None:
        """Returns "open" or "closed" for a chest, and None for a thing that has no lid."""
        if self.shape != CHEST:
            return None
        return "open" if self.is_open else "closed"

    def props(self, name: str, at: Vector, scale: float) -> list[Prop]:
        """Returns the props that draw this thing standing at `at`."""
        colour = COLOURS[self.colour]
        width, height, depth = (scale * side for side in _PROPORTIONS[self.shape])
        size = (width, height, depth)
        if self.shape == CHEST:
            return _crate(name, at, size, self.is_open, colour)
        return [Prop(name=name, shape=SHAPES[self.shape], at=at, size=size, turn=(0, 25, 0), colour=colour)]


def _crate(name: str, at: Vector, size: Vector, is_open: bool, colour: Colour) -> list[Prop]:
    """Returns a hollow box, with a lid that is hinged at the back."""
    x, y, z = at
    width, height, depth = size
    props = [Prop(name=f"{name} base", at=at, size=(width, 0.03, depth), colour=colour)]
    side_size = (_WALL_THICKNESS, height, depth)
    for sign in (-1, 1):
        props.append(Prop(name=f"{name} side{sign}", at=(x + sign * width / 2, y, z), size=side_size, colour=colour))
    face_size = (width + _WALL_THICKNESS, height, _WALL_THICKNESS)
    for sign in (-1, 1):
        props.append(Prop(name=f"{name} face{sign}", at=(x, y, z + sign * depth / 2), size=face_size, colour=colour))

    red, green, blue = (channel * _LINING_BRIGHTNESS for channel in colour)
    lining = Prop(
        name=f"{name} lining",
        at=(x, y, z - depth / 2 + _WALL_THICKNESS),
        size=(width - _WALL_THICKNESS, height - 0.02, 0.02),
        colour=(red, green, blue),
    )
    lid_angle = _OPEN_LID_DEGREES if is_open else 0
    lid = Prop(
        name=f"{name} lid",
        at=(x, y + height, z),
        size=(width + _LID_OVERHANG, _WALL_THICKNESS, depth + _LID_OVERHANG),
        pivot=(0, 0, -depth / 2),
        turn=(lid_angle, 0, 0),
        colour=colour,
    )
    return [*props, lining, lid]


def box(is_open: bool) -> list[Prop]:
    """Returns a wooden box with a lid."""
    return _crate("box", at=(0, 0, 0), size=(2.7, 1, 1.9), is_open=is_open, colour=_WOOD)


def cover(is_open: bool) -> list[Prop]:
    """Returns a round grey cover, which opens by rising into the air."""
    lift = 1.9 if is_open else 0
    return [Prop(name="cover", shape="cylinder", at=(0, lift, 0), size=(2.6, 1.3, 2.6), colour=_GREY)]


def curtain(is_open: bool) -> list[Prop]:
    """Returns a grey curtain in two halves, which opens by gathering at both sides."""
    if is_open:
        half_width = 0.7
        half_centre = 2.5
    else:
        half_width = 2.85
        half_centre = half_width / 2
    fold_size = (max(0.3, half_width / 5.5), 2.6, 0.3)
    middle_fold = _CURTAIN_FOLDS // 2
    folds = []
    for side in (-1, 1):
        for fold in range(_CURTAIN_FOLDS):
            x = side * (half_centre + half_width * (fold - middle_fold) / _CURTAIN_FOLDS)
            folds.append(
                Prop(name=f"fold{side} {fold}", shape="cylinder", at=(x, 0, 1.3), size=fold_size, colour=_GREY)
            )
    return folds


def cups(is_open: bool, positions: Sequence[tuple[float, float]] = ((-1.3, 0), (1.3, 0))) -> list[Prop]:
    """Returns an upturned white cup for each (x, z) position. They open by rising into the air."""
    lift = 1.6 if is_open else 0
    return [
        Prop(name=f"cup{number}", shape="cylinder", at=(x, lift, z), size=(1.25, 1.25, 1.25), colour=_WHITE)
        for number, (x, z) in enumerate(positions)
    ]


def no_occluder(is_open: bool) -> list[Prop]:
    """Returns no props, for a probe whose thing hides by leaving the picture."""
    return []


def random_backdrop(rng: random.Random, *, from_above: bool) -> Scene:
    """Returns an empty scene whose light, floor and camera differ from probe to probe."""
    if from_above:
        camera_height = 5.2
        camera_distance = 3.9
        target_height = 0.4
    else:
        camera_height = 2.1
        camera_distance = 6.2
        target_height = 1
    sky = rng.uniform(205, 240)
    floor = rng.uniform(165, 215)
    camera_x = rng.uniform(-0.6, 0.6)
    camera_z = camera_distance * rng.uniform(0.95, 1.08)
    floor_green = floor - rng.uniform(0, 10)
    return Scene(
        camera=Camera(at=(camera_x, camera_height, camera_z), looks_at=(0, target_height, 0)),
        sky=(sky - 8, sky - 3, sky),
        floor=(floor, floor_green, floor - 14),
    )
