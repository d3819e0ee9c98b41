"""`bench study score`, on made-up ratings in files as they really arrive, and the statistics that it uses."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from support.study import made_up_ratings, read_key
from worldstate.batch.reports.results import GradedAnswer, Row
from worldstate.batch.study.agreement import cohen_kappa, krippendorff_alpha
from worldstate.batch.study.candidates import judge_scores

SAVED_STUDY = Path(__file__).parents[2] / "fixtures" / "study"
"""A key for three raters with two comparisons each, and one made-up file of ratings, as first released."""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "ratings").mkdir()
    shutil.copy(SAVED_STUDY / "key.json", tmp_path)
    return tmp_path


@pytest.fixture
def key(study):
    return read_key(study)


@pytest.fixture
def score(cli, study):
    return lambda *arguments: cli("bench", "study", "score", study, *arguments)


@pytest.fixture
def receive(study):
    def write(name, ratings, encoding="utf-8"):
        path = study / "ratings" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(ratings, indent=1), encoding, newline="\r\n")
        return path

    return write


def test_files_of_the_first_version_still_open(cli):
    scores = cli("bench", "study", "score", SAVED_STUDY / "key.json", "--json").json
    assert [scores["by_dimension"][name]["score"] for name in ("aesthetic", "reveal", "consistency")] == [50, 100, 0]


def test_each_rater_counts_once_whatever_the_files_are_called(score, key, receive, study):
    receive("ratings.json", made_up_ratings(key, "rater-01", finished=1, saved="2026-01-02T00:00:00Z"))
    receive("ratings (1).json", made_up_ratings(key, "rater-01"), "utf-8-sig")
    receive("ratings (2).json", made_up_ratings(key, "rater-01"))
    receive("from mail/a.json.txt", made_up_ratings(key, "rater-02", "baseline"))
    receive("from mail/b.json.txt", made_up_ratings(key, "rater-02", "tie", saved="2026-01-01T13:00:00Z"), "utf-16")
    (study / "ratings" / "._ratings.json").write_bytes(b"\0\5")
    result = score("--json")

    assert result.json["by_dimension"]["all"]["judgments"] == 12
    assert result.json["by_dimension"]["all"]["score"] == 75
    assert len(result.json["unused_files"]) == 3
    for reason in ("has the same answers as", "has all these answers of rater-01", "differ in 6 of these 6 answers"):
        assert reason in result.stderr
    assert "There is no file from rater-03." in result.json["notes"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"study": "other"}, "of another study"),
        ({"rater": "rater-09"}, "no rater 'rater-09'"),
        ({"format": "worldstate/ratings@2"}, "Update WorldState"),
        ({"format": None}, "not a ratings file"),
        ({"answers": [{"comparison": 3}]}, "has only 2 comparisons"),
        ({"answers": [{"comparison": 0}]}, "answers.0.comparison"),
        ({"answers": [{"comparison": 1}, {"comparison": 1}]}, "answered twice"),
        ({"answers": [{"comparison": 1, "reveal": "both"}]}, "answers.0.reveal"),
    ],
)
def test_a_file_that_does_not_fit_is_named_and_not_counted(score, key, receive, change, reason):
    receive("good.json", made_up_ratings(key, "rater-01"))
    receive("odd.json", made_up_ratings(key, "rater-02", "baseline") | change)
    result = score("--json")
    (message,) = result.json["unused_files"]
    assert "odd.json" in message and reason in message
    assert result.json["by_dimension"]["all"]["score"] == 100


def test_with_no_usable_file_the_error_says_why(score, key, receive, study):
    cut = receive("cut.json", made_up_ratings(key, "rater-01"))
    cut.write_bytes(cut.read_bytes()[:150])
    (study / "ratings" / "empty.json").touch()
    (study / "ratings" / "all.zip").write_bytes(b"PK\3\4")
    receive("half.json", made_up_ratings(key, "rater-02", finished=1))
    result = score()
    assert result.exit_code == 2 and not result.stdout
    for reason in ("not valid JSON", "0 bytes", "Unpack it", "rater-02 finished 1 of 2", "--partial"):
        assert reason in result.stderr
    assert "no such file or folder" in score(study / "absent.json").stderr


def test_partial_ratings_count_only_when_asked_for_and_each_cell_counts_once(score, key, receive):
    receive("1.json", made_up_ratings(key, "rater-01"))
    partial = made_up_ratings(key, "rater-02", "baseline", finished=1)
    partial["answers"][1]["aesthetic"] = "left"  # A comparison that is only begun never counts.
    receive("2.json", partial)
    assert score("--json").json["by_dimension"]["aesthetic"]["judgments"] == 2

    # One cell has a vote each way, and the other has one vote for ours. Pooling the votes would give 2/3.
    aesthetic = score("--json", "--partial").json["by_dimension"]["aesthetic"]
    assert (aesthetic["judgments"], aesthetic["majority_ours"], aesthetic["majority_agreement"]) == (3, 50, 75)


def test_what_is_undefined_is_not_zero(score, key, receive):
    for rater in key["raters"]:
        receive(f"{rater}.json", made_up_ratings(key, rater, "tie"))
    scores = score("--json").json
    assert scores["by_dimension"]["all"]["win_without_ties"] is None
    assert scores["rater_agreement"]["all"] == {"cells": 6, "judgments": 18, "agreement": 100, "alpha": None}
    assert scores["judge_agreement"]["aesthetic"]["agreement"] is None


def larger_key(key, cases, raters, twins=False):
    """Returns the key of a study in which every rater is shown every case against one baseline."""
    pairs = [key["pairs"][0] | {"case": f"c{n}", "twins": f"t{n // 2}" if twins else None} for n in range(cases)]
    shown = [{"pair": n, "our_side": "left" if n % 2 else "right"} for n in range(cases)]
    raters = {f"rater-{n:02}": shown for n in range(raters)}
    return key | {"pairs": pairs, "baselines": [pairs[0]["baseline"]], "raters": raters}


@pytest.mark.parametrize("differing", ["cases", "raters"])
def test_the_interval_allows_for_cases_that_differ_and_for_raters_who_do(score, key, receive, study, differing):
    key = larger_key(key, cases=20, raters=20)
    (study / "key.json").write_text(json.dumps(key))
    for number, rater in enumerate(key["raters"]):
        wins, losses = (made_up_ratings(key, rater, vote) for vote in ("ours", "baseline"))
        if differing == "cases":
            wins["answers"][10:] = losses["answers"][10:]
        receive(f"{rater}.json", losses if differing == "raters" and number % 2 else wins)

    # The 1,200 votes are worth 20 tosses of a coin, which give 6 to 14 heads 95 times in 100.
    assert score("--json").json["by_dimension"]["all"]["score_interval"] == pytest.approx([30, 70], abs=5)
    assert "| 50.0 [" in score().stdout


@pytest.mark.parametrize(("cases", "raters", "twins"), [(19, 5, False), (20, 4, False), (38, 5, True)])
def test_too_few_cases_or_raters_give_no_interval(score, key, receive, study, cases, raters, twins):
    key = larger_key(key, cases, raters, twins)
    (study / "key.json").write_text(json.dumps(key))
    for rater in key["raters"]:
        receive(f"{rater}.json", made_up_ratings(key, rater))
    scores = score("--json").json
    assert scores["by_dimension"]["all"]["score_interval"] is None and "has no interval" in str(scores["notes"])


def test_a_rater_who_presses_one_button_throughout_is_named(score, key, receive, study):
    key = larger_key(key, cases=5, raters=2)
    (study / "key.json").write_text(json.dumps(key))
    receive("careful.json", made_up_ratings(key, "rater-00"))
    receive("careless.json", made_up_ratings(key, "rater-01", "tie"))
    printed = score().stdout
    assert "rater-01 answered 'tie' to all 15 questions" in printed and "rater-00" not in printed


def test_latex_and_csv_keep_names_as_text(score, key, receive, study):
    text = (study / "key.json").read_text().replace("SECRET-plain", "=a_b & 5%")
    (study / "key.json").write_text(text)
    receive("1.json", made_up_ratings(key, "rater-01"))
    assert r"=a\_b \& 5\% & 3 & 100.0 & 100.0 & 0.0 & 0.0 \\" in score("--format", "latex").stdout
    rows = list(csv.DictReader(score("--format", "csv").stdout.splitlines()))
    assert [(row["Baseline"], row["N"]) for row in rows if row["N"]] == [("'=a_b & 5%", "3"), ("SECRET-memory", "3")]


@pytest.mark.parametrize(
    ("status", "passes", "expected"),
    [
        ("scored", {"exposure": True, "state": True, "violation": False}, {"reveal": 1, "consistency": 0.5}),
        ("scored", {"exposure": False, "state": True}, {"reveal": 0, "consistency": 0}),
        ("scored", {"action": False, "outcome": True, "counter": True}, {"reveal": 0, "consistency": 1}),
        ("scored", {"outcome": False, "counter": True}, {"consistency": 0.5}),
        ("unscored", {"exposure": True, "state": None}, {}),
    ],
)
def test_the_judges_scores_of_a_clip(status, passes, expected):
    marks = [GradedAnswer(kind=kind, passed=passed) for kind, passed in passes.items()]
    assert judge_scores(Row(id="a", category="k", status=status, marks=marks)) == expected


def test_alpha_matches_krippendorffs_published_example():
    # Four observers and twelve units, from "Computing Krippendorff's Alpha-Reliability" (2011). Each word is a unit.
    units = "111 2232 3333 3333 2222 1234 4444 1121 2222 555 11 3"
    assert krippendorff_alpha(units.split()) == pytest.approx(0.743, abs=0.0005)


def test_kappa_discounts_chance():
    # They agree on 35 of 50. One says yes to half and the other to 30, so chance gives 0.5, and kappa is 0.2 / 0.5.
    assert cohen_kappa(["yy"] * 20 + ["yn"] * 5 + ["ny"] * 10 + ["nn"] * 15) == pytest.approx(0.4)
    assert cohen_kappa(["yy"] * 3) is None
