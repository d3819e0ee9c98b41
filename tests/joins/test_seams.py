"""Colour, cuts and sound across joins."""

from itertools import islice

import numpy as np
import pytest
from PIL import Image

from support.pictures import RED, room, with_spot
from worldstate.benchmarks.colour_drift import drifted, opening_frames, removed
from worldstate.benchmarks.replay import Replay
from worldstate.judge.cuts import CutFinder
from worldstate.media.colour import apply_grade, mean_difference
from worldstate.media.images import shrink
from worldstate.media.sound import SAMPLE_RATE, read_sound, sound_from_samples
from worldstate.media.video import read_frames, write_video
from worldstate.pipeline.joins.splice import Segment, splice
from worldstate.pipeline.loop import Backends, run_record
from worldstate.pipeline.record import Record, Settings
from worldstate.state.corrections import correct
from worldstate.state.state import State
from worldstate.state.transition import Transition


@pytest.fixture(scope="module")
def footage(cup):
    return [shrink(frame, 320) for frame in read_frames(cup)]


def test_correction_removes_nine_tenths_of_the_drift_in_real_footage(cup, cache):
    exact, encoded = removed([shrink(frame, 320) for frame in opening_frames(cup)], cache)
    assert exact >= 0.9 and encoded >= 0.85


def held(cache, first, last, action, **more):
    state = State(last_frame=cache.put(first))
    transition = Transition(before=state, after=state, action=action, edit_instruction="", video_prompt="").but(**more)
    record = Record(transition=transition, settings=Settings(future_frame=False, hold_colour=True))
    renderer = Replay([first, Image.blend(first, last, 0.5), last], 16)
    return cache.get(run_record(record, Backends(cache, renderer=renderer)).take.last_frame)


def test_a_change_that_is_asked_for_is_kept(cache):
    dim = apply_grade(room(), np.diag([0.8, 0.9, 1.0, 0])[:3])
    assert mean_difference(held(cache, room(), dim, "She waits."), room()) < 0.15 * mean_difference(dim, room())
    assert mean_difference(held(cache, room(), dim, "The lamp goes out.", relights=True), dim) < 1
    before = correct(State(last_frame=cache.put(room())), "add wall")
    painted = {"before": before, "after": correct(before, "wall.appearance = blue")}
    assert mean_difference(held(cache, room(), dim, "He paints the wall.", **painted), dim) < 1


def test_a_recoloured_thing_keeps_its_new_colour_and_a_moved_camera_is_followed(cache):
    wide = room(3, (400, 208))
    clean = with_spot(wide.crop((60, 0, 380, 208)), RED, 45)
    assert mean_difference(held(cache, wide.crop((0, 0, 320, 208)), drifted(clean, 1.5), "It rolls in."), clean) < 1


def cuts(frames):
    finder = CutFinder()
    for frame in frames:
        finder.add_frame(frame)
    return finder.cuts


def test_a_cut_is_found_and_motion_or_a_light_going_out_is_not(footage):
    wide = room(2, (1500, 208))
    assert cuts(footage) == cuts(wide.crop((x, 0, x + 320, 208)) for x in range(0, 1100, 40)) == ()
    assert cuts(footage[:20] + [apply_grade(frame, np.eye(3, 4) * 0.3) for frame in footage[20:40]]) == ()
    assert cuts(footage[:20] + [frame.crop((120, 100, 240, 190)) for frame in footage[20:40]]) == (20,)


def test_sound_stays_in_step_across_many_joins_and_a_silent_clip(tmp_path):
    """Each clip beeps as its fifth frame is shown."""
    beep = np.zeros((1, 22050), np.float32)
    beep[0, 5512:6512] = np.sin(np.arange(1000))
    for name, sound in (("loud", sound_from_samples(beep, 22050)), ("silent", None)):
        write_video(tmp_path / f"{name}.mp4", [room(0, (64, 64))] * 9, 16, sound=sound)
    parts = [
        Segment(tmp_path / ("silent.mp4" if number == 3 else "loud.mp4"), cut=number == 10) for number in range(20)
    ]
    assert write_video(tmp_path / "film.mp4", *splice(parts)) == 20 * 8 + 2
    samples = np.concatenate(list(read_sound(tmp_path / "film.mp4")), axis=1)[0]
    loud = np.flatnonzero(np.abs(samples) > 0.3)
    heard = loud[np.diff(loud, prepend=-SAMPLE_RATE) > SAMPLE_RATE / 10] / SAMPLE_RATE * 16
    assert heard == pytest.approx([8 * n + 4 + (n >= 10) for n in range(20) if n != 3], abs=0.05)
    assert len(samples) / SAMPLE_RATE * 16 == pytest.approx(162, abs=0.5)
    assert not list(islice(read_sound(tmp_path / "silent.mp4"), 1))
