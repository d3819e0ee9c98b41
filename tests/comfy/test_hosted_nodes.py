"""The nodes of the hosted editor and renderer, on a real server and against the mock service."""

import json

from support.comfy import node_of
from support.dashscope import KEY, dashscope_server
from support.workflows import small_api_form
from worldstate.batch.workers.server_errors import error_from_server
from worldstate.errors import ServiceFault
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


def test_a_single_stage_counts_its_paid_call_and_its_error_keeps_its_kind(server):
    prompt = small_api_form("stateagent_stages_draft")
    prompt[node_of(prompt, "WorldStateEdit")]["inputs"].update(editor=["editor", 0], edit_attempts=1, seed=18)
    prompt[node_of(prompt, "WorldStateRender")]["inputs"].update(renderer=["renderer", 0])
    prompt["editor"] = {"class_type": "WorldStateProfileEditor", "inputs": {"profile": "image"}}
    prompt["renderer"] = {"class_type": "WorldStateProfileRenderer", "inputs": {"profile": "video"}}
    with dashscope_server(server.base / "profiles.toml") as service:
        service.outcome = lambda task: {} if task.is_picture else {"task_status": "FAILED", "code": "InternalError"}
        run = server.run(prompt, succeed=False)
    counts = [text.partition(" from ")[0] for text in run.texts if text.startswith("Paid calls")]
    assert counts == ["Paid calls to come: 1 picture", "Paid calls to come: 1 clip"] and len(service.tasks) == 2
    (failure,) = run.of("execution_error")
    assert isinstance(error_from_server("", failure["exception_type"]), ServiceFault)
