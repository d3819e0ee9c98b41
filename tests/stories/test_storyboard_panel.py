"""What the storyboard panel is told, and what its edits write. Each edited story is then run as the node runs it."""

import shutil

import pytest
from pydantic import TypeAdapter

from support.stories import KEY, SHAPE, StoryMaker
from worldstate.errors import InputError
from worldstate.pipeline.loop import Backends
from worldstate.pipeline.record import Settings
from worldstate.story.cards.board import board_view
from worldstate.story.cards.details import facts_view
from worldstate.story.editing.edits import Edit, make_edit
from worldstate.story.editing.project import Project, StoryInputs
from worldstate.story.folder import make_story
from worldstate.story.planning import Story
from worldstate.story.project.following import NodeDirections
from worldstate.story.script import read_script

SCRIPT = "\n".join(KEY.split("\n")[index] for index in (0, 1, 2, 8))


class Node:
    """A Story node's inputs, with the panel's edits and the node's run."""

    def __init__(self, folder, script=SCRIPT, directions=""):
        self.maker = StoryMaker(folder)
        self.values = {"script": script, "directions": directions, "folder": "story"}

    @property
    def project(self):
        folder = self.maker.folder
        return Project(StoryInputs(**self.values), folder if folder.is_dir() else None)

    @property
    def lines(self):
        return [line for line in self.values["directions"].splitlines() if not line.startswith("# Numbered")]

    def view(self):
        return board_view(self.project)

    def cards(self, key):
        return [card[key] for card in self.view()["cards"]]

    def edit(self, kind, shot=None, **fields):
        values, notes = make_edit(
            self.project, TypeAdapter(Edit).validate_python({"kind": kind, "shot": shot, **fields})
        )
        self.values |= values
        return notes

    def run(self, render=True, **callbacks):
        maker = self.maker
        script = read_script(self.values["script"])
        followed = NodeDirections.follow(self.values["directions"], script, maker.folder)
        story = Story(script, followed.directions, Settings(**{**SHAPE, "length": 5}, edit_attempts=1))
        backends = Backends(maker.cache, None, maker.editor, maker.renderer if render else None, maker.reasoner)
        return make_story(story, backends, maker.folder, on_planned=followed.save, **callbacks).board


@pytest.fixture(scope="module")
def filmed_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filmed")
    Node(folder).run()
    return folder


@pytest.fixture
def node(filmed_folder, tmp_path):
    shutil.copytree(filmed_folder, tmp_path / "copy")
    return Node(tmp_path / "copy")


def test_before_any_run_the_cards_show_the_script(tmp_path):
    node = Node(tmp_path, 'EXT. QUAY - DAWN\nINES (40s, grey coat) waits. (4s)\nShe waves. INES: "Here!"')
    first, second = node.view()["cards"]
    assert (first["text"], first["seconds"], first["setting"], first["stage"]) == (
        "Ines waits.",
        4,
        "quay, dawn",
        "written",
    )
    assert second["details"] == [("Dialogue", "Ines: Here!")] and second["first"] is None
    assert [(item["name"], item["look"]) for item in node.view()["shelf"]] == [("Ines", "40s, grey coat"), ("quay", "")]
    with pytest.raises(InputError, match="Run the workflow first"):
        node.edit("approve", 1)
    assert not node.maker.folder.exists()


def test_the_cards_and_the_strip_say_what_is_hidden_where(node):
    view = node.view()
    hidden = [[(thing["name"], thing["place"]) for thing in card["hidden"]["things"]] for card in view["cards"]]
    assert hidden == [[], [("brass key", "inside the drawer")], [("brass key", "inside the drawer")], []]
    strip = {row["name"]: row["stretches"] for row in view["continuity"]}
    assert [(bar["first"], bar["last"], bar["presence"]) for bar in strip["brass key"]] == [
        (1, 1, "visible"),
        (2, 3, "hidden"),
        (4, 4, "visible"),
    ]
    assert [bar["presence"] for bar in strip["Mara"]] == ["visible", "away", "visible"]
    mara = next(item for item in view["shelf"] if item["name"] == "Mara")
    assert mara["shots"] == [1, 2, 4] and (node.maker.folder / "frames" / f"{mara['picture']['hash']}.png").is_file()
    assert node.cards("stage") == ["filmed"] * 4 and not any(node.cards("waits"))


def test_directions_go_with_their_shots_and_other_lines_stay_as_typed(tmp_path):
    directions = "# my notes\n- **1-3: approve**\n4: SEED 7\nall: takes = 2\n2: brass key inside drawer"
    node = Node(tmp_path, directions=directions)
    node.edit("move", 2, to=3)
    assert node.lines == [*directions.splitlines()[:4], "3: brass key inside drawer"]
    node.edit("insert", 2, text="A bell rings.")
    kept = ["# my notes", "1: approve", "3-4: approve", "5: SEED 7", "all: takes = 2", "4: brass key inside drawer"]
    assert node.lines == kept
    node.edit("remove", 5)
    assert [direction.seed for direction in node.project.directions] == [None] * 4
    node.edit("insert", 1, text="CUT: Mara opens the drawer.")
    assert [direction.seed for direction in node.project.directions] == [7, None, None, None, None]


def test_the_length_that_was_given_last_holds(tmp_path):
    node = Node(tmp_path, "A bell rings. (2s)")
    node.edit("set", 1, name="length", value="3")
    node.edit("rewrite", 1, text="A bell tolls. (2s)")
    assert node.cards("seconds") == [3]
    node.edit("rewrite", 1, text="A bell tolls. (5s)")
    assert node.cards("seconds") == [5]


def test_a_new_shot_is_not_approved_by_an_earlier_approval_of_all(node):
    node.values["directions"] = "all: approve"
    node.edit("insert", 5, text="A bell rings.")
    assert node.cards("approved") == [True, True, True, True, False]


def test_takes_stay_with_a_shot_that_is_rewritten_past_recognising_and_moved(node):
    node.edit("retake", 3)
    assert node.cards("takes_to_film") == [0, 0, 1, 0]
    cat_takes = node.run().shots[2].takes
    node.edit("choose", 3, take=2)
    assert "keeps its chosen take" in node.edit("rewrite", 3, text="CUT: Whiskers twitch in the sun.")[0]
    node.edit("insert", 3, text="CUT: A cat sleeps on a bench.")
    node.edit("move", 4, to=1)
    assert node.cards("take_count") == [2, 1, 1, 0, 1] and node.cards("waits") == [True, True, False, False, False]
    for _ in range(2):
        shots = node.run().shots
        assert shots[0].chosen == 2 and [take.clips for take in shots[0].takes] == [take.clips for take in cat_takes]
        assert len(shots[3].takes) == 1
    assert not any(node.cards("waits"))


def test_a_shot_in_the_place_of_a_removed_one_does_not_get_its_takes(node):
    cat = node.project.script_text.source(2)
    cat_takes = node.project.panel(3).takes
    node.edit("remove", 3)
    node.edit("insert", 3, text="CUT: A bell rings.")
    assert node.cards("take_count") == [1, 1, 0, 1]
    node.edit("insert", 1, text="A door opens.")
    assert len(node.run().shots[3].takes) == 1
    assert node.cards("take_count")[3] == 1
    node.edit("insert", 6, text=cat)
    assert [take.clips for take in node.project.panel(6).takes] == [take.clips for take in cat_takes]


def test_undoing_a_rewrite_and_a_move_after_a_run_finds_the_shots_takes_again(node):
    node.edit("choose", 3, take=1)
    before = dict(node.values)
    node.edit("rewrite", 3, text="CUT: Whiskers twitch in the sun.")
    node.edit("move", 3, to=1)
    chosen = node.run().shots[0].takes[0]
    node.values = before
    assert node.run().shots[2].take_in_film.clips == chosen.clips


def test_two_shots_with_the_same_words_and_footage_each_keep_their_takes(tmp_path):
    node = Node(tmp_path, "Ida waits.\nCUT: A gull lands.\nCUT: Ida waits.")
    node.run()
    node.edit("rewrite", 1, text="Snow falls.")
    node.edit("rewrite", 3, text="CUT: A lamp swings.")
    node.edit("move", 3, to=1)
    assert node.cards("take_count") == [1, 1, 1]


def test_a_new_length_or_cut_in_the_script_marks_its_card(node):
    node.edit("rewrite", 2, text=f"CUT: {node.cards('source')[1]}")
    node.edit("rewrite", 4, text=f"{node.cards('source')[3]} (0.5s)")
    assert node.cards("waits") == [False, True, False, True]
    node.run(render=False)
    assert not any(node.cards("waits"))


def test_an_edit_that_joins_two_scenes_says_so(tmp_path):
    node = Node(tmp_path, "A crow caws.\nIt flies.\nCUT: A cat sleeps.\nIt wakes.")
    assert node.edit("move", 1, to=2) == []
    assert "Shot 3 now goes on from shot 2" in node.edit("remove", 3)[1]


def test_a_line_that_only_looks_unchanged_is_not_followed_to_another_shot(node):
    node.edit("approve", 3)
    node.run(render=False)
    node.edit("approve", 3, on=False)
    node.edit("move", 3, to=4)
    node.edit("approve", 3)
    assert node.lines == ["3: approve"]
    assert [shot.pinned for shot in node.run(render=False).shots] == [False, False, True, False]


def test_the_panels_directions_follow_a_later_edit_by_hand(node):
    node.edit("approve", 3)
    node.values["script"] = f"A bell rings.\n{SCRIPT}"
    assert node.cards("approved") == [False, False, False, True, False]
    node.edit("set", 1, name="length", value="2")
    assert node.lines == ["4: approve", "1: length = 2s"]


def test_a_correction_shows_at_once_and_changes_the_later_shots(node):
    node.edit("correct", 2, moment="end", corrections=["brass_key under desk", "brass_key.condition = bent"])
    assert node.lines == ["2: brass_key under desk", "2: brass_key.condition = bent"]
    key = next(entity for entity in facts_view(node.project, 2)["moments"]["end"] if entity["id"] == "brass_key")
    assert (key["relation"], key["host"]) == ("under", "desk")
    node.run(render=False)
    row = next(row for row in node.view()["continuity"] if row["id"] == "brass_key")
    assert [(bar["first"], bar["place"], bar["change"]) for bar in row["stretches"]][1] == (2, "under the desk", "bent")
    assert node.cards("hidden")[2]["things"][0]["place"] == "under the desk"

    node.edit("correct", 3, moment="first", corrections=["not brass_key under desk", "brass_key.visibility = visible"])
    assert node.lines[2:] == ["3: before: not brass_key under desk", "3: before: brass_key.visibility = visible"]
    node.edit("withdraw", 2, instruction="brass_key.condition = bent")
    assert node.cards("directions")[1] == ["brass_key under desk"]


def test_another_take_lets_go_of_a_choice_and_never_repeats_a_seed(node):
    node.edit("choose", 3, take=1)
    assert "no longer keeps" in node.edit("retake", 3)[0] and node.lines == ["3: takes = 2"]
    node.values["directions"] = "3: takes = 10"
    node.edit("retake", 3)
    earlier = node.project.panel(3)
    shot = node.run().shots[2]
    assert [take.seed for take in shot.takes] == [0, 100] and shot.keyframes == earlier.keyframes


def test_a_dropped_file_is_shown_before_the_run_under_its_exact_name(node):
    name = "worldstate/my  \u201cbest\u201d *take* (1).png"
    node.edit("set", 2, name="end", value=name)
    node.edit("insert", 1, text="A bell rings.")
    assert node.cards("end")[2] == {"file": name}


def test_a_script_from_another_node_is_shown_from_the_last_run(node):
    node.values["script"] = None
    assert node.cards("take_count") == [1] * 4
    node.edit("rewrite", 3, text="A fox\nsleeps.")
    assert node.lines == ["3: prompt = A fox sleeps."]
    with pytest.raises(InputError, match="Another node supplies the script"):
        node.edit("move", 1, to=2)


def test_keyframes_are_shown_as_they_are_painted_and_unchanged_shots_keep_their_clips(node):
    node.edit("repaint", 4)
    painted = {}
    views = []

    def show(index, keyframes):
        painted[index] = keyframes
        views.append(board_view(node.project, painted))

    board = node.run(render=False, on_painted=show)
    assert [card["stage"] for card in views[0]["cards"]] == ["filmed"] * 4
    assert [card["stage"] for card in views[-1]["cards"]] == ["filmed", "filmed", "filmed", "painting"]
    assert views[-1]["cards"][3]["end"] == {"hash": board.shots[3].keyframes[-1]}


def test_a_lost_record_costs_only_its_shots_facts(node):
    (node.maker.folder / node.project.panel(3).records[0]).unlink()
    view = node.view()
    assert view["cards"][2]["in_view"] is None and view["cards"][3]["in_view"]
    assert any(note.startswith("Shot 3: Its record") for note in view["notes"])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"kind": "retake", "shot": 0}, "There is no shot 0"),
        ({"kind": "move", "shot": 1, "to": 5}, "There is no shot 5"),
        ({"kind": "choose", "shot": 1, "take": 3}, "has no take 3"),
        ({"kind": "set", "shot": 1, "name": "length", "value": "999"}, "up to 120"),
        (
            {"kind": "correct", "shot": 2, "moment": "end", "corrections": ["drawer inside brass_key"]},
            "Shot 2",
        ),
    ],
)
def test_an_edit_that_a_run_would_refuse_is_refused_now(node, edit, message):
    with pytest.raises(InputError, match=message):
        node.edit(**edit)
