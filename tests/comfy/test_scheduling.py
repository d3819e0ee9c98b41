"""The Story and Play Episode nodes work stage by stage, and call every model on ComfyUI's own thread."""

import json
from itertools import groupby

from worldstate.media.video import read_header

SMALL = {"width": 96, "height": 64, "length": 5, "judge_frames": 2}
HOUSE = """format: worldstate/world@1
places: {hall: {looks: a hall}, yard: {looks: a yard}}
state: {lit: {type: bool, looks: {true: the lamp burns, false: the lamp is dark}}}
actions:
  leave: {does: She leaves, do: ["place = 'yard'", lit = true]}
  enter: {does: She enters, do: ["place = 'hall'", lit = false]}
"""


def models_in_turn(server, label):
    """Returns the models that were called, each once for a run of calls."""
    entries = map(json.loads, (server.output / "probe.jsonl").read_text().splitlines())
    calls = [entry for entry in entries if entry.get("label") == label]
    assert all(call["on_executing_thread"] for call in calls)
    return [model for model, _ in groupby(call["model"] for call in calls)]


def test_a_story_with_a_second_renderer_is_made_in_passes(server, graph):
    models = graph.add("TestLoggedModels", label="story")
    named = graph.add("WorldStateStoryRenderer", renderer=models[3], name="Fast")
    script = "\n".join(f"CUT: Rex barks {count} times.\nRex naps {count} times." for count in range(2, 5))
    links = {"editor": models[0], "vlm": models[1], "renderer": models[2], "renderers": named[0]}
    story = graph.add("WorldStateStory", **links, **SMALL, script=script, folder="passes")
    saved = graph.add("SaveVideo", video=story[0])

    story.inputs["directions"] = "1: renderer = slow"
    error = server.run(graph.api(), succeed=False).error
    assert "Choose from: default, fast" in error and "Story Renderer" in error

    story.inputs["directions"] = "1: renderer = fast\n5: renderer = fast"
    run = server.run(graph.api())
    assert models_in_turn(server, "story") == ["editor", "vlm", "other", "renderer", "vlm", "renderer", "vlm"]
    assert "Model changes: 7." in run.text(story)  # The reasoner came first, and is not logged.
    assert read_header(server.saved(run, saved)).fps == 16


def test_the_scenes_of_an_episode_are_filmed_side_by_side(server, graph):
    models = graph.add("TestLoggedModels", label="episode")
    game = graph.add("WorldStateLoadGame", world=graph.add("WorldStateTypeWorld", text=HOUSE)[0])
    links = {"game": game[0], "editor": models[0], "vlm": models[1], "renderer": models[2]}
    episode = graph.add("WorldStatePlayEpisode", **links, **SMALL, actions="leave\nenter\nleave")
    graph.add("SaveVideo", video=episode[0])
    assert "Model changes: 3." in server.run(graph.api()).text(episode)
    assert models_in_turn(server, "episode") == ["editor", "vlm", "renderer", "vlm"]
