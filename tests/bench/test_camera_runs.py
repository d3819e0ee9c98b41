"""MBench's setting A, generated: its cases, its clips, what a method is given, and the way to camera poses and back."""

import json
import shutil

import numpy as np
import pytest

from support.pictures import BLUE, GREEN, RED, flat
from support.rooms import add_sample, save_geometry, visit
from support.scripted import ScriptedRenderer
from support.tiny_diffusers import save_pipeline
from worldstate.backends.catalogue import catalogue
from worldstate.backends.diffusers.registry import RENDERERS
from worldstate.backends.draft import DraftRenderer
from worldstate.backends.protocols import SILENT
from worldstate.batch.benchmarks.official_results import open_results
from worldstate.batch.cases import CameraAction
from worldstate.batch.tasks.camera import CameraTask
from worldstate.batch.workers.archive import pack_result, pack_task, unpack_task
from worldstate.batch.workers.worker import LocalWorker
from worldstate.errors import InputError, ModelError
from worldstate.media.images import read_image, write_png
from worldstate.media.store import Store
from worldstate.media.video import read_header, write_video
from worldstate.pipeline.cache import Cache
from worldstate.pipeline.loop import Backends
from worldstate.pipeline.model_selection import ModelSelection
from worldstate.pipeline.record import Settings
from worldstate.scene.camera_commands import require_command
from worldstate.scene.motion import depth_picture, render_staging
from worldstate.scene.stand_in import stage_path

SIZE = (96, 64)
ACTION = "left_then_right_2s"
CAPTION = "A sunlit bedroom."
SAMPLE = {
    "caption": CAPTION,
    "ground_truth_media": {"source_video": "source_video.mp4", "first_frame": "first_frame.png"},
    "object_card": {"object_name": "SECRET lamp"},
    "object_anchor": {"center_x": 7481, "center_y": 371, "width": 12800, "height": 720},
}


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    """A causal sample, laid out as MBench's are. No feature model is to be had."""

    def missing(name, *_):
        raise InputError(f"Get {name}.")

    monkeypatch.setattr("worldstate.backends.features.model_folder", missing)
    write_sample(tmp_path / "set", "causal")
    return tmp_path / "set"


def write_sample(root, subset):
    folder = root / "samples" / subset / "SECRET"
    write_png(folder / "first_frame.png", flat(RED, SIZE))
    (folder / "sample.json").write_text(json.dumps(SAMPLE))
    return folder


@pytest.fixture
def run(cli, dataset, tmp_path, models):
    def go(method="camera", *more, action=ACTION):
        return cli(
            "bench", "run", dataset, "--method", method, "--action", action, "--out", tmp_path / "run", *more, "--json"
        )

    return go


def submitted(folder, condition=ACTION):
    return folder / "submission" / "outputs" / "causal" / "SECRET" / condition / "video.mp4"


def listed(cli, dataset, *more):
    return [case["id"] for case in cli("bench", "list", dataset, *more, "--json").json["cases"]]


def test_the_actions_are_the_benchmarks_own_unless_others_are_chosen(cli, dataset):
    write_sample(dataset, "object")
    for model, action in (("hy_worldplay", "right_then_left_25s"), ("a_model_of_mine", "static_10s")):
        row = {"subset": "causal", "sample_id": "SECRET", "condition_id": action}
        (dataset / "models" / model).mkdir(parents=True)
        (dataset / "models" / model / "samples.jsonl").write_text(json.dumps(row))
    assert listed(cli, dataset) == [
        "causal:SECRET:right_then_left_25s",
        "object:SECRET:left_then_right_25s",
        "object:SECRET:right_then_left_25s",
    ]
    chosen = ("--action", "left_360,static_10s", "--action", "left_360_25s", "--id", "object:SECRET")
    assert listed(cli, dataset, *chosen) == ["object:SECRET:left_360_25s", "object:SECRET:static_10s"]


def test_a_method_or_an_action_that_does_not_fit_is_refused_with_the_remedy(run, cli, dataset, tmp_path):
    assert "Use --method camera" in run("story").json["error"]
    assert "no camera action 'up_10s'" in run(action="up_10s").json["error"]
    add_sample(tmp_path / "t", "causal", "c")
    assert "has no camera actions" in cli("bench", "list", tmp_path / "t", "--action", ACTION, "--json").json["error"]
    as_camera = cli("bench", "run", tmp_path / "t", "--method", "camera", "--out", tmp_path / "run", "--json")
    assert "Use --method story" in as_camera.json["error"]
    folder = dataset / "samples" / "causal" / "SECRET"
    (folder / "first_frame.png").unlink()
    assert str(folder / "first_frame.png") in run().json["error"]
    (folder / "sample.json").write_text(json.dumps({"caption": CAPTION}))
    assert "needs a picture to start from" in run().json["error"]


def test_each_clip_carries_on_and_is_told_its_own_part_of_the_move(run, models, tmp_path):
    colours = iter([GREEN, BLUE, GREEN, BLUE])
    models.renderer.end = lambda request: flat(next(colours), SIZE)
    result = run("camera", "--length", 9)
    requests = models.renderer.requests
    assert [request.prompt for request in requests] == [
        f"In one continuous shot, the camera pans steadily to the {side} by 45 degrees. {CAPTION}"
        for side in ("left", "left", "right", "right")
    ]
    assert [request.first.getpixel((0, 0)) for request in requests] == [RED, GREEN, BLUE, GREEN]
    assert len({request.seed for request in requests}) == 4
    assert not any(request.staging or request.last for request in requests)
    assert read_header(submitted(tmp_path / "run")).length == 33
    assert result.json["counts"]["scored"] == 1 and "only in the prompt" in str(result.json["notes"])
    (row,) = open_results(tmp_path / "run").rows
    job = (tmp_path / "run" / "cases" / f"{row.job}.json").read_text()
    assert "SECRET" not in job and "7481" not in job


def test_a_run_that_fails_midway_keeps_its_clips(run, models, tmp_path):
    def fail_on_the_way_back(request):
        if "right" in request.prompt:
            raise ModelError("Out of memory.")
        return request.first

    models.renderer.end = fail_on_the_way_back
    assert run("camera", "--length", 9).json["counts"]["no_clip"] == 1
    shutil.rmtree(tmp_path / "cache")
    models.renderer.end = lambda request: request.first
    models.renderer.requests.clear()
    assert run("camera", "--length", 9).json["counts"]["scored"] == 1
    assert ["right" in request.prompt for request in models.renderer.requests] == [True, True]


@pytest.mark.parametrize(("strength", "note"), [(0.5, "depth of stand-in blocks"), (0, "only in the prompt")])
def test_the_results_say_whether_the_renderer_had_the_path(run, models, strength, note):
    models.renderer.takes_control = True
    assert note in str(run("camera", "--control-strength", strength, "--length", 17).json["notes"])
    assert {request.control_strength for request in models.renderer.requests} == {strength}


def test_poses_come_only_from_the_video_and_are_dropped_when_it_is_made_again(run, cli, models, dataset, tmp_path):
    models.renderer = DraftRenderer()
    draft = run("camera", "--width", 96)
    assert draft.json["overall"]["camera_interaction"] is None
    assert "Depth Anything 3 export" in str(draft.json["notes"]) and "say nothing of the samples" in str(draft.json)
    assert "will be unscored" not in draft.stderr

    submission = tmp_path / "run" / "submission"
    (row,) = map(json.loads, (submission / "samples.jsonl").read_text().splitlines())
    assert row["item_id"] == f"causal:SECRET:{ACTION}" and (submission / row["media"]["videos"][0]["path"]).is_file()
    geometry_folder = submission / row["artifacts"]["da3"]["path"]
    save_geometry(geometry_folder / "exports" / "mini_npz" / "results.npz", visit()[1])
    measured = run("camera", "--width", 96).json["overall"]["camera_interaction"]
    assert 90 < measured < 100
    judged = cli("bench", "judge", dataset, "--videos", submission, "--out", tmp_path / "judged", "--json")
    assert judged.json["overall"]["camera_interaction"] == measured

    write_png(dataset / "samples" / "causal" / "SECRET" / "first_frame.png", flat(RED, (96, 96)))
    assert run("camera", "--width", 96).json["overall"]["camera_interaction"] is None
    assert list(geometry_folder.with_name("da3-earlier-1").rglob("results.npz"))


def test_a_function_is_given_the_command_and_only_the_first_frame_of_the_source(run, dataset, tmp_path):
    folder = dataset / "samples" / "causal" / "SECRET"
    (folder / "first_frame.png").unlink()
    write_video(folder / "source_video.mp4", [flat(BLUE, SIZE), flat(GREEN, SIZE)], 16)
    (tmp_path / "mine.py").write_text(
        "import json\n"
        "def make(case):\n"
        "    given = [case.prompt, case.caption, case.camera.name, case.camera.poses().shape, case.history]\n"
        "    given.append(case.first_frame.getpixel((0, 0)))\n"
        f"    open({str(tmp_path / 'given.json')!r}, 'w').write(json.dumps(given))\n"
        "    return [case.first_frame] * case.camera.length\n"
    )
    assert run(f"{tmp_path / 'mine.py'}:make").json["counts"]["scored"] == 1
    prompt, *given, colour = json.loads((tmp_path / "given.json").read_text())
    assert "left by 90 degrees, then pans steadily to the right" in prompt
    assert given == [CAPTION, ACTION, [33, 4, 4], []] and colour == pytest.approx(BLUE, abs=4)
    assert read_header(submitted(tmp_path / "run")).length == 33


@pytest.mark.parametrize(("action", "repeated"), [("right_720_10s", ()), (ACTION, ("--action", ACTION))])
def test_exported_cases_come_back_under_their_exported_names(cli, dataset, tmp_path, models, action, repeated):
    (case,) = cli("bench", "export", dataset, "--action", action, "--out", tmp_path / "inputs", "--json").json["cases"]
    folder = tmp_path / "inputs" / "inputs" / case["name"]
    camera = json.loads((folder / "camera.json").read_text())
    assert (camera["command"], camera["caption"]) == (action, CAPTION)
    assert np.array(camera["camera_to_world"]) == pytest.approx(require_command(action).poses(), abs=1e-5)
    assert read_image(folder / "first_frame.png").getpixel((0, 0)) == RED
    assert not any(b"SECRET" in file.read_bytes() for file in folder.iterdir())

    write_video(tmp_path / "clips" / f"{case['name']}.mp4", [flat(RED, SIZE)] * 3, 16)
    cli("bench", "judge", dataset, "--videos", tmp_path / "clips", *repeated, "--out", tmp_path / "judged")
    assert [(row.id, row.status) for row in open_results(tmp_path / "judged").rows] == [(case["id"], "scored")]


@pytest.mark.parametrize(("frames", "is_noted"), [(9, True), (17, False), (25, True)])
def test_a_video_that_is_not_as_long_as_its_action_is_said_to_be(cli, dataset, tmp_path, models, frames, is_noted):
    write_video(submitted(tmp_path), [flat(GREEN, SIZE)] * frames, 8)
    judged = cli("bench", "judge", dataset, "--videos", tmp_path / "submission", "--out", tmp_path / "run", "--json")
    assert (f"{ACTION} lasts {(frames - 1) / 8} seconds" in str(judged.json["notes"])) == is_noted


def test_a_filmed_run_and_a_judged_one_can_share_a_study(run, cli, dataset, tmp_path):
    run("camera", "--length", 17)
    write_video(submitted(tmp_path / "elsewhere"), [flat(GREEN, SIZE)] * 5, 2)
    judged = tmp_path / "judged"
    cli("bench", "judge", dataset, "--videos", tmp_path / "elsewhere" / "submission", "--out", judged)
    study = cli(
        "bench", "study", "make", tmp_path / "run", judged, "--raters", 1, "--out", tmp_path / "study", "--json"
    )
    assert study.json["pairs"] == 1
    assert "pans steadily to the left" in (tmp_path / "study" / "send" / "rater-01" / "index.html").read_text("utf-8")


def camera_task(store, command, **settings):
    action = CameraAction(command=command, caption=CAPTION)
    image = store.put(flat(RED, SIZE))
    return CameraTask(planner="prompt", prompt="", image=image, camera=action, settings=Settings(**settings))


def test_each_clip_can_be_made_on_another_machine(models, tmp_path):
    models.renderer = ScriptedRenderer(end=lambda request: flat((40 * request.seed, 0, 0), SIZE))
    models.renderer.canvas = catalogue().model("wan2.1-vace-1.3b").canvas.but(width=96, height=64, length=9)
    home = Store(tmp_path / "home")
    task = camera_task(home, "left_1s", render_attempts=1)
    for machine in ("first", "second", "third"):
        store = Store(tmp_path / machine)
        received = unpack_task(pack_task(task, home), store)
        advanced = LocalWorker(ModelSelection(), Cache(tmp_path / machine / "cache")).run(received, store, SILENT)
        task = unpack_task(pack_result(advanced, received, store), home)
    assert [len(request.lead_in) for request in models.renderer.requests] == [0, 5]
    assert task.stage is None and read_header(home.get_clip(task.clip)).length == 17


def test_vace_is_given_the_paths_depth_frame_for_frame_across_a_lead_in(cache, tmp_path):
    name = "wan2.1-vace-1.3b"
    vace = RENDERERS[name](None, folder=save_pipeline(tmp_path, name), loras={})
    vace.canvas = vace.canvas.but(width=96, height=64, length=9)
    vace.sampling = vace.sampling.overridden(steps=1)
    vae = vace.pipeline().vae
    encoded = []

    def encode(pixels, real=vae.encode):
        encoded.append((pixels[0, 0].numpy() + 1) * 127.5)
        return real(pixels)

    vae.encode = encode
    # Each move has 7 new frames, so each clip is rendered too long and then trimmed.
    task = camera_task(cache, "left_then_right_30_1s", render_attempts=1)
    vace.canvas = vace.canvas.but(fps=14)
    while task.stage:
        task = task.advance(Backends(cache, renderer=vace), SILENT)

    whole = stage_path(task.command.cameras(15))
    depth = np.stack([np.asarray(depth_picture(frame, whole))[..., 0] for frame in render_staging(whole, SIZE, 15)])
    _, first_clip, _, second_clip = encoded
    assert (len(first_clip), len(second_clip)) == (9, 13)
    assert np.abs(np.concatenate([first_clip[1:8], second_clip[5:12]]) - depth[1:]).max() < 1.01
    assert np.abs(np.diff(depth.astype(int), axis=0)).max(axis=(1, 2)).min() > 20
    assert read_header(cache.get_clip(task.clip)).length == 15
