"""Damaged frames and clips are restored, made again or named, and a failed write says which folder it was in."""

import os
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.folders import PLAY, STORY, contents, cut_in_half, look_the_same, pictures_in, scratch_files
from support.pictures import room
from worldstate.batch.reports.results import Results
from worldstate.errors import InputError, WriteError
from worldstate.harness.game import Game
from worldstate.media import store as store_module
from worldstate.media.container import add_metadata
from worldstate.media.files import atomic_write, copy_file, write_text
from worldstate.media.images import write_png
from worldstate.media.store import Store
from worldstate.media.video import write_video
from worldstate.pipeline.reports.pages import write_report
from worldstate.pipeline.result_folder import hold_folder

OUT = Path("out")
CACHE = Path("cache")


def damage(folder):
    paths = [*folder.rglob("clips/*.mp4"), *folder.rglob("frames/*.png")]
    assert paths
    for path in paths:
        cut_in_half(path)


def results_in(folder):
    """Returns the pictures of a folder's film, or else those of its first case's clip."""
    if (folder / "film.mp4").is_file():
        return pictures_in(folder / "film.mp4")
    return pictures_in(Store(folder / "cases").get_clip(Results.read(folder / "results.json").rows[0].clip))


@pytest.mark.parametrize(
    "line",
    [STORY, f"{PLAY} --actions read,speak", "bench run cases --method last-frame --id a"],
    ids=["story", "play", "bench"],
)
def test_damaged_files_are_restored_from_the_other_copy_or_made_again(run, renderer, line):
    run(f"{line} --out out")
    whole = results_in(OUT)
    render_count = len(renderer.requests)
    for damaged in ([OUT], [CACHE], [OUT, CACHE]):
        assert len(renderer.requests) == render_count
        for folder in damaged:
            damage(folder)
        run(f"{line} --out out")
        assert look_the_same(results_in(OUT), whole), damaged
    assert len(renderer.requests) > render_count


def test_a_game_whose_clip_is_lost_names_it_and_goes_on_from_before_it(run):
    run(f"{PLAY} --actions read,speak --out out")
    film = results_in(OUT)
    clip = Store(OUT).clip_path(Game.read(OUT / "game.json").turns[1].clip)
    cut_in_half(clip)
    run(f"{PLAY} --resume out", input="")
    assert look_the_same(results_in(OUT), film)

    cut_in_half(clip)
    shutil.rmtree(CACHE)
    error = run(f"{PLAY} --resume out", input="", status=2).json["error"]
    assert f"Turn 2: {clip} is damaged" in error and "undo 1" in error
    run(f"{PLAY} --resume out --undo 1 --actions speak")
    assert look_the_same(results_in(OUT), film)


def test_a_clip_is_hashed_once_until_it_changes(tmp_path, monkeypatch):
    key, _ = Store(tmp_path / "first").put_clip([room(size=(32, 32))] * 2, 8)
    store = Store(shutil.copytree(tmp_path / "first", tmp_path / "copy"))
    hashed = []
    file_digest = store_module.file_digest
    monkeypatch.setattr(store_module, "file_digest", lambda path: hashed.append(path) or file_digest(path))
    for _ in range(5):
        path = store.get_clip(key)
    assert hashed == [path]

    path.write_bytes(path.read_bytes()[::-1])
    with pytest.raises(InputError, match=f"{key}.mp4 is damaged"):
        store.get_clip(key)


def test_a_frame_that_was_painted_over_is_refused(tmp_path):
    store = Store(tmp_path)
    key = store.put(room(1, (32, 32)))
    write_png(store.frame_path(key), room(2, (32, 32)))
    with pytest.raises(InputError, match="damaged or was altered"):
        store.get(key)


@contextmanager
def full_disk():
    """Makes the operating system refuse to write more than a few bytes to any file."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


WRITERS = {
    "text": lambda folder: write_text(folder / "kept.mp4", "x" * 200),
    "copy": lambda folder: copy_file(Path(__file__), folder / "kept.mp4"),
    "picture": lambda folder: write_png(folder / "kept.mp4", room()),
    "video": lambda folder: write_video(folder / "kept.mp4", [room()] * 3, 8),
    "page": lambda folder: write_report(folder / "kept.mp4", []),
    "tags": lambda folder: add_metadata(folder / "kept.mp4", {"title": "Heron"}),
    "clip": lambda folder: Store(folder).put_clip([room()] * 3, 8),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_is_reported_with_its_folder_and_spoils_nothing(tmp_path, writer):
    write_video(tmp_path / "kept.mp4", [room(size=(32, 32))] * 2, 8)
    before = contents(tmp_path)
    with pytest.raises(WriteError, match="Free some space") as caught, full_disk():
        WRITERS[writer](tmp_path)
    assert str(caught.value).startswith(str(tmp_path))
    assert contents(tmp_path) == before


def test_a_folder_that_cannot_be_written_is_named_and_a_missing_source_is_not_blamed_on_it(tmp_path):
    with pytest.raises(FileNotFoundError):
        copy_file(tmp_path / "absent", tmp_path / "out" / "copy")
    refusal = "out: cannot write in this folder"
    with pytest.raises(WriteError, match=refusal), atomic_write(tmp_path / "out" / "file") as scratch:
        shutil.rmtree(tmp_path / "out")
        scratch.write_text("late")


def test_scratch_files_are_cleared_once_nobody_can_be_writing_them(tmp_path):
    old = tmp_path / "cache" / f".{'a' * 32}.json"
    recent = tmp_path / "cache" / f".{'b' * 32}.json"
    in_result = tmp_path / "out" / "clips" / f".{'c' * 32}.mp4"
    for path in (old, recent, in_result):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    os.utime(old, (0, time.time() - 7200))
    write_text(tmp_path / "cache" / "new.json", "1")
    with hold_folder(tmp_path / "out", "story"):
        assert scratch_files(tmp_path) == [recent]


def test_a_full_cache_stops_an_evaluation_and_scores_nothing(run, monkeypatch):
    def refuse(cache, *_):
        raise WriteError(f"{cache.root}: cannot write in this folder")

    monkeypatch.setattr("worldstate.pipeline.cache.Cache.put_value", refuse)
    assert "cache: cannot write" in run("bench run cases --method last-frame --out out", status=1).json["error"]
    assert not (OUT / "results.json").exists()


def test_a_game_goes_on_once_its_damaged_record_is_deleted_as_the_error_says(run):
    run(f"{PLAY} --actions read --out out")
    (record,) = Path("out").glob("shot-*.json")
    cut_in_half(record)
    line = f"{PLAY} --resume out --actions="
    assert f"delete {record}" in run(line, 2).json["error"]
    record.unlink()
    run(line)
