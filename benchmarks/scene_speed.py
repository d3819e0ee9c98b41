"""Times the scene renderer against encoding its own frames to H.264. The target is a ratio of at most 3.

Run with: python benchmarks/scene_speed.py
"""

import io
import statistics
import time

import av
import numpy as np

from worldstate.scene.motion import END_HOLD, orbit, scene_at
from worldstate.scene.raster import render
from worldstate.state.scene import Camera, Prop, Scene, Shape, Staging

SIZE = (832, 480)
LENGTH = 81
FPS = 16
RUNS = 7
SHAPES: tuple[Shape, ...] = ("box", "sphere", "cylinder") * 6 + ("figure",) * 2
PROPS_PER_ROW = 5
MOVING_PROPS = (7, 13, 19)


def random_props(seed: int) -> list[Prop]:
    """Returns 20 props of random size and colour, on a grid that fills the view."""
    rng = np.random.default_rng(seed)
    props = []
    for index, shape in enumerate(SHAPES):
        row, column = divmod(index, PROPS_PER_ROW)
        size = (1.7, 1.7, 1.7) if shape == "figure" else rng.uniform(0.6, 1.4, 3).tolist()
        prop = Prop(
            name=str(index),
            shape=shape,
            at=(column * 1.7 - 3.4, 0, row * 1.6 - 3),
            size=size,
            turn=(0, rng.uniform(0, 90), 0),
            colour=rng.uniform(50, 250, 3).tolist(),
        )
        props.append(prop)
    return props


def random_staging(seed: int) -> Staging:
    """Returns a shot in which the camera swings 60 degrees and three props move."""
    props = random_props(seed)
    moved_props = list(props)
    for index in MOVING_PROPS:
        x, _, z = props[index].at
        moved_props[index] = props[index].but(at=(x + 0.6, 0.5, z))
    camera = Camera(at=(-4, 4, 8), looks_at=(0, 0.5, 0))
    start = Scene(props=tuple(props), camera=camera)
    end = Scene(props=tuple(moved_props), camera=orbit(camera, degrees=60, zoom=1))
    return Staging(keys=(start, end))


def render_frames(staging: Staging) -> list[np.ndarray]:
    """Renders colour, depth, masks and poses for frames that all differ, and returns their colour."""
    frames = []
    for index in range(LENGTH):
        time_in_shot = (1 - END_HOLD) * index / LENGTH
        frames.append(render(scene_at(staging, time_in_shot), SIZE).colour)
    return frames


def encode(frames: list[av.VideoFrame]) -> None:
    """Encodes on every core, from frames that are already YUV, so that only the encoder is timed."""
    with av.open(io.BytesIO(), "w", format="mp4") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "medium"})
        stream.width, stream.height = SIZE
        stream.pix_fmt = "yuv420p"
        stream.thread_type = "AUTO"
        for frame in frames:
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def main() -> None:
    """Prints the two times for each random scene, and then the median of their ratios."""
    ratios = []
    for seed in range(RUNS):
        staging = random_staging(seed)
        start = time.perf_counter()
        frames = render_frames(staging)
        render_seconds = time.perf_counter() - start

        yuv_frames = [av.VideoFrame.from_ndarray(frame, "rgb24").reformat(format="yuv420p") for frame in frames]
        start = time.perf_counter()
        encode(yuv_frames)
        encode_seconds = time.perf_counter() - start

        ratio = render_seconds / encode_seconds
        ratios.append(ratio)
        print(f"render {render_seconds:.2f} s, encode {encode_seconds:.2f} s, ratio {ratio:.2f}")
    print(f"median ratio {statistics.median(ratios):.2f} (target: at most 3)")


if __name__ == "__main__":
    main()
