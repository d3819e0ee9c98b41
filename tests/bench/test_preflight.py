"""What a run says before it starts about draft models and its judge, and what it saves of that."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from support.datasets import continuation, write_statebench, write_twin_clips, write_twinbench
from support.rooms import add_sample
from support.scripted import ScriptedVLM
from worldstate.backends.local import LocalModels
from worldstate.batch.benchmarks.official_results import open_results
from worldstate.batch.datasets import open_dataset
from worldstate.batch.methods import DIRECT_EDIT, LAST_FRAME, STATE_PROMPT, STATEAGENT, STORY
from worldstate.batch.preflight.drafts import draft_warning
from worldstate.batch.preflight.judge import JudgeStanding
from worldstate.cli.shared.options import JudgeOptions, ModelChoice
from worldstate.errors import InputError
from worldstate.pipeline.model_selection import ModelSelection

OWN_MODELS = """
def edit(request):
    return request.frame

def render(request):
    return [request.first] * request.length
"""
HOSTED_PROFILE = '[video]\nurl = "http://127.0.0.1:9"\nmodel = "wan2.2-kf2v-flash"\n'
WORLD_WITH_SCENE = {
    "format": "worldstate/world@1",
    "state": {"lit": {"type": "bool", "start": False}},
    "actions": {"pull": {"does": "She pulls the cord", "do": "lit = true"}},
    "scene": {"objects": {"lamp": {"shape": "sphere"}}},
}


@pytest.fixture
def scripted_judge(monkeypatch):
    """Leaves the editor and the renderer as they are chosen."""

    def open_vlm(self, name, quantization):
        vlm = ScriptedVLM(belief=lambda pictures, question: 0.9)
        vlm.name = name
        return vlm

    monkeypatch.setattr(LocalModels, "vlm", open_vlm)
    monkeypatch.setattr(ModelChoice, "fetch", lambda *_: None)


@pytest.fixture
def mixed_twins(tmp_path):
    """Two pairs, of which only B02 has a 3D scene."""
    root = write_twinbench(tmp_path / "set")
    for file in root.glob("data/cases/B02/case_*.json"):
        changes = {"initial_state": {}, "gold_end_state": {}, "world": {"action": "pull", "source": WORLD_WITH_SCENE}}
        file.write_text(json.dumps(json.loads(file.read_text()) | changes))
    return root


@pytest.mark.parametrize(
    ("method", "own_roles", "warning", "statuses", "exit_code"),
    [
        ("rule-only", "", "Every case will be unscored", ["unscored"] * 2, 0),
        ("direct-edit", "editor", "Every case will be unscored", ["unscored"] * 2, 0),
        ("harness", "", "2 of 4 cases (B01-A, B01-B) will be unscored", ["unscored", "scored"], 0),
        ("harness-future-frame", "", "2 of 4 cases (B01-A, B01-B) will be unscored", ["unscored", "scored"], 0),
        ("harness-future-frame", "renderer", "Every case will have no clip", ["no_clip"] * 2, 1),
        ("direct-edit", "editor renderer", None, ["scored"] * 2, 0),
        ("rule-only", "renderer", None, ["scored"] * 2, 0),
    ],
)
def test_the_warning_about_drafts_says_what_the_run_then_does(
    cli, tmp_path, scripted_judge, mixed_twins, method, own_roles, warning, statuses, exit_code
):
    (tmp_path / "own.py").write_text(OWN_MODELS)
    functions = {"editor": "edit", "renderer": "render"}
    own = [f"--{role}={tmp_path / 'own.py'}:{functions[role]}" for role in own_roles.split()]
    small = ("--width", 96, "--length", 5, "--edit-attempts", 1)
    result = cli("bench", "run", mixed_twins, "--method", method, "--out", tmp_path / "run", *own, *small, "--json")
    assert [row.status for row in open_results(tmp_path / "run").rows[::2]] == statuses
    assert result.exit_code == exit_code and result.json["counts"]["cases"] == 4
    if warning:
        assert result.stderr.startswith(f"Warning: {warning}") and "--preset light" in result.stderr
    else:
        assert "storyboard" not in result.stderr


def test_the_warnings_come_before_any_download(cli, tmp_path, monkeypatch):
    def refuse(*_):
        raise InputError("No downloads.")

    monkeypatch.setattr(ModelChoice, "fetch", refuse)
    result = cli("bench", "run", write_twinbench(tmp_path / "set"), "--method", "rule+end", "--out", tmp_path / "run")
    unscored, small, uncalibrated, error = result.stderr.splitlines()
    assert "will be unscored" in unscored and "is a small model" in small and "is uncalibrated" in uncalibrated
    assert error == "Error: No downloads."


def test_which_other_methods_a_draft_keeps_from_a_score(tmp_path):
    add_sample(tmp_path / "t", "environment", "e")
    stories = open_dataset(tmp_path / "t").cases
    continuations = open_dataset(write_statebench(tmp_path / "set", [continuation("a")], media=False)).cases
    real_renderer = ModelSelection(renderer="wan2.2-flf-14b")
    for cases, method in ((stories, STORY), (continuations, STATEAGENT), (continuations, STATE_PROMPT)):
        assert "Every case will be unscored" in draft_warning(cases, method, ModelSelection(), None)
        assert draft_warning(cases, method, ModelSelection("standard"), None) is None
        assert ("no clip" in str(draft_warning(cases, method, real_renderer, None))) == (method is not STATE_PROMPT)


def test_a_loaders_workflow_replaces_the_presets_models(tmp_path):
    cases = open_dataset(write_twinbench(tmp_path / "set")).cases

    def warning(method, preset, *nodes):
        loaders = {str(number): {"class_type": node, "inputs": {}} for number, node in enumerate(nodes)}
        return draft_warning(cases, method, ModelSelection(preset), loaders)

    assert warning(LAST_FRAME, "draft", "UNETLoader", "WorldStateWanRenderer") is None
    assert warning(LAST_FRAME, "standard", "WorldStateDraftModels").endswith("or your own function.")
    assert warning(LAST_FRAME, "draft", "SomeonesNode").endswith("if the --loaders workflow has its own renderer.")
    for renderer in ("WorldStateWanRenderer", "WorldStateProfileRenderer"):
        assert "will have no clip" in warning(DIRECT_EDIT, "draft", renderer)
    assert warning(DIRECT_EDIT, "draft", "WorldStateProfileEditor", "WorldStateProfileRenderer") is None


def test_a_hosted_model_is_no_draft_whatever_the_loaders_give(tmp_path, monkeypatch):
    (tmp_path / "profiles.toml").write_text(HOSTED_PROFILE)
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(tmp_path / "profiles.toml"))
    cases = open_dataset(write_twinbench(tmp_path / "set")).cases
    hosted = ModelSelection(renderer="profile:video")
    for loaders in (None, {"1": {"class_type": "WorldStateDraftModels", "inputs": {}}}):
        assert draft_warning(cases, LAST_FRAME, hosted, loaders) is None
        assert "cannot be a keyframe for profile:video" in draft_warning(cases, DIRECT_EDIT, hosted, loaders)


def write_model(folder, weights=4):
    folder.mkdir(parents=True)
    (folder / "config.json").write_text("{}")
    save_file({"weight": np.zeros(weights, np.float32)}, folder / "model.safetensors")
    return str(folder)


def write_profiles(tmp_path, monkeypatch):
    sections = {"tiny": 'model = "500m-mini"', "renamed": 'model = "500m-mini"', "huge": 'model = "x"\nsmall = true'}
    text = "".join(f'[{name}]\nurl = "http://127.0.0.1:9/v1"\n{lines}\n' for name, lines in sections.items())
    (tmp_path / "profiles.toml").write_text(text)
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(tmp_path / "profiles.toml"))


def test_whether_a_judge_is_small_goes_by_what_is_recorded_of_it(tmp_path, monkeypatch):
    write_profiles(tmp_path, monkeypatch)
    expected = {
        "smolvlm2-500m": True,
        "qwen3.5-9b": False,
        "profile:tiny": False,
        "profile:huge": True,
        write_model(tmp_path / "giant-72b"): True,
        "small-model-on-a-server": None,
    }
    assert {judge: JudgeStanding.of(ModelSelection(judge=judge)).small for judge in expected} == expected
    (tmp_path / "giant-72b" / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="cut short"):
        JudgeStanding.of(ModelSelection(judge=str(tmp_path / "giant-72b")))


def test_only_a_calibration_of_the_judge_itself_counts(tmp_path, monkeypatch):
    write_profiles(tmp_path, monkeypatch)
    first, namesake = write_model(tmp_path / "a" / "final"), write_model(tmp_path / "b" / "final", weights=8)

    def source(judge, name, measured=None, **options):
        fields = {"threshold": 0.6, "balanced_accuracy_at_threshold": 90, "seeds": [0], "measures": {}, "trials": {}}
        if measured:
            fields["vlm_identity"] = ModelSelection(vlm=measured).calibration_identity("vlm")
        (tmp_path / "calibration.json").write_text(
            json.dumps({"format": "worldstate/calibration@1", "vlm": name, **fields})
        )
        return JudgeStanding.of(JudgeOptions(vlm=judge, threshold=str(tmp_path), **options).choice()).threshold_source

    assert source(first, "final", first) == "own_calibration"
    assert source(namesake, "final", first) == "other_calibration"
    assert source("qwen3.5-9b", "qwen3.5-9b", "qwen3.5-9b", quantize="4bit") == "other_calibration"
    assert source("profile:renamed", "500m-mini (profile tiny)", "profile:tiny") == "own_calibration"
    # A calibration of an earlier release has only the name.
    assert source("profile:tiny", "500m-mini (profile tiny)") == source(first, "final") == "own_calibration"
    assert source("qwen3.5-9b", "qwen3.5-4b") == "other_calibration"
    (warning,) = JudgeStanding(small=False, threshold_source="other_calibration").warnings("it")
    assert "of another model" in warning.text
    assert JudgeStanding(small=None, threshold_source="own_calibration").warnings("it") == []


def test_the_warnings_about_a_judge_are_saved_and_travel_into_tables(cli, tmp_path, scripted_judge):
    dataset = write_twinbench(tmp_path / "set", ["B01"])
    clips = write_twin_clips(tmp_path / "clips", B01_A="red", B01_B="blue")

    def judge(out, *options):
        result = cli("bench", "judge", dataset, "--videos", clips, "--out", tmp_path / out, *options, "--json")
        warnings = [note for note in result.json["notes"] if note.startswith("The judge, ")]
        assert [f"Warning: {note}" for note in warnings] == result.stderr.splitlines()[: len(warnings)]
        assert result.stderr.count("Warning: The judge") == len(warnings)
        return " ".join(warnings)

    assert "smolvlm2-500m, is a small model" in judge("small")
    number = judge("number", "--judge", "qwen3.5-9b", "--threshold", 0.7)
    assert "as a number is not a calibration" in number and "small" not in number
    for command in ("table", "compare"):
        shown = cli("bench", command, tmp_path / "small", tmp_path / "number")
        assert "is a small model" in shown.output and "qwen3.5-9b, is uncalibrated" in shown.output
    assert "is a small model" in (tmp_path / "small" / "report.html").read_text()

    saved = json.loads((tmp_path / "small" / "results.json").read_text())
    del saved["judge_standing"]
    (tmp_path / "earlier.json").write_text(json.dumps(saved))
    assert "The judge, " not in cli("bench", "score", tmp_path / "earlier.json").stdout
