"""The harness on a real server."""

import json

import numpy as np
import pytest

from support.comfy import api_form, node_of
from support.worlds import CELLAR
from worldstate.harness.game import Game
from worldstate.media.images import read_image
from worldstate.media.video import read_header, sample_frames


def quick(name):
    """The shipped workflow, with shorter clips and fewer frames judged."""
    prompt = api_form(name)
    for node in prompt.values():
        if "judge_frames" in node["inputs"]:
            node["inputs"] |= {"length": 9, "judge_frames": 2}
    return prompt


def test_each_run_plays_one_turn_and_undo_goes_back(server):
    prompt = quick("harness_turn_draft")
    rule, load, record = (node_of(prompt, f"WorldState{kind}") for kind in ("RuleExecute", "LoadGame", "RecordTurn"))

    def play(action, undo=0, succeed=True):
        prompt[rule]["inputs"]["action"], prompt[load]["inputs"]["undo"] = action, undo
        return server.run(prompt, succeed=succeed)

    assert "Fired: open_crate#1, dusk" in play("open_crate").text(record)
    assert "It needs: crate == 'shut'" in play("open_crate", succeed=False).error
    assert "Turn 2" in play("wait").text(record)
    run = play("go_to_wood", undo=1)
    assert read_header(server.saved(run, node_of(prompt, "SaveVideo"))).length == 9 + 9
    games = [Game.read(path) for path in sorted((server.output / "worldstate" / "games").glob("*.json"))]
    assert [[turn.action for turn in game.turns] for game in games] == [
        ["open_crate"],
        ["open_crate", "wait"],
        ["open_crate", "go_to_wood"],
    ]
    assert all(turn.draft for turn in games[-1].turns)


def test_twins_start_alike_and_end_apart(server, smollm):
    prompt = quick("harness_twins_draft")
    run = server.run(prompt)
    first, last = (
        np.asarray(frame, float) for frame in sample_frames(server.saved(run, node_of(prompt, "SaveVideo")), 2)
    )
    assert np.abs(first[:, :832] - first[:, 832:]).mean() < 1
    assert [int(last[130, x].argmax()) for x in (450, 832 + 450)] == [0, 2]
    verdicts = [run.text(key) for key, node in prompt.items() if node["class_type"] == "WorldStateContinue"]
    assert [verdict.splitlines()[0] for verdict in verdicts] == ["Verdict: pass (draft)"] * 2
    assert server.run(prompt).executed == set()


def test_the_scripted_episode_is_won(server):
    prompt = quick("harness_episode_draft")
    run = server.run(prompt)
    assert "The end: ships_saved" in run.text(node_of(prompt, "WorldStatePlayEpisode"))
    assert "0 dead ends" in run.text(node_of(prompt, "WorldStateCheckWorld"))
    assert read_header(server.saved(run, node_of(prompt, "SaveVideo"))).length == 6 * 8 + 1 + 2


def test_a_typed_world_is_given_a_scene_and_rendered_to_plain_outputs(server, graph):
    typed = graph.add("WorldStateTypeWorld", text=CELLAR)
    scene = (
        "objects: {hatch: {shape: box, size: 2, visible: hatch.state == 'shut'}, ball: {shape: sphere, at: [3, 0, 0]}}"
    )
    game = graph.add("WorldStateLoadGame", world=graph.add("WorldStateEditScene", world=typed[0], changes=scene)[0])
    turn = graph.add("WorldStateRuleExecute", game=game[0], action="speak")
    frames = graph.add("WorldStateRenderScene", transition=turn[0], width=128, length=5, objects="hatch")
    masks = graph.add("SaveImage", images=graph.add("MaskToImage", mask=frames[2])[0])
    cameras = graph.add("PreviewAny", source=frames[3])
    run = server.run(graph.api())
    areas = [
        np.asarray(read_image(server.output / image["filename"])).sum()
        for image in run.outputs[str(masks.id)]["images"]
    ]
    assert len(areas) == len(json.loads(run.text(cameras))) == 5
    assert areas[0] > areas[-1] == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [("image: ../user/a.png", "leads outside the input folder"), ("rules: {r: {if: breth > 1}}", "line 29")],
)
def test_a_bad_typed_world_gives_one_message(server, graph, change, message):
    graph.add("WorldStateCheckWorld", world=graph.add("WorldStateTypeWorld", text=CELLAR + change)[0])
    assert message in server.run(graph.api(), succeed=False).error
