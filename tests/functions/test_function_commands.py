"""Every command that takes an editor or a renderer takes a Python function as one."""

import json
from contextlib import nullcontext
from pathlib import Path

import pytest

from support.datasets import continuation, write_statebench
from support.pictures import room
from support.reasoner import BOX_OPENS
from support.scripted import ScriptedVLM
from worldstate.backends.local import LocalModels
from worldstate.batch.methods import STATEAGENT
from worldstate.batch.workers import placement
from worldstate.media.images import read_image
from worldstate.media.video import read_frames, write_video
from worldstate.pipeline.model_selection import ModelSelection

MODELS = """
    from PIL import ImageDraw

    calls = []

    def edit(request):
        calls.append(request)
        print("This must not spoil the JSON.")
        ImageDraw.Draw(request.frame).ellipse((30, 20, 60, 50), "lime")
        return request.frame

    def render(request):
        calls.append(request)
        return [request.first] * (request.length - 1) + [request.last or request.first]

    render.canvas = {"width": 96, "height": 64, "length": 5}
    render.calls = calls
"""
BOTH = ("--editor", "mine.py:edit", "--renderer", "mine.py:render")
ONE_ATTEMPT = ("--edit-attempts", 1, "--render-attempts", 1)
BOX = {"op": "add", "entity": "box", "name": "box", "type": "container", "appearance": "", "closure": "closed"}
PEAR = {"op": "add", "entity": "pear", "name": "pear", "type": "object", "appearance": "green"}
HIDING = {"op": "move", "entity": "pear", "relation": "inside", "host": "box", "visible": False}
READING = {
    "events": [{"frame": 1, "seen": True, "change": change} for change in (BOX, PEAR, HIDING)],
    "sightings": [{"entity": "pear", "frames": [1]}],
}


@pytest.fixture
def calls(write_function, monkeypatch, scripted_reasoner):
    """The requests that the user's two functions get, in order. The VLM finds a pear in a box."""
    scripted_reasoner.script = BOX_OPENS
    vlm = ScriptedVLM(READING, READING, belief=lambda pictures, question: 0.9, script=BOX_OPENS)
    monkeypatch.setattr(LocalModels, "vlm", lambda *_, **__: vlm)
    monkeypatch.setattr("worldstate.cli.shared.options.ModelChoice.fetch", lambda *_: None)
    return write_function(MODELS).load().calls


def test_stateagent_runs_with_the_users_models_and_shows_them_no_answer(cli, calls):
    write_statebench(Path("set"), [continuation("SECRET")])
    command = ("bench", "run", "set", "--method", "stateagent", *BOTH, *ONE_ATTEMPT, "--seed", 7, "--out", "run")
    assert cli(*command, "--json").json["counts"]["scored"] == 1

    edit, render = calls
    assert "pear" in edit.instruction and len(edit.references) == 1
    assert "pear" in render.prompt and render.last.getpixel((45, 35)) == (0, 255, 0)
    assert (edit.seed, render.seed) == (7, 7)
    assert "SECRET" not in repr(calls)
    results = Path("run/results.json").read_text()
    assert json.loads(results)["models"]["renderer"] == "mine.py:render"
    assert str(Path.cwd()) not in results

    assert cli(*command).exit_code == 0
    assert len(calls) == 2


def test_continue_calls_a_function_again_only_after_its_file_is_edited(cli, calls, write_function):
    write_video(Path("clip.mp4"), [room(size=(96, 64))] * 3, 16)
    command = ("continue", "clip.mp4", "--prompt", "The box is opened.", *BOTH, *ONE_ATTEMPT, "--out", "shot", "--json")
    for _ in range(2):
        assert cli(*command).json["draft"] is False
    assert len(calls) == 2

    later_calls = write_function(MODELS.replace("lime", "red")).load().calls
    cli(*command)
    assert later_calls[-1].last.getpixel((45, 35)) == (255, 0, 0)


def test_a_game_and_its_twins_take_functions(cli, calls):
    played = cli("play", "duel", "--actions", "strike", *BOTH, *ONE_ATTEMPT, "--no-judge", "--out", "game", "--json")
    assert played.exit_code == 0, played.output
    assert calls[-1].length == 5

    twins = cli("twins", "conjuror", "--editor", "mine.py:edit", "--limit", 1, "--out", "twins", "--json")
    assert twins.json["pairs"][0]["draft"] is False
    assert read_image(Path("twins/data/cases/B01/input.png")).getpixel((45, 35)) == (0, 255, 0)


def test_a_story_folder_never_runs_the_function_that_it_remembers(cli, calls):
    Path("script.txt").write_text("A box stands on a table.\n")
    command = ("story", "script.txt", "--out", "film", "--json")
    made = cli(*command, *BOTH, *ONE_ATTEMPT, "--shot-renderer", "slow=mine.py:render")
    assert len(list(read_frames(Path(made.json["files"]["film"])))) == made.json["frames"] == 5

    Path("mine.py").write_text("open('ran', 'w')")
    for given, wanted in (((), "--editor"), (BOTH[:2], "--renderer"), (BOTH, "--shot-renderer slow=")):
        assert f"Give {wanted}" in cli(*command, *given).json["error"]
    assert cli(*command, "--reset", "all", "--storyboard", "--width", 96).exit_code == 0
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("renderer", "message"),
    [
        ("mine.py", "say which of its functions"),
        ("mine.py:rendr", "has no function 'rendr'"),
        ("yours.py:render", "no such Python file"),
        ("no_such_module:render", "No module named"),
    ],
)
def test_a_wrong_reference_stops_a_run_before_any_work(cli, calls, renderer, message):
    write_statebench(Path("set"), [continuation("a")])
    result = cli("bench", "run", "set", "--method", "last-frame", "--renderer", renderer, "--out", "run", "--json")
    assert result.exit_code == 2 and message in result.json["error"]


def test_a_function_goes_to_ray_actors_and_never_to_a_server(monkeypatch, cache):
    monkeypatch.setattr(placement, "ray_workers", lambda *_: nullcontext(["actor"]))
    models = ModelSelection(renderer="mine.py:render")
    with placement.Placement(ray_address="local").worker_pool(STATEAGENT, models, cache) as pool:
        assert pool.workers_for("render", "renderer") == ["actor"]
    with placement.Placement(["http://127.0.0.1:1"], "local").worker_pool(STATEAGENT, models, cache) as pool:
        assert pool.workers_for("render", "renderer") == [pool.local]
        assert pool.workers_for("edit", "editor") == ["actor"]


def test_a_draft_editor_is_refused_before_anything_is_read_or_rendered(cli, calls):
    write_video(Path("clip.mp4"), [room(size=(96, 64))] * 3, 16)
    Path("script.txt").write_text("A box stands on a table.\nThe box is opened.\n")
    shot = ("continue", "clip.mp4", "--prompt", "The box is opened.", *BOTH[2:], "--out", "shot", "--json")
    story = ("story", "script.txt", *BOTH[2:], "--out", "film", "--json", "--keyframe", "1:end=none")
    assert "--no-future-frame" in cli(*shot).json["error"]
    assert "'2: end = none'" in cli(*story).json["error"]
    assert cli(*story, "--storyboard").exit_code == 0
    assert "'2: end = none'" in cli(*story, "--approve", 2).json["error"]
    assert not calls and not Path("shot").exists()
    assert cli(*story, "--keyframe", "2:end=none", *ONE_ATTEMPT).exit_code == 0
