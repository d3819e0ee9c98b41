"""Checks the shipped workflows against their source, and runs them on a real server."""

import json
import re

import pytest

from support.comfy import PACK, api_form, node_of
from support.workflows import CLIP_LENGTH, small_api_form
from worldstate.backends.catalogue import catalogue
from worldstate.media import sample
from worldstate.media.files import write_text
from worldstate.media.marks import is_storyboard
from worldstate.media.video import read_frames
from worldstate.state.state import State
from worldstate.workflows.source.gallery import GALLERY
from worldstate.workflows.source.help import help_pages
from worldstate.workflows.source.templates import build

FOLDER = PACK / "workflows"


def write_generated_files(workflow_files, pages, thumbnails):
    """Writes what `make workflows` makes, and removes what it no longer makes. Only a missing thumbnail is drawn."""
    for path in {*FOLDER.rglob("*.json"), *FOLDER.rglob("*.jpg")} - {*workflow_files, *thumbnails}:
        path.unlink()
    for path, content in workflow_files.items():
        write_text(path, json.dumps(content, indent=1) + "\n")
    for path, text in pages.items():
        write_text(path, text)
    for path, template in thumbnails.items():
        if not path.exists():
            template.thumbnail().save(path, quality=90)


def test_the_files_match_their_source(schemas, request):
    workflows = build(schemas)
    pages = {PACK / "web" / "docs" / f"{node_id}.md": text for node_id, text in help_pages(schemas, workflows).items()}
    thumbnails = {FOLDER / f"{template.title}.jpg": template for template in GALLERY.values()}
    expected = {}
    for workflow in workflows:
        expected[FOLDER / workflow.editor_file] = workflow.graph.editor()
        expected[FOLDER / "api" / f"{workflow.name}.json"] = workflow.graph.api()
    if request.config.getoption("--update-workflows"):
        write_generated_files(expected, pages, thumbnails)
    assert {path: path.read_text("utf-8") for path in (PACK / "web" / "docs").iterdir()} == pages, "run: make workflows"
    assert set(FOLDER.rglob("*.jpg")) == set(thumbnails), "run: make workflows"
    assert {path: json.loads(path.read_text()) for path in FOLDER.rglob("*.json")} == expected, "run: make workflows"


def test_save_video_is_given_the_codec_that_the_oldest_comfyui_requires():
    nodes = [node for path in (FOLDER / "api").glob("*.json") for node in json.loads(path.read_text()).values()]
    assert {node["inputs"].get("codec") for node in nodes if node["class_type"] == "SaveVideo"} == {"auto"}


def test_the_server_lists_the_gallery_under_titles_that_sort_and_suit_a_url_and_windows(server):
    listed = server.request("/workflow_templates")["ComfyUI-WorldState"]
    assert sorted(listed) == [template.title for template in GALLERY.values()]
    assert [title for title in listed if not re.fullmatch(r"\d\d( [A-Za-z]+)+", title)] == []


@pytest.mark.parametrize("path", sorted((FOLDER / "api").glob("*.json")), ids=lambda path: path.stem)
def test_only_the_model_files_keep_a_workflow_from_running(server, path):
    prompt = json.loads(path.read_text())
    files = {file.name for model in catalogue().models.values() for file in model.files}
    named = {value for node in prompt.values() for value in node["inputs"].values() if str(value) in files}
    prompt["broken"] = {"class_type": "PreviewImage", "inputs": {}}
    if named:
        errors = server.request("/prompt", {"prompt": prompt})["node_errors"]
        del errors["broken"]
        # This node refuses a ComfyUI that is too old for its model.
        errors = {key: node for key, node in errors.items() if node["class_type"] != "WorldStateQwenImage21Editor"}
        assert {error["extra_info"]["received_value"] for node in errors.values() for error in node["errors"]} == named
    else:
        assert path.stem.endswith(("draft", "setup", "selftest", "memory_score"))


@pytest.mark.parametrize("name", ["stateagent_draft", "stateagent_stages_draft"])
def test_a_draft_workflow_makes_a_video_and_queuing_again_reruns_nothing(server, smollm, name):
    prompt = api_form(name)
    run = server.run(prompt)
    frames = list(read_frames(server.saved(run, node_of(prompt, "SaveVideo"))))
    assert (len(frames), frames[0].size) == (81, (832, 480))
    assert is_storyboard(frames[0]) and is_storyboard(frames[-1])
    assert "inside cardboard_box; hidden" in run.text(node_of(prompt, "WorldStateParse"))

    saved = server.output / run.text(node_of(prompt, "WorldStateSaveState")).removeprefix("Saved as ")
    state = State.read(saved)
    assert state.entity("red ball").visible
    assert "draft" in state.notes[-1]
    assert server.run(prompt).executed == set()


def test_shot_after_shot_joins_every_shot_and_a_change_keeps_the_shots_before_it(server):
    prompt = small_api_form("shots_draft")
    shots = [key for key, node in prompt.items() if node["class_type"] == "WorldStateContinue"]
    updates = [prompt[shot]["inputs"]["transition"][0] for shot in shots]
    assert [prompt[update]["inputs"]["state"][0] for update in updates[1:]] == shots[:-1]
    run = server.run(prompt)
    film = list(read_frames(server.saved(run, node_of(prompt, "SaveVideo"))))
    history_length = len(list(sample.sample_clip()))
    assert len(shots) == 3 and len(film) == history_length + 3 * (CLIP_LENGTH - 1)
    assert not is_storyboard(film[0]) and is_storyboard(film[-1])

    prompt[updates[-1]]["inputs"]["prompt"] = "The bottle is put in the box."
    assert server.run(prompt).executed & set(shots) == {shots[-1]}


def test_setup_reports_and_waits_for_a_confirmation_that_no_workflow_can_carry(server):
    prompt = api_form("setup")
    download = node_of(prompt, "WorldStateDownloadModels")
    prompt[download]["inputs"]["confirm"] = "yes"
    run = server.run(prompt)
    assert "[problem] flux-2-klein-4b-fp8.safetensors" in run.text(node_of(prompt, "WorldStateDoctor"))
    assert "into 'confirm' and run again" in run.text(download)
    assert not list((server.base / "models").rglob("flux-2*"))
    prompt[download]["inputs"]["name"] = "draft"
    assert node_of(prompt, "WorldStateDoctor") in server.run(prompt).executed
    assert server.run(prompt).text(download) == "Nothing is missing."
