"""Every run's results say what the video model was told, and with which seed."""

import json

import pytest

from support.datasets import write_twinbench
from worldstate.batch.benchmarks.official_results import open_results

ROW = {"id": "B01-A", "category": "lamp", "status": "no_clip"}


@pytest.mark.parametrize(
    ("method", "options", "condition", "states_ending"),
    [
        ("harness", [], "harness", True),
        ("harness", ["--twin-prompt", "action"], "harness", True),
        ("last-frame", [], "action", False),
        ("rule+end", [], "rule+end", True),
        ("mine.py:make", [], "harness", True),
        ("mine.py:make", ["--twin-prompt", "action"], "action", False),
    ],
)
def test_a_run_records_its_condition(cli, tmp_path, monkeypatch, models, method, options, condition, states_ending):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("def make(case):\n    return [case.first_frame] * 3\n")
    write_twinbench(tmp_path / "set", ["B01"])
    result = cli("bench", "run", "set", "--method", method, *options, "--seed", 4, "--out", "run", "--json")
    assert ("has no effect" in result.stderr) == (bool(options) and condition not in options)
    scores = result.json
    assert scores["condition"] == {"name": condition, "states_ending": states_ending}
    assert ("states the ending" in str(scores["notes"])) == states_ending
    results = open_results(tmp_path / "run")
    assert (results.condition.name, results.seed) == (condition, 4)


@pytest.mark.parametrize(
    ("benchmark_name", "generation", "condition", "seed"),
    [
        ("worldstate-bench", {"method": "harness-future-frame", "settings": {"seed": 2}}, "harness", 2),
        ("worldstate-bench", {"method": "direct-edit", "settings": {}}, "action", 0),
        ("worldstate-bench", {"method": "mine.json (harness prompt)", "seed": 1}, "harness", 1),
        ("worldstate-bench", {"method": "wan (rule+end prompt)", "probe": "rule+end"}, "rule+end", None),
        ("worldstate-bench", {"method": "harness"}, "unknown", None),
        ("worldstate-bench", {"method": "wan-raw"}, "unknown", None),
        ("statebench", {"method": "clips"}, "action", None),
    ],
)
def test_results_that_were_saved_without_a_condition_get_one(tmp_path, benchmark_name, generation, condition, seed):
    setup = {"benchmark": benchmark_name, "generation": generation}
    saved = {"format": "worldstate/results@1", "setup": setup, "rows": [ROW]}
    (tmp_path / "results.json").write_text(json.dumps(saved))
    results = open_results(tmp_path)
    assert (results.condition.name, results.seed) == (condition, seed)


@pytest.mark.parametrize(
    ("folder", "condition", "note"),
    [
        ("wan-raw", "rule-only", "states the ending"),
        ("wan-raw-state", "rule+end", "states the ending"),
        ("raw_state", "rule+end", "states the ending"),
        ("withdraw", "unknown", "condition is unknown"),
    ],
)
def test_official_results_get_the_condition_that_the_tool_named_their_folder_after(
    cli, tmp_path, folder, condition, note
):
    (tmp_path / folder).mkdir()
    rows = [{"clip_id": "B01-A", "outcome_ok": True, "counter_ok": True}]
    (tmp_path / folder / "metrics.json").write_text(json.dumps({"rows": rows}))
    scores = cli("bench", "score", tmp_path / folder, "--json").json
    assert scores["condition"]["name"] == condition and note in str(scores["notes"])
