"""Storyboards and films."""

import numpy as np
import pytest
from PIL import Image

from support.pictures import BLUE, RED, flat, room, with_spot
from support.reasoner import names
from support.scripted import ScriptedVLM
from support.stories import KEY, StoryMaker, painted
from worldstate.backends.canvas import DEFAULT_SIZE, default_canvas
from worldstate.backends.catalogue import catalogue
from worldstate.backends.protocols import Monitor
from worldstate.media.images import image_hash, write_png
from worldstate.media.video import read_header, write_video
from worldstate.pipeline.cache import Cache
from worldstate.pipeline.record import Record
from worldstate.story.project.saved_inputs import DirectionRequests, DirectionsFile, update_cast
from worldstate.story.script import read_script


@pytest.fixture
def maker(tmp_path):
    return StoryMaker(tmp_path)


def hashes(request):
    return [image_hash(picture) for picture in request.references]


def test_a_hidden_key_is_in_the_end_frame_of_its_reveal_and_not_in_the_first(maker):
    result = maker.make(KEY)
    key, mara = maker.portrait("The brass key"), maker.portrait("Mara.")
    first, end = (maker.edit_request(purpose, "Mara opens the drawer") for purpose in ("scene", "change"))
    assert key in hashes(end) and key not in hashes(first) and "key" not in first.instruction
    assert hashes(first)[0] == mara and list(result.board.shots[8].first_references) == [
        "place",
        "mara",
        "drawer",
        "desk",
    ]
    assert list(result.board.shots[2].first_references) == ["cat"]
    assert result.frames == read_header(result.files["film"]).length == 10 * (9 - 1) + 1 + 6


def test_an_entity_returns_with_its_own_look_and_its_latest_condition(maker):
    maker.reasoner.script = {
        "Mara breaks": names("Mara", "vase", places="The vase ends up broken."),
        "looks at the vase": names(things="vase"),
    }
    between = "".join(f"CUT: A thing{number} spins.\n" for number in range(10))
    maker.make(
        f"Mara breaks the vase.\n{between}CUT: She looks at the vase.", render=False, cast={"vase: blue": flat(BLUE)}
    )
    change = maker.edit_request("portrait", "vase, blue, broken")
    assert image_hash(change.frame) == image_hash(flat(BLUE))
    assert hashes(maker.edit_request("scene", "looks at the vase"))[0] == image_hash(painted(change))
    assert maker.renderer.requests == [] and (maker.folder / "storyboard.png").is_file()


def test_a_long_story_is_followed_with_bounded_notes(maker):
    def listed(question):
        return names(things=question.partition("Shot: ")[2].partition(".")[0])["things"]

    maker.reasoner.script = {
        "Shot: item0x0 opens": names(things="item0x0", reveal="opened"),
        "Shot: item": {"things": listed},
        "item0x0, item0x1, item0x2, item0x3, item0x4.": {"places": "The item0x1 ends up inside the item0x0."},
    }
    shots = [", ".join(f"item{number}x{n}" for n in range(5)) for number in range(40)]
    result = maker.make("".join(f"CUT: {shot}.\n" for shot in [*shots, "item0x0 opens"]), render=False)
    assert max(question.partition("\n")[0].count("item") for question in maker.reasoner.questions("things")) == 30
    last = result.board.shots[-1]
    assert (list(last.first_references), list(last.end_references)) == (["place", "item0x0"], ["item0x1", "item0x0"])
    assert len(Record.read(maker.folder / last.records[0]).transition.before.entities) <= 150


def test_editing_a_late_shot_reasons_only_from_there(maker):
    maker.make(KEY, render=False)
    maker.reasoner.asked.clear()
    maker.make(KEY.replace("swings in the wind", "creaks"), render=False)
    assert maker.reasoner.asked
    assert all("The gate creaks." in question for _, question, _ in maker.reasoner.asked)


def test_each_shot_tells_what_it_ends_on_and_what_was_sent(maker):
    reveal = maker.make(KEY).board.shots[8]
    assert reveal.ends_on.startswith("We see the brass key inside the drawer.")
    assert reveal.edit_instruction == maker.edit_request("change", "Mara opens the drawer").instruction
    assert reveal.video_prompt == maker.renderer.requests[8].prompt


def test_a_shot_starts_on_the_rendered_frame_and_a_redo_stops_at_the_next_cut(maker):
    maker.renderer.end = lambda request: with_spot(request.last, RED, 3 + request.seed)
    first = maker.make(KEY)
    one, two = maker.renderer.requests[:2]
    assert np.abs(np.asarray(two.first, float) - np.asarray(maker.renderer.end(one))).mean() < 1
    maker.cache = Cache(maker.cache.root.with_name("empty"))
    maker.make(KEY)
    assert maker.renderer.requests == []
    again = maker.make(KEY, "3: seed = 5")
    assert [(request.prompt[:9], request.seed) for request in maker.renderer.requests] == [
        ("A cat sle", 5),
        ("The cat y", 0),
    ]
    assert [a.clips == b.clips for a, b in zip(first.board.shots, again.board.shots, strict=True)].count(False) == 2
    maker.make(KEY.replace("She waves", "She nods"), "3: seed = 5")
    assert [request.prompt for request in maker.renderer.requests] == ["She nods."]


def test_an_interrupted_story_resumes(maker):
    with pytest.raises(ZeroDivisionError):
        maker.make(KEY, monitor=Monitor(check_cancel=lambda: 1 / (4 - len(maker.renderer.requests))))
    assert maker.make(KEY).frames == 87
    assert (len(maker.editor.requests), len(maker.renderer.requests)) == (0, 6)


def test_approved_and_replaced_keyframes_are_pinned_and_a_correction_counts(maker, tmp_path):
    script, mine = "Mara holds a ring and a box.\nShe smiles.\nCUT: She opens the box.", tmp_path / "mine.png"
    maker.reasoner.script = {
        "Mara holds": names("Mara", "ring, box"),
        "She opens": names("Mara", "box", reveal="opened"),
    }
    board = maker.make(script, render=False).board
    assert "ring" not in board.shots[2].end_references
    write_png(mine, with_spot(maker.cache.get(board.shots[0].keyframes[1]), BLUE))
    result = maker.make(
        script, f"1: approve\nall: seed = 9\n2: end = {mine}\n2: ring inside box\n2: box.closure = closed"
    )
    assert result.board.shots[0].keyframes == board.shots[0].keyframes and result.board.shots[0].pinned
    assert image_hash(maker.renderer.requests[1].last) == image_hash(Image.open(mine))
    assert (
        result.board.shots[2].keyframes[0] != board.shots[2].keyframes[0]
        and "ring" in result.board.shots[2].end_references
    )


def test_far_keyframes_get_anchors_that_share_the_shots_length(maker):
    maker.editor.paint = lambda request: (
        room(len(request.instruction), request.frame.size) if "Mara runs" in request.instruction else painted(request)
    )
    result = maker.make("A cat sits.\nMara runs down the hill. She stops.", max_steps=2)
    assert [len(shot.keyframes) for shot in result.board.shots] == [2, 3] and result.frames == 17
    steps = maker.renderer.requests[1:]
    assert [(step.prompt[:9], step.length) for step in steps if step.seed == 0] == [("Mara runs", 5), ("She stops", 5)]
    anchor = [request for request in maker.editor.requests if "how the shot ends" in request.instruction]
    assert hashes(anchor[0]) == [result.board.shots[1].keyframes[2]]


def test_a_clip_that_cuts_fails_and_is_tried_again(maker):
    maker.renderer.end = lambda request: request.last if request.seed else room(77, request.first.size)
    (shot,) = maker.make("A cat sits.").board.shots
    bad, good = Record.read(maker.folder / shot.records[0]).takes
    assert bad.failures == ["Is it one unbroken shot? It cuts at frame 8."] and shot.clips == (good.clip,)


def test_the_command_keeps_its_directions_and_begins_with_a_clip(cli, tmp_path, monkeypatch, scripted_reasoner):
    monkeypatch.setattr(
        "worldstate.backends.local.LocalModels.vlm", lambda *_: ScriptedVLM({"events": [], "sightings": []})
    )
    (tmp_path / "s.txt").write_text("A cat sits.\nCUT: A dog runs.")
    write_video(tmp_path / "first.mp4", [room(1, (200, 120))] * 33, 32)
    write_png(tmp_path / "end.png", room(5))

    def story(*more):
        return cli(
            "story", tmp_path / "s.txt", "--out", tmp_path / "out", "--length", 9, "--width", 160, *more, "--json"
        )

    assert "no storyboard to approve" in story("--approve", "all").json["error"]
    assert "film" not in story("--storyboard").json["files"]
    assert "No entity is called 'cow'" in story("--correct", "1: cow.count = 2").json["error"]
    assert "from 1 to 2" in story("--redo", 3).json["error"]
    story("--redo", 2, "--keyframe", f"1:end={tmp_path / 'end.png'}")
    result = story("--clip", tmp_path / "first.mp4").json
    assert [(shot["seed"], shot["pinned"], shot["cut"]) for shot in result["shots"]] == [
        (0, True, False),
        (100, False, True),
    ]
    assert (
        result["draft"]
        and result["frames"] == 17 + 8 + 9
        and "Seams and drift" in (tmp_path / "out" / "report.html").read_text()
    )


def test_namesakes_and_names_are_told_apart(maker):
    maker.reasoner.script = {
        "held a red": names("\u00c9lodie", "red cup"),
        "holds a blue": names("Captain Reyes", "blue cup"),
        "drops": names("Reyes", "blue cup"),
    }
    script = "\u00c9lodie held a red cup.\nCUT: Captain Reyes holds a blue cup.\nCUT: Reyes drops the cup."
    shots = maker.make(script, render=False).board.shots
    assert [list(shot.first_references)[-2:] for shot in shots[1:]] == [["captain_reyes", "blue_cup"]] * 2


SHORT = {"length": 5}


def size_of(result):
    return result.board.width, result.board.height


def test_keyframes_are_painted_at_the_size_that_the_renderer_films(maker):
    maker.renderer.canvas = catalogue().model("wan2.2-flf-14b").canvas
    result = maker.make("A cat sits.", shape=SHORT)
    assert size_of(result) == read_header(result.files["film"]).size == (848, 480)
    assert size_of(maker.make("A cat sits.", render=False, shape=SHORT)) == (848, 480)
    assert maker.editor.requests == []
    assert size_of(maker.make("A cat sits.", shape={**SHORT, "width": 160})) == (160, 96)


def test_the_size_of_a_film_is_snapped_once(maker):
    maker.renderer.canvas = catalogue().model("wan2.1-vace-1.3b").canvas
    result = maker.make("A cat sits.", shape=SHORT, image=room(size=(320, 180)))
    assert size_of(result) == read_header(result.files["film"]).size == (848, 480)


@pytest.mark.parametrize("renderer", catalogue().names("renderer"))
@pytest.mark.parametrize("shape", [SHORT, {**SHORT, "width": 200}], ids=["usual", "narrow"])
def test_a_storyboard_made_without_a_renderer_is_reused_by_each_one(maker, renderer, shape):
    planned = maker.make("A cat sits.", render=False, shape=shape)
    assert size_of(planned) == default_canvas().size_for(DEFAULT_SIZE, shape.get("width", 0))
    maker.renderer.canvas = catalogue().model(renderer).canvas
    filmed = maker.make("A cat sits.", shape=shape)
    assert maker.editor.requests == []
    assert filmed.board.shots[0].keyframes == planned.board.shots[0].keyframes


def test_the_folder_keeps_directions_only_when_saved_and_warns_of_a_removed_shot(maker):
    script = "A cat sits.\nCUT: A dog runs."
    maker.make(script, render=False)
    directions_file = DirectionsFile(maker.folder, read_script(script))
    directions_file.add(DirectionRequests(approve=["1, 2"], redo=["2"]), 5, maker.cache)
    assert not (maker.folder / "directions.txt").exists()
    directions_file.save()
    assert (maker.folder / "directions.txt").read_text() == "1: approve\n2: approve\n2: seed = 105\n"

    edited = DirectionsFile(maker.folder, read_script("A dog runs."))
    assert [(direction.approved, direction.seed) for direction in edited.directions()] == [(True, 105)]
    (warning,) = edited.warnings()
    assert warning.startswith('The shot "A cat sits." is no longer in the script') and "directions.txt" in warning


def test_the_folder_keeps_its_cast_until_a_name_is_replaced_or_dropped(cache, tmp_path):
    folder = tmp_path / "story"
    picture = tmp_path / "mara.png"
    write_png(picture, flat(RED))
    update_cast(folder, [f"Mara={picture}", f"Rex={picture}"], cache)
    update_cast(folder, [f"Mara: red coat={picture}", "Rex="], cache)
    assert update_cast(folder, [], cache) == {"Mara: red coat": flat(RED)}
