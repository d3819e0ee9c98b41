"""The loop: its stages, retries, cache and result folder."""

import os

import pytest
from PIL import ImageChops

from support.pictures import BLUE, GREEN, RED, flat, room, with_spot
from support.scripted import ScriptedEditor, ScriptedRenderer, ScriptedVLM, reveal
from worldstate.backends.draft import DraftEditor, DraftRenderer
from worldstate.backends.protocols import Rendering
from worldstate.errors import CheckFailed, InputError, ModelError
from worldstate.media.images import read_image
from worldstate.media.marks import is_storyboard
from worldstate.media.store import Store
from worldstate.media.video import read_frames
from worldstate.pipeline.cache import Cache, CachedVLM
from worldstate.pipeline.loop import Backends, run_record, step
from worldstate.pipeline.record import Record, Settings
from worldstate.pipeline.rendering import render_take
from worldstate.pipeline.results import run_shot
from worldstate.pipeline.stages import admit


def spot_judge():
    """A red spot is the right ending. A green one is the wrong apple; anything else is an empty box."""

    def belief(pictures, question):
        frame = pictures[-2 if "reference" in question else -1]
        red, green, _ = frame.getpixel((frame.width // 2, frame.height // 2))
        right, present = red > 200 and green < 60, (red > 200 and green < 60) or (green > 180 and red < 60)
        answers = {"same apple": right, "see the apple": present, "nothing": not present, "more than one": False}
        return 0.9 if next((value for words, value in answers.items() if words in question), True) else 0.1

    return ScriptedVLM(belief=belief)


def ending_in(*colours):
    return ScriptedRenderer(lambda request: with_spot(request.first, colours[request.seed]))


def record_for(cache, **settings):
    return Record(transition=reveal(cache), settings=Settings(**settings))


def test_a_good_shot_takes_each_stage_once(cache):
    backends = Backends(cache, spot_judge(), ScriptedEditor(), ScriptedRenderer())
    record, stages = record_for(cache, seed=5), []
    while record.next_stage:
        stages.append(record.next_stage)
        record = Record.model_validate_json(step(record, backends).model_dump_json())
    assert stages == ["edit", "check", "render", "judge", "admit"]
    (edit,), (render,) = backends.editor.requests, backends.renderer.requests
    assert (edit.frame, edit.references, edit.seed) == (room(), (room(1),), 5)
    assert (render.first, render.last, render.seed) == (room(), with_spot(room()), 5)
    apple = record.state.entity("apple")
    assert (apple.sources["visibility"], apple.references[0].frame) == ("observed", record.state.last_frame)
    assert (record.state.turn, record.flags, record.state.notes) == (2, [], ())


def test_bad_stills_are_retried_before_any_video(cache):
    stills = [room(), ImageChops.offset(room(), 40, 0), with_spot(room(), BLUE), with_spot(room(), RED)]
    backends = Backends(cache, spot_judge(), ScriptedEditor(lambda request: stills[request.seed]), ScriptedRenderer())
    record = run_record(record_for(cache, edit_attempts=9), backends)
    assert [still.fault[:16] for still in record.stills] == ["the edit changed", "the edit shifted", "", ""]
    assert [still.verdict.status for still in record.stills] == ["unscored", "unscored", "fail", "pass"]
    assert [request.last for request in backends.renderer.requests] == [stills[3]]


def test_a_failed_clip_is_rendered_again(cache):
    record = run_record(
        record_for(cache, render_attempts=3), Backends(cache, spot_judge(), ScriptedEditor(), ending_in(BLUE, RED))
    )
    assert [take.verdict.status for take in record.takes] == ["fail", "pass"]


def test_at_the_limit_the_best_clip_is_kept_flagged_and_its_own_last_frame_carried(cache, tmp_path):
    backends = Backends(cache, spot_judge(), ScriptedEditor(), ending_in(BLUE, GREEN, BLUE))
    record = run_shot(record_for(cache, render_attempts=3), backends, tmp_path / "out")
    assert cache.get(record.state.last_frame) == with_spot(room(), GREEN)
    assert "same apple" in record.flags[0] and "kept although" in record.state.notes[-1]
    assert [cache.get(r.frame) for r in record.state.entity("apple").references] == [room(1)]
    assert all(Store(tmp_path / "out").clip_path(take.clip).is_file() for take in record.takes)
    assert Record.load(tmp_path / "out" / "record.json", Store(tmp_path / "elsewhere")) == record


def test_or_the_run_stops_and_leaves_its_attempts_but_no_stale_result(cache, tmp_path):
    run_shot(record_for(cache), Backends(cache, spot_judge(), ScriptedEditor(), ending_in(RED)), tmp_path)
    renderer = ending_in(None, BLUE, BLUE)
    with pytest.raises(CheckFailed, match=r"The clip failed.*report\.html"):
        run_shot(
            record_for(cache, seed=1, on_failure="stop"),
            Backends(cache, spot_judge(), ScriptedEditor(), renderer),
            tmp_path,
        )
    assert len(Record.read(tmp_path / "record.json").takes) == 2
    assert not (tmp_path / "state.json").exists() and not (tmp_path / "continuation.mp4").exists()
    assert "The run stopped" in (tmp_path / "report.html").read_text()


def test_stopping_on_a_bad_still_renders_nothing(cache):
    backends = Backends(cache, spot_judge(), ScriptedEditor(lambda request: request.frame), ScriptedRenderer())
    with pytest.raises(CheckFailed, match="changed nothing"):
        run_record(record_for(cache, on_failure="stop"), backends)
    assert (len(backends.editor.requests), backends.renderer.requests) == (3, [])


def test_without_a_vlm_or_future_frame_nothing_counts_as_passed(cache):
    backends = Backends(cache, renderer=ScriptedRenderer())
    record = run_record(record_for(cache, future_frame=False), backends)
    assert (backends.renderer.requests[0].last, record.verdict.status) == (None, "unscored")
    assert "was not checked" in record.state.notes[-1]


def test_a_killed_run_resumes_without_repeating_a_model_call(cache, tmp_path):
    def crash(request):
        raise KeyboardInterrupt

    vlm, editor, renderer = spot_judge(), ScriptedEditor(), ScriptedRenderer(crash)
    backends = Backends(cache, CachedVLM(vlm, cache), editor, renderer)
    with pytest.raises(KeyboardInterrupt):
        run_shot(record_for(cache), backends, tmp_path)
    assert Record.read(tmp_path / "record.json").next_stage == "render"
    renderer.end = lambda request: request.last
    first = run_shot(record_for(cache), backends, tmp_path)
    asked = len(vlm.asked)
    assert run_shot(record_for(cache), backends, tmp_path) == first
    assert (len(editor.requests), len(renderer.requests), len(vlm.asked)) == (1, 2, asked)

    cache.clip_path(first.take.clip).unlink()
    renderer.end = lambda request: with_spot(request.first, BLUE)
    assert run_record(record_for(cache, render_attempts=1), backends).verdict.status == "fail"


def test_a_draft_says_so_everywhere_and_carries_a_clean_frame(cache, tmp_path):
    vlm = ScriptedVLM()
    record = run_shot(
        record_for(cache, length=9, width=320), Backends(cache, vlm, DraftEditor(), DraftRenderer()), tmp_path
    )
    assert all(map(is_storyboard, read_frames(tmp_path / "continuation.mp4")))
    assert is_storyboard(read_image(tmp_path / "end_frame.png"))
    assert (record.verdict.status, record.verdict.draft, vlm.asked) == ("unscored", True, [])
    assert cache.get(record.state.last_frame) == room()
    assert "<b>Draft.</b>" in (tmp_path / "report.html").read_text()
    assert record.state.entity("apple").sources["visibility"] == "inferred"


def test_a_storyboard_never_reaches_a_real_renderer_or_the_next_shot(cache):
    with pytest.raises(InputError, match="captions would end up in the film"):
        run_record(record_for(cache), Backends(cache, None, DraftEditor(), ScriptedRenderer()))
    record = run_record(record_for(cache, length=5), Backends(cache, None, DraftEditor(), DraftRenderer()))
    with pytest.raises(InputError, match="draft's marks"):
        admit(cache, record.transition, cache.get(record.end_frame))


@pytest.mark.parametrize(
    ("asked", "got"),
    [({}, (320, 208, 9)), ({"width": 520, "height": 300, "length": 12}, (512, 304, 13)), ({"height": 64}, (96, 64, 9))],
)
def test_size_and_length_are_snapped(cache, asked, got):
    take = render_take(ScriptedRenderer(), cache, room(), flat(RED, (50, 50)), "", Settings(**asked))
    frames = list(read_frames(cache.clip_path(take.clip)))
    assert (*frames[0].size, len(frames)) == got
    assert cache.get(take.last_frame) == flat(RED, got[:2])


def test_a_renderer_that_miscounts_is_reported(cache):
    renderer = ScriptedRenderer()
    renderer.render = lambda request, monitor: Rendering([request.first] * 13)
    with pytest.raises(ModelError, match="gave 13 frames"):
        render_take(renderer, cache, room(), None, "", Settings())


def test_text_stays_text_in_the_report(cache, tmp_path):
    markup = '<img src=x onerror="alert(1)">'
    record = Record(
        transition=reveal(cache).but(action=markup, video_prompt=markup), settings=Settings(future_frame=False)
    )
    run_shot(record, Backends(cache, renderer=ScriptedRenderer()), tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "<img src=x" not in page and "&lt;img src=x" in page


def test_pruning_takes_the_least_recently_used_and_never_results(cache, tmp_path):
    run_shot(record_for(cache, future_frame=False), Backends(cache, renderer=ScriptedRenderer()), tmp_path / "out")
    old = cache.frame_path(cache.put(room(7)))
    os.utime(old, (0, 0))
    size = old.stat().st_size
    assert cache.prune(0)[0] == size and not old.exists()
    assert cache.prune(0, spare_recent=False)[1] == 0
    assert Cache(tmp_path / "out").prune(0, spare_recent=False) == (0, 0)
    Record.load(tmp_path / "out" / "record.json", cache)


def test_any_back_end_that_says_it_is_a_draft_is_not_measured_judged_or_corrected(cache):
    vlm = ScriptedVLM()
    editor = ScriptedEditor(lambda request: request.frame)
    renderer = ScriptedRenderer(lambda request: room(77))
    editor.draft = True
    renderer.draft = True
    record = run_record(record_for(cache, hold_colour=True), Backends(cache, vlm, editor, renderer))
    assert (len(record.stills), record.still.fault) == (1, "")
    assert (len(record.takes), record.take.cuts, record.take.seam.step_left) == (1, (), None)
    assert (record.verdict.status, record.verdict.draft, vlm.asked) == ("unscored", True, [])
