"""A rendered room that the camera leaves and comes back to, and MBench's layout around such videos."""

import json
import random
from functools import cache

import numpy as np

from worldstate.media.video import write_video
from worldstate.memory.geometry import Geometry, scene_geometry
from worldstate.scene.motion import render_still
from worldstate.state.scene import Camera, Prop, Scene, Staging

SIZE = (320, 200)
COUNT = 20
"""The number of frames in a visit."""
BALL = Prop(name="ball", shape="sphere", at=(0.8, 0, 1), size=(1.1, 1.1, 1.1), colour=(220, 40, 30))


def scattered_blocks():
    """Returns blocks that give every view of the room details to match. They are the same on each call."""
    rng = random.Random(1)
    return [
        Prop(
            name=f"block{number}",
            at=(rng.uniform(-14, 5), rng.uniform(0, 3), rng.uniform(-5, -2)),
            size=[rng.uniform(0.2, 0.8) for _ in range(3)],
            turn=(0, rng.uniform(0, 90), rng.uniform(0, 90)),
            colour=[rng.uniform(0, 255) for _ in range(3)],
        )
        for number in range(120)
    ]


def room_at(time, **ball_changes):
    """Returns the room at a time from 0 to 1.

    The camera swings left and comes back a little to one side. In the second half, the ball has `ball_changes`.
    """
    ball = BALL.but(**ball_changes) if time > 0.5 else BALL
    swing = 1 - abs(2 * time - 1)
    camera = Camera(at=(0.3 * time, 1.6, 6), looks_at=(-7 * swing, 1, 0))
    return Scene(props=(ball, *scattered_blocks()), camera=camera)


@cache
def visit(**ball_changes):
    """Returns the frames of one visit to the room, and their geometry with the ball's masks."""
    times = np.linspace(0, 1, COUNT)
    scenes = [room_at(time, **ball_changes) for time in times]
    frames = [render_still(scene, SIZE) for scene in scenes]
    views = [scene_geometry(Staging(keys=(scene,)), SIZE, times=[0], subject="ball") for scene in scenes]
    geometry = Geometry(
        times=times,
        depth=np.concatenate([view.depth for view in views]),
        intrinsics=np.concatenate([view.intrinsics for view in views]),
        camera_to_world=np.concatenate([view.camera_to_world for view in views]),
        masks=np.concatenate([view.masks for view in views]),
    )
    return frames, geometry


def save_geometry(path, geometry):
    """Saves geometry as Depth Anything 3 does, with world-to-camera matrices of 3 by 4, and returns the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    extrinsics = np.linalg.inv(geometry.camera_to_world)[:, :3]
    np.savez(path, depth=geometry.depth, intrinsics=geometry.intrinsics, extrinsics=extrinsics)
    return path


def add_sample(root, subset, name, frames=None, condition="text", geometry=None, model="mine"):
    """Adds a sample to the MBench dataset at `root`. With `frames`, it also adds `model`'s video for it."""
    if condition == "text":
        sample = {"caption_segments": [f"A cat walks, part {number}." for number in range(5)]}
    else:
        sample = {"caption": "A room."}
    folder = root / "samples" / subset / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sample.json").write_text(json.dumps(sample))
    if not frames:
        return

    submission = root / "models" / model
    video = f"outputs/{subset}/{name}/{condition}/video.mp4"
    write_video(submission / video, frames, 16)
    artifacts = {}
    if geometry:
        geometry_file = f"elsewhere/{name}-{condition}.npz"
        save_geometry(submission / geometry_file, geometry)
        artifacts["da3"] = {"path": geometry_file}
    row = {
        "subset": subset,
        "sample_id": name,
        "condition_id": condition,
        "artifacts": artifacts,
        "media": {"videos": [{"path": video, "role": "generated"}]},
    }
    with (submission / "samples.jsonl").open("a") as index:
        index.write(json.dumps(row) + "\n")
