"""A film of an earlier release keeps its takes, though this release would word its prompts differently."""

import json
import shutil

import pytest

from support.pictures import room
from support.stories import StoryMaker

SCRIPT = """Style: ink
Mara stands at a desk with a brass key.
She hides the key in the drawer and shuts the drawer.
CUT: A cat sleeps on a fence. (0.25s)"""
SHAPE = {"width": 96, "height": 64, "length": 5}


@pytest.fixture(scope="module")
def earlier_folder(tmp_path_factory):
    maker = StoryMaker(tmp_path_factory.mktemp("earlier"))
    maker.make(SCRIPT, shape=SHAPE)
    for path in maker.folder.glob("shot-*.json"):
        record = json.loads(path.read_text())
        del record["transition"]["prompt_parts"]
        path.write_text(json.dumps(record))
    return maker.folder


@pytest.fixture
def maker(earlier_folder, tmp_path):
    maker = StoryMaker(tmp_path)
    shutil.copytree(earlier_folder, maker.folder)
    maker.editor.identity = maker.renderer.identity = "of this release"
    return maker


def test_only_the_shot_that_is_redone_is_filmed_again(maker):
    unchanged = maker.make(SCRIPT, shape=SHAPE)
    assert maker.editor.requests == maker.renderer.requests == []
    assert not (maker.folder / "film-earlier.mp4").exists()
    assert [(shot.chosen, shot.pinned) for shot in unchanged.board.shots] == [(None, False)] * 3

    redone = maker.make(SCRIPT, "2: seed = 7", shape=SHAPE)
    assert [request.seed for request in maker.renderer.requests] == [7]
    assert [shot.take_in_film.number for shot in redone.board.shots] == [1, 2, 1]


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"directions": "all: approve"}, "shots 1, 2 and 3"),
        ({"directions": "1: seed = 7"}, "shot 3"),
        ({"directions": "2: end = none\n3: takes = 2"}, "shot 1"),
        ({"directions": "2: drawer.condition = cracked\n3: length = 1s"}, "shot 1"),
        ({"cast": {"cat": room()}}, "shots 1 and 2"),
        ({"shape": {**SHAPE, "length": 9}}, "shot 3"),
        ({"shape": {**SHAPE, "width": 128}}, None),
        ({"script": SCRIPT.replace("ink", "oil")}, None),
        ({"image": room()}, "shot 3"),
    ],
)
def test_a_shot_is_not_kept_once_what_it_was_made_from_changes(maker, change, kept):
    board = maker.make(**{"script": SCRIPT, "shape": SHAPE, "render": False, **change}).board
    notes = [note.partition(", even")[0] for note in board.notes if "earlier release" in note]
    assert notes == ([f"What an earlier release filmed is kept for {kept}"] if kept else [])
