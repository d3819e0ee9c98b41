"""The benchmark interface: a new benchmark needs nothing but its class, and saved runs find theirs by name."""

import json
import re
from pathlib import Path
from typing import ClassVar

import pytest

from support.datasets import continuation, write_statebench
from support.pictures import RED, flat
from worldstate import batch
from worldstate.batch.benchmarks.benchmark import Benchmark, read_dataset_json
from worldstate.batch.benchmarks.official_results import open_results
from worldstate.batch.benchmarks.registry import all_benchmarks
from worldstate.batch.cases import Case, Check, Dataset, Inputs
from worldstate.batch.datasets import open_dataset
from worldstate.batch.methods import LAST_FRAME, Method
from worldstate.batch.reports import scores
from worldstate.batch.reports.results import Generation, Results, Row, Setup
from worldstate.media.images import write_png
from worldstate.probes.kinds import make_probe
from worldstate.state.checklist import Question

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "version_1"


class QuizBench(Benchmark):
    """A `quiz.json` that has one question for each picture."""

    name = "quiz"
    layout = "quiz.json"
    methods = (LAST_FRAME, Method("shouted", probe_prompt=lambda case: case.inputs.prompt.upper()))
    metrics: ClassVar = {"accuracy": "Accuracy"}
    meanings: ClassVar = {"accuracy": "The share of questions that pass."}
    purpose = "It asks one question about each picture."

    def load(self, path, read_json):
        if not (path / "quiz.json").is_file():
            return None
        cases = []
        for name, question in read_json(path / "quiz.json").items():
            inputs = Inputs("Wait.", image=path / f"{name}.png")
            checks = (Check("outcome", Question(text=question)),)
            cases.append(Case(name, "all", inputs, checks, expected="", clip_names=(f"{name}.mp4",)))
        return Dataset(self.name, path, tuple(cases))

    def tallies(self, rows):
        tallies = {}
        for row in rows:
            tallies[row.id] = {} if row.status == "unscored" else {"accuracy": (float(not row.failed), 1)}
        return tallies


@pytest.fixture
def quiz(tmp_path):
    folder = tmp_path / "quiz"
    questions = {"right": "Is it red?", "wrong": "Is it blue?"}
    for name in questions:
        write_png(folder / f"{name}.png", flat(RED))
    (folder / "quiz.json").write_text(json.dumps(questions))
    return folder


def test_a_new_benchmark_is_listed_run_scored_and_tabulated(cli, tmp_path, monkeypatch, models, quiz):
    monkeypatch.setitem(all_benchmarks(), "quiz", QuizBench())
    models.judge.belief = lambda pictures, question: 0.9 if "red" in question else 0.1
    run = tmp_path / "run"
    assert cli("bench", "list", quiz, "--json").json["benchmark"] == "quiz"
    assert cli("bench", "run", quiz, "--method", "shouted", "--out", run, "--json").json["overall"] == {"accuracy": 50}
    assert models.renderer.requests[0].prompt == "WAIT."
    assert "Accuracy" in (run / "report.html").read_text()
    assert cli("bench", "score", run, "--json").json["overall"] == {"accuracy": 50}
    assert cli("bench", "table", run, "--csv").stdout.startswith("Method,Accuracy,Cases")
    assert cli("bench", "compare", run, run, "--json").json["accuracy"]["delta"] == 0
    refused = cli("bench", "run", quiz, "--method", "harness", "--out", run)
    assert "harness is not for quiz. Use: last-frame, shouted." in refused.stderr


def test_no_other_file_names_a_benchmark():
    root = Path(batch.__file__).parents[1]
    files = [*root.glob("batch/**/*.py"), *root.glob("batch/**/*.html"), *root.glob("cli/bench/*.py")]
    for name, benchmark in all_benchmarks().items():
        own_file = type(benchmark).__module__.rpartition(".")[2] + ".py"
        naming = {file.name for file in files if re.search(f"[\"']{name}[\"']", file.read_text("utf-8"))}
        assert naming <= {own_file, "registry.py"}


def test_results_of_an_unknown_benchmark_are_refused(cli, tmp_path):
    saved = json.loads((VERSION_1 / "run" / "results.json").read_text())
    saved["setup"]["benchmark"] = "later-bench"
    (tmp_path / "results.json").write_text(json.dumps(saved))
    result = cli("bench", "score", tmp_path)
    assert result.exit_code == 2
    assert "results.json: setup.benchmark: This release has no benchmark 'later-bench'" in result.stderr


@pytest.mark.parametrize(
    ("run", "added_note_starts"),
    [("run", []), ("measured_run", ["Depth and camera poses must be estimated from each video"])],
)
def test_version_1_results_score_as_they_did(cli, run, added_note_starts):
    """Each released note stays as it was. List a new one here only if it is true of that run."""
    saved_scores = json.loads((VERSION_1 / run / "scores.json").read_text())
    current_scores = cli("bench", "score", VERSION_1 / run, "--json").json
    released_notes = saved_scores.pop("notes")
    assert [note for note in current_scores["notes"] if note in released_notes] == released_notes
    added_notes = [note for note in current_scores["notes"] if note not in released_notes]
    assert [note.partition(",")[0] for note in added_notes] == added_note_starts
    assert {key: current_scores[key] for key in saved_scores} == saved_scores


def test_a_rows_field_and_not_its_id_says_whether_it_is_gated():
    results = open_results(VERSION_1 / "measured_run")

    def coverage(**changes):
        changed = results.but(rows=[results.rows[0].but(**changes)])
        return scores.score_results(changed)["memory"]["rendering_lighting"]["coverage"]

    assert coverage(id="renamed", gated=True) == 100
    assert coverage(gated=False) is None


def test_pooled_scores_that_equal_the_averaged_ones_share_their_bootstrap(monkeypatch):
    bootstraps = []
    resampled = scores.bootstrap_rates

    def counting_resampled(matrix):
        bootstraps.append(matrix)
        return resampled(matrix)

    monkeypatch.setattr(scores, "bootstrap_rates", counting_resampled)
    setup = Setup(benchmark="worldstate-bench", generation=Generation(method="any"))
    scored = scores.score_results(Results(setup=setup, rows=[Row(id="a", category="lamp", status="no_clip")]))
    assert scored["pooled"] == scored["overall"]
    assert len(bootstraps) == 2  # One overall, and one for the category.


def test_a_statebench_file_is_parsed_once(tmp_path, monkeypatch):
    parsed = []

    def counting_read(file):
        parsed.append(file)
        return read_dataset_json(file)

    monkeypatch.setattr("worldstate.batch.datasets.read_dataset_json", counting_read)
    file = write_statebench(tmp_path, [continuation("a")], media=False) / "metadata" / "statebench.json"
    assert open_dataset(file).benchmark == "statebench"
    assert parsed == [file]


def test_the_bundled_probes_are_drawn_into_the_chosen_cache(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("worldstate.batch.datasets.make_probes", lambda count: [make_probe("cover", 0)])
    monkeypatch.chdir(tmp_path)
    cli("bench", "run", "probe-twins", "--method", "unknown", "--out", "run", "--cache", "chosen")
    assert (tmp_path / "chosen" / "datasets" / "probe-twins").is_dir()
    assert not (tmp_path / "cache" / "datasets").exists()
