"""How the files in a folder of clips are matched to cases, and what is said about the rest."""

from pathlib import Path

import pytest

from support.datasets import continuation, write_statebench, write_twin_clips, write_twinbench
from worldstate.batch.datasets import open_dataset
from worldstate.batch.exchange.clips import UnusedClips, match_clips
from worldstate.errors import InputError


@pytest.fixture
def match(tmp_path):
    """Matches files of these names, each with its own content, to three cases. `{alias}` is that of `box`."""
    cases = [continuation("box", shots=3), continuation("Cup"), continuation("cup")]
    dataset = open_dataset(write_statebench(tmp_path / "set", cases, media=False))
    alias = dataset.cases[0].alias

    def go(*names):
        for name in names:
            path = tmp_path / "clips" / name.format(alias=alias, ALIAS=alias.upper())
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(name)
        clips, unused = match_clips(tmp_path / "clips", dataset)
        return {case_id: str(clip.name).replace(alias, "{alias}") for case_id, clip in clips.items()}, unused

    return go


@pytest.mark.parametrize(
    "name",
    [
        "box/03.mp4",
        "BOX/Shot3.MOV",
        "box/shot3_00001_.webm",
        "{alias}.mp4",
        "{ALIAS}_SEED-1.MKV",
        "{alias}_00012_.webp",
        "video/{alias}_seed-3_00001.mp4",
        "{alias}_prompt-action_00001-audio.mp4",
        "inputs/{alias}_seed-3/output.avi",
    ],
)
def test_a_clip_is_found_as_tools_name_it(match, name):
    clips, unused = match(name)
    assert list(clips) == ["box"] and unused == UnusedClips()


def test_history_stills_and_hidden_files_are_neither_judged_nor_listed(match):
    history = ["box/01.mp4", "box/shot2.mp4", "box/02_00001_.mp4", "inputs/{alias}/shot2.mp4"]
    others = ["._{alias}.mp4", "{alias}_00001.png", "__MACOSX/box/._03.mp4", f"run/cases/clips/{'0' * 32}.mp4"]
    assert match(*history, *others) == ({}, UnusedClips())


def test_a_bare_number_in_an_exported_folder_is_the_models_clip(match):
    clips, _ = match("{alias}/shot1.mp4", "{alias}/0001.mp4")
    assert clips == {"box": "{alias}/0001.mp4"}


def test_a_name_that_is_only_near_is_listed(match):
    clips, unused = match("box/04.mp4", "box.mp4", "{alias} (1).mp4", "{alias}_seed-1-final.mp4", "case-0123.mp4")
    assert clips == {} and len(unused.unmatched) == 5


def test_ids_that_differ_only_in_case_keep_their_own_clips(match):
    assert match("Cup/02.mp4")[0] == {"Cup": "Cup/02.mp4"}


def test_copies_of_one_clip_are_listed_and_the_original_is_judged(match):
    clips, unused = match("{alias}_00001-audio.mp4", "{alias}_00001.gif", "{alias}_00001.mp4")
    assert clips == {"box": "{alias}_00001.mp4"} and len(unused.copies) == 2


@pytest.mark.parametrize(
    "names",
    [
        ("{alias}_00001_.mp4", "{alias}_00002_.mp4"),
        ("{alias}_00001.mp4", "{alias}_00002-audio.mp4"),
        ("{alias}_seed-0.mp4", "{alias}_seed-1.mp4"),
        ("box/03.mp4", "{alias}.mp4"),
    ],
)
def test_several_clips_for_a_case_are_refused(match, names):
    with pytest.raises(InputError, match=r"several clips for one case.*\n  box: \S+, \S+$"):
        match(*names)


def test_linked_folders_are_followed_and_a_loop_is_not(match, tmp_path):
    match(".store/03.mp4")
    (tmp_path / "clips" / "box").symlink_to(tmp_path / "clips" / ".store")
    (tmp_path / "clips" / "box" / "up").symlink_to(tmp_path)
    assert match() == ({"box": "box/03.mp4"}, UnusedClips())


def test_left_over_clips_are_listed_at_the_start_in_the_json_and_in_the_report(cli, tmp_path, monkeypatch, models):
    monkeypatch.chdir(tmp_path)
    write_twinbench(Path("set"))
    write_twin_clips(Path("clips"), B1_A="red")
    command = ("bench", "judge", "set", "--videos", "clips", "--out", "run", "--limit", 2, "--json")
    assert "match no case, and were not judged (1): B1-A.mp4" in cli(*command).json["error"]

    write_twin_clips(Path("clips"), B01_A="red", B01_B="red", B02_A="red")
    result = cli(*command)
    assert result.json["unused_clips"] == {"unmatched": ["B1-A.mp4"], "unselected": ["B02-A.mp4"], "copies": []}
    assert result.stderr.index("B1-A.mp4") < result.stderr.index("Stage verdict")
    page = Path("run/report.html").read_text()
    assert "were not judged (1): B1-A.mp4" in page and "(1): B02-A.mp4" in page
