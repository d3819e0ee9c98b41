"""Animates a staging and renders its frames: props ease from keyframe to keyframe, and the camera orbits its target.

The renderer is imported only when a frame is drawn, because OpenCV and SciPy would slow the start of every command.
"""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from ..media.images import Picture, Size
from ..state.scene import Camera, Prop, Scene, Staging, Vector

if TYPE_CHECKING:
    from .raster import RenderedFrame

END_HOLD = 0.2
"""The share of a shot that rests on its ending."""
_MID_GREY = 128


def render_staging(
    staging: Staging, size: Size, length: int, progress: Callable[[str, int, int], None] = lambda *_: None
) -> Iterator["RenderedFrame"]:
    """Renders a staging as `length` frames. While nothing moves, the last frame is yielded again."""
    from .raster import render

    # A camera path keeps its own pace, since a model may have to make more frames than are kept.
    last_index = max(1, (len(staging.camera_path) or length) - 1)
    previous_scene = None
    for index in range(length):
        progress("Rendering the scene", index, length)
        scene = scene_at(staging, min(1, index / last_index))
        if scene != previous_scene:
            frame = render(scene, size)
            previous_scene = scene
        yield frame


def render_still(scene: Scene, size: Size) -> Picture:
    """Renders one scene as a picture."""
    from .raster import render

    return render(scene, size).picture()


def depth_picture(frame: "RenderedFrame", staging: Staging) -> Picture:
    """Returns a frame's depth as a grey picture in which near is white, as depth controls expect.

    Mid-grey is the shortest distance between the camera and its target during the shot. All of the shot's frames use
    that same scale, so the brightness does not flicker.
    """
    target_distance = min(math.dist(key.camera.at, key.camera.looks_at) for key in staging.keys)
    brightness = (_MID_GREY * target_distance / frame.depth).clip(0, 255)
    return Image.fromarray(brightness.astype(np.uint8)).convert("RGB")


def scene_at(staging: Staging, time: float) -> Scene:
    """Returns the scene at `time`, which runs from 0 to 1 over the shot.

    Props stop at every keyframe. Without a path, the camera makes one move from the first keyframe to the last.
    """
    scene = _between_keyframes(staging.keys, time)
    path = staging.camera_path
    if not path:
        return scene
    return scene.but(camera=path[round(time * (len(path) - 1))])


def _between_keyframes(keys: tuple[Scene, ...], time: float) -> Scene:
    progress = time / (1 - END_HOLD)
    if progress >= 1 or len(keys) == 1:
        return keys[-1]
    keys_passed, remainder = divmod(progress * (len(keys) - 1), 1)
    start = keys[int(keys_passed)]
    end = keys[int(keys_passed) + 1]
    fraction = _smoothstep(remainder)
    prop_pairs = zip(start.props, end.props, strict=True)
    return Scene(
        props=tuple(_interpolate_prop(before, after, fraction) for before, after in prop_pairs),
        camera=_interpolate_camera(keys[0].camera, keys[-1].camera, _smoothstep(progress)),
        sky=_lerp_vector(start.sky, end.sky, fraction),
        floor=_lerp_vector(start.floor, end.floor, fraction),
    )


def orbit(camera: Camera, degrees: float, zoom: float) -> Camera:
    """Returns the camera swung round its target by `degrees`, and `zoom` times nearer to it."""
    position = _orbit_position(camera)
    moved = _OrbitPosition(
        radius=position.radius / zoom,
        azimuth=position.azimuth + math.radians(degrees),
        height=position.height / zoom,
    )
    return _camera_at(moved, camera.looks_at, camera.fov)


def _smoothstep(fraction: float) -> float:
    return fraction * fraction * (3 - 2 * fraction)


def _lerp(start: float, end: float, fraction: float) -> float:
    return start + (end - start) * fraction


def _lerp_vector(start: Vector, end: Vector, fraction: float) -> Vector:
    return (
        _lerp(start[0], end[0], fraction),
        _lerp(start[1], end[1], fraction),
        _lerp(start[2], end[2], fraction),
    )


def _interpolate_prop(start: Prop, end: Prop, fraction: float) -> Prop:
    if fraction == 0 or start == end:
        return start
    if end.visible and not start.visible:
        # It grows from nothing where it will be.
        start = end.but(size=(0, 0, 0))
    elif start.visible and not end.visible:
        # It shrinks to nothing where it was.
        end = start.but(size=(0, 0, 0))
    # What cannot be blended, such as the shape, switches halfway.
    nearer_key = start if fraction < 0.5 else end
    return nearer_key.but(
        at=_lerp_vector(start.at, end.at, fraction),
        size=_lerp_vector(start.size, end.size, fraction),
        turn=_lerp_vector(start.turn, end.turn, fraction),
        colour=_lerp_vector(start.colour, end.colour, fraction),
        arms=_lerp(start.arms, end.arms, fraction),
    )


class _OrbitPosition(NamedTuple):
    """A camera's position in cylindrical coordinates round its target."""

    radius: float
    azimuth: float
    """In radians, from +z towards +x."""
    height: float


def _orbit_position(camera: Camera) -> _OrbitPosition:
    x, y, z = np.subtract(camera.at, camera.looks_at).tolist()
    return _OrbitPosition(radius=math.hypot(x, z), azimuth=math.atan2(x, z), height=y)


def _camera_at(position: _OrbitPosition, target: Vector, fov: float) -> Camera:
    x = position.radius * math.sin(position.azimuth)
    z = position.radius * math.cos(position.azimuth)
    at = np.add(target, (x, position.height, z))
    return Camera(at=at.tolist(), looks_at=target, fov=fov)


def _interpolate_camera(start: Camera, end: Camera, fraction: float) -> Camera:
    if start == end or fraction <= 0:
        return start
    first = _orbit_position(start)
    last = _orbit_position(end)
    shorter_swing = math.remainder(last.azimuth - first.azimuth, math.tau)
    position = _OrbitPosition(
        radius=_lerp(first.radius, last.radius, fraction),
        azimuth=_lerp(first.azimuth, first.azimuth + shorter_swing, fraction),
        height=_lerp(first.height, last.height, fraction),
    )
    target = _lerp_vector(start.looks_at, end.looks_at, fraction)
    return _camera_at(position, target, _lerp(start.fov, end.fov, fraction))
