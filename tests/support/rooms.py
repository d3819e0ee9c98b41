"""A rendered room that the camera leaves and comes back to, and MBench's layout around such videos."""

import json
import random
from functools import cache

import numpy as np

from worldstate.media.video import write_video
from worldstate.memory.geometry import scene_geometry
from worldstate.scene.motion import still
from worldstate.state.scene import Camera, Prop, Scene

SIZE, COUNT = (320, 200), 20


def room_at(time, colour=(220, 40, 30), size=(1.1, 1.1, 1.1)):
    """The camera swings left and comes back a little to one side. Late on, the ball may have changed."""
    chance = random.Random(1)
    props = [
        Prop(
            name=f"block{number}",
            at=(chance.uniform(-14, 5), chance.uniform(0, 3), chance.uniform(-5, -2)),
            size=[chance.uniform(0.2, 0.8) for _ in range(3)],
            turn=(0, chance.uniform(0, 90), chance.uniform(0, 90)),
            colour=[chance.uniform(0, 255) for _ in range(3)],
        )
        for number in range(120)
    ]
    ball = Prop(name="ball", shape="sphere", at=(0.8, 0, 1), size=(1.1, 1.1, 1.1), colour=(220, 40, 30))
    ball, away = ball.but(colour=colour, size=size) if time > 0.5 else ball, 1 - abs(2 * time - 1)
    return Scene(props=(ball, *props), camera=Camera(at=(0.3 * time, 1.6, 6), looks_at=(-7 * away, 1, 0)))


@cache
def visit(**changes):
    """Its frames, and its geometry with the ball's masks."""
    from worldstate.state.scene import Staging

    scenes = [room_at(time, **changes) for time in np.linspace(0, 1, COUNT)]
    parts = [scene_geometry(Staging(keys=(scene,)), SIZE, [0], "ball") for scene in scenes]
    arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])}
    return [still(scene, SIZE) for scene in scenes], type(parts[0])(**{**arrays, "times": np.linspace(0, 1, COUNT)})


def save_geometry(path, geometry):
    """As Depth Anything 3 does: world to camera, 3 by 4."""
    path.parent.mkdir(parents=True, exist_ok=True)
    extrinsics = np.linalg.inv(geometry.camera_to_world)[:, :3]
    np.savez(path, depth=geometry.depth, intrinsics=geometry.intrinsics, extrinsics=extrinsics)
    return path


def add_sample(root, subset, name, frames=None, condition="text", geometry=None, model="mine"):
    folder = root / "samples" / subset / name
    folder.mkdir(parents=True, exist_ok=True)
    told = (
        {"caption_segments": [f"A cat walks, part {n}." for n in range(5)]}
        if condition == "text"
        else {"caption": "A room."}
    )
    (folder / "sample.json").write_text(json.dumps(told))
    if frames:
        own, video = root / "models" / model, f"outputs/{subset}/{name}/{condition}/video.mp4"
        write_video(own / video, frames, 16)
        artifacts = {"da3": {"path": f"elsewhere/{name}-{condition}.npz"}} if geometry else {}
        if geometry:
            save_geometry(own / artifacts["da3"]["path"], geometry)
        row = {"subset": subset, "sample_id": name, "condition_id": condition, "artifacts": artifacts}
        with (own / "samples.jsonl").open("a") as index:
            index.write(json.dumps({**row, "media": {"videos": [{"path": video, "role": "generated"}]}}) + "\n")
