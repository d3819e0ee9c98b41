"""The lengths of the clips that a timed shot is filmed in."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worldstate.backends.catalogue import catalogue
from worldstate.story.timing import ClipLength, clip_lengths, fewest_clips, most_clips

WAN = catalogue().model("wan2.2-flf-14b").canvas


@pytest.mark.parametrize(
    ("seconds", "cut", "expected"),
    [
        (5, False, [ClipLength(81)]),
        (5, True, [ClipLength(81, kept=80)]),
        (6, False, [ClipLength(49), ClipLength(49)]),
        (10, True, [ClipLength(81), ClipLength(81, kept=80)]),
    ],
)
def test_a_timed_shot_is_split_and_trimmed(seconds, cut, expected):
    count = fewest_clips(seconds, cut, WAN, length=0)
    assert clip_lengths(seconds, cut, WAN, 0, count) == expected


@given(
    renderer=st.sampled_from(catalogue().names("renderer")),
    seconds=st.floats(0.2, 120),
    cut=st.booleans(),
    wanted_steps=st.integers(1, 4),
)
def test_every_model_gives_a_shot_its_time_in_lengths_that_it_can_make(renderer, seconds, cut, wanted_steps):
    canvas = catalogue().model(renderer).canvas
    count = max(fewest_clips(seconds, cut, canvas, 0), min(wanted_steps, most_clips(seconds, cut, canvas, 0)))
    lengths = clip_lengths(seconds, cut, canvas, 0, count)
    added = sum((length.kept or length.rendered) - 1 for length in lengths)
    assert (added + 1 if cut else added) == round(seconds * canvas.fps)
    for length in lengths:
        assert length.kept <= length.rendered < max(canvas.max_length, canvas.length) + canvas.lead_in
    for length in lengths[1:]:
        with_lead_in = length.rendered + canvas.lead_in - 1
        assert with_lead_in == canvas.length_for(with_lead_in)


@pytest.mark.parametrize("cut", [True, False])
@pytest.mark.parametrize("seconds", [14, 14.5, 15, 29, 30, 45])
def test_no_clip_is_past_the_models_limit_with_its_lead_in(seconds, cut):
    canvas = catalogue().model("minimax-h3").canvas
    first, *later = clip_lengths(seconds, cut, canvas, 0, fewest_clips(seconds, cut, canvas, 0))
    repeated = canvas.lead_in - 1
    assert first.rendered + (0 if cut else repeated) <= canvas.max_length
    assert all(clip.rendered + repeated <= canvas.max_length for clip in later)
