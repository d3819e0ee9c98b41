"""The hosted editor and renderer against the mock: the service's limits, its faults, and paying once."""

import re
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support.dashscope import HANG_UP, KEY, SIGNATURE, dashscope_server, error, write_profiles
from support.folders import contents
from support.pictures import BLUE, GREEN, RED, flat, mean_colour, nearest
from worldstate.backends.hosted.editor import HostedEditor
from worldstate.backends.hosted.renderer import HostedRenderer
from worldstate.backends.protocols import SILENT, Announcement, EditRequest, Monitor, RenderRequest
from worldstate.backends.remote.profiles import load_hosted_profile
from worldstate.errors import InputError, ModelError, Unavailable
from worldstate.pipeline.model_loader import ModelLoader
from worldstate.pipeline.model_selection import FILM_ROLES, ModelSelection
from worldstate.pipeline.record import MAX_SEED, Settings
from worldstate.pipeline.rendering import render_take
from worldstate.state.prompt_parts import PromptParts

EDIT = EditRequest(flat(RED), (), "Open the box.", "", seed=1)
RENDER = RenderRequest(flat(RED), flat(BLUE), "The box opens.", length=5, seed=1)


@pytest.fixture
def editor(service, cache, tmp_path):
    """Opens the editor as a new process would. The keywords are keys of its profile, as TOML."""

    def open_editor(**keys):
        write_profiles(tmp_path / "profiles.toml", service.url, image=keys)
        return HostedEditor(load_hosted_profile("image"), cache)

    return open_editor


@pytest.fixture
def renderer(service, cache, tmp_path):
    def open_renderer(**keys):
        write_profiles(tmp_path / "profiles.toml", service.url, video=keys)
        return HostedRenderer(load_hosted_profile("video"), cache)

    return open_renderer


def announcements():
    heard = []
    return heard, Monitor(lambda text, done, total: isinstance(text, Announcement) and heard.append(text))


def request_in(failure):
    return re.search(r"--resubmit (\w+)", str(failure.value))[1]


@pytest.mark.parametrize("size", [(96, 64), (64, 1500), (4096, 64), (2100, 1150)])
def test_any_frame_is_brought_within_the_limits_and_comes_back_at_its_size(service, editor, size):
    references = (Image.new("RGBA", (30, 900), (*GREEN, 255)), flat(BLUE, (50, 50)))
    request = replace(EDIT, frame=flat(RED, size), references=references, seed=MAX_SEED)
    assert editor().edit(request, SILENT).size == size
    (task,) = service.pictures
    centres = [picture.getpixel((picture.width // 2, picture.height // 2)) for picture in task.pictures]
    assert [nearest(centre) for centre in centres] == ["red", "green", "blue"]
    frame, _, last = task.pictures
    assert last.width / last.height == pytest.approx(frame.width / frame.height, rel=0.05)
    assert task.body["parameters"]["watermark"] is False


def test_the_editor_takes_all_its_references_and_paints_from_text(service, editor):
    model = editor()
    model.edit(replace(EDIT, references=(flat(GREEN),) * model.max_references), SILENT)
    assert model.edit(replace(EDIT, from_text=True), SILENT).size == EDIT.frame.size
    assert [len(task.pictures) for task in service.pictures] == [9, 0]
    with pytest.raises(ModelError, match="reads 5,000 characters"):
        model.edit(replace(EDIT, instruction="x" * 5001), SILENT)
    assert service.submission_count == 2


def test_one_clip_is_fitted_to_any_length_and_keeps_both_its_ends(service, renderer):
    for length in (2, 9, 45):
        frames = list(renderer().render(replace(RENDER, length=length), SILENT).frames)
        assert [frame.size for frame in frames] == [RENDER.first.size] * length
        assert np.abs(mean_colour(frames[0]) - RED).max() < 6 and np.abs(mean_colour(frames[-1]) - BLUE).max() < 6
    (task,) = service.clips
    assert task.body["parameters"] == {"resolution": "480P", "seed": 1, "prompt_extend": False, "watermark": False}


def test_a_clip_with_no_end_frame_goes_to_the_first_frame_model_if_there_is_one(service, renderer):
    renderer().render(replace(RENDER, last=None), SILENT)
    with_both = renderer(first_frame_model='"wan2.2-i2v-plus"', extra="{ prompt_extend = true }")
    with_both.render(replace(RENDER, last=None), SILENT)
    with_both.render(RENDER, SILENT)
    sent = [
        (task.body["model"], len(task.pictures), task.body["parameters"]["prompt_extend"]) for task in service.clips
    ]
    assert sent == [("wan2.2-kf2v-flash", 1, False), ("wan2.2-i2v-plus", 1, True), ("wan2.2-kf2v-flash", 2, True)]


@pytest.mark.parametrize("filler", ["She waits a while. ", "\u5979\u5728\u7b49\u3002", "x"])
def test_a_long_prompt_keeps_its_start_and_its_ending_and_the_user_is_told(service, renderer, cache, filler):
    parts = PromptParts(action=f"The lid lifts. {filler * 900}", ending="A pear is in the box.", style="Oil paint")
    heard, monitor = announcements()
    take = render_take(renderer(), cache, flat(RED), None, parts, Settings(width=96, length=3), monitor=monitor)
    (task,) = service.clips
    assert take.prompt == task.prompt and len(task.prompt) > 700
    assert task.prompt.startswith("The lid lifts.") and task.prompt.endswith("A pear is in the box.")
    assert len(heard) == 1 and "is shortened" in heard[0]


@pytest.mark.parametrize("ending", ["/", "/api/v1", "/compatible-mode/v1/"])
def test_the_url_may_be_copied_from_any_example(service, editor, ending):
    editor(url=f'"{service.url}{ending}"').edit(EDIT, SILENT)
    assert len(service.pictures) == 1


def test_the_manuals_profiles_work(service, cache, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "hosted.md").read_text("utf-8")
    profiles = re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "profiles.toml").write_text(re.sub(r'https://[^/"]+', service.url, profiles))
    monkeypatch.setenv("DASHSCOPE_API_KEY", KEY)
    choice = ModelSelection(vlm="profile:qwen", editor="profile:wan-image", renderer="profile:wan-video")
    assert choice.downloads(FILM_ROLES) == []
    models = ModelLoader(choice, cache).backends(*FILM_ROLES)
    models.renderer.render(replace(RENDER, last=models.editor.edit(EDIT, SILENT)), SILENT)
    assert [task.body["model"] for task in service.tasks.values()] == ["wan2.7-image", "wan2.2-kf2v-flash"]
    assert choice.label("renderer") == "profile:wan-video, wan2.2-kf2v-flash, wan2.2-i2v-plus, 480P"


def test_a_faulty_profile_is_refused_before_anything_is_sent(service, editor, renderer):
    for open_model, keys, message in [
        (editor, {"url": None}, "url: Field required"),
        (editor, {"key": None}, "has no key"),
        (editor, {"model": '"wan2.2-kf2v-flash"'}, "must be one of: wan2.7-image"),
        (editor, {"resolution": '"720P"'}, "only a renderer"),
        (editor, {"extra": "{ n = 4 }"}, "has n in its extra"),
        (renderer, {"model": '"qwen3.5-plus"'}, "must be one of: wan2.2-kf2v-flash"),
        (renderer, {"resolution": '"720P"', "first_frame_model": '"wan2.2-i2v-plus"'}, "Choose from: 480P, 1080P"),
    ]:
        with pytest.raises(InputError, match=message):
            open_model(**keys)
    assert service.submission_count == 0


@pytest.mark.parametrize(
    ("reply", "message", "stops_the_run"),
    [
        (error(400, "DataInspectionFailed"), "content check", False),
        (error(400, "InvalidParameter", "Bad size."), "InvalidParameter: Bad size", False),
        (error(400, "Arrearage"), "Check its bill", True),
        (error(429, "PrepaidBillOverdue"), "Check its bill", True),
        (error(403, "AllocationQuota.FreeTierOnly"), "Check its bill", True),
        ((404, b"<html>"), "Check the url", True),
    ],
)
def test_a_submission_that_is_turned_down_says_why_and_can_be_made_again(
    service, editor, reply, message, stops_the_run
):
    service.submission_replies = [reply]
    with pytest.raises(ModelError, match=message) as failure:
        editor().edit(EDIT, SILENT)
    assert isinstance(failure.value, Unavailable) == stops_the_run
    editor().edit(EDIT, SILENT)
    assert (service.submission_count, len(service.tasks)) == (2, 1)


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ({"task_status": "FAILED", "code": "IPInfringementSuspect", "message": "No."}, "content check"),
        ({"task_status": "FAILED", "code": "InternalError", "message": f"At https://x/y?{SIGNATURE}"}, r"At \[link\]"),
        ({"task_status": "CANCELED"}, "CANCELED"),
    ],
)
def test_a_task_that_fails_says_why_and_is_tried_again_by_the_next_run(service, editor, outcome, message):
    service.outcome = lambda task: outcome
    with pytest.raises(ModelError, match=message):
        editor().edit(EDIT, SILENT)
    service.outcome = lambda task: {}
    editor().edit(EDIT, SILENT)
    assert len(service.tasks) == 2


def test_the_key_goes_only_to_the_service(service, editor, cache, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password from-netrc")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with pytest.raises(Unavailable, match="did not accept the key") as failure:
        editor(key='"sk-the-wrong-one"').edit(EDIT, SILENT)
    assert "[key]" in str(failure.value) and "the-wrong-one" not in str(failure.value)
    editor().edit(EDIT, SILENT)
    (headers,) = service.download_headers
    assert "Authorization" not in headers and KEY not in str(headers)
    saved = b"".join(contents(cache.root).values())
    assert b"task-1" in saved and not re.search(rf"{KEY}|{SIGNATURE}|127\.0".encode(), saved)


def test_a_busy_service_is_waited_for_until_the_timeout(service, editor):
    service.submission_replies = [error(429, "Throttling.RateQuota")] * 3
    editor().edit(EDIT, SILENT)
    assert (service.submission_count, len(service.tasks)) == (4, 1)
    service.max_open_tasks = 0
    with pytest.raises(Unavailable, match="Lower the profile's concurrency"):
        editor(task_timeout=0.001).edit(replace(EDIT, seed=2), SILENT)


def test_a_service_that_was_never_reached_leaves_nothing_in_doubt(service, editor, tmp_path):
    with dashscope_server(tmp_path / "stopped.toml") as stopped:
        pass
    with pytest.raises(Unavailable, match="cannot be reached"):
        editor(url=f'"{stopped.url}"', retries=1).edit(EDIT, SILENT)
    editor().edit(EDIT, SILENT)
    assert service.submission_count == 1


@pytest.mark.parametrize(
    ("reply", "choice"),
    [(HANG_UP, "attach"), ((504, b"<html>"), "resubmit"), (error(500, "InternalError.Timeout"), "attach")],
)
def test_a_submission_whose_reply_is_lost_waits_for_the_user_to_choose(service, editor, cli, reply, choice):
    service.submission_replies = [reply]
    with pytest.raises(Unavailable, match="may have been paid for") as failure:
        editor().edit(EDIT, SILENT)
    with pytest.raises(ModelError, match="never confirmed"):
        editor().edit(EDIT, SILENT)
    (listed,) = cli("hosted", "--json").json["tasks"]
    assert (listed["request"], listed["status"], service.submission_count) == (request_in(failure), "unconfirmed", 1)

    value = f"{listed['request']}=task-1" if choice == "attach" else "all"
    assert cli("hosted", f"--{choice}", value).exit_code == 0
    editor().edit(EDIT, SILENT)
    assert len(service.tasks) == (1 if choice == "attach" else 2)
    assert cli("hosted", "--json").json == {"tasks": []}


def test_a_task_outlives_timeouts_faults_and_pruning(service, renderer, cache, cli):
    service.is_finished = lambda task: False
    with pytest.raises(Unavailable, match="has not finished task task-1"):
        renderer(task_timeout=0.001).render(RENDER, SILENT)
    cache.put_value("0" * 32, "Something to prune.")
    assert cli("prune", "--keep-gb", 0).exit_code == 0
    assert cli("hosted", "--resubmit", "all", "--json").json["tasks"][0]["status"] == "submitted"
    for bad_input in (["--resubmit", "0"], ["--attach", "task-1"]):
        assert cli("hosted", *bad_input).exit_code == 2

    service.is_finished = lambda task: True
    service.poll_replies = [(502, b"<html>")]
    with pytest.raises(Unavailable, match="task-1 is saved"):
        renderer(retries=0).render(RENDER, SILENT)
    service.download_replies = [(200, b"not a video")]
    with pytest.raises(Unavailable, match="not a whole clip"):
        renderer(retries=0).render(RENDER, SILENT)
    service.download_replies = [HANG_UP, (500, b""), (200, b"")]
    assert len(list(renderer().render(RENDER, SILENT).frames)) == RENDER.length
    assert service.submission_count == 1


def test_a_link_that_has_expired_is_asked_for_again(service, editor):
    service.download_replies = [(403, b"Request has expired.")]
    editor().edit(EDIT, SILENT)
    assert service.submission_count == 1


@pytest.mark.parametrize("expired", ["link", "task"])
def test_an_expired_result_is_paid_for_again_only_when_the_user_says_so(service, editor, cli, expired):
    if expired == "link":
        service.download_replies = [(403, b"Request has expired.")] * 4
    else:
        service.outcome = lambda task: {"task_status": "UNKNOWN"}
    for _ in range(2):
        with pytest.raises(ModelError, match="24 hours") as failure:
            editor().edit(EDIT, SILENT)
    assert SIGNATURE not in str(failure.value) and service.submission_count == 1
    assert "expired  wan2.7-image" in cli("hosted").stdout
    service.outcome = lambda task: {}
    cli("hosted", "--resubmit", request_in(failure))
    editor().edit(EDIT, SILENT)
    assert service.submission_count == 2


def test_a_pruned_result_is_downloaded_again_while_the_service_has_it(service, editor, cache):
    cache.put_value("0" * 32, "This makes the folder a cache.")
    heard, monitor = announcements()
    for submission_count in (1, 1):
        editor().edit(EDIT, monitor)
        cache.prune(0, spare_recent=False)
        assert (service.submission_count, heard) == (submission_count, [])
    service.poll_replies = [(200, {"output": {"task_status": "UNKNOWN"}})]
    editor().edit(EDIT, monitor)
    assert service.submission_count == 2 and "paid for again" in heard[0]


def test_a_damaged_log_is_never_taken_for_leave_to_pay(service, editor, cache):
    editor().edit(EDIT, SILENT)
    (logged,) = (cache.root / "hosted").glob("*.json")
    logged.write_text("")
    with pytest.raises(ModelError, match="never confirmed"):
        editor().edit(EDIT, SILENT)
    assert service.submission_count == 1


def test_two_clients_that_want_one_picture_submit_it_once(service, editor):
    one_is_waiting = threading.Event()
    monitor = Monitor(lambda text, done, total: "being made already" in text and one_is_waiting.set())
    service.is_finished = lambda task: one_is_waiting.wait(30)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda model: model.edit(EDIT, monitor), [editor(), editor()])
    assert one_is_waiting.is_set() and first == second and service.submission_count == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it signals one thread")
def test_ctrl_c_during_a_submission_keeps_the_tasks_id(service, editor, monkeypatch, request):
    # A process that was started in the background ignores Ctrl+C.
    earlier_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier_handler))
    is_stopping = threading.Event()
    submit = service._submit

    def interrupt_and_submit(path, body):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        is_stopping.wait(30)
        return submit(path, body)

    def note_stop(text, done, total):
        if "before stopping" in text:
            is_stopping.set()

    monkeypatch.setattr(service, "_submit", interrupt_and_submit)
    with pytest.raises(KeyboardInterrupt):
        editor().edit(EDIT, Monitor(note_stop))
    editor().edit(EDIT, SILENT)
    assert service.submission_count == 1
