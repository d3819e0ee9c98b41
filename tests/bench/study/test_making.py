"""`bench study make`: what is sent gives nothing away, what is left out is said, and no key is lost."""

import shutil

import av
import numpy as np
import pytest

from support.clips import beep, track, write_clip
from support.datasets import write_twinbench
from support.pictures import BLUE, GREEN, RED, flat
from support.study import read_key, write_run, write_runs
from worldstate.batch.study.videos import SourceClip, write_side_by_side
from worldstate.media.video import read_frames, write_video


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return write_runs(tmp_path_factory.mktemp("runs"), "ab")


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study"


@pytest.fixture
def make(cli, study):
    return lambda *arguments: cli("bench", "study", "make", "--out", study, "--raters", 2, "--json", *arguments)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def is_near(pixel, colour):
    return np.abs(np.subtract(pixel, colour)).max() < 12


def test_what_is_sent_names_no_method_case_or_answer(make, runs, study, tmp_path):
    loud = write_clip(tmp_path / "loud.mkv", [flat(GREEN)] * 5, [track((0, beep(0.5, 0.1)))], codec="ffv1")
    assert b"Lavf" in loud.read_bytes()
    loud.write_bytes(loud.read_bytes().replace(b"Lavf", b"TELL"))  # The name of the program that wrote it.
    baseline = write_run(tmp_path / "SECRET-run", "SECRET-plain", "ab", clip=loud)
    result = make(runs[0], f"SECRET-name={baseline}")

    assert result.json["baselines"] == ["SECRET-name"]
    assert sorted(path.name for path in (study / "send").iterdir()) == ["rater-01", "rater-02"]
    key = read_key(study)
    clip_hashes = [pair[side]["clip"].encode() for pair in key["pairs"] for side in ("our_clip", "baseline_clip")]
    for rater in key["raters"]:
        files = contents(study / "send" / rater)
        videos = ["media/01-before-1.mp4", "media/01.mp4", "media/02-before-1.mp4", "media/02.mp4"]
        assert sorted(files) == ["index.html", *videos]
        for word in (b"SECRET", b"TELL", b"our_side", *clip_hashes):
            assert not any(word in content for content in files.values())
        for name in videos:
            with av.open(study / "send" / rater / name) as video:
                (stream,) = video.streams
                assert (stream.codec_context.name, stream.codec_context.pix_fmt) == ("h264", "yuv420p")


def test_unlike_clips_get_one_size_and_keep_their_speed(tmp_path):
    write_video(tmp_path / "a.mp4", [flat(RED, (200, 120))] * 4 + [flat(GREEN, (200, 120))] * 4, 16)
    frames = [flat(BLUE, (101, 63))] * 8 + [flat(RED, (101, 63))] * 2
    write_clip(tmp_path / "b.mkv", frames, codec="ffv1", pixels="yuv444p")
    write_side_by_side(tmp_path / "pair.mp4", SourceClip.read(tmp_path / "a.mp4"), SourceClip.read(tmp_path / "b.mkv"))

    pair = SourceClip.read(tmp_path / "pair.mp4")
    assert (pair.size, pair.fps) == ((102 + 2 + 102, 62), 60)
    shown = list(read_frames(pair.path))
    for seconds, left, right in [(0.2, RED, BLUE), (0.3, GREEN, BLUE), (0.75, GREEN, BLUE), (1.9, GREEN, RED)]:
        frame = shown[round(seconds * 60)]
        assert is_near(frame.getpixel((0, 0)), left) and is_near(frame.getpixel((205, 61)), right)


def test_what_raters_could_notice_is_said(make, runs, tmp_path):
    write_video(tmp_path / "tall.mp4", [flat(GREEN, (64, 96))] * 12, 8)
    baseline = write_run(tmp_path / "tall", "SECRET-plain", "ab", clip=tmp_path / "tall.mp4", draft=True)
    notes = "\n".join(make(runs[0], baseline).json["notes"])
    assert "SECRET-plain: 2 of its 2 clips are drafts" in notes and "SECRET-ours" not in notes
    assert "In 2 of 2 pairs, raters can see that one clip is the shorter" in notes
    assert "In 2 of 2 pairs, raters can see that the clips differ in shape" in notes
    assert "2 of 2 raters see a clip more than once" in notes


def test_the_baseline_that_raters_could_tell_apart_is_named(make, runs, tmp_path):
    write_video(tmp_path / "tall.mp4", [flat(GREEN, (64, 96))] * 4, 8)
    tall = write_run(tmp_path / "tall", "SECRET-plain", "ab", clip=tmp_path / "tall.mp4")
    notes = make(runs[0], runs[2], f"Tall={tall}", "--raters", 1).json["notes"]
    assert "In 1 of 2 pairs, raters can see that the clips differ in shape. They are 1 of the 1 with Tall." in notes


def test_cases_without_a_clip_are_left_out_and_said(make, study, tmp_path):
    ours = write_run(tmp_path / "ours", "SECRET-ours", "abc")
    baseline = write_run(tmp_path / "plain", "SECRET-plain", "ab")
    clips_before = set((baseline / "cases" / "clips").iterdir())
    write_run(baseline, "SECRET-plain", "abc")
    (last_clip,) = set((baseline / "cases" / "clips").iterdir()) - clips_before
    last_clip.write_bytes(b"damaged")
    write_run(ours, "SECRET-ours", "bc")

    assert make(ours, baseline).json["notes"] == [
        "SECRET-ours has no clip for 1 of 3 cases (SECRET-a). No rater is shown those.",
        "SECRET-plain has no clip for 1 of 3 cases (SECRET-c). No rater is shown those.",
        "The runs share so few cases that each rater gets 1, and not 30.",
    ]
    assert [pair["case"] for pair in read_key(study)["pairs"]] == ["SECRET-b"]


def test_runs_that_share_a_name_are_one_method(make, study, tmp_path):
    cases = "abcdefgh"
    ours, *seeds = (write_run(tmp_path / name, "SECRET-plain", cases) for name in ("ours", "seed-1", "seed-2"))
    result = make(f"Ours={ours}", f"Plain={tmp_path}/seed-*", "--raters", 1)
    assert result.json["baselines"] == ["Plain"]
    assert "In 8 of 8 pairs, both methods made the very same clip." in result.json["notes"]
    assert {pair["baseline_clip"]["run"] for pair in read_key(study)["pairs"]} == {str(seed) for seed in seeds}


def test_runs_that_cannot_be_compared_are_refused(make, runs, study, tmp_path):
    other_cases = write_run(tmp_path / "other", "SECRET-plain", "c")
    other_prompts = write_run(tmp_path / "prompts", "SECRET-plain", "ab", prompt="Another dataset's.")
    only_results = shutil.copy(runs[1] / "results.json", tmp_path)
    for baselines, cause in [
        ([], "at least one baseline"),
        ([other_cases], "No case has a clip from every method"),
        ([other_prompts], "differ in the prompt"),
        ([only_results], "come with no clips"),
    ]:
        result = make(runs[0], *baselines)
        assert result.exit_code == 2 and cause in result.json["error"]
    assert not study.exists()


def test_making_it_again_loses_no_key_or_ratings(make, runs, study):
    first = make(*runs).json
    (study / "ratings" / "mine.json").write_text("{}")
    before = contents(study)

    assert "holds another study" in make(*runs, "--seed", 1).json["error"]
    shutil.rmtree(study / "send" / "rater-02")
    assert make(*runs).json == first
    assert contents(study) == before

    assert make(f"renamed={runs[0]}", *runs[1:]).json["study"] == first["study"]
    assert read_key(study)["ours"] == "renamed"
    assert [path.read_bytes() for path in study.glob("key-*.json")] == [before["key.json"]]

    (study / "key.json").write_text("{")
    assert make(*runs).exit_code == 2 and (study / "key.json").read_text() == "{"
    (study / "key.json").unlink()
    assert make(*runs, "--seed", 1).exit_code == 2
    assert (
        contents(study / "send").items()
        == {name.removeprefix("send/"): content for name, content in before.items() if name.startswith("send/")}.items()
    )


def test_a_study_of_twins_from_real_runs(cli, make, models, study, tmp_path):
    dataset = write_twinbench(tmp_path / "set", ["B01"])
    for method in ("harness", "last-frame"):
        assert cli("bench", "run", dataset, "--method", method, "--out", tmp_path / method).exit_code == 0
    result = make(tmp_path / "harness", tmp_path / "last-frame", "--show-expected")

    assert any(note.startswith("harness: ") and "states the ending" in note for note in result.json["notes"])
    (pair,) = read_key(study)["pairs"]
    assert set(pair["our_clip"]["judge_scores"]) == {"reveal", "consistency"}
    files = contents(study / "send" / "rater-01")
    assert sorted(files) == ["index.html", "media/01-before.png", "media/01.mp4"]
    page = files["index.html"].decode()
    assert "She pulls the cord." in page and ("SECRET red light" in page) != ("SECRET blue light" in page)
    assert "B01" not in page and "harness" not in page
