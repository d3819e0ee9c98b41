"""Commands with hosted models: what they say they will pay for, what they do pay for, and resuming after a kill."""

import re
import signal
import subprocess
import sys
import threading

import pytest

from support.chat_server import answer_by_colour, chat_server, error_response
from support.dashscope import HANG_UP, KEY, error
from support.folders import ONE_ATTEMPT, STORY, contents, set_up_workshop
from support.pictures import RED, flat
from support.rooms import add_sample
from support.scripted import ScriptedVLM
from support.stories import KEY as KEY_SCRIPT
from support.stories import StoryMaker
from worldstate.backends.draft import DraftEditor
from worldstate.backends.protocols import Monitor
from worldstate.batch import methods
from worldstate.batch.workers.placement import Placement
from worldstate.batch.workers.pool import WorkerPool
from worldstate.batch.workers.worker import LocalWorker
from worldstate.errors import InputError
from worldstate.media.images import write_png
from worldstate.media.video import read_header
from worldstate.pipeline.loop import Backends
from worldstate.pipeline.model_selection import ModelSelection
from worldstate.pipeline.record import Record, Settings
from worldstate.story.directions import read_directions
from worldstate.story.folder import make_story
from worldstate.story.planning import Story
from worldstate.story.renderers import ShotRenderer
from worldstate.story.script import read_script

HOSTED = "--editor profile:image --renderer profile:video --width 96 --height 64 --length 5"
BENCH = f"bench run cases --method direct-edit --out out {HOSTED}"
COMMANDS = {
    "continue": f"continue clip.mp4 --prompt Wait. --out out {HOSTED}",
    "story": f"story script.txt --out out --no-hold-colour {HOSTED}",
    "play": f"play cellar.yaml --actions read,speak --out out --no-hold-colour {HOSTED}",
    "bench": BENCH,
}


@pytest.fixture(autouse=True)
def workshop(service, tmp_path, monkeypatch):
    set_up_workshop(tmp_path, monkeypatch)


def announced(output):
    """Returns the least and the most pictures, and then clips, in the first count of paid calls."""
    line = re.search("Paid calls to come: .*", output)[0]
    ranges = []
    for unit in ("picture", "clip"):
        least, most = re.search(rf"(?:(\d+) to )?(\d+|no) {unit}", line).groups()
        most = 0 if most == "no" else int(most)
        ranges.append((int(least or most), most))
    return ranges


def run_and_compare(cli, service, line):
    """Runs a command, and checks that what it paid for is within what it said. Returns what it said."""
    before = len(service.pictures), len(service.clips)
    result = cli(*line.split())
    assert result.exit_code == 0, result.output
    paid = len(service.pictures) - before[0], len(service.clips) - before[1]
    ranges = announced(result.stderr)
    for count, (least, most) in zip(paid, ranges, strict=True):
        assert least <= count <= most, result.stderr
    return ranges


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_counts_its_paid_calls_first_and_after_a_stop_only_those_left(cli, service, tmp_path, name):
    line = f"{COMMANDS[name]} {ONE_ATTEMPT}"

    def spoil_the_first_clips_poll(task):
        if service.clips and task is service.clips[0] and task.poll_count == 1:
            return {"task_status": None}
        return {}

    service.is_finished = lambda task: True
    service.outcome = spoil_the_first_clips_poll
    stopped = cli(*line.split())
    assert stopped.exit_code == 1 and "is saved" in stopped.stderr
    (least_pictures, most_pictures), (least_clips, _) = announced(stopped.stderr)
    assert stopped.stderr.index("Paid calls") < stopped.stderr.index("Stage edit" if name == "bench" else "Submitting")

    clips_left = least_clips - len(service.clips)
    assert run_and_compare(cli, service, line)[1] == (clips_left, clips_left)
    assert 0 < least_pictures <= len(service.pictures) <= most_pictures and len(service.clips) == least_clips
    assert run_and_compare(cli, service, line) == [(0, 0), (0, 0)]
    saved = b"".join(contents(tmp_path / "out").values())
    assert b"wan2.2-kf2v-flash" in saved and KEY.encode() not in saved and service.url.encode() not in saved


def test_a_story_stays_within_its_count_and_paints_on_no_picture_that_is_then_rejected(tmp_path):
    maker = StoryMaker(tmp_path)
    maker.editor.paid = maker.renderer.paid = True
    maker.vlm = ScriptedVLM(belief=lambda pictures, question: 0.1)
    shots = read_script("\n".join(KEY_SCRIPT.splitlines()[:3]))
    story = Story(shots, read_directions("2: takes = 2", 3), Settings(width=96, height=64, length=5, edit_attempts=2))
    reports = []
    backends = Backends(maker.cache, maker.vlm, maker.editor, maker.renderer, maker.reasoner)
    board = make_story(story, backends, maker.folder, Monitor(lambda text, done, total: reports.append(text))).board

    (least_pictures, most_pictures), (least_clips, most_clips) = announced("\n".join(reports))
    assert least_pictures <= len(maker.editor.requests) <= most_pictures
    assert least_clips == 4 and least_clips <= len(maker.renderer.requests) <= most_clips
    names = [name for panel in board.shots for name in (*panel.first_records, *panel.records)]
    kept_stills = {still.frame for name in names for still in Record.read(maker.folder / name).stills}
    keyframe_requests = [request for request in maker.editor.requests if request.purpose in ("scene", "change")]
    assert len(keyframe_requests) == len(kept_stills) > 5


def test_a_story_that_is_directed_again_stays_within_its_count(tmp_path):
    maker = StoryMaker(tmp_path)
    maker.editor.paid = maker.renderer.paid = True
    reports = []
    monitor = Monitor(lambda text, done, total: reports.append(text))
    for directions in ("", "1: takes = 2", "1: take = 2", "1: end = none"):
        reports.clear()
        script = "A heron waits.\nThe heron blinks."
        maker.make(script, directions, monitor=monitor, shape={"width": 96, "height": 64, "length": 5})
        for model, (least, most) in zip((maker.editor, maker.renderer), announced("\n".join(reports)), strict=True):
            assert least <= len(model.requests) <= most, directions


def test_one_shot_of_a_story_can_have_a_hosted_renderer(cli, service, tmp_path):
    line = f"{STORY} --out out --length 5 --shot-renderer wan=profile:video".split()
    assert cli(*line, "--storyboard").exit_code == 0
    (tmp_path / "out" / "directions.txt").write_text("3: renderer = wan\n")
    result = cli(*line)
    assert "Paid calls to come: 1 clip from wan2.2-kf2v-flash (profile video)." in result.stderr
    assert len(service.tasks) == 1 and read_header(tmp_path / "out" / "film.mp4").fps == 16


def test_a_story_folder_does_not_pay_by_itself(cli, service):
    line = f"{STORY} --out out --storyboard --json".split()
    assert cli(*line, "--renderer", "profile:video", "--shot-renderer", "wan=profile:video").exit_code == 0
    assert "Give --renderer profile:video --shot-renderer wan=profile:video again" in cli(*line).json["error"]


def test_twins_count_their_first_frames(cli, service):
    line = ("twins", "conjuror", "--editor", "profile:image", "--out", "out")
    assert "Paid calls to come: 1 picture" in cli(*line).stderr
    assert "Paid calls to come: no pictures" in cli(*line).stderr and len(service.tasks) == 1


def test_the_selftest_pays_for_one_of_each_however_often_it_is_stopped(cli, service, tmp_path):
    service.outcome = lambda task: {} if task.is_picture else {"task_status": None}
    stopped = cli("selftest", *HOSTED.split())
    assert announced(stopped.stderr) == [(1, 1), (1, 1)] and "kept for the next test" in stopped.stderr
    service.outcome = lambda task: {}
    result = cli("selftest", *HOSTED.split(), "--json")
    statuses = {stage["name"]: stage["status"] for stage in result.json["stages"]}
    assert (statuses["edit"], statuses["render"]) == ("pass", "pass")
    assert announced(result.stderr) == [(0, 1), (0, 1)] and len(service.tasks) == 2
    assert not list((tmp_path / "out").rglob("hosted"))


def test_an_evaluation_keeps_several_tasks_open_and_a_refusal_costs_one_case(cli, service):
    both_are_open = threading.Barrier(2, timeout=30)
    service.is_finished = lambda task: not task.is_picture or both_are_open.wait() >= 0
    refusal = {"task_status": "FAILED", **error(200, "DataInspectionFailed")[1]}
    service.outcome = lambda task: refusal if task is service.tasks["task-1"] else {}
    result = cli(*BENCH.split(), "--edit-attempts", 1, "--render-attempts", 3)
    assert announced(result.stderr) == [(2, 2), (2, 6)]
    assert result.exit_code == 0 and result.stderr.count("no clip: wan2.7-image (profile image) refused") == 1
    assert len({task.body["input"]["first_frame_url"] for task in service.clips}) == 1


def test_with_servers_a_hosted_model_is_still_called_from_this_process(service, cache):
    local = LocalWorker(ModelSelection(renderer="profile:video"), cache)
    server = object()
    pool = WorkerPool(local, [server])
    assert (pool.workers_for("render", "renderer"), pool.workers_for("edit", "editor")) == ([local] * 2, [server])

    placement = Placement(servers=[service.url])
    with (
        pytest.raises(InputError, match="Leave out --server"),
        placement.worker_pool(methods.STORY, local.models, cache),
    ):
        pass


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGKILL")
def test_a_run_that_is_killed_while_polling_resumes_without_a_second_submission(cli, service, tmp_path):
    profiles = (tmp_path / "profiles.toml").read_text()
    line = f"{BENCH} --limit 1 --edit-attempts 1 --judge profile:mock --cache cache".split()
    is_polling = threading.Event()

    def hold_the_clip(task):
        if not task.is_picture:
            is_polling.set()
        return task.is_picture

    service.is_finished = hold_the_clip
    with chat_server(answer_by_colour, tmp_path / "profiles.toml"):
        with (tmp_path / "profiles.toml").open("a") as file:
            file.write(profiles)
        with subprocess.Popen([sys.executable, "-m", "worldstate.cli", *line]) as process:
            was_polling = is_polling.wait(120)
            process.kill()
        assert was_polling and process.returncode == -signal.SIGKILL
        assert service.submission_count == 2
        assert cli("prune", "--keep-gb", 0).exit_code == 0

        service.is_finished = lambda task: True
        resumed = cli(*line, "--json")
    assert announced(resumed.stderr) == [(0, 0), (0, 0)] and "not paid for again: 1." in resumed.stderr
    assert resumed.json["counts"]["scored"] == 1
    assert service.submission_count == 2


def test_each_clip_of_a_camera_action_is_counted(cli, service, tmp_path, monkeypatch):
    monkeypatch.setattr("worldstate.batch.run.Run._measure", lambda *_: None)
    add_sample(tmp_path / "set", "causal", "c", condition="none")
    write_png(tmp_path / "set" / "samples" / "causal" / "c" / "first_frame.png", flat(RED))
    command = f"bench run set --method camera --action left_then_right_1s --out out {HOSTED} --length 9"
    assert "Paid calls to come: 4 clips" in cli(*command.split()).stderr
    assert len(service.clips) == 4


@pytest.mark.parametrize("fault", ["unconfirmed", "expired", "failed"])
def test_a_request_that_the_service_lost_is_not_the_methods_failure(cli, service, fault):
    line = f"{BENCH} --limit 1 --edit-attempts 1 --json".split()
    if fault == "unconfirmed":
        service.submission_replies = [HANG_UP]
        assert cli(*line).exit_code == 1
    outcome = {"task_status": "UNKNOWN"} if fault == "expired" else {"task_status": "FAILED", "code": "InternalError"}
    service.outcome = lambda task: outcome
    scores = cli(*line).json
    assert (scores["counts"]["unscored"], scores["counts"]["no_clip"], scores["overall"]["ses"]) == (1, 0, None)
    assert len(service.tasks) == 1


@pytest.mark.parametrize("when", ["submitted", "run"])
def test_a_request_that_the_service_finds_invalid_counts_against_the_method(cli, service, when):
    invalid = error(400, "InvalidParameter")
    service.submission_replies = [invalid] if when == "submitted" else []
    service.outcome = lambda task: {"task_status": "FAILED", **invalid[1]}
    scores = cli(*f"{BENCH} --limit 1 --edit-attempts 1 --json".split()).json
    assert (scores["counts"]["no_clip"], scores["overall"]["ses"]) == (1, 0)


def test_a_vlm_that_is_overloaded_while_it_reads_a_clip_is_not_blamed_for_its_answer(cli, tmp_path):
    line = ["bench", "run", "cases", "--method", "stateagent", "--vlm", "profile:mock", "--out", "out", "--json"]
    busy = error_response(429, "Too many requests.")
    with chat_server(lambda body: busy, tmp_path / "profiles.toml", retries=0):
        assert cli(*line, "--reasoner", "smollm2-1.7b").json["counts"]["unscored"] == 2


def test_a_vlm_that_is_in_arrears_stops_a_run_and_one_that_is_overloaded_leaves_it_unscored(cli, tmp_path):
    line = ["bench", "run", "cases", "--method", "stateagent", "--vlm", "profile:mock", "--out", "out", "--json"]
    reply = error_response(400, "Access denied.", code="Arrearage")
    with chat_server(lambda body: reply, tmp_path / "profiles.toml", retries=0, concurrency=1) as received:
        assert "bill and quota" in cli(*line).json["error"] and len(received) == 1
        reply = error_response(429, "Too many requests.")
        assert cli(*line).json["counts"]["unscored"] == 2


def test_a_shots_own_renderer_does_not_keep_a_draft_storyboard_from_being_made(tmp_path):
    maker = StoryMaker(tmp_path)
    story = Story(read_script("A heron waits."), read_directions("1: renderer = wan", 1), Settings(width=96, height=64))
    backends = Backends(maker.cache, maker.vlm, DraftEditor(), reasoner=maker.reasoner)
    result = make_story(story, backends, maker.folder, renderers={"wan": ShotRenderer.of(maker.renderer)})
    assert result.draft and len(result.board.shots[0].keyframes) == 2 and not maker.renderer.requests
