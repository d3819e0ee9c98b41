"""Runs `worldstate selftest` with scripted models, some of which fail."""

import json
from functools import cache
from types import SimpleNamespace

import pytest
import torch

from support.pictures import flat
from support.reasoner import BOX_OPENS
from support.scripted import ScriptedEditor, ScriptedRenderer, ScriptedVLM
from worldstate.backends.downloads import Download
from worldstate.backends.hardware import meter
from worldstate.backends.hardware.ram import GIB
from worldstate.backends.local import LocalModels
from worldstate.backends.model_errors import reporting_model_errors
from worldstate.backends.protocols import SILENT
from worldstate.media import sample
from worldstate.media.images import read_image

STAGES = ["parse", "update", "edit", "check", "render", "judge", "admit"]
ADD_BOX = {"op": "add", "entity": "box", "name": "box", "type": "container", "appearance": ""}
READING = {"events": [{"frame": 1, "seen": True, "change": ADD_BOX}], "sightings": []}
DRAW_SAMPLE = cache(lambda draw=sample.sample_clip: list(draw()))


class SeeingVLM(ScriptedVLM):
    def __init__(self):
        super().__init__(belief=lambda pictures, question: 0.1 if "elephant" in question else 0.9, script=BOX_OPENS)

    def view(self, context, monitor):
        self.replies[:] = [READING] * 3
        return super().view(context, monitor)


@pytest.fixture
def models(monkeypatch, tmp_path):
    """The light preset's models, scripted. The sample clip is drawn only once."""
    scripted = SimpleNamespace(vlm=SeeingVLM(), editor=ScriptedEditor(), renderer=ScriptedRenderer())
    scripted.renderer.canvas = scripted.renderer.canvas.but(width=112, height=64, lead_in=5)
    monkeypatch.setattr(LocalModels, "vlm", lambda *_: scripted.vlm)
    monkeypatch.setattr(LocalModels, "editor", lambda *_: scripted.editor)
    monkeypatch.setattr(LocalModels, "renderer", lambda *_: scripted.renderer)
    monkeypatch.setattr(Download, "find", lambda _: tmp_path)
    monkeypatch.setattr(sample, "sample_clip", DRAW_SAMPLE)
    monkeypatch.chdir(tmp_path)
    return scripted


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out" / "selftest_light"


def failures(report):
    assert [stage["name"] for stage in report["stages"]] == STAGES
    return {stage["name"]: stage["error"] for stage in report["stages"] if stage["status"] != "pass"}


def test_every_stage_runs_once_and_is_measured_and_nothing_comes_from_a_cache(cli, models, out):
    result = cli("selftest", "--preset", "light", "--json")
    report = result.json
    assert (result.exit_code, report["status"], failures(report)) == (0, "pass", {})
    assert all(stage["seconds"] >= 0 and stage["peak_ram_gib"] > 0 for stage in report["stages"])
    assert torch.__version__.startswith(report["versions"]["torch"])
    assert report["models"]["editor"] == "flux2-klein-4b"
    (edit,), (render,) = models.editor.requests, models.renderer.requests
    assert len(edit.references) == 1
    assert (len(render.lead_in), render.length) == (5, 21)

    files = report.pop("files")
    assert json.loads((out / files["json"]).read_text()) == report
    assert read_image(out / files["contact_sheet"]).width > 1000

    questions_asked = len(models.vlm.asked)
    text = cli("selftest", "--preset", "light").stdout
    assert text == (out / files["report"]).read_text()
    assert (len(models.vlm.asked), len(models.editor.requests)) == (2 * questions_asked, 2)
    (earlier,) = out.glob("selftest-*.json")
    assert json.loads(earlier.read_text()) == report


def test_a_failed_stage_stops_no_other_and_its_error_gives_nothing_away(cli, models, out, tmp_path, monkeypatch):
    def run_out_of_memory(request):
        with reporting_model_errors("The editor", "Lower the size.", SILENT):
            raise torch.OutOfMemoryError(f"CUDA out of memory in {tmp_path}/a.bin. Tried 2.00 GiB with opensesame1")

    monkeypatch.setenv("SOME_API_KEY", "opensesame1")
    models.editor.paint = run_out_of_memory
    models.renderer.end = lambda request: flat((0, 0, 0), request.first.size)
    result = cli("selftest", "--preset", "light", "--editor", f"flux2-klein-4b={tmp_path}/klein", "--json")
    errors = failures(result.json)
    assert (result.exit_code, result.json["status"], list(errors)) == (1, "fail", ["edit", "render"])
    assert errors["edit"].endswith("CUDA out of memory in [path]. Tried 2.00 GiB with [private]")
    assert "blank picture" in errors["render"]
    edit, check, _, judge = result.json["stages"][2:6]
    assert edit["traceback"][-1].endswith(" in run_out_of_memory")
    assert "the bundled end frame" in check["result"] and "the bundled clip" in judge["result"]
    for text in (result.stdout, (out / "selftest.txt").read_text(), (out / "selftest.json").read_text()):
        assert tmp_path.name not in text and "opensesame1" not in text


def test_models_that_run_but_do_not_work_fail(cli, models):
    models.vlm.belief = lambda pictures, question: 0.9
    models.vlm.reasoner.script = {}
    errors = failures(cli("selftest", "--preset", "light", "--json").json)
    assert list(errors) == ["update", "check"]
    assert "does not see the picture" in errors["check"]


def test_missing_models_are_not_downloaded_unasked_and_fail_only_their_stages(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "sample_clip", DRAW_SAMPLE)
    monkeypatch.setattr(Download, "find", lambda _: None)
    monkeypatch.setattr(Download, "fetch", lambda *_: pytest.fail("It was downloaded."))
    options = ["--renderer", "draft-renderer", "--width", 112, "--out", tmp_path / "report"]
    report = cli("selftest", "--preset", "light", *options, "--json").json
    errors = failures(report)
    assert list(errors) == ["parse", "update", "edit", "check", "judge"]
    assert "Qwen/Qwen3.5-4B: about 9.3 GB" in errors["parse"]
    assert "Add --yes" in report["notes"][0]


def test_a_run_that_is_stopped_leaves_a_report_that_says_where(cli, models, out):
    def stop(request):
        raise KeyboardInterrupt

    models.editor.paint = stop
    assert cli("selftest", "--preset", "light", "--json").exit_code == 130
    report = json.loads((out / "selftest.json").read_text())
    assert [stage["status"] for stage in report["stages"]] == ["pass", "pass", "unfinished"]
    assert report["status"] == "unfinished"


def test_an_unknown_preset_is_refused_before_anything_is_written(cli, models, tmp_path):
    result = cli("selftest", "--preset", "../huge")
    assert result.exit_code == 2 and "Choose from: draft" in result.stderr
    assert not (tmp_path / "out").exists()


def test_the_meter_keeps_a_cards_peak_and_outlasts_a_cuda_that_has_failed(monkeypatch):
    """The card is made up."""
    free_gib = [20]

    def mem_get_info(device):
        if not free_gib:
            raise RuntimeError("CUDA error: an illegal memory access was encountered")
        return free_gib[0] * GIB, 24 * GIB

    monkeypatch.setattr(meter, "_SAMPLE_SECONDS", 1000)
    monkeypatch.setattr(torch.cuda, "mem_get_info", mem_get_info)
    monkeypatch.setattr(torch.cuda, "reset_peak_memory_stats", lambda device: None)
    monkeypatch.setattr(torch.cuda, "max_memory_allocated", lambda device: 3 * GIB)
    with meter.Meter(torch.device("cuda")) as growing:
        free_gib[0] = 6
    with meter.Meter(torch.device("cuda")) as failing:
        free_gib.clear()
    assert (growing.usage.peak_vram_gib, growing.usage.peak_tensors_gib) == (18, 3)
    assert failing.usage.peak_vram_gib == 18
