"""The commands, with the real SmolVLM2 on real footage where a model is needed."""

import json
import subprocess
import sys

import pytest
from huggingface_hub import constants

from support.pictures import room
from support.reasoner import BOX_OPENS
from support.scripted import shut_box
from support.tiny_diffusers import save_pipeline
from support.tiny_vlms import save_qwen
from worldstate.backends.vlm.weights import Weights
from worldstate.media.images import read_image
from worldstate.media.video import read_frames, write_video
from worldstate.pipeline.record import Record
from worldstate.state.state import State


def test_continue_on_real_footage_and_again_with_no_model(cli, cup, tmp_path, monkeypatch, smollm):
    out = tmp_path / "out"
    command = ["continue", cup, "--history", "A hand moves a bottle. A giraffe watches.", "--prompt", "It is set down."]
    result = cli(*command, "--frames", 4, "--out", out, "--json")
    assert (result.exit_code, result.json["draft"], result.json["status"]) == (0, True, "unscored")
    for name in ("continuation.mp4", "end_frame.png", "verdict.json", "report.html"):
        assert (out / name).stat().st_size
    *_, last = read_frames(cup)
    assert read_image(out / "boundary.png") == last
    state = State.read(out / "state.json")
    assert state.entity("bottle").visible and state.entity("bottle").references
    assert "giraffe" in state.notes[0] and "giraffe" not in result.json["ends_on"]
    assert result.json["ends_on"] in result.json["edit_instruction"]
    assert result.json["video_prompt"].startswith("It is set down.")

    monkeypatch.delattr(Weights, "ready")
    assert cli(*command, "--frames", 4, "--out", out, "--json").json == result.json


def test_the_model_names_the_clip_without_a_history_prompt(cli, cup, tmp_path, smollm):
    """Its words for the flask differ with the CPU's precision, so only what it must get right is asserted."""
    cli("continue", cup, "--prompt", "It is set down.", "--frames", 2, "--length", 5, "--out", tmp_path)
    seen = Record.read(tmp_path / "record.json").transition.before.entities
    assert all(entity.references for entity in seen)
    words = " ".join(f"{entity.name} {entity.appearance}" for entity in seen).split()
    assert {"black", "bottle", "flask", "cup", "mug", "can", "container"} & set(words)


def test_judge_on_real_footage(cli, cup, smollm):
    questions = ["Is a hand holding something?", "Is there a dog?"]
    answers = cli("judge", cup, "--ask", questions[0], "--ask", questions[1], "--frames", 4, "--json").json["answers"]
    assert [(a["question"], a["answer"], a["p_yes"] > 0.5) for a in answers] == [
        (questions[0], "yes", True),
        (questions[1], "no", False),
    ]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """The folder of a tiny VLM with random weights."""
    return save_qwen(tmp_path_factory.mktemp("vlm"), "qwen3.5")


def test_a_saved_state_continues_through_diffusers(cli, cache, tiny, tmp_path, scripted_reasoner):
    scripted_reasoner.script = BOX_OPENS
    shut_box(cache).save(tmp_path / "state.json", cache)
    vace = save_pipeline(tmp_path / "vace", "wan2.1-vace-1.3b")
    models = ["--vlm", tiny, "--renderer", f"wan2.1-vace-1.3b={vace}", "--no-future-frame"]
    shot = ["--prompt", "The box opens.", "--width", 70, "--length", 5, "--render-attempts", 1, "--seed", 3]
    result = cli(
        "continue",
        "--state",
        tmp_path / "state.json",
        "--correct",
        "apple.count = 2",
        *models,
        *shot,
        "--out",
        tmp_path / "out",
        "--json",
    )
    record = Record.read(tmp_path / "out" / "record.json")
    assert (result.json["draft"], record.take.seed, record.take.width, record.take.height) == (False, 3, 96, 64)
    assert "exactly 2 apple" in record.verdict.describe()


def test_judge_with_a_checklist_and_a_reference(cli, tiny, tmp_path):
    write_video(tmp_path / "v.mp4", [room(), room(1)], 8)
    room(2).save(tmp_path / "ref.png")
    (tmp_path / "list.txt").write_text("Which? [a | b] = b\nviolation: Same? @reference", "utf-16")
    options = ["--checklist", tmp_path / "list.txt", "--reference", tmp_path / "ref.png", "--vlm", tiny, "--json"]
    answers = cli("judge", tmp_path / "v.mp4", *options).json["answers"]
    assert [(a["expected"], a["status"] == "pass") for a in answers] == [
        ("b", answers[0]["p"] > 0.5),
        ("no", answers[1]["p_yes"] < 0.5),
    ]


def test_a_state_is_shown_and_corrected(cli, cache, tmp_path):
    shut_box(cache).save(tmp_path / "a" / "s.json", cache)
    cli("state", "correct", tmp_path / "a" / "s.json", "box.closure = open", "--out", tmp_path / "b" / "s.json")
    assert "inside box; visible" in cli("state", "show", tmp_path / "b" / "s.json").stdout
    assert len(list((tmp_path / "b" / "frames").iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.mp4"], "gone.mp4: no such video file"),
        (["empty.mp4"], "empty.mp4: the video file is empty"),
        (["junk.mp4"], "junk.mp4: cannot be decoded"),
        ([], "nothing to continue"),
        (["good.mp4", "--preset", "huge"], "no preset 'huge'"),
        (["good.mp4", "--preset", "standard"], "not on this computer: Qwen/Qwen3.5-9B"),
        (["good.mp4", "--vlm", "nowhere/model"], "no VLM 'nowhere/model'"),
        (["good.mp4", "--editor", "paintbrush"], "no editor 'paintbrush'"),
        (["good.mp4", "--out", "junk.mp4"], "cannot make this folder"),
        (["out/continuation.mp4"], "would overwrite this input"),
    ],
)
def test_bad_input_gives_one_message_and_status_2(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "junk.mp4").write_bytes(bytes(range(256)) * 9)
    for name in {"good.mp4", "out/continuation.mp4"}.intersection(arguments):
        write_video(tmp_path / name, [room()], 8)
    result = cli("continue", "--prompt", "Go on.", "--out", "out", "--json", *arguments)
    assert result.exit_code == 2
    assert message in result.json["error"]
    assert result.stderr == f"Error: {result.json['error']}\n"


def test_the_commands_start_without_torch():
    script = "import sys, json, worldstate.cli; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    assert not {"torch", "transformers", "diffusers", "cv2"} & set(loaded)
