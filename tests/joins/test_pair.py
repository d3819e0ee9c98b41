"""Joining two finished clips, as the Join Clips node does."""

from itertools import pairwise

import numpy as np
import pytest

from support.clips import beep, beep_times
from support.pictures import room
from worldstate.errors import InputError
from worldstate.media.colour import NEUTRAL_GRADE, apply_grade, mean_difference
from worldstate.media.sound import SAMPLE_RATE, read_sound, sound_from_samples
from worldstate.media.video import read_frames, write_video
from worldstate.pipeline.joins.pair import join_pair

WALL = room(2, (400, 128)).convert("L").convert("RGB")
"""It is grey, since H.264 blurs the edges between colours."""
TINT = NEUTRAL_GRADE + np.column_stack([np.zeros((3, 3)), (14, 0, -14)])


def pan(moments):
    return [WALL.crop((2 * moment, 0, 2 * moment + 192, 128)) for moment in moments]


@pytest.fixture
def join(cache, tmp_path):
    """Adds frames to 17 of a pan, and returns the result and the frames of its film."""
    write_video(tmp_path / "first.mp4", pan(range(17)), 16)

    def run(frames, shared=1, cut=False, hold_colour=True, fps=16, **written):
        write_video(tmp_path / "second.mp4", frames, fps, **written)
        joined = join_pair(tmp_path / "first.mp4", tmp_path / "second.mp4", shared, cut, hold_colour, cache)
        return joined, list(read_frames(cache.clip_path(joined.clip)))

    return run


@pytest.mark.parametrize("shared", [0, 1, 9])
def test_every_moment_appears_once_and_the_sound_stays_with_its_frame(join, cache, shared):
    start = 17 - shared
    sound = sound_from_samples(beep((33 - start) / 16, (24 - start) / 16), SAMPLE_RATE)
    joined, frames = join(pan(range(start, 33)), shared, sound=sound)
    assert len(frames) == joined.header.length == 33
    assert max(map(mean_difference, frames, pan(range(33)))) < 2.5
    assert beep_times(read_sound(cache.clip_path(joined.clip))) == pytest.approx([24 / 16], abs=0.005)
    assert joined.seam.motion < 0.2


def test_shared_frames_are_found_by_their_times_where_the_frame_rate_varies(cache, tmp_path):
    moments = [*range(8, 25), 40, 56]
    write_video(tmp_path / "first.mp4", pan(range(17)), 20)
    durations = [50 * (later - earlier) for earlier, later in pairwise([*moments, 57])]
    first, *others = pan(moments)
    first.save(tmp_path / "second.webp", save_all=True, append_images=others, duration=durations, lossless=True)
    joined = join_pair(tmp_path / "first.mp4", tmp_path / "second.webp", 9, False, False, cache)
    frames = list(read_frames(cache.clip_path(joined.clip)))
    assert len(frames) == 57
    assert max(map(mean_difference, frames, pan(range(25)))) < 2.5


def test_clips_that_need_no_change_are_copied(join, tmp_path):
    _, frames = join(pan(range(16, 33)))
    assert frames == [*read_frames(tmp_path / "first.mp4"), *list(read_frames(tmp_path / "second.mp4"))[1:]]


@pytest.mark.parametrize(
    ("options", "is_corrected"), [({}, True), ({"hold_colour": False}, False), ({"draft": True}, False)]
)
def test_a_tint_is_removed_unless_that_is_turned_off_or_the_clip_is_a_draft(join, options, is_corrected):
    joined, frames = join([apply_grade(frame, TINT) for frame in pan(range(16, 33))], **options)
    errors = list(map(mean_difference, frames[17:], pan(range(17, 33))))
    assert (max(errors) < 4) if is_corrected else (min(errors) > 8)
    assert ("once its colour is corrected" in joined.describe()) == is_corrected
    assert joined.header.draft == ("draft" in options)


def test_a_clip_that_stops_at_the_seam_is_reported(join):
    joined, _ = join(pan([16] * 9))
    assert joined.seam.motion > 0.8


def test_a_cut_keeps_every_frame_and_another_format_is_fitted_and_named(join):
    joined, frames = join([room(7, (96, 96))] * 9, cut=True, fps=8)
    assert len(frames) == 17 + 17 and frames[-1].size == (192, 128) and joined.seam is None
    assert "was 96x96" in joined.describe() and "had 8 fps" in joined.describe()


@pytest.mark.parametrize("shared", [5, 50])
def test_sharing_the_whole_clip_is_refused(join, shared):
    with pytest.raises(InputError, match=f"no frames after the {shared} that it shares"):
        join(pan(range(5)), shared)
