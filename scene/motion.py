"""A staging as frames: props ease from key to key, and the camera swings round its subject."""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from ..media.images import Picture, Size
from ..state.scene import Camera, Prop, Scene, Staging, Vector

if TYPE_CHECKING:
    from .raster import Rendered

HOLD = 0.2
"""The share of a shot that rests on its ending."""


def _ease(part: float) -> float:
    return part * part * (3 - 2 * part)


def _mix(start: Vector, end: Vector, part: float) -> Vector:
    x, y, z = (a + (b - a) * part for a, b in zip(start, end, strict=True))
    return x, y, z


def _prop_between(start: Prop, end: Prop, part: float) -> Prop:
    """One that appears grows from nothing where it will be, and one that goes shrinks where it was."""
    if start == end:
        return start
    if start.visible != end.visible:
        shown = end if end.visible else start
        gone = shown.but(size=(0, 0, 0))
        start, end = (gone, shown) if end.visible else (shown, gone)
    mixed = {name: _mix(getattr(start, name), getattr(end, name), part) for name in ("at", "size", "turn", "colour")}
    return (start if part < 0.5 else end).but(**mixed, arms=start.arms + (end.arms - start.arms) * part)


def _polar(camera: Camera) -> Vector:
    x, y, z = np.subtract(camera.at, camera.looks_at).tolist()
    return math.hypot(x, z), math.atan2(x, z), y


def _from_polar(polar: Vector, looks_at: Vector, fov: float) -> Camera:
    reach, bearing, height = polar
    at = np.add(looks_at, (reach * math.sin(bearing), height, reach * math.cos(bearing)))
    return Camera(at=at.tolist(), looks_at=looks_at, fov=fov)


def orbit(camera: Camera, degrees: float, zoom: float) -> Camera:
    """Swung round its subject, and `zoom` times nearer to it."""
    reach, bearing, height = _polar(camera)
    return _from_polar((reach / zoom, bearing + math.radians(degrees), height / zoom), camera.looks_at, camera.fov)


def _camera_between(start: Camera, end: Camera, part: float) -> Camera:
    if start == end or part <= 0:
        return start
    first, (reach, bearing, height) = _polar(start), _polar(end)
    shorter = first[1] + math.remainder(bearing - first[1], math.tau)
    fov = start.fov + (end.fov - start.fov) * part
    return _from_polar(_mix(first, (reach, shorter, height), part), _mix(start.looks_at, end.looks_at, part), fov)


def scene_at(staging: Staging, time: float) -> Scene:
    """`time` runs from 0 to 1."""
    keys, progress = staging.keys, time / (1 - HOLD)
    if progress >= 1 or len(keys) == 1:
        return keys[-1]
    index, part = divmod(progress * (len(keys) - 1), 1)
    start, end, part = keys[int(index)], keys[int(index) + 1], _ease(part)
    return Scene(
        props=tuple(_prop_between(a, b, part) if part else a for a, b in zip(start.props, end.props, strict=True)),
        camera=_camera_between(keys[0].camera, keys[-1].camera, _ease(progress)),
        sky=_mix(start.sky, end.sky, part),
        floor=_mix(start.floor, end.floor, part),
    )


def perform(
    staging: Staging, size: Size, length: int, progress: Callable[[str, int, int], None] = lambda *_: None
) -> Iterator["Rendered"]:
    from .raster import render

    previous = None
    for index in range(length):
        progress("Rendering the scene", index, length)
        scene = scene_at(staging, index / max(1, length - 1))
        if previous is None or scene != previous[0]:
            previous = scene, render(scene, size)
        yield previous[1]


def still(scene: Scene, size: Size) -> Picture:
    return next(perform(Staging(keys=(scene,)), size, 1)).picture()


def depth_picture(frame: "Rendered", staging: Staging) -> Picture:
    """Near is white, as depth controls expect. The scale is one for the whole shot, so nothing flickers."""
    subject = min(math.dist(key.camera.at, key.camera.looks_at) for key in staging.keys)
    return Image.fromarray((128 * subject / frame.depth).clip(0, 255).astype(np.uint8)).convert("RGB")
