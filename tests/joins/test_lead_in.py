"""Motion across a join: what a renderer is handed of the clip before, and what is kept of what it returns."""

import shutil

import numpy as np
import pytest
from PIL import Image

from support.pictures import room
from support.stories import StoryMaker
from worldstate.backends.catalogue import Canvas
from worldstate.backends.protocols import Rendering
from worldstate.media.endings import Ending
from worldstate.media.sound import SAMPLE_RATE, read_sound, samples_in
from worldstate.media.video import read_frames, sample_frames, write_video
from worldstate.pipeline.cache import Cache
from worldstate.pipeline.joins.splice import Segment, write_spliced
from worldstate.pipeline.joins.tails import with_ending_of
from worldstate.pipeline.loop import Backends, run_record
from worldstate.pipeline.record import Record, Settings
from worldstate.state.archive import from_bundle, to_bundle
from worldstate.state.state import State
from worldstate.state.transition import Transition

SIZE = (96, 64)
LIKE_VACE = Canvas(width=96, height=64, multiple=16, length=9, length_step=4, fps=16, lead_in=5)
LIKE_H3 = Canvas(width=96, height=64, multiple=16, length=22, length_step=17, length_offset=5, fps=24, lead_in=22)
WALL = room(5, (600, 64))


def moment(number):
    """Returns a frame of one long pan. Its first pixel holds its number, which only a lossless copy keeps."""
    frame = WALL.crop((number, 0, number + SIZE[0], SIZE[1]))
    frame.putpixel((0, 0), (number // 256, number % 256, 0))
    return frame


def number_of(frame):
    high, low, _ = frame.getpixel((0, 0))
    return 256 * high + low


def closest_moment(frame, near):
    pixels = np.asarray(frame, float)
    candidates = range(max(0, near - 3), near + 4)
    return min(candidates, key=lambda number: np.abs(pixels - np.asarray(moment(number))).mean())


def clicks(first_number, frame_count, fps):
    """Returns sound that clicks as every eighth moment is shown."""
    samples = np.zeros((2, samples_in(frame_count, fps)), np.float32)
    for index in range(frame_count):
        if (first_number + index) % 8 == 4:
            start = samples_in(index, fps)
            samples[:, start : start + 400] = 0.8 * np.sin(np.arange(400) / 3)
    return samples


class Panning:
    """A renderer that goes on with the pan from the frames that it is given, and makes 8 ms too much sound."""

    name = identity = "panning"
    draft = takes_control = False

    def __init__(self, canvas):
        self.canvas = canvas
        self.requests = []

    def render(self, request, monitor):
        self.requests.append(request)
        start = number_of(request.opening_frames[0])
        frames = (moment(start + index) for index in range(request.length))
        excess = np.ones((2, SAMPLE_RATE // 125), np.float32)
        return Rendering(frames, sound=[clicks(start, request.length, self.canvas.fps), excess])


def film(cache, renderer, state, cut=False, **settings):
    transition = Transition(before=state, after=state, action="", edit_instruction="", video_prompt="", cut=cut)
    record = Record(transition=transition, settings=Settings(future_frame=False, **settings))
    return run_record(record, Backends(cache, renderer=renderer))


@pytest.mark.parametrize("canvas", [LIKE_VACE, LIKE_H3])
def test_ten_joins_keep_every_frame_once_and_the_sound_in_step(cache, tmp_path, canvas):
    renderer = Panning(canvas)
    state = State(last_frame=cache.put(moment(0)))
    takes = []
    for _ in range(11):
        record = film(cache, renderer, state)
        takes.append(record.take)
        state = record.state

    for request in renderer.requests[1:]:
        start = number_of(request.first) - canvas.lead_in + 1
        assert list(request.lead_in) == [moment(start + index) for index in range(canvas.lead_in)]
        assert request.lead_in_sound == pytest.approx(clicks(start, canvas.lead_in, canvas.fps), abs=1e-4)
    assert [take.lead_in for take in takes] == [1] + [canvas.lead_in] * 10
    assert max(take.seam.motion for take in takes[1:]) < 0.3

    path = tmp_path / "film.mp4"
    length = write_spliced(path, [Segment(cache.clip_path(take.clip), cut=False) for take in takes])
    assert length == number_of(state.boundary(cache)) + 1
    assert [closest_moment(frame, index) for index, frame in enumerate(read_frames(path))] == list(range(length))
    loud = np.flatnonzero(np.abs(np.concatenate(list(read_sound(path)), axis=1)[0]) > 0.3)
    heard = loud[np.diff(loud, prepend=-SAMPLE_RATE) > 2000] / SAMPLE_RATE * canvas.fps
    assert heard == pytest.approx(list(range(4, length, 8)), abs=0.05)


@pytest.mark.parametrize(
    ("canvas", "settings", "rendered", "kept"),
    [
        (LIKE_VACE, {}, 13, 9),
        (LIKE_H3, {}, 39, 18),
        (LIKE_H3, {"trim_to": 30}, 56, 30),
        (LIKE_H3.but(max_length=56), {"length": 56}, 56, 35),
        (LIKE_H3.but(max_length=39), {"length": 56}, 73, 52),
    ],
)
def test_the_lead_in_comes_on_top_of_the_length_that_was_asked_for(cache, canvas, settings, rendered, kept):
    renderer = Panning(canvas)
    first = film(cache, renderer, State(last_frame=cache.put(moment(0))))
    second = film(cache, renderer, first.state, **settings)
    assert renderer.requests[-1].length == rendered
    assert second.take.length == len(list(read_frames(cache.clip_path(second.take.clip)))) == kept


def test_a_cut_or_another_first_frame_gets_no_lead_in(cache):
    renderer = Panning(LIKE_VACE)
    state = film(cache, renderer, State(last_frame=cache.put(moment(0)))).state
    film(cache, renderer, state, cut=True)
    film(cache, renderer, state.but(last_frame=cache.put(moment(50))))
    assert [request.lead_in for request in renderer.requests] == [(), (), ()]


def test_a_tail_has_the_corrected_colour_of_its_clip(cache):
    renderer = Panning(LIKE_VACE)
    tinted = Image.merge(
        "RGB",
        [
            band.point(lambda level, add=add: level + add)
            for band, add in zip(room(0, SIZE).split(), (12, 0, -12), strict=True)
        ],
    )
    renderer.render = lambda request, monitor: Rendering([tinted] * request.length)
    record = film(cache, renderer, State(last_frame=cache.put(room(0, SIZE))), hold_colour=True)
    tail = Ending.read(cache.clip_path(record.state.tail.clip))
    assert tail.frames[-1] == record.state.boundary(cache) != tinted
    assert np.abs(np.asarray(tail.frames[0], float) - np.asarray(room(0, SIZE))).mean() < 1.5


def test_a_saved_state_goes_on_with_its_motion_on_another_computer_and_a_bundle_without(cache, tmp_path):
    renderer = Panning(LIKE_VACE)
    state = film(cache, renderer, State(last_frame=cache.put(moment(0)))).state
    state.save(tmp_path / "saved" / "state.json", cache)
    elsewhere = Cache(tmp_path / "elsewhere")
    film(elsewhere, renderer, State.load(tmp_path / "saved" / "state.json", elsewhere))
    assert [number_of(frame) for frame in renderer.requests[-1].lead_in] == [4, 5, 6, 7, 8]
    assert from_bundle(to_bundle(state, cache), elsewhere) == state.but(tail=None)


@pytest.mark.parametrize(
    ("fps", "expected"), [(16, [95, 96, 97, 98, 99]), (8, [97, 97, 98, 99, 99]), (48, [87, 91, 93, 95, 99])]
)
def test_a_history_clip_leads_in_at_the_renderers_own_rate(cache, tmp_path, fps, expected):
    path = tmp_path / "history.mp4"
    write_video(path, map(moment, range(100)), fps, sound=[clicks(0, 100, fps)], lossless=True)
    state = with_ending_of(State(last_frame=cache.put(sample_frames(path, 1)[0])), cache, path)
    renderer = Panning(LIKE_VACE)
    record = film(cache, renderer, state)
    assert [number_of(frame) for frame in renderer.requests[0].lead_in] == expected
    assert len(Ending.read(cache.clip_path(record.transition.before.tail.clip)).frames) == 5


def test_a_history_that_has_just_cut_gives_its_last_frame_alone(cache, tmp_path):
    path = tmp_path / "history.mp4"
    write_video(path, [*[room(9, SIZE)] * 20, moment(0), moment(1), moment(2)], 16, lossless=True)
    state = with_ending_of(State(last_frame=cache.put(moment(2))), cache, path)
    assert film(cache, Panning(LIKE_VACE), state).take.lead_in == 1


@pytest.mark.parametrize(("frames_since_cut", "lead_in"), [(1, 1), (4, 1), (5, 5)])
def test_a_cut_that_the_renderer_made_is_not_handed_on(cache, frames_since_cut, lead_in):
    frames = [*[room(9, SIZE)] * (9 - frames_since_cut), *map(moment, range(frames_since_cut))]
    cutting = Panning(LIKE_VACE)
    cutting.render = lambda request, monitor: Rendering(frames, sound=[clicks(0, 9, 16)])
    state = film(cache, cutting, State(last_frame=cache.put(frames[0]))).state
    assert film(cache, Panning(LIKE_VACE), state).take.lead_in == lead_in


def test_a_flash_of_lightning_is_no_cut_to_a_lead_in(cache, tmp_path):
    path = tmp_path / "history.mp4"
    flash = Image.new("RGB", SIZE, "white")
    write_video(path, [*[moment(0)] * 20, flash, moment(0), moment(0)], 16, lossless=True)
    state = with_ending_of(State(last_frame=cache.put(moment(0))), cache, path)
    assert film(cache, Panning(LIKE_VACE), state).take.lead_in == 5


CAT = "A cat sits.\nThe cat yawns.\nThe cat sits."
SHAPE = {"width": 96, "height": 64, "length": 9}


@pytest.fixture
def maker(tmp_path):
    maker = StoryMaker(tmp_path)
    maker.renderer.canvas = LIKE_VACE
    return maker


def test_choosing_the_take_that_is_in_a_film_hands_on_the_same_frames(maker):
    maker.make(CAT, shape=SHAPE)
    lead_ins = [request.lead_in for request in maker.renderer.requests]
    assert [len(lead_in) for lead_in in lead_ins] == [0, 5, 5]
    maker.make(CAT, "1: take = 1", shape=SHAPE)
    assert maker.renderer.requests == []

    shutil.rmtree(maker.cache.root)
    maker.make(CAT, "1: take = 1\n2: seed = 9", shape=SHAPE)
    assert maker.renderer.requests[0].lead_in == lead_ins[1]


@pytest.mark.parametrize("opens_the_film", [True, False])
def test_a_story_goes_on_from_the_motion_of_the_users_own_clip(maker, tmp_path, opens_the_film):
    mine = tmp_path / "mine.mp4"
    write_video(mine, map(moment, range(30)), 16)
    if opens_the_film:
        maker.make(CAT, shape=SHAPE, clip=maker.cache.put_file(mine))
    else:
        maker.make(CAT, f"1: clip = {mine}", shape=SHAPE)
    lead_in = maker.renderer.requests[0].lead_in
    assert [closest_moment(frame, near=27) for frame in lead_in] == [25, 26, 27, 28, 29]
