"""Times the scene renderer against encoding its own frames to H.264. The target is a ratio of at most 3.

Run with: python benchmarks/scene_speed.py
"""

import io
import statistics
import time

import av
import numpy as np

from worldstate.scene.motion import orbit, scene_at
from worldstate.scene.raster import Rendered, render
from worldstate.state.scene import Camera, Prop, Scene, Shape, Staging

SIZE, LENGTH, RUNS = (832, 480), 81, 7
SHAPES: tuple[Shape, ...] = ("box", "sphere", "cylinder") * 6 + ("figure",) * 2


def staging(seed: int) -> Staging:
    """20 objects that fill the view. The camera swings 60 degrees, and three objects move."""
    random = np.random.default_rng(seed)
    props = [
        Prop(
            name=str(index),
            shape=shape,
            at=(index % 5 * 1.7 - 3.4, 0, index // 5 * 1.6 - 3),
            size=(1.7,) * 3 if shape == "figure" else random.uniform(0.6, 1.4, 3).tolist(),
            turn=(0, random.uniform(0, 90), 0),
            colour=random.uniform(50, 250, 3).tolist(),
        )
        for index, shape in enumerate(SHAPES)
    ]
    moved = [
        p.but(at=(p.at[0] + 0.6, 0.5, p.at[2])) if index % 6 == 1 and index > 1 else p for index, p in enumerate(props)
    ]
    camera = Camera(at=(-4, 4, 8), looks_at=(0, 0.5, 0))
    return Staging(
        keys=(Scene(props=tuple(props), camera=camera), Scene(props=tuple(moved), camera=orbit(camera, 60, 1)))
    )


def render_all(shot: Staging) -> list[np.ndarray]:
    """Colour, depth, masks and poses, with no resting frames to reuse."""
    frames: list[np.ndarray] = []
    for index in range(LENGTH):
        frame: Rendered = render(scene_at(shot, 0.8 * index / LENGTH), SIZE)
        frames.append(frame.colour)
    return frames


def encode(frames: list[av.VideoFrame]) -> None:
    """On every core, from frames that are already YUV, so that only the encoder is timed."""
    with av.open(io.BytesIO(), "w", format="mp4") as container:
        stream = container.add_stream("libx264", 16, {"preset": "medium"})
        stream.width, stream.height, stream.pix_fmt = *SIZE, "yuv420p"
        stream.thread_type = "AUTO"
        for frame in frames:
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def main() -> None:
    ratios = []
    for seed in range(RUNS):
        shot = staging(seed)
        start = time.perf_counter()
        frames = render_all(shot)
        rendering = time.perf_counter() - start
        converted = [av.VideoFrame.from_ndarray(frame, "rgb24").reformat(format="yuv420p") for frame in frames]
        start = time.perf_counter()
        encode(converted)
        encoding = time.perf_counter() - start
        ratios.append(rendering / encoding)
        print(f"render {rendering:.2f} s, encode {encoding:.2f} s, ratio {ratios[-1]:.2f}")
    print(f"median ratio {statistics.median(ratios):.2f} (target: at most 3)")


if __name__ == "__main__":
    main()
