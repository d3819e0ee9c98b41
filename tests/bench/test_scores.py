"""Metrics against examples worked out from the papers' equations."""

import json

import pytest

CATEGORIES = ("reveal_achieved", "state_correct", "no_violation")


def evaluated(name, exposed, state, violation, difficulty="past_visible"):
    answers = [
        (category, p) for category, ps in zip(CATEGORIES, ([exposed], state, violation), strict=True) for p in ps
    ]
    details = {
        f"Q{n}": {"category": c, "answer": "yes" if p else "no", "pass": bool(p)} for n, (c, p) in enumerate(answers)
    }
    return {"id": name, "difficulty": difficulty, "ses": bool(exposed), "details": details}


def judged(pair, side, answer, counter="no"):
    right = answer == {"A": "red", "B": "blue"}[side]
    ids = {"case_id": pair, "clip_id": f"{pair}-{side}", "family": "lamp"}
    return {
        **ids,
        "outcome_answer": answer,
        "outcome_ok": right,
        "counter_ok": counter == "no",
        "any_unanswered": not answer,
    }


@pytest.fixture
def saved(tmp_path):
    def save(data, name="eval"):
        (tmp_path / f"{name}.json").write_text(json.dumps(data))
        return tmp_path / f"{name}.json"

    return save


def test_statebench_per_case_and_pooled(cli, saved):
    rows = [
        evaluated("a", 1, [1, 1, 0], [1, 1]),
        evaluated("b", 1, [0, 1], [0, 1]),
        evaluated("c", 0, [1, 1], [1, 1], "complex_transition"),
        {"id": "d", "difficulty": "past_visible", "error": "timed out", "ses": None, "scs": None},
    ]
    scores = cli("bench", "score", saved(rows), "--json").json
    overall = {
        "ses": 2 / 3,
        "sc": (2 / 3 + 1 / 2) / 2,
        "hr": 1 / 4,
        "scs": (4 / 5 + 2 / 4) / 2,
        "scs_all": (4 / 5 + 2 / 4) / 3,
    }
    assert scores["overall"] == pytest.approx({name: 100 * value for name, value in overall.items()})
    assert scores["pooled"] == pytest.approx({**scores["overall"], "sc": 60, "scs": 100 * 6 / 9})
    assert scores["by_category"]["complex_transition"] == {"ses": 0, "sc": None, "hr": None, "scs": None, "scs_all": 0}
    assert scores["intervals"]["by_category"]["complex_transition"]["scs"] is None
    assert [scores["counts"][key] for key in ("cases", "unscored", "no_clip")] == [4, 1, 0]


def test_rows_without_details_give_per_case_rates_and_no_pooled_ones(cli, saved):
    row = {"id": "a", "ses": 1, "scs": 0.75, "state_correct_score": 0.5, "no_violation_score": 1}
    scores = cli("bench", "score", saved([row]), "--json").json
    assert scores["overall"] == {"ses": 100, "sc": 50, "hr": 0, "scs": 75, "scs_all": 75}
    assert scores["pooled"]["scs"] is None


def test_twin_metrics_with_unclear_answers_a_missing_clip_and_an_unscored_one(cli, saved):
    rows = [
        *(judged("1", "A", "red"), judged("1", "B", "blue")),
        *(judged("2", "A", "red", "unclear"), judged("2", "B", "blue")),
        *(judged("3", "A", "red"), judged("3", "B", "red", "yes")),
        *(judged("4", "A", "unclear"), judged("4", "B", "blue")),
        judged("5", "A", "red"),
        *(judged("6", "A", None), judged("6", "B", "blue")),
    ]
    scores = cli("bench", "score", saved({"summary": {}, "rows": rows}, "metrics"), "--json").json
    clips = {"end_follow": 8, "cnt_absent": 8, "strict": 7}
    pairs = {"pair_follow": 2, "pair_strict": 1, "twin_contrast": 3}
    expected = {name: 100 * n / 11 for name, n in clips.items()} | {name: 20 * n for name, n in pairs.items()}
    assert scores["overall"] == pytest.approx({**expected, "initial": None, "action": None})
    assert (scores["counts"]["no_clip"], scores["counts"]["unscored"]) == (1, 1)


@pytest.mark.parametrize(
    ("both", "gained", "lost", "p", "ci"), [(14, 18, 2, "4.0e-04", (16, 48)), (29, 17, 3, "2.6e-03", (12, 44))]
)
def test_the_published_p_values_and_intervals(cli, saved, both, gained, lost, p, ci):
    fates = [(1, 1)] * both + [(0, 1)] * gained + [(1, 0)] * lost + [(0, 0)] * (50 - both - gained - lost)
    files = []
    for run in (0, 1):
        answers = [("red", "blue" if fate[run] else "red") for fate in fates]
        rows = [judged(str(n), side, a) for n, pair in enumerate(answers) for side, a in zip("AB", pair, strict=True)]
        files.append(saved({"rows": rows[:: 1 - 2 * run]}, f"run{run}"))
    found = cli("bench", "compare", *files, "--json").json["pair_follow"]
    assert (found["delta"], f"{found['p']:.1e}") == (2 * (gained - lost), p)
    assert found["ci"] == pytest.approx(ci, abs=2)


def test_a_few_cases_cannot_look_significant(cli, saved):
    runs = [saved([evaluated(str(n), 1, [right], [1]) for n in range(3)], f"run{right}") for right in (0, 1)]
    result = cli("bench", "compare", *runs, "--json")
    assert result.json["scs"]["p"] == 0.25 and "too narrow to trust" in result.stderr


def test_a_graded_metric_is_compared_case_by_case(cli, saved):
    worse = saved([evaluated(str(n), 1, [0, n % 2], [1, 1]) for n in range(30)], "worse")
    better = saved([evaluated(str(n), 1, [1, n % 2], [1, 1]) for n in range(30)], "better")
    found = cli("bench", "compare", worse, better, "--json").json
    assert (found["scs"]["delta"], found["scs"]["ci"]) == (25, [25, 25]) and found["scs"]["p"] < 0.01
    assert [(found[name]["delta"], found[name]["p"]) for name in ("ses", "hr")] == [(0, 1)] * 2
    table = cli("bench", "table", worse, better).stdout.splitlines()
    assert [cell.strip(" *") for cell in table[5].split("|")[1:9]] == [
        "better",
        "100.0",
        "75.0",
        "0.0",
        "87.5",
        "100.0",
        "87.5",
        "87.5",
    ]


def test_an_interval_is_as_wide_as_the_binomial_one(cli, saved):
    rows = [evaluated(str(n), n % 2, [1], [1]) for n in range(400)]
    assert cli("bench", "score", saved(rows), "--json").json["intervals"]["overall"]["ses"] == pytest.approx(
        [45.1, 54.9], abs=0.6
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "no rows"),
        ([{"id": "a", "shots": []}], "no rows"),
        ([{"ses": 1}], "row 1: id"),
        ([{"id": "a", "scs": 75}], "scs"),
        ([{"id": "a", "ses": 1}] * 2, "more than one row"),
    ],
)
def test_bad_results_are_refused(cli, saved, data, message):
    result = cli("bench", "score", saved(data))
    assert result.exit_code == 2 and message in result.stderr
