"""The probes, and what is measured on them."""

import numpy as np
import pytest

from support.pictures import RED, flat, room, with_spot
from support.scripted import ScriptedVLM
from worldstate.agent.writing.transition import build_transition
from worldstate.batch.calibration_metrics import best_threshold, summarise
from worldstate.batch.datasets import open_dataset
from worldstate.batch.exchange.clips import match_clips
from worldstate.batch.preflight.judge import JudgeStanding
from worldstate.batch.tasks.generation import run_rules
from worldstate.cli.shared.options import JudgeOptions
from worldstate.judge.checklist import judge
from worldstate.judge.frame_checks import informative_frames
from worldstate.probes.kinds import KINDS, make_probe
from worldstate.probes.probe import VARIANTS
from worldstate.probes.trials import Trial
from worldstate.probes.truth import is_hidden, is_revealed, true_states
from worldstate.scene.motion import render_still, scene_at
from worldstate.scene.raster import render


def has_clip(case, dataset_folder, clips_folder):
    clips, _unused = match_clips(dataset_folder / clips_folder, open_dataset(dataset_folder))
    return case.id in clips


def things_in_view(scene):
    numbers = np.unique(render(scene, (128, 80)).mask)
    return len(
        {scene.props[n - 1].name.split()[0] for n in numbers if n and scene.props[n - 1].name.startswith("thing")}
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_probe_shows_what_its_truth_says(kind):
    probe = make_probe(kind, 7)
    count, shown = probe.fact.count, {v: things_in_view(probe.continuation(v).keys[-1]) for v in VARIANTS}
    assert list(shown.values()) == [count, 0, probe.rival.count, count + 1, 0, count]
    assert things_in_view(scene_at(probe.continuation("moment"), 0.4)) == count + 1
    assert (
        things_in_view(probe.history_staging().keys[0]) >= count
        and things_in_view(probe.history_staging().keys[-1]) == 0
    )
    before, after = true_states(probe)
    assert is_hidden(before, probe) and is_revealed(after, probe) and not is_revealed(before, probe)
    other = type(probe)(**{**vars(probe), "facts": probe.facts[::-1]})
    assert not is_revealed(after, other) and make_probe(kind, 7) == probe != make_probe(kind, 8)


def trial(right, *wrong, odds=()):
    return Trial(scores=dict(zip(VARIANTS, (right, *wrong, 0.9), strict=True)), first_option=odds)


def test_the_measures_on_a_worked_example():
    trials = [trial(0.9, 0.7, 0.1, 0.1, 0.1, odds=(0.9, 0.5, 0.6, 0.8)), trial(0.9, 0.7, 0.7, 0.1, 0.1)]
    found = {name: entry["value"] for name, entry in summarise(trials).items() if name != "probes"}
    expected = {"balanced_accuracy": 81.25, "false_pass": 37.5, "moment_caught": 0, "two_endings": 50, "order_bias": 20}
    error = 100 * (0.5 * 0.1 + 3 / 16 * 0.7 + 5 / 16 * 0.1)
    assert found == pytest.approx(
        {**expected, "calibration_error": error, "parse": None, "update": None, "chain": None}
    )
    assert best_threshold(trials) == 0.8 and summarise(trials, 0.8)["balanced_accuracy"]["value"] == 100


def test_the_frame_with_a_passing_intruder_is_among_those_chosen():
    frames = [room()] * 3 + [with_spot(room(), RED, 30)] + [room()] * 4
    assert informative_frames(frames) == [frames[3], frames[-1]] and len(informative_frames([flat(RED)] * 8)) == 1


@pytest.mark.slow
def test_the_command_writes_both_formats_and_a_threshold_that_the_judge_uses(cli, tmp_path, monkeypatch):
    vlm = ScriptedVLM(*[{"objects": ["floor"] * 3}] * 2, belief=lambda pictures, question: 0.7, small=True)
    monkeypatch.setattr("worldstate.backends.local.LocalModels.vlm", lambda *_: vlm)
    out = tmp_path / "out"
    found = cli("calibrate", "--out", out, "--kind", "exit", "--count", 1, "--no-controls", "--json").json
    assert list(found["measures"]["product"]) == ["all", "past_visible", "existence"]
    (case,), twins = open_dataset(out / "statebench").cases, open_dataset(out / "worldstate-bench").cases
    assert not case.missing and all(has_clip(case, out / "statebench", f"clips/{variant}") for variant in VARIANTS)
    for twin, secret in zip(twins, "ab", strict=True):
        assert run_rules(twin.inputs.rules)[1].after["shown"] == secret == twin.gold["shown"]
        assert not twin.missing and has_clip(twin, out / "worldstate-bench", "runs/moment")
    again = ("calibrate", "--out", tmp_path / "again", "--kind", "exit", "--count", 1, "--no-controls", "--json")
    strict = cli(*again, "--threshold", 0.99).json
    assert strict["measured_at"] == 0.99 and strict["measures"]["product"]["all"]["false_pass"]["value"] == 0
    assert JudgeStanding.of(JudgeOptions(threshold=str(out)).choice()).threshold_source == "own_calibration"
    saved = out / "calibration.json"
    saved.write_text(saved.read_text().replace(f'"threshold": {found["threshold"]}', '"threshold": 0.8'))
    ask = ("judge", case.inputs.history[0][0], "--ask", "Is it?", "--json")
    assert [cli(*ask, *more).json["answers"][0]["answer"] for more in ((), ("--threshold", saved))] == ["yes", "no"]


def test_the_bundled_dataset_needs_no_download(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("worldstate.batch.datasets.make_probes", lambda count: [make_probe("cover", 0)])
    monkeypatch.chdir(tmp_path)
    for name, count in (("probes", 1), ("probe-twins", 2)):
        assert [case["missing"] for case in cli("bench", "list", name, "--json").json["cases"]] == [[]] * count


def test_smolvlm_tells_a_right_ending_from_wrong_ones(smolvlm, cache):
    probe = make_probe("cover", 100)
    checklist, first = (
        build_transition(*true_states(probe), probe.action).checklist(),
        render_still(probe.history_staging().keys[-1], (512, 320)),
    )
    ends = [
        render_still(probe.continuation(variant).keys[-1], (512, 320))
        for variant in ("right", "wrong_object", "duplicate")
    ]
    assert [judge(smolvlm, cache, [first, end], checklist).status for end in ends] == ["pass", "fail", "fail"]
