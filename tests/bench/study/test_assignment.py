"""Who is shown what: the balance of baselines and sides, and the overlap between raters."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worldstate.batch.reports.results import Row
from worldstate.batch.study.assignment import Design, assign
from worldstate.errors import InputError

BASELINES = ["w", "x", "y", "z", "zz"]


def cases(count):
    return [Row(id=f"c{index}", category=f"k{index % 3}", status="scored") for index in range(count)]


def spread(values, options):
    counts = Counter(values)
    return max(counts[option] for option in options) - min(counts[option] for option in options)


def side_gap(showings):
    return spread([showing.our_side for showing in showings], ["left", "right"])


@given(st.data(), st.integers(1, 12), st.integers(1, 5), st.integers(1, 12), st.integers(1, 6), st.booleans())
def test_every_design_is_balanced_and_overlaps(data, case_count, baseline_count, raters, votes, repeat_cases):
    baselines = BASELINES[:baseline_count]
    count = data.draw(st.integers(1, case_count * baseline_count if repeat_cases else case_count))
    design = Design(raters, count, votes, repeat_cases, seed=data.draw(st.integers(0, 9)))
    assignments = assign(cases(case_count), baselines, design)

    assert len(assignments) == raters
    for showings in assignments:
        assert len({(showing.case, showing.baseline) for showing in showings}) == len(showings) == count
        assert repeat_cases or len({showing.case for showing in showings}) == count
        assert spread([showing.baseline for showing in showings], baselines) <= 1
        assert side_gap(showings) <= 1
        for baseline in baselines:
            assert side_gap([showing for showing in showings if showing.baseline == baseline]) <= 1
    votes_by_pair = Counter((showing.case, showing.baseline) for showings in assignments for showing in showings)
    assert min(votes_by_pair.values()) >= min(votes, raters)


def test_the_default_design_on_200_cases_and_four_baselines():
    showings = [showing for rater in assign(cases(200), BASELINES[:4], Design()) for showing in rater]
    assert sorted(Counter(showing.baseline for showing in showings).values()) == [110, 110, 115, 115]
    by_pair = {}
    for showing in showings:
        by_pair.setdefault((showing.case, showing.baseline), []).append(showing)
    assert len(by_pair) == 90
    assert {(len(group), side_gap(group)) for group in by_pair.values()} == {(5, 1)}
    assert len({case for case, _baseline in by_pair}) < 36  # The baselines meet ours on nearly the same cases.
    assert spread([int(case[1:]) % 3 for case, _baseline in by_pair], range(3)) <= 3


def test_the_seed_alone_decides_the_draw():
    first = assign(cases(40), BASELINES, Design(seed=1))
    assert first == assign(cases(40)[::-1], BASELINES, Design(seed=1))
    assert first != assign(cases(40), BASELINES, Design(seed=2))
    orders = {tuple(showing.case for showing in showings) for showings in first}
    assert len(orders) == len(first)


def test_a_rater_sees_only_one_of_two_twins():
    twins = [Row(id=pair + side, pair=pair, category="k", status="scored") for pair in "pqr" for side in "AB"]
    assignments = assign(twins, ["x"], Design(raters=4, votes=2))
    assert [sorted(showing.case[0] for showing in showings) for showings in assignments] == [["p", "q", "r"]] * 4
    assert len({showing.case for showings in assignments for showing in showings}) == 6


@pytest.mark.parametrize(
    ("design", "remedy"),
    [
        (Design(comparisons=4), "--comparisons 3, or allow up to 6 with --repeat-cases"),
        (Design(comparisons=7, repeat_cases=True), "--comparisons 6"),
    ],
)
def test_too_many_comparisons_are_refused(design, remedy):
    with pytest.raises(InputError, match=remedy):
        assign(cases(3), ["x", "y"], design)
