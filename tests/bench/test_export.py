"""Exports for a model that runs elsewhere, and how their labels come back with the clips."""

import json
import shutil
from itertools import groupby
from pathlib import Path

import pytest

from support.datasets import continuation, write_statebench, write_twinbench
from support.pictures import RED, flat
from worldstate.batch.benchmarks.official_results import open_results
from worldstate.batch.exchange.labels import ExportLabel, as_word, parse_name
from worldstate.media.images import image_hash, read_image
from worldstate.media.marks import mark_storyboard
from worldstate.media.video import write_video

REAL_MODELS = ("--preset", "light")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_histories(count=1):
    return write_statebench(Path("set"), [continuation(f"SECRET_{number}") for number in range(count)])


def write_twins():
    return write_twinbench(Path("set"), ["SECRET"])


def export(cli, *options, out="out"):
    return cli("bench", "export", "set", "--out", out, *options, "--json")


def judge(cli, *options):
    return cli("bench", "judge", "set", "--videos", "clips", "--out", "run", *options, "--json")


def make_clips_elsewhere(index, ending="_00001_.mp4"):
    """Names a clip after each exported folder. Nothing else of the export is left, as on another machine."""
    for entry in index["cases"]:
        write_video(Path("clips", entry["name"] + ending), [flat(RED)] * 3, 16)
    shutil.rmtree(index["out"])
    shutil.rmtree("cache", ignore_errors=True)


@pytest.mark.parametrize(
    ("method", "write_dataset", "roles"),
    [
        ("stateagent", write_histories, ["vlm", "editor", "vlm"]),
        ("state-prompt", write_histories, ["vlm"]),
        ("direct-edit", write_histories, ["editor"]),
        ("last-frame", write_histories, []),
        ("harness", write_twins, []),
        ("harness-future-frame", write_twins, ["editor", "vlm", "editor", "vlm"]),
        ("rule+end", write_twins, []),
    ],
)
def test_an_export_has_what_a_run_gives_its_renderer(cli, models, method, write_dataset, roles):
    write_dataset()
    options = ("--method", method, "--seed", 5, "--edit-attempts", 2, *REAL_MODELS)
    index = export(cli, *options).json
    assert [role for role, _ in groupby(models.calls)] == roles

    cli("bench", "run", "set", "--out", "run", "--cache", "other-cache", *options)
    for entry, request in zip(index["cases"], models.renderer.requests, strict=True):
        folder = Path("out/inputs", entry["name"])
        assert (folder / "prompt.txt").read_text() == request.prompt + "\n"
        assert int((folder / "seed.txt").read_text()) == request.seed == 5
        assert image_hash(read_image(folder / "first_frame.png")) == image_hash(request.first)
        future_frames = [image_hash(read_image(path)) for path in folder.glob("future_frame.png")]
        assert future_frames == ([image_hash(request.last)] if request.last else [])
        assert not list(folder.glob("shot*"))
        assert not any("secret" in str(file).lower() or b"SECRET" in file.read_bytes() for file in folder.iterdir())


def test_an_export_reports_errors_and_checks_and_resumes(cli, models):
    dataset = write_histories(3)
    (dataset / "data" / "SECRET_0" / "shot1.mp4").unlink()
    paint = models.editor.paint
    models.editor.paint = lambda request: paint(request) if len(models.editor.requests) != 2 else 1 / 0
    missing, painted, crashed = export(cli, "--method", "stateagent", *REAL_MODELS).json["cases"]
    assert "shot1.mp4" in missing["error"] and "ZeroDivisionError" in crashed["error"]
    assert painted["future_frame"] == {"check": "pass", "failures": [], "reason": "", "attempts": 1}
    assert [path.name for path in Path("out/inputs").iterdir()] == [painted["name"]]

    models.calls.clear()
    models.vlm.belief = lambda pictures, question: 0.1
    again = cli("bench", "export", "set", "--out", "out", "--method", "stateagent", *REAL_MODELS, "--cache", "empty")
    assert [role for role, _ in groupby(models.calls)] == ["editor", "vlm"] * 3
    assert "SECRET_2: the future frame failed its check" in again.stdout
    assert "1 passed, 1 failed and 0 unscored" in again.stdout and "2 of 3 cases" in again.stdout


@pytest.mark.parametrize(
    ("options", "reason"),
    [(["stateagent", "--no-self-check"], "--no-self-check"), (["direct-edit"], "predicts nothing")],
)
def test_a_future_frame_that_nothing_checked_is_unscored(cli, models, options, reason):
    write_histories()
    (entry,) = export(cli, "--method", *options, *REAL_MODELS).json["cases"]
    assert entry["future_frame"]["check"] == "unscored" and reason in entry["future_frame"]["reason"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["harness-future-frame"], "draft editor draws only a storyboard"),
        (["stateagent"], "is not for"),
        (["mine.py:make"], "Only a built-in method"),
        (["harness", "--twin-prompt", "action"], "Leave out --twin-prompt"),
    ],
)
def test_an_export_that_cannot_work_is_refused_before_any_work(cli, models, options, message):
    write_twins()
    refused = export(cli, "--method", *options)
    assert refused.exit_code == 2 and message in refused.json["error"]
    assert models.calls == [] and not Path("out").exists()


@pytest.mark.parametrize("has_stripe", [True, False])
def test_a_storyboard_from_any_editor_is_not_exported(cli, models, has_stripe):
    write_histories()
    if has_stripe:
        models.editor.paint = lambda request: mark_storyboard(request.frame)
    else:
        models.editor.draft = True
    assert "draft storyboard" in export(cli, "--method", "direct-edit", *REAL_MODELS).json["error"]
    assert not list(Path("out").glob("inputs/*/*"))


def test_the_default_twins_export_says_that_it_states_the_ending_and_so_do_its_scores(cli, models):
    write_twins()
    assert "states the ending" in cli("bench", "export", "set", "--out", "out").stdout
    index = export(cli).json
    assert index["condition"] == {"name": "harness", "states_ending": True}
    assert "states the ending" in json.loads(Path("out/index.json").read_text())["notes"][0]
    assert ["states the ending" in path.read_text() for path in Path("out").glob("inputs/*/notes.txt")] == [True] * 2

    make_clips_elsewhere(index)
    assert "export of the harness prompt" in judge(cli, "--twin-prompt", "action").json["error"]
    scores = judge(cli, "--seed", 2).json
    assert (scores["method"], scores["condition"], scores["seed"]) == ("clips (harness prompt)", index["condition"], 2)
    assert scores["counts"]["scored"] == 2 and "states the ending" in Path("run/report.html").read_text()


def test_the_method_its_models_and_the_seed_travel_in_the_clips_names(cli, models):
    write_histories()
    index = export(cli, "--method", "stateagent", "--seed", 7, *REAL_MODELS).json
    make_clips_elsewhere(index, "_00001-audio.MP4")
    assert "export with seed 7" in judge(cli, "--seed", 0).json["error"]
    assert "has no harness prompt" in judge(cli, "--twin-prompt", "harness").json["error"]
    notes = str(judge(cli).json["notes"])
    results = open_results(Path("run"))
    generation = results.setup.generation
    assert (generation.exported_by, results.seed, results.condition.states_ending) == ("stateagent", 7, False)
    assert generation.models == index["models"] == {"vlm": "qwen3.5-4b", "editor": "flux2-klein-4b"}
    assert "stateagent" in notes and "flux2-klein-4b" in notes


def test_clips_of_an_old_export_are_unknown_until_an_option_labels_them(cli, models):
    write_twins()
    index = export(cli).json
    for entry in index["cases"]:
        entry["name"] = entry["name"].partition("_")[0]
    make_clips_elsewhere(index, ".mp4")
    scores = judge(cli).json
    assert (scores["condition"], scores["seed"]) == ({"name": "unknown", "states_ending": None}, None)
    assert scores["counts"]["scored"] == 2 and "condition is unknown" in str(scores["notes"])

    labelled = judge(cli, "--twin-prompt", "rule+end", "--seed", 0).json
    assert (labelled["condition"]["name"], labelled["seed"]) == ("rule+end", 0)
    assert "whose seed is 0" in judge(cli, "--twin-prompt", "rule+end", "--seed", 1).json["error"]


def test_a_missing_clip_is_asked_for_by_its_exported_name(cli, models):
    write_twins()
    index = export(cli).json
    made, missing = index["cases"]
    make_clips_elsewhere({**index, "cases": [made]})
    assert f"{missing['name']}.mp4" in judge(cli, "--seed", 1).stderr


def test_an_export_says_that_a_twin_prompt_does_nothing_for_other_cases(cli):
    write_histories()
    assert "--twin-prompt rule+end has no effect" in export(cli, "--twin-prompt", "rule+end").stderr


def test_clips_of_two_exports_are_not_judged_as_one_run(cli, models):
    write_twins()
    for side, prompt in enumerate(("action", "rule+end")):
        index = export(cli, "--twin-prompt", prompt).json
        make_clips_elsewhere({**index, "cases": [index["cases"][side]]})
    assert "made in different ways" in judge(cli).json["error"]
    assert judge(cli, "--id", "SECRET-B").json["condition"]["name"] == "rule+end"


def test_another_export_into_the_same_folder_sets_the_earlier_inputs_aside(cli):
    write_twins()
    earlier_names = {entry["name"] for entry in export(cli).json["cases"]}
    export(cli)
    assert not list(Path("out").glob("earlier-*"))
    later = export(cli, "--twin-prompt", "action")
    assert {path.name for path in Path("out/inputs").iterdir()} == {entry["name"] for entry in later.json["cases"]}
    (kept,) = Path("out").glob("earlier-*")
    assert {path.name for path in kept.iterdir()} == earlier_names and kept.name in later.stderr


@pytest.mark.parametrize("model", ["org/Model_v2.1, 4-bit", "编辑器", "x" * 300, "a_seed-3"])
def test_any_model_gives_a_name_that_is_safe_and_reads_back(model):
    models = dict.fromkeys(("vlm", "reasoner", "editor"), model)
    label = ExportLabel(method="harness-future-frame", models=models, seed=2**64 - 1)
    name = label.folder_name("case-0123456789ab")
    assert len(f"{name}_00001-audio.webm") <= 255 and name.replace("-", "").replace("_", "").isalnum()
    assert parse_name(name) == ("case-0123456789ab", label.but(models=dict.fromkeys(models, as_word(model))))
