"""The scene renderer, against geometry worked out independently."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support.worlds import played, world
from worldstate.harness.loading import load_world
from worldstate.scene.motion import depth_picture, orbit, render_staging, scene_at
from worldstate.scene.raster import render
from worldstate.state.scene import Camera, Prop, Scene, Staging

SIZE = (96, 64)


def inside(prop, points):
    rotation = Rotation.from_euler("zxy", [prop.turn[2], prop.turn[0], prop.turn[1]], degrees=True)
    local = rotation.inv().apply(points.reshape(-1, 3) - prop.at - prop.pivot) + prop.pivot
    x, y, z = np.abs(local / (np.array(prop.size) / 2) - (0, 1, 0)).T
    reach = {
        "box": np.maximum(np.maximum(x, y), z),
        "sphere": x * x + y * y + z * z,
        "cylinder": np.maximum(x * x + z * z, y),
    }
    return (reach[prop.shape] <= 1).reshape(points.shape[:-1])


def marched(scene, frame, steps):
    """Walks every pixel's ray in small steps, using only the camera that the frame reports."""
    pixels = np.dstack([*np.meshgrid(range(SIZE[0]), range(SIZE[1])), np.ones(SIZE[::-1])])
    rays = pixels @ np.linalg.inv(frame.intrinsics).T @ frame.camera_to_world[:3, :3].T
    points = frame.camera_to_world[:3, 3] + rays[..., None, :] * steps[:, None]
    hits = np.stack([points[..., 1] <= 0, *(inside(prop, points) for prop in scene.props)])
    first = np.where(hits.any(axis=-1), hits.argmax(axis=-1), len(steps) - 1)
    return first.argmin(axis=0), steps[first.min(axis=0)]


@pytest.mark.parametrize("seed", range(3))
def test_masks_and_depth_agree_with_ray_marching(seed):
    random = np.random.default_rng(seed)
    props = [
        Prop(name=str(index), shape=shape, **{name: random.uniform(*span, 3).tolist() for name, span in spans.items()})
        for index, shape in enumerate(("box", "sphere", "cylinder") * 2)
        for spans in [{"at": (-0.5, 1.2), "size": (0.6, 1.8), "turn": (0, 90), "pivot": (0, 0.5)}]
    ]
    # It runs past the camera, so part of it is behind.
    wall = Prop(name="wall", at=(-1.5, 0, 0), size=(0.3, 2, 30))
    scene = Scene(props=(*props, wall), camera=Camera(at=(1 + seed, 3, 5), looks_at=(0, 0.5, 0), fov=55))
    frame, steps = render(scene, SIZE), np.arange(0.02, 12, 0.02)
    mask, depth = marched(scene, frame, steps)
    near = depth < steps[-1]
    assert len(np.unique(mask)) >= 5
    assert (frame.mask == mask)[near].mean() > 0.99
    assert (np.abs(frame.depth - depth)[near] < 0.025).mean() > 0.99
    assert np.array_equal(render(scene.but(props=scene.props[::-1]), SIZE).depth, frame.depth)


def test_things_are_shaded_and_cast_shadows():
    ball = Prop(name="ball", shape="sphere", size=(2, 2, 2), colour=(200, 0, 0))
    scene = Scene(props=(ball,), camera=Camera(at=(0, 6, 5)))
    frame, bare = render(scene, (320, 200)), render(scene.but(props=()), (320, 200))
    reds = frame.colour[frame.mask == 1][:, 0]
    assert np.percentile(reds, 90) - np.percentile(reds, 10) > 30
    darker = (bare.colour.astype(int) - frame.colour).min(axis=2) > 25
    assert darker[frame.mask == 0].sum() > 200
    assert np.isinf(render(Scene(), SIZE).depth[0]).all()


@pytest.mark.parametrize(
    "camera",
    [
        Camera(at=(0, 5, 0), looks_at=(0, 0, 0)),
        Camera(at=(0, 1, 0), looks_at=(0, 9, 0)),
        Camera(at=(0, 0.5, 0), looks_at=(1, 0.5, 0)),
    ],
)
def test_awkward_cameras_give_sound_pictures(camera):
    props = [Prop(name=shape, shape=shape) for shape in ("box", "sphere", "cylinder", "figure")]
    frame = render(Scene(props=(*props, Prop(name="flat", size=(1, 0, 1))), camera=camera), SIZE)
    assert (frame.depth > 0).all()


def test_the_camera_swings_round_its_subject_and_the_ending_is_held():
    start = Scene(props=(Prop(name="a", visible=False),))
    end = Scene(props=(Prop(name="a"),), camera=orbit(start.camera, 120, 1))
    staging = Staging(keys=(start, end))
    frames = list(render_staging(staging, SIZE, 11))
    distances = [np.linalg.norm(frame.camera_to_world[:3, 3] - start.camera.looks_at) for frame in frames]
    assert distances == pytest.approx([distances[0]] * 11)
    assert (scene_at(staging, 0), scene_at(staging, 0.85)) == (start, end)
    areas = [frame.mask.sum() for frame in frames]
    assert areas[0] == 0 < areas[4] < areas[-1]
    depth = np.asarray(depth_picture(frames[-1], staging))[:, 0, 0]
    assert depth[0] == 0 < depth[40] < depth[-1]


def test_pose_colour_and_visibility_follow_the_ledger():
    bound = world("""
        state: {n: {type: int}}
        actions: {go: {does: x, do: n += 1}}
        scene:
          objects:
            man: {shape: figure, at: [n * 1.5, 0, 0], when: [{if: n > 0, colour: red, turn: 90}]}
            lamp: {shape: box, follows: man, at: [0, 1, 2], visible: n == 1}
    """)
    play = played(bound)
    (man, lamp), (moved, lit) = (key.props for key in play.transition(play.settle("go")).staging.keys)
    assert (man.at, lamp.visible, moved.at, moved.colour, lit.visible) == (
        (0, 0, 0),
        False,
        (1.5, 0, 0),
        (255, 0, 0),
        True,
    )
    assert lit.at == pytest.approx((3.5, 1, 0))


def test_each_turn_starts_on_the_scene_and_camera_that_the_last_one_left():
    play, ends = played(load_world("lighthouse")), []
    for action in ("open_crate", "wait", "go_to_wood", "rest"):
        turn_result = play.settle(action)
        keys = play.transition(turn_result).staging.keys
        assert not ends or (keys[0] == ends[-1]) != turn_result.cut
        ends.append(keys[-1])
        play = play.after(turn_result)
    assert ends[0].camera == ends[1].camera != ends[3].camera != ends[2].camera
