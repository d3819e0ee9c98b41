"""What the game panel shows and does, without a ComfyUI. `tests/comfy/test_game_panel.py` drives the real one."""

import json
import shutil
from pathlib import Path

import pytest

from support.pictures import RED, flat
from support.worlds import CELLAR, played, world
from worldstate.errors import InputError
from worldstate.harness.game import Game
from worldstate.harness.loading import example_worlds, load_world
from worldstate.harness.player_view import explain_refusal, player_view, refusal_without_a_model
from worldstate.pipeline.game_panel.runs import outcome_of_run
from worldstate.pipeline.game_panel.saves import Saves
from worldstate.pipeline.game_panel.session import GameSession, RunPlan, TurnUnderWay
from worldstate.pipeline.game_panel.view import panel_view
from worldstate.pipeline.game_panel.workflow import GameNodes, InputChange, Workflow

TESTS = Path(__file__).parent
STAIRS = """
    title: The stairs
    goal: Reach the top.
    state:
      step: {type: int, start: 0, min: 0, max: 4, hud: bar}
      password: {type: enum, values: [swordfish, marlin], hidden: true}
    actions:
      up: {does: She climbs a step, do: step += 1}
      rest: She sits down
      down: {does: She goes down a step, when: step > 0, do: step -= 1, refusal: This is the floor.}
      open_trapdoor: {does: She lifts the trapdoor, when: password == 'marlin'}
    endings:
      top: {if: step == 4, says: What a view}
"""


class Editor:
    """A workflow that plays one turn a run, with the little that the editor's scripts and the nodes do to it."""

    def __init__(self, saves):
        self.saves = saves
        self.world = world(STAIRS)
        self.queue = {}
        load_inputs = {"name": "games/mine", "undo": 0, "dice_seed": 0, "start": ""}
        self.nodes = {
            "load": {"class_type": "WorldStateLoadGame", "inputs": load_inputs},
            "rule": {"class_type": "WorldStateRuleExecute", "inputs": {"game": ["load", 0], "action": ""}},
            "record": {"class_type": "WorldStateRecordTurn", "inputs": {"turn": ["rule", 1]}},
            "save": {"class_type": "WorldStateSaveGame", "inputs": {"game": ["record", 0], "name": "games/mine"}},
        }

    def session(self):
        workflow = Workflow(nodes=self.nodes)
        return GameSession(workflow, workflow.game_nodes("load"), self.saves, lambda: self.world, self.queue)

    def type(self, node, **inputs):
        self.nodes[node]["inputs"] |= inputs

    def apply(self, changes):
        for change in changes:
            self.type(change.node, **{change.name: change.value})

    def run(self, *actions):
        """Presses Run, once for each action after typing it, or else once as the workflow stands."""
        for action in actions or [self.nodes["rule"]["inputs"]["action"]]:
            self.type("rule", action=action)
            plan = self.session().plan_run()
            self.apply(plan.for_run)
            session = self.session()
            self.apply(plan.for_later)
            if action:
                play = session.play()
                self.saves.write(play.after(play.settle(action)).game, session.save_name)

    def press(self, change, target=""):
        session = self.session()
        self.apply(session.change(change, session.save, target))

    def actions(self):
        return [turn.action for turn in self.session().play().game.turns]

    def listed(self):
        return {(save["name"], *save["actions"]): save for save in self.session().listed_saves()}

    def files(self):
        return {path: path.read_bytes() for path in self.saves.root.rglob("*_0*.json")}


@pytest.fixture
def editor(tmp_path, cache):
    (tmp_path / "output").mkdir()
    return Editor(Saves(tmp_path / "output", cache))


def test_a_new_game_and_a_saved_one_are_shown_without_writing_anything(editor):
    view = panel_view(editor.session())
    assert (view["title"], view["save"], view["game"]["goal"]) == ("The stairs", None, "Reach the top.")
    assert [action["name"] for action in view["game"]["actions"]] == ["up", "rest"]
    assert list(editor.saves.root.iterdir()) == []

    editor.run("up")
    files = editor.files()
    game = panel_view(editor.session())["game"]
    assert game["turns"][0]["story"] == "She climbs a step."
    assert game["ledger"] == [{"label": "Step", "value": "1", "was": "0", "bar": {"fraction": 0.25, "colour": None}}]
    assert editor.files() == files


def test_a_world_with_a_scene_has_a_picture_before_its_first_turn(editor):
    assert panel_view(editor.session())["picture"] is None
    editor.world = load_world(example_worlds()["conjuror"])
    assert panel_view(editor.session())["picture"].startswith("data:image/jpeg;base64,")


def test_a_world_s_own_image_is_named_for_comfyui_to_serve_and_never_sent(editor, tmp_path):
    folder = tmp_path / "input" / "worlds"
    folder.mkdir(parents=True)
    flat(RED).save(folder / "door #1.png")
    (folder / "door.yaml").write_text('format: worldstate/world@1\nimage: "door #1.png"\nactions: {wait: She waits}')
    editor.world = load_world(folder / "door.yaml")
    picture = panel_view(editor.session(), tmp_path / "input")["picture"]
    assert picture == "/view?type=input&subfolder=worlds&filename=door+%231.png"
    assert panel_view(editor.session(), tmp_path / "elsewhere")["picture"] is None


def test_an_action_is_played_on_the_game_that_undo_leaves(editor):
    editor.run("up", "up")
    editor.type("load", undo=2)
    session = editor.session()
    assert panel_view(session)["game"]["turns"] == []
    assert session.refusal("down", session.save) == "This is the floor."
    editor.run("rest")
    assert editor.actions() == ["rest"]


def test_undo_counts_for_one_run(editor):
    editor.run("up", "up")
    editor.type("load", undo=1)
    editor.run("rest", "up", "down")
    assert editor.actions() == ["up", "rest", "up", "down"]


@pytest.mark.parametrize(
    ("resumed", "saved", "kept"),
    [
        ("games/mine", "games/other", ["up", "up"]),
        ("games/mine", "games/other.json", ["up", "up"]),
        ("games/mine_00001.json", "games/mine", ["up"]),
        ("", "games/mine", []),
    ],
)
def test_a_game_goes_on_under_the_name_that_it_is_saved_by(editor, resumed, saved, kept):
    editor.run("up", "up")
    files = editor.files()
    editor.type("load", name=resumed)
    editor.type("save", name=saved)
    editor.run("rest", "up")
    assert editor.actions() == [*kept, "rest", "up"]
    assert files.items() <= editor.files().items()


def test_a_game_from_the_command_line_is_resumed_and_goes_on(editor):
    folder = shutil.copytree(TESTS / "fixtures" / "version_1" / "game", editor.saves.root / "old")
    editor.world = load_world(folder / "world.yaml")
    editor.type("load", name="old/game")
    editor.type("save", name="old/game")
    (turn,) = panel_view(editor.session())["game"]["turns"]
    assert editor.saves.store_holding("old/game", turn["clip"]).clip_path(turn["clip"]).is_file()
    editor.press("undo")
    assert editor.actions() == []
    assert len(Game.read(folder / "game.json").turns) == 1


def test_a_second_run_plays_nothing(editor):
    editor.run("up")
    editor.run()
    assert editor.actions() == ["up"]


def test_a_second_click_is_turned_away_during_the_turn_and_after_it(editor):
    editor.run("up")
    seen = editor.session().save
    editor.queue["first click"] = Workflow(nodes=editor.nodes)
    assert panel_view(editor.session())["run"] == "first click"
    with pytest.raises(TurnUnderWay):
        editor.session().refusal("up", seen)
    with pytest.raises(TurnUnderWay):
        editor.session().change("restart", seen)
    editor.type("load", undo=1)
    with pytest.raises(TurnUnderWay):
        editor.session().plan_run()

    editor.queue.clear()
    editor.type("load", undo=0)
    editor.run("up")
    with pytest.raises(InputError, match="moved on"):
        editor.session().change("undo", seen)
    assert editor.actions() == ["up", "up"]


def test_another_game_in_the_queue_does_not_hold_this_one_up(editor):
    editor.type("save", name="games/other")
    editor.queue["other"] = Workflow(nodes=editor.nodes)
    editor.type("save", name="games/mine")
    assert editor.session().run is None


def test_a_finished_game_shows_its_ending_and_can_be_undone(editor):
    editor.run("up", "up", "up", "up")
    session = editor.session()
    game = panel_view(session)["game"]
    assert (game["ending"], game["actions"]) == ("What a view", [])
    assert "over" in session.refusal("jump up and down", session.save)
    editor.press("undo")
    assert panel_view(editor.session())["game"]["ending"] is None


def test_undo_restart_and_branch_lose_nothing(editor):
    editor.run("up", "up", "down")
    files = editor.files()
    editor.press("undo")
    editor.press("undo")
    editor.run("rest")
    editor.press("branch", "side")
    editor.run("up")
    editor.type("load", start="step = 3")
    editor.press("restart")
    assert (editor.session().name, editor.session().play().ledger["step"]) == ("games/side", 3)
    assert files.items() <= editor.files().items()

    listed = editor.listed()
    assert {key: save["is_newest"] for key, save in listed.items()} == {
        ("side",): True,
        ("side", "Up", "Rest", "Up"): False,
        ("mine", "Up", "Rest"): True,
        ("mine", "Up", "Up", "Down"): False,
    }
    editor.press("resume", listed["mine", "Up", "Up", "Down"]["save"])
    editor.run("rest")
    assert (editor.session().save_name, editor.actions()) == ("games/mine", ["up", "up", "down", "rest"])
    assert ("mine", "Up", "Rest") in editor.listed()


@pytest.mark.parametrize(
    ("change", "target", "message"),
    [
        ("branch", "mine", "already a game called 'mine'"),
        ("branch", " ", "Give the branch a name"),
        ("branch", "../up", "no slash"),
        ("branch", "x" * 300, "cannot have that name"),
        ("resume", "games/gone.json", "no save"),
        ("resume", "../cache/x", "leads outside"),
        ("undo", "", "no turn to undo"),
    ],
)
def test_a_change_that_cannot_be_made_writes_nothing(editor, change, target, message):
    editor.press("restart")
    files = editor.files()
    with pytest.raises(InputError, match=message):
        editor.press(change, target)
    assert editor.files() == files


def test_a_save_that_no_longer_fits_says_why_and_can_be_undone(editor):
    editor.run("rest", "up")
    editor.world = world(STAIRS.replace("step += 1", "step += 2"))
    assert "no longer fits the world's rules at turn 2" in panel_view(editor.session())["problem"]
    editor.press("undo")
    assert editor.actions() == ["rest"]


def test_a_damaged_save_says_so_and_the_one_before_it_can_be_resumed(editor):
    editor.run("rest", "up")
    editor.session().save_path.write_text("{")
    assert "mine_00002.json" in panel_view(editor.session())["problem"]
    editor.press("resume", editor.listed()["mine", "Rest"]["save"])
    assert editor.actions() == ["rest"]


def test_nothing_hidden_is_shown(editor):
    editor.run("up")
    play = editor.session().play()
    shown = [json.dumps(panel_view(editor.session())), refusal_without_a_model(play, "open_trapdor")]
    assert not any("trapdoor" in text for text in shown)
    shown += [refusal_without_a_model(play, "open_trapdoor"), explain_refusal(play, "open_trapdoor", "lift it")]
    assert shown[-1] == shown[-2] == "'Open trapdoor' is not possible now."
    assert not any(secret in text for text in shown for secret in ("password", "swordfish", "marlin", "What a view"))

    editor.world = world(STAIRS.replace("swordfish, marlin", "marlin, swordfish"))
    problem = panel_view(editor.session())["problem"]
    assert "hidden variable" in problem and "swordfish" not in problem and "marlin" not in problem


def test_a_world_without_a_goal_or_a_hud_shows_no_secret():
    view = player_view(played(world(CELLAR.replace(", hud: bar", "").replace(", hud: list", "")), "read"))
    assert view["goal"] == "Find the ending."
    assert [row["label"] for row in view["ledger"]] == ["Breath", "Hatch state", "Monk inventory"]


def test_only_a_game_s_own_frames_are_served(editor, cache):
    editor.run("up")
    stranger = cache.put(flat(RED))
    shutil.copytree(cache.frame_path(stranger).parent, editor.saves.root / "games" / "frames", dirs_exist_ok=True)
    (editor.saves.root / "notes.json").write_text("{}")
    for name, message in [("games/mine", "no such frame"), ("notes", "notes.json"), ("../cache/x", "leads outside")]:
        with pytest.raises(InputError, match=message):
            editor.saves.store_holding(name, stranger)


def test_one_primitive_may_give_both_names(editor):
    editor.nodes["text"] = {"class_type": "PrimitiveString", "inputs": {"value": "games/mine"}}
    editor.type("load", name=["text", 0])
    editor.type("save", name=["text", 0])
    assert editor.session().change("branch", None, "side") == [InputChange("text", "value", "games/side")]


def test_inputs_that_only_a_run_can_work_out_are_left_to_it(editor):
    editor.nodes["text"] = {"class_type": "StringConcatenate", "inputs": {}}
    editor.type("load", name=["text", 0], undo=1)
    editor.type("rule", action=["text", 0])
    assert editor.session().plan_run() == RunPlan()
    with pytest.raises(InputError, match="'name' comes from the node StringConcatenate"):
        panel_view(editor.session())


def test_a_list_of_actions_is_played_from_the_same_start_each_time(editor):
    editor.nodes["record"] = {"class_type": "WorldStatePlayEpisode", "inputs": {"game": ["load", 0]}}
    editor.type("load", name="")
    assert editor.session().plan_run() == RunPlan()
    assert "To play here" in panel_view(editor.session())["why_not_playable"]


@pytest.mark.parametrize(
    "path", sorted((TESTS.parent / "workflows" / "api").glob("harness_turn_*.json")), ids=lambda path: path.stem
)
def test_the_game_of_each_shipped_turn_workflow_is_found_from_any_of_its_nodes(path):
    workflow = Workflow(nodes=json.loads(path.read_text()))
    kinds = ("LoadGame", "SaveGame", "RuleExecute", "RecordTurn")
    ids = [workflow.ids_of(f"WorldState{kind}")[0] for kind in kinds]
    assert {workflow.game_nodes(node_id) for node_id in ids} == {GameNodes(*ids[:3])}


def test_the_nodes_that_a_change_outdates_are_those_after_the_game(editor):
    editor.nodes["world"] = {"class_type": "WorldStateLoadWorld", "inputs": {}}
    editor.type("load", world=["world", 0])
    assert Workflow(nodes=editor.nodes).ids_from("load") == ["load", "rule", "record", "save"]


def test_wires_in_a_circle_are_reported(editor):
    editor.type("rule", game=["record", 0])
    with pytest.raises(InputError, match="circle"):
        Workflow(nodes=editor.nodes).game_nodes("rule")


@pytest.mark.parametrize(
    ("outputs", "event", "told"),
    [
        ({"save": {}}, ["execution_success", {}], None),
        ({"rule": {"not_played": ["No."]}}, ["execution_success", {}], ("refusal", "No.")),
        ({}, ["execution_error", {"exception_message": "Full.\n"}], ("error", "Full.\nNo turn was played.")),
        ({"save": {}}, ["execution_interrupted", {}], ("note", "Stopped. The turn was saved.")),
    ],
)
def test_the_player_is_told_how_a_run_ended(outputs, event, told):
    history = {"outputs": outputs, "status": {"messages": [event]}}
    outcome = outcome_of_run(history, GameNodes("load", "save", "rule"))
    assert (outcome and (outcome["kind"], outcome["text"])) == told
