"""Every size that a model works at has the shape that was asked for."""

import math
import random

import pytest

from worldstate.backends.canvas import default_canvas
from worldstate.backends.catalogue import MAX_SIDE, MIN_SIDE, catalogue

CANVASES = {name: model.canvas for name, model in catalogue().models.items() if model.kind in ("editor", "renderer")}
CANVASES["no renderer"] = default_canvas()


def requests():
    """Yields frames from tiny to huge and from tall to wide, each with no side, one side or both sides asked for."""
    generator = random.Random(7)

    def side(longest):
        return round(math.exp(generator.uniform(0, math.log(longest))))

    for _ in range(300):
        frame = (side(20_000), side(20_000))
        width, height = side(MAX_SIDE), side(MAX_SIDE)
        yield from [(frame, 0, 0), (frame, width, 0), (frame, 0, height), (frame, width, height)]


@pytest.mark.parametrize("name", CANVASES)
def test_every_size_is_allowed_and_keeps_its_aspect(name):
    canvas = CANVASES[name]
    half_step = canvas.multiple / 2
    for frame, asked_width, asked_height in requests():
        case = (frame, asked_width, asked_height)
        width, height = canvas.size_for(*case)
        assert width % canvas.multiple == 0 and height % canvas.multiple == 0, case
        assert min(width, height) >= MIN_SIDE and max(width, height) <= MAX_SIDE, case
        assert width * height <= (canvas.max_pixels or math.inf), case
        assert canvas.size_for(frame, width, height) == (width, height), case

        aspect = asked_width / asked_height if asked_width and asked_height else frame[0] / frame[1]
        aspect = min(max(aspect, MIN_SIDE / MAX_SIDE), MAX_SIDE / MIN_SIDE)
        # Rounding each side is the only thing that may change the shape.
        assert (width - half_step) / (height + half_step) <= aspect <= (width + half_step) / (height - half_step), case


@pytest.mark.parametrize(
    ("name", "frame", "asked", "expected"),
    [
        ("minimax-h3", (640, 360), (1920, 1080), (1344, 768)),
        ("minimax-h3", (640, 360), (1080, 1920), (768, 1344)),
        ("minimax-h3", (360, 640), (0, 1920), (768, 1344)),
        ("minimax-h3", (640, 360), (0, 0), (832, 480)),
        ("wan2.1-vace-1.3b", (640, 360), (1280, 720), (1280, 720)),
        ("wan2.1-vace-1.3b", (600, 300), (32, 0), (128, 64)),
    ],
)
def test_a_size_is_no_further_from_the_request_than_the_limits_need(name, frame, asked, expected):
    assert CANVASES[name].size_for(frame, *asked) == expected


@pytest.mark.parametrize("asked", [(0, 720), (720, 0), (0, 1080), (1920, 0), (0, 0)])
def test_the_shape_does_not_creep_when_each_shot_takes_it_from_the_last(asked):
    canvas = CANVASES["minimax-h3"]
    for frame in [(1920, 1080), (1080, 1920), (640, 480), (1000, 420)]:
        size = first = canvas.size_for(frame, *asked)
        for _ in range(10):
            size = canvas.size_for(size, *asked)
        assert size == first
