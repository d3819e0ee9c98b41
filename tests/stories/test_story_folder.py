"""What a story's folder remembers: its settings, and directions that follow their shots."""

import json
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from support.pictures import room
from support.scripted import ScriptedVLM
from support.stories import StoryMaker
from worldstate.cli import app
from worldstate.errors import InputError
from worldstate.media.images import write_png
from worldstate.media.video import read_header, write_video
from worldstate.story.directions import HELP, Direction, read_directions
from worldstate.story.folder import filmed_board
from worldstate.story.project.boards import saved_shots
from worldstate.story.project.following import NodeDirections
from worldstate.story.project.saved_inputs import DirectionsFile
from worldstate.story.project.settings import StorySettings
from worldstate.story.script import read_script

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "version_1" / "story"
SHOTS = {"a": "A cat sits.", "b": "Rain falls on the roof.", "c": "Mara opens a drawer.", "n": "The bell rings twice."}


def script_of(letters):
    return read_script("\n".join(SHOTS[letter] for letter in letters))


@pytest.fixture
def story(cli, tmp_path, monkeypatch):
    """Runs the command on script.txt, and returns its JSON."""
    vlm = ScriptedVLM(*[{"events": [], "sightings": []}] * 2, belief=lambda pictures, question: 0.9)
    monkeypatch.setattr("worldstate.backends.local.LocalModels.vlm", lambda *_: vlm)
    (tmp_path / "script.txt").write_text("A cat sits.\nCUT: A dog runs.")
    return lambda *more: cli("story", tmp_path / "script.txt", "--out", tmp_path / "out", *more, "--json").json


def test_an_option_is_remembered_until_it_is_given_again_or_reset(story, tmp_path):
    write_png(tmp_path / "first.png", room(3, (120, 120)))
    first = story("--width", 64, "--length", 5, "--seed", 3, "--image", tmp_path / "first.png")
    (tmp_path / "first.png").unlink()
    shutil.rmtree(tmp_path / "cache")
    redone = story("--redo", 2)
    assert read_header(tmp_path / "out/film.mp4").size == (64, 64) and redone["frames"] == first["frames"]
    assert redone["shots"][0]["clips"] == first["shots"][0]["clips"]
    assert [take["seed"] for take in redone["shots"][1]["takes"]] == [3, 103]

    # A value that happens to be the default still overrides.
    planned = story("--storyboard", "--seed", 0, "--reset", "image")
    assert (planned["shots"][0]["seed"], planned["shots"][0]["cut"]) == (0, True)
    assert StorySettings.read(tmp_path / "out/story-settings.json").changed() == {"width": 64, "length": 5}
    assert "no setting 'colour'" in story("--reset", "colour")["error"]


def test_each_setting_has_the_default_of_its_option():
    defaults = {option.name: option.default for option in get_command(app).commands["story"].params}
    assert {name: defaults[name] for name in StorySettings.names()} == StorySettings().model_dump(exclude={"format"})


def test_the_options_for_takes(story, tmp_path):
    write_video(tmp_path / "mine.mp4", [room(2)] * 3, 16)
    filmed = story("--width", 64, "--length", 5, "--takes", 2)
    assert [len(shot["takes"]) for shot in filmed["shots"]] == [2, 2] and "all alike" in filmed["notes"][0]
    chosen = story("--choose", "1=2", "--use-clip", f"2={tmp_path / 'mine.mp4'}")
    assert [shot["chosen"] for shot in chosen["shots"]] == [2, 3] and chosen["frames"] == 5 + 3

    directions = (tmp_path / "out/directions.txt").read_text()
    assert "Add --choose 1=best" in story("--redo", 1)["error"]
    assert "is a draft" in story("--accept", 1)["error"]
    assert "--choose takes N=TAKE" in story("--choose", 1)["error"]
    assert "script.txt" in story("--use-clip", f"1={tmp_path / 'script.txt'}")["error"]
    assert (tmp_path / "out/directions.txt").read_text() == directions
    assert story("--redo", 1, "--choose", "1=best")["shots"][0]["takes"][2]["in_film"]


def test_a_folder_of_the_first_release_keeps_its_approvals_seeds_size_and_clips(story, tmp_path):
    shutil.copytree(VERSION_1, tmp_path / "out")
    shutil.copy(VERSION_1 / "script.txt", tmp_path)
    old_shots = json.loads((VERSION_1 / "story.json").read_text())["shots"]
    story("--storyboard")
    assert list(filmed_board(tmp_path / "out").clips()) == [shot["clips"][0] for shot in old_shots]

    result = story("--choose", "3=1")
    assert [shot["seed"] for shot in result["shots"]] == [0, 0, 7] and result["frames"] == 5 + 4 + 5
    assert result["shots"][0]["keyframes"] == old_shots[0]["keyframes"]
    assert result["shots"][2]["clips"] == old_shots[2]["clips"]
    assert read_header(tmp_path / "out/film.mp4").size == (96, 64)
    assert not any("reworded" in note for note in result["notes"])


def test_a_line_of_the_first_release_finds_its_shot_without_its_length_and_dialogue(tmp_path):
    lines = [
        'IDA (40, a long blue raincoat, wet hair) waits. IDA (softly): "It is far too late for the ferry." (6s)',
        'She says, "Nobody is going to come for us tonight, are they?" (3s)',
        "FLASHBACK. Gulls rise. Fade to black. (12s)",
    ]
    board = json.loads((VERSION_1 / "story.json").read_text())
    for shot, line in zip(board["shots"], lines, strict=True):
        shot.update(written=line, prompt=line)
    (tmp_path / "story.json").write_text(json.dumps(board))
    script = read_script("\n".join(["A pier at dawn.", *lines]))
    panels = saved_shots(tmp_path, script).panels
    assert {index: panel.written for index, panel in panels.items()} == {n: script.shots[n].prompt for n in (1, 2, 3)}


def approved(directions):
    return [number for number, direction in enumerate(directions, 1) if direction.approved]


def approvals(numbers):
    return "\n".join(f"{number}: approve" for number in numbers.split())


@pytest.mark.parametrize(
    ("edited", "typed", "expected"),
    [
        pytest.param("nabc", "1 2", [2, 3], id="unchanged"),
        pytest.param("nabc", "2 3", [2, 3], id="renumbered by hand"),
        pytest.param("nabc", "2-3", [2, 3], id="renumbered as a range"),
        pytest.param("nabc", "1 2 4", [2, 3, 4], id="a line is added"),
        pytest.param("nabc", "2", [3], id="a line is deleted"),
        pytest.param("bc", "1 2", [1], id="a shot is removed"),
        pytest.param("bc", "1", [1], id="a shot is removed, and renumbered by hand"),
        pytest.param("b", "1 2", [1], id="a number is past the end"),
        pytest.param("cba", "1 2", [2, 3], id="shots are moved"),
    ],
)
def test_directions_follow_their_shots_in_the_node_and_in_the_file(tmp_path, edited, typed, expected):
    file = tmp_path / "directions.txt"
    file.write_text(approvals("1 2"))
    DirectionsFile(tmp_path, script_of("abc")).save()
    NodeDirections.follow(approvals("1 2"), script_of("abc"), tmp_path).save()

    file.write_text(approvals(typed))
    for _ in range(2):
        in_node = NodeDirections.follow(approvals(typed), script_of(edited), tmp_path)
        in_file = DirectionsFile(tmp_path, script_of(edited))
        assert approved(in_node.directions) == approved(in_file.directions()) == expected
        in_node.save()
        in_file.save()
    assert approved(read_directions(file.read_text(), len(edited))) == expected


def test_the_node_says_where_each_direction_went_and_follows_a_shot_that_is_put_back(tmp_path):
    def follow(letters):
        followed = NodeDirections.follow("1: seed = 4\n2: seed = 5\nall: takes = 2", script_of(letters), tmp_path)
        followed.save()
        return [direction.seed for direction in followed.directions], followed.notes[:2]

    assert follow("ab") == ([4, 5], [])
    assert follow("bcn") == (
        [5, None, None],
        [
            "'1: seed = 4' is not used, since its shot is no longer in the script.",
            "'2: seed = 5' has followed the script's edits, and now directs shot 1.",
        ],
    )
    assert follow("bcna")[0] == [5, None, None, 4]


def test_pasted_directions_read_as_plain_ones():
    plain = "1: seed = 7\n1-2: approve\n2: length = 4s\n2: end = none\n2: key inside box\n"
    plain += "1: first = Ann\u2019s  cat.png"
    pasted = (
        "```\n- **1:** seed = 7\n\u2022 Shots 1\u20132: Approve.\n3. `2: length = 4 seconds`\n> 2\uff1aend = None\n"
        "* 2:\u00a0key inside box\n- 1: first = \u201cAnn\u2019s  cat.png\u201d\n```"
    )
    assert read_directions(pasted, 2) == read_directions(plain, 2)
    assert read_directions(plain, 2)[0] == Direction(seed=7, approved=True, first="Ann\u2019s  cat.png")


@pytest.mark.parametrize(
    "line", ["Sure! Here they are:", "1. approve", "1: aprove", "1: sead = 7", "1: make the light warmer", "1: before:"]
)
def test_an_unknown_direction_gets_the_help(line):
    with pytest.raises(InputError) as refusal:
        read_directions(line, 2)
    assert HELP in str(refusal.value)


@pytest.mark.parametrize("setting", ["length = 4", "length = 0s", "takes = 11", "take = 0", "take = two", "clip ="])
def test_a_bad_value_is_refused(setting):
    with pytest.raises(InputError, match="line 1"):
        read_directions(f"1: {setting}", 2)


@pytest.mark.parametrize("between", ["ac", "acn", "n"])
def test_a_restored_shot_gets_its_directions_back(tmp_path, between):
    def seeds(letters):
        directions_file = DirectionsFile(tmp_path, script_of(letters))
        directions_file.save()
        return [direction.seed for direction in directions_file.directions()]

    (tmp_path / "directions.txt").write_text("1: seed = 5\n2: seed = 7")
    seeds("abc")
    assert 7 not in seeds(between)
    assert seeds("cab") == seeds("cab") == [None, 5, 7]


def test_approved_keyframes_outlast_a_removal_and_a_smaller_size(tmp_path):
    maker = StoryMaker(tmp_path)

    def keyframes(script, directions, width, height):
        shape = {"width": width, "height": height, "length": 9}
        return maker.make(script, directions, render=False, shape=shape).board.shots[0].keyframes

    both = "A cat sits.\nCUT: A dog runs."
    approved = keyframes(both, "", 160, 96)
    assert keyframes(both, "1: approve", 96, 64) != approved
    keyframes("A dog runs.", "", 96, 64)
    assert keyframes(both, "1: approve\n1: seed = 3", 160, 96) == approved


def test_a_shot_that_was_removed_as_a_draft_is_painted_anew_when_it_is_restored(tmp_path):
    maker = StoryMaker(tmp_path)
    both = "A cat sits.\nCUT: A dog runs."
    maker.editor.draft = True
    maker.make(both, "1: approve", render=False)
    draft = maker.make(both, "1: approve", render=False).board.shots[0]
    maker.editor.draft = False
    maker.make("A dog runs.", render=False)
    board = maker.make(both, "1: approve\n1: seed = 3", render=False).board
    assert set(board.shots[0].keyframes).isdisjoint(draft.keyframes)
    assert "Shot 1 was approved as a draft" in board.notes[0]
