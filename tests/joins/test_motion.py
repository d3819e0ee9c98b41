"""The jump in motion that is reported for a seam."""

from statistics import median

import pytest

from support.pictures import room
from worldstate.media.images import shrink
from worldstate.media.video import read_frames
from worldstate.pipeline.joins.motion import motion_jump

WALL = room(5, (300, 96))


def pan(*positions):
    return [WALL.crop((x, 0, x + 128, 96)) for x in positions]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ((42, 44, 46, 48, 50), (50, 52, 54, 56, 58), 0),
        ((50, 50, 50, 50, 50), (50, 50, 50, 50, 50), 0),
        ((42, 42, 46, 46, 50), (50, 50, 54, 54, 58), 0),
        ((42, 44, 46, 48, 50), (50, 50, 50, 50, 50), 1),
        ((50, 50, 50, 50, 50), (50, 52, 54, 56, 58), 1),
        ((42, 44, 46, 48, 50), (50, 48, 46, 44, 42), 1),
        ((42, 47, 50, 50, 50), (50, 50, 50, 53, 58), 1),
    ],
    ids=["runs on", "is still", "shows each picture twice", "stops", "starts", "turns back", "pauses"],
)
def test_a_pan(before, after, expected):
    assert motion_jump(pan(*before), pan(*after)) == pytest.approx(expected, abs=0.15)


def test_too_few_frames_give_no_figure():
    assert motion_jump(pan(48, 50), pan(50, 52, 54, 56, 58)) is None


def test_real_footage_that_runs_on_is_told_from_the_same_footage_stopped_and_restarted(cup):
    frames = [shrink(frame, 256) for frame in read_frames(cup)]
    running = []
    restarted = []
    for seam in range(40, 200, 20):
        before = frames[seam - 8 : seam + 1 : 2]
        running.append(motion_jump(before, frames[seam : seam + 9 : 2]))
        restarted.append(motion_jump(before, [frames[seam + step] for step in (0, 0, 0, 1, 2)]))
    assert median(running) < 0.5 < min(restarted)
    assert all(jump > steady for steady, jump in zip(running, restarted, strict=True))
