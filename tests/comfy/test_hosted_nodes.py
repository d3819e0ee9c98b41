"""The nodes of the hosted editor and renderer, on a real server and against the mock service."""

import json

from support.comfy import node_of
from support.dashscope import KEY, dashscope_server
from support.workflows import small_api_form
from worldstate.media.marks import is_storyboard
from worldstate.media.video import read_frames


def test_a_workflow_that_names_only_profiles_gets_real_pictures_and_pays_once(server):
    prompt = small_api_form("stateagent_draft")
    shot = prompt[node_of(prompt, "WorldStateContinue")]["inputs"]
    shot.update(editor=["editor", 0], renderer=["renderer", 0], edit_attempts=1, render_attempts=1)
    prompt["editor"] = {"class_type": "WorldStateProfileEditor", "inputs": {"profile": "image"}}
    prompt["renderer"] = {"class_type": "WorldStateProfileRenderer", "inputs": {"profile": " video "}}
    texts = []
    with dashscope_server(server.base / "profiles.toml") as service:
        run = server.run(prompt, on_text=texts.append)
        (server.base / "profiles.toml").touch()
        assert node_of(prompt, "WorldStateContinue") in server.run(prompt).executed
    assert (len(service.pictures), len(service.clips)) == (1, 1)
    assert any("Paid calls to come: 1 picture" in text for text in texts)
    *_, last_frame = read_frames(server.saved(run, node_of(prompt, "SaveVideo")))
    assert not is_storyboard(last_frame)
    everything = json.dumps(server.request("/history")) + (server.base / "server.log").read_text()
    assert KEY not in everything and service.url not in everything
