"""`bench compare` between groups of seeds, on made-up results, against SciPy and worked examples."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from support.saved_runs import continuation_row, exposed_rows, save_run, twin_rows
from worldstate.batch.conditions import HARNESS_PROMPT, UNKNOWN
from worldstate.batch.reports.comparison.seed_scores import SeedScores
from worldstate.batch.reports.tallies import metric_value
from worldstate.judge.statistics import permutation_p

TWINS = "worldstate-bench"
SIDES = ("Base=base-*", "Ours=ours-*")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_twin_seeds(name, passes, **fields):
    """`passes` has the shape (seeds, pairs, 2)."""
    for seed, pairs in enumerate(passes):
        save_run(Path(f"{name}-{seed}"), twin_rows(pairs), TWINS, seed=seed, method=name, **fields)


def random_passes(seed_count, pair_count, chance):
    return np.random.default_rng(seed_count).random((seed_count, pair_count, 2)) < chance


def test_the_tests_agree_with_scipy_when_a_pair_with_all_its_seeds_is_one_unit(cli):
    base, ours = random_passes(2, 10, 0.4), random_passes(3, 10, 0.7)
    save_twin_seeds("base", base)
    save_twin_seeds("ours", ours)
    found = cli("bench", "compare", *SIDES, "--json").json["end_follow"]

    gaps = ours.mean(axis=(0, 2)) - base.mean(axis=(0, 2))
    exact = stats.permutation_test([gaps], np.mean, permutation_type="samples", n_resamples=np.inf)
    by_seed = [100 * passes.mean(axis=(1, 2)) for passes in (base, ours)]
    assert (found["test"], found["p"]) == ("permutation", pytest.approx(exact.pvalue))
    assert found["p_seeds"] == pytest.approx(stats.ttest_ind(*by_seed, equal_var=False).pvalue)
    assert found["delta"] == pytest.approx(100 * gaps.mean())
    assert found["sd"] == pytest.approx({"a": stats.tstd(by_seed[0]), "b": stats.tstd(by_seed[1])})
    assert (found["names"], found["seeds"]) == ({"a": "Base", "b": "Ours"}, {"a": [0, 1], "b": [0, 1, 2]})


def test_the_interval_agrees_with_scipys_bootstrap_over_pairs(cli):
    base, ours = random_passes(2, 50, 0.4), random_passes(3, 50, 0.7)
    save_twin_seeds("base", base)
    save_twin_seeds("ours", ours)
    gaps = 100 * (ours.mean(axis=(0, 2)) - base.mean(axis=(0, 2)))
    expected = stats.bootstrap([gaps], np.mean, method="percentile", random_state=0).confidence_interval
    assert cli("bench", "compare", *SIDES, "--json").json["end_follow"]["ci"] == pytest.approx(list(expected), abs=1)


def test_more_seeds_are_not_more_cases(cli):
    """Three cases that all improve give 2 of the 8 ways to swap them, under any number of seeds."""
    for seed in range(5):
        save_run(Path(f"base-{seed}"), exposed_rows(0, count=3), seed=seed)
        save_run(Path(f"ours-{seed}"), exposed_rows(3, count=3), seed=seed)
    found = cli("bench", "compare", *SIDES, "--json").json
    assert (found["ses"]["p"], found["ses"]["p_seeds"], found["ses"]["cases"]) == (0.25, None, 3)
    assert [found["scs"][key] for key in ("a", "b", "delta", "p")] == [None, 100, None, None]


def test_p_is_seldom_small_when_the_methods_are_equally_good():
    random = np.random.default_rng(0)
    p_values = []
    for _ in range(400):
        # Each method has cases that suit it, under every seed. That is what misleads a test that pools the seeds.
        sides = []
        for seed_count in (2, 5):
            matrices = np.zeros((seed_count, 20, 2, 2))
            matrices[:, :, 0, 0] = random.random((seed_count, 20)) < random.beta(0.5, 0.5, 20)
            matrices[:, :, 0, 1] = 1
            sides.append(SeedScores(matrices).unit_means)
        p_values.append(permutation_p(*sides, metric_value))
    assert 0.02 < np.mean(np.array(p_values) <= 0.05) < 0.08


def test_a_conditional_score_is_the_same_mean_of_seeds_as_in_the_table(cli):
    save_run(Path("base-0"), exposed_rows(4, count=4, state=(0,)), seed=0)
    save_run(Path("ours-0"), exposed_rows(1, count=4, state=(1,)), seed=0)
    save_run(Path("ours-1"), exposed_rows(3, count=4, state=(0,)), seed=1)
    save_run(Path("ours-2"), exposed_rows(0, count=4), seed=2)
    found = cli("bench", "compare", *SIDES, "--json").json["scs"]
    assert (found["by_seed"]["b"], found["b"], found["delta"]) == ([100, 50, None], 75, 25)
    assert cli("bench", "table", *SIDES, "--json").json["methods"][1]["scores"]["SCS"]["mean"] == 75
    assert "75.0 ± 35.4 (n=2)" in cli("bench", "compare", *SIDES).stdout


def test_a_case_that_any_seed_left_unscored_is_left_out_of_all(cli):
    unscored = continuation_row(0, status="unscored", marks=())
    save_run(Path("base-0"), exposed_rows(1, count=4), seed=0)
    save_run(Path("ours-0"), exposed_rows(4, count=4), seed=0)
    save_run(Path("ours-1"), [unscored, *exposed_rows(4, count=4)[1:]], seed=1)
    result = cli("bench", "compare", *SIDES, "--json")
    assert [result.json["ses"][key] for key in ("cases", "a", "b")] == [3, 0, 100]
    assert "Ours: 0 with no clip and 1 unscored, of 8 over 2 seeds." in result.stderr


def test_methods_are_named_and_marked_in_every_format(cli):
    save_twin_seeds("base", random_passes(1, 4, 0.5), condition=UNKNOWN)
    save_twin_seeds("ours", random_passes(1, 4, 0.9), condition=HARNESS_PROMPT)
    text = cli("bench", "compare", "base-0", "ours-0").stdout
    title, _, header, *_ = text.splitlines()
    assert title.startswith("ours minus base")
    assert [cell.strip() for cell in header.split("|")[2:4]] == ["base ‡", "ours †"]
    assert "† The prompt states the ending." in text and "(base: unknown; ours: harness)" in text
    latex = cli("bench", "compare", "base-0", "ours-0", "--format", "latex").stdout
    assert r"ours\textsuperscript{\ensuremath{\dagger}}" in latex
    row = next(csv.DictReader(io.StringIO(cli("bench", "compare", "base-0", "ours-0", "--format", "csv").stdout)))
    assert float(row["ours"]) - float(row["base"]) == pytest.approx(float(row["Difference"]))
    assert "ours: The prompt states the ending." in row["Notes"]


@pytest.mark.parametrize(
    ("arguments", "names", "seeds"),
    [
        ("base-0 base-1 ours-0 ours-1", ["base", "ours"], [[0, 1], [0, 1]]),
        ("X=base-0 Y=ours-1 X=base-1", ["X", "Y"], [[0, 1], [1]]),
        ("base-* ours-0", ["base", "ours"], [[0, 1], [0]]),
        ("base-0 base-1", ["base (base-0)", "base (base-1)"], [[0], [1]]),
        ("X=base-0 X=ours-0", ["X (base-0)", "X (ours-0)"], [[0], [0]]),
    ],
)
def test_the_arguments_are_divided_into_two_sides(cli, arguments, names, seeds):
    for name in ("base", "ours"):
        save_twin_seeds(name, random_passes(2, 2, 0.5))
    found = cli("bench", "compare", *arguments.split(), "--json").json["strict"]
    assert (list(found["names"].values()), list(found["seeds"].values())) == (names, seeds)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("base-0 base-1 base-2", "these runs make 1: base."),
        ("X=base-0 Y=base-1 Z=base-2", "these runs make 3: X; Y; Z."),
        ("base-0 unscored", "no scored case in common: unscored leaves none"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused(cli, arguments, message):
    save_twin_seeds("base", random_passes(3, 2, 0.5))
    save_run(Path("unscored"), [row.but(status="unscored", marks=()) for row in twin_rows([(1, 1)])], TWINS)
    result = cli("bench", "compare", *arguments.split())
    assert result.exit_code == 2 and message in result.stderr
