"""A story that is made stage by stage changes models seldom, and has the pictures of one made shot by shot."""

import re
import shutil
from pathlib import Path

import pytest

from support.folders import PLAY, STORY, set_up_workshop
from support.reasoner import names
from worldstate.backends.local import LocalModels
from worldstate.backends.protocols import Monitor
from worldstate.errors import CheckFailed, InputError
from worldstate.media.images import image_hash
from worldstate.media.video import read_header
from worldstate.pipeline.record import Record, Settings
from worldstate.story.board import Storyboard
from worldstate.story.directions import read_directions
from worldstate.story.folder import make_story
from worldstate.story.planning import Story
from worldstate.story.renderers import ShotRenderer
from worldstate.story.script import read_script


def make(gpu, script, directions="", on_failure="keep", **options):
    shot_list = read_script(script)
    settings = Settings(width=96, height=64, length=5, judge_frames=2, on_failure=on_failure)
    story = Story(shot_list, read_directions(directions, len(shot_list.shots)), settings)
    return make_story(story, gpu.backends, gpu.folder, **options)


def relay(scene_count):
    """Returns scenes of two shots. Each has a prop whose portrait is taken from the first frame of the one before."""
    scenes = [f"CUT: Mara has a gem{n}, a gem{n + 1} in a room{n}.\nMara taps the gem{n}." for n in range(scene_count)]
    return "\n".join(scenes)


def list_props(question):
    props = re.findall(r"gem\d+", question.rpartition("Shot: ")[2])
    return names("Mara", ", ".join(props))["things"]


def name_place(question):
    return f"It is set in the {re.findall('room[0-9]+', question)[-1]}."


RELAY_ANSWERS = {"": {"things": list_props, "setting": name_place, "location": "location"}}

TALE = """Ada and Bo shut a ring in a tin.
The tin opens. (1s)
CUT: Ada, Bo and Cy stand in a hall.
Cy bows.
CUT: FLASHBACK. Bo drops the ring into a vase.
CUT: Present day. Ada is back in the hall with the tin.
Ada nods.
Ada winks."""
TALE_ANSWERS = {
    "Ada and Bo shut": names("Ada, Bo", "ring, tin", places="The ring ends up inside the tin."),
    "The tin opens": names(things="tin", reveal="opened"),
    "Ada, Bo and Cy": names("Ada, Bo, Cy", setting="It is set in the hall."),
    "Shot: Cy bows": names("Cy"),
    "Action: Cy bows": {"steps": "Cy bends.\nCy rises."},
    "Bo drops": names("Bo", "ring, vase", places="The ring ends up inside the vase."),
    "Ada is back": names("Ada", "tin", setting="It is set in the hall."),
    "Shot: Ada ": names("Ada"),
    "": {"location": "location"},
}
TALE_DIRECTIONS = "2: length = 0.7s\n4: length = 0.7s\n5: takes = 3\n7: end = none"


def keyframe_count(gpu):
    return sum(request.purpose in ("scene", "change") for request in gpu.editor.requests)


def everything_in(result, gpu):
    """Returns every attempt at every picture and clip, with its inputs and verdict. Clips are known by their ends."""
    record_names = []
    for shot in result.board.shots:
        record_names += [*shot.first_records, *(name for take in shot.takes for name in take.records)]
    texts = [result.board.model_dump_json(), *((gpu.folder / name).read_text() for name in record_names)]
    # The encoder does not always give the same bytes for the same frames, and a record's name depends on them.
    clips = [path.stem for path in (gpu.folder / "clips").iterdir()]
    return re.sub("|".join([r"shot-\w+", *clips]), "", "\n".join(texts))


def test_twelve_scenes_change_models_six_times(new_gpu):
    gpu = new_gpu("run", answers=RELAY_ANSWERS)
    result = make(gpu, relay(12))
    shots = result.board.shots
    assert [shot.status for shot in shots] == ["pass"] * 24
    portrait_bases = {image_hash(request.frame) for request in gpu.editor.requests if request.purpose == "portrait"}
    assert portrait_bases > {shot.keyframes[0] for shot in shots[:-2:2]}
    assert result.usage.model_changes == gpu.changes == 6
    assert keyframe_count(gpu) == 36
    assert list(result.usage.seconds) == ["update", "edit", "check", "render", "judge", "admit", "join"]
    assert "<td>6</td>" in (gpu.folder / "report.html").read_text()


def test_the_pictures_are_those_of_shot_by_shot(new_gpu):
    in_order = new_gpu("in order", answers=TALE_ANSWERS, failing=0.4, in_order=True)
    staged = new_gpu("staged", answers=TALE_ANSWERS, failing=0.4)
    for gpu in (in_order, staged):
        gpu.renderer.canvas = gpu.renderer.canvas.but(max_length=9)
    expected = make(in_order, TALE, TALE_DIRECTIONS)
    result = make(staged, TALE, TALE_DIRECTIONS)
    assert everything_in(result, staged) == everything_in(expected, in_order)
    assert staged.calls.count("renderer") == in_order.calls.count("renderer")
    assert staged.changes < in_order.changes * 0.6

    shots = result.board.shots
    assert shots[0].end_contents.hidden and shots[4].flashback and shots[5].place == shots[2].place
    assert [len(shots[1].records), len(shots[2].first_records), len(shots[3].records)] == [2, 2, 2]
    records = [Record.read(staged.folder / name) for shot in shots for name in (*shot.first_records, *shot.records)]
    assert {len(record.stills) for record in records} >= {1, 2}
    assert {len(record.takes) for record in records} >= {1, 2}
    assert keyframe_count(staged) > keyframe_count(in_order), "some were painted on a rejected picture"


def test_a_vlm_that_rejects_everything_wastes_only_the_first_round(new_gpu):
    in_order = new_gpu("in order", answers=RELAY_ANSWERS, failing=1, in_order=True)
    staged = new_gpu("staged", answers=RELAY_ANSWERS, failing=1)
    errors = []
    for gpu in (in_order, staged):
        with pytest.raises(CheckFailed) as failure:
            make(gpu, relay(3), on_failure="stop")
        errors.append(str(failure.value))
    assert errors[0] == errors[1]
    assert keyframe_count(staged) == 3 * 3 + 2


class Cancelled(BaseException):
    pass


def test_a_cancelled_run_goes_on_from_its_folder_and_shows_clips_as_they_come(new_gpu):
    gpu = new_gpu("run", answers=RELAY_ANSWERS)
    boards = []

    def cancel_after(model, count):
        def check():
            if gpu.calls.count(model) >= count:
                raise Cancelled

        return Monitor(check_cancel=check)

    def note_board():
        boards.append(Storyboard.read(gpu.folder / "story.json"))

    for monitor in (cancel_after("editor", 5), cancel_after("renderer", 2)):
        with pytest.raises(Cancelled):
            make(gpu, relay(3), monitor=monitor, on_saved=note_board)
    assert [len(shot.pending_clips) for shot in boards[-1].shots] == [1, 0, 1, 0, 0, 0]
    assert (gpu.folder / "clips" / f"{boards[-1].shots[0].pending_clips[0]}.mp4").is_file()
    shutil.rmtree(gpu.backends.cache.root / "clips")

    make(gpu, relay(3), on_saved=note_board)
    finished_counts = [sum(bool(shot.takes) for shot in board.shots) for board in boards]
    assert sorted(set(finished_counts)) == [0, 1, 2, 3, 4, 5, 6]
    assert not any(shot.pending_clips for shot in boards[-1].shots)
    assert gpu.calls.count("renderer") == 6
    assert keyframe_count(gpu) == 9
    assert make(gpu, relay(3)).usage.model_changes == 0


def test_a_cache_that_is_emptied_while_scenes_wait_loses_nothing(new_gpu):
    gpu = new_gpu("run", answers=RELAY_ANSWERS)
    cache = gpu.backends.cache

    def prune_between_turns(text, done, total):
        if text.startswith("Shot ") and "renderer" in gpu.calls:
            cache.prune(limit_gb=0, spare_recent=False)

    result = make(gpu, f"{relay(1)}\nCUT: Mara has a gem9 in a room9.", monitor=Monitor(prune_between_turns))
    assert gpu.calls.count("renderer") == 3
    assert cache.get(result.state.last_frame).size == (96, 64)


def test_a_chosen_take_and_an_own_clip_outlast_the_cache(new_gpu, tmp_path):
    gpu = new_gpu("run", answers=RELAY_ANSWERS)
    shutil.copy(make(gpu, relay(2)).files["film"], tmp_path / "mine.mp4")

    def prune_between_turns(text, done, total):
        if text.startswith("Shot "):
            gpu.backends.cache.prune(limit_gb=0, spare_recent=False)

    directions = f"1: seed = 5\n2: take = 1\n2: length = 0.125s\n4: clip = {tmp_path / 'mine.mp4'}"
    result = make(gpu, relay(2), directions, monitor=Monitor(prune_between_turns))
    assert [shot.chosen for shot in result.board.shots] == [None, 1, None, 2]
    assert result.frames == 5 + 2 + 5 + 18


def test_the_command_says_where_each_new_clip_can_be_watched(cli, tmp_path, monkeypatch):
    set_up_workshop(tmp_path, monkeypatch)
    command = [*STORY.split(), "--out", "film", "--takes", "3=2", "--json"]
    run = cli(*command)
    shown = re.findall("(.*) can be watched: (.*)", run.stderr)
    assert [title for title, _ in shown] == ["Shot 1", "Shot 3, seed 0", "Shot 3, seed 10", "Shot 2"]
    clips = [take["clips"][0] for shot in run.json["shots"] for take in shot["takes"]]
    assert {Path(path) for _, path in shown} == {Path("film", "clips", f"{clip}.mp4") for clip in clips}
    assert "can be watched" not in cli(*command).stderr
    assert "Turn 1 can be watched: " in cli(*PLAY.split(), "--actions", "read").stderr


def test_shots_with_their_own_renderer_are_filmed_together_and_fitted_to_the_film(new_gpu):
    gpu = new_gpu("run", answers=RELAY_ANSWERS)
    other = gpu.new_renderer("other", fps=24, multiple=6, max_length=17)
    gpu.renderer.canvas = gpu.renderer.canvas.but(max_length=17)
    directions = "all: length = 0.5s\n1: renderer = Fast\n4: renderer = fast\n5: renderer = fast"
    with pytest.raises(InputError, match=r"Shot 1: there is no renderer 'fast'\. Choose from: default, slow\."):
        make(gpu, relay(3), directions, renderers={"slow": ShotRenderer.of(other)})
    assert gpu.calls == []

    result = make(gpu, relay(3), directions, renderers={"fast": ShotRenderer.of(other)})
    assert [(request.first.size, request.length) for request in other.requests] == [((96, 66), 13)] * 3
    assert result.usage.model_changes == gpu.changes == 8
    for shot in result.board.shots:
        header = read_header(gpu.folder / "clips" / f"{shot.clips[0]}.mp4")
        assert (header.size, header.fps) == ((96, 64), 16)
    assert read_header(result.files["film"]).length == 6 * 8


def test_the_command_remembers_a_named_renderer_and_refuses_an_unknown_one(cli, tmp_path, monkeypatch):
    set_up_workshop(tmp_path, monkeypatch)
    opened = []
    scripted = LocalModels.renderer
    monkeypatch.setattr(LocalModels, "renderer", lambda _, *model: opened.append(model) or scripted())
    command = [*STORY.split(), "--out", "film"]
    refused = cli(*command, "--correct", "2: renderer = orbit")
    assert refused.exit_code == 2 and "--shot-renderer NAME=MODEL" in refused.stderr
    assert not Path("film/directions.txt").exists()

    cli(*command, "--storyboard", "--correct", "2: renderer = orbit", "--shot-renderer", "orbit=wan2.2-flf-14b=lora")
    assert opened == []
    document = cli(*command, "--json").json
    assert ("wan2.2-flf-14b", None, tmp_path / "lora") in opened
    assert [shot["renderer"] for shot in document["shots"]] == ["", "orbit", ""]
    assert "render" in document["usage"]["seconds"] and document["usage"]["model_changes"] >= 1
