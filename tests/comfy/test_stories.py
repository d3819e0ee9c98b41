"""Stories on a real server."""

import numpy as np

from support.comfy import api_form, node_of, with_scripted_reasoner
from support.pictures import GREEN, flat, room
from worldstate.media.images import write_png
from worldstate.media.sound import has_sound, sound_from_samples
from worldstate.media.video import read_header, write_video
from worldstate.story.board import Storyboard


def add_story(graph, **inputs):
    """Adds a Story node that loads no model, and makes a very small film."""
    models, reasoner = graph.add("WorldStateDraftModels"), graph.add("TestNamer", person="Rex")
    links = {"editor": models[0], "renderer": models[1], "reasoner": reasoner[0]}
    return graph.add("WorldStateStory", **links, length=5, width=160, **inputs)


def test_a_storyboard_is_approved_and_then_filmed(server):
    board, story = api_form("storyboard_draft"), api_form("story_draft")
    for prompt in (board, story):
        with_scripted_reasoner(prompt)
        prompt[node_of(prompt, "WorldStateLoadVLM")]["inputs"]["model"] = "vlm/tiny"
        prompt[node_of(prompt, "WorldStateStory")]["inputs"] |= {"length": 9, "width": 320}
    folder = server.output / "worldstate" / "story_draft"
    assert server.saved(server.run(board), node_of(board, "PreviewImage")).is_file()
    planned = Storyboard.read(folder / "story.json")
    assert not list(planned.clips())
    story[node_of(story, "WorldStateStory")]["inputs"] |= {"directions": "all: approve", "seed": 5}
    run = server.run(story)
    assert read_header(server.saved(run, node_of(story, "SaveVideo"))).length == 4 * 8 + 1 + 2
    assert [shot.keyframes for shot in Storyboard.read(folder / "story.json").shots] == [
        shot.keyframes for shot in planned.shots
    ]
    assert server.run(story).executed == set()


def test_a_story_takes_a_reference_and_a_first_clip_with_its_sound(server, graph, cache):
    write_video(server.input / "first.mp4", [room()] * 9, 16, sound=sound_from_samples(np.ones((1, 4000)) / 2, 8000))
    write_png(server.input / "rex.png", flat(GREEN))
    picture = graph.add("LoadImage", image="rex.png")
    inputs = {
        "cast": graph.add("WorldStateStoryReference", image=picture[0], name="Rex")[0],
        "first_clip": graph.add("LoadVideo", file="first.mp4")[0],
    }
    story = add_story(graph, script="The room is quiet.\nCUT: Rex barks.", folder="own", **inputs)
    saved = graph.add("SaveVideo", video=story[0])
    film = server.saved(server.run(graph.api()), saved)
    assert has_sound(film) and read_header(film).length == 9 + 4 + 5
    assert Storyboard.read(server.output / "own" / "story.json").shots[1].first_references == {
        "rex": cache.put(flat(GREEN))
    }
    story.inputs["directions"] = "1: end = ../user/secret.png"
    assert "leads outside the input folder" in server.run(graph.api(), succeed=False).error


def test_directions_follow_their_shots_and_a_clip_of_your_own_is_a_shot(server, graph):
    write_video(server.input / "mine.mp4", [room()] * 3, 16)
    script = "The room is quiet.\nCUT: Rex barks."
    story = add_story(graph, script=script, directions="2: clip = mine.mp4", folder="directed")
    graph.add("SaveVideo", video=story[0])
    server.run(graph.api())
    story.inputs["script"] = "The room is quiet.\nThe room is quiet.\nCUT: Rex barks."
    server.run(graph.api())
    board = Storyboard.read(server.output / "directed" / "story.json")
    assert [shot.chosen for shot in board.shots] == [None, None, 1] and "now directs shot 3" in board.notes[0]
    story.inputs["directions"] = "1: clip = ../user/secret.mp4"
    assert "leads outside the input folder" in server.run(graph.api(), succeed=False).error


def test_a_story_is_made_again_once_another_has_used_its_folder(server, graph):
    first = add_story(graph, script="A moth flies.\nIt lands.", folder="shared")
    export = graph.add("WorldStateExportFilm", story=first[3], out="shared_export")
    alone = graph.api()
    assert "9 frames" in server.run(alone).text(export)
    second = add_story(graph, script="A bell rings.", folder="shared")
    graph.add("PreviewImage", images=second[1])
    assert "Another Story node has the folder 'shared' too" in server.run(graph.api()).text(second)
    alone[str(export.id)]["inputs"]["size"] = "32x32"
    run = server.run(alone)
    assert "9 frames" in run.text(export) and "Another" not in run.text(first)
    assert server.run(alone).executed == set()
