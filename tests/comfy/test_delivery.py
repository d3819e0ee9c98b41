"""Exporting a story on a real server."""

import numpy as np
import opentimelineio as otio

from support.comfy import api_form, node_of, with_scripted_reasoner
from support.pictures import room
from worldstate.media.sound import has_sound, sound_from_samples
from worldstate.media.video import read_header, write_video


def test_shots_go_through_core_nodes_and_are_joined_again(server, graph):
    write_video(server.input / "tune.mp4", [room()] * 8, 16, sound=sound_from_samples(np.ones((1, 4000)) / 4, 8000))
    prompt = with_scripted_reasoner(api_form("story_export_draft"))
    story, export = node_of(prompt, "WorldStateStory"), node_of(prompt, "WorldStateExportFilm")
    script = "The room is quiet.\nCUT: Rex barks."
    prompt[story]["inputs"] |= {"script": script, "length": 5, "width": 160, "height": 96, "folder": "to_export"}
    prompt[node_of(prompt, "WorldStateLoadVLM")]["inputs"]["model"] = "vlm/tiny"
    prompt["music"] = {"class_type": "LoadAudio", "inputs": {"audio": "tune.mp4"}}
    prompt[export]["inputs"] |= {"music": ["music", 0], "fps": 32}
    film = server.saved(server.run(prompt), export)
    assert read_header(film) == ((240, 144), 32, 20, True) and has_sound(film)
    assert otio.adapters.read_from_file(str(film.with_name("timeline.otio"))).duration().value == 20
    assert server.run(prompt).executed == set()
    film.unlink()
    assert server.run(prompt).executed == {export} and film.is_file()

    for name, value, words in [("size", "huge", "not a size"), ("out", "../user", "leads outside")]:
        changed = {**prompt[export], "inputs": {**prompt[export]["inputs"], name: value}}
        assert words in str(server.request("/prompt", {"prompt": {**prompt, export: changed}})["node_errors"])

    # A long film is processed a few shots at a time, through files.
    shots = graph.add("WorldStateStoryShots", story="to_export", first=2)
    graph.add("SaveVideo", video=shots[0], filename_prefix=shots[1], codec="auto")
    server.run(graph.api())
    joined = graph.add("WorldStateExportFilm", story="to_export", shots_folder="to_export/processed")
    assert "are as filmed: 1." in server.run(graph.api()).text(joined)
    joined.inputs |= {"shots": shots[0], "shots_folder": ""}
    assert "has 2 shots, and the list of shots has 1" in server.run(graph.api(), succeed=False).error
