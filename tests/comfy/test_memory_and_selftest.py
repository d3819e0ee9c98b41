"""Tests, on a real server, how the pack shares ComfyUI's memory, and the Self-Test node."""

import json
import re
import shutil

import pytest

from support.recipe_nodes import wan
from worldstate.backends.catalogue import catalogue


@pytest.fixture
def stand_in(server, inside_server):
    """Returns a function that applies one of the test pack's patches to the server, until the test ends."""
    if not (server.base / "models" / "loras" / "wan.safetensors").exists():
        inside_server("weights")
    (server.output / "probe.jsonl").unlink(missing_ok=True)
    yield lambda name: inside_server(f"patch {name}")
    inside_server("unpatch")


def logged(server):
    return [json.loads(line) for line in (server.output / "probe.jsonl").read_text().splitlines()]


def add_judge(graph, vlm, question):
    video = graph.add("CreateVideo", images=graph.add("EmptyImage", width=64, height=64, color=0x123456)[0])
    reasoner = graph.add("TestOpener")[0]
    return graph.add("WorldStateJudge", vlm=vlm[0], reasoner=reasoner, video=video[0], questions=question)


def test_cores_clean_up_follows_each_inner_node_and_each_generation(comfyui, server, graph, stand_in):
    stand_in("dynamic_vram")
    first = graph.add("EmptyImage", width=64, height=64, color=0x654321)[0]
    clip = graph.add("WorldStateRender", renderer=wan(graph)[0], first_frame=first, prompt="tidy", width=64, length=5)
    graph.add("PreviewImage", images=clip[1])
    talker = graph.add("TestTalker", replies='["Perhaps", "Yes."]')
    add_judge(graph, graph.add("WorldStateEncoderVLM", clip=talker[0]), "Is it tidy?")
    server.run(graph.api())

    entries = logged(server)
    letters = {"inner node": "N", "generate": "G", "clean-up": "c"}
    sequence = "".join(letters.get(entry["kind"], "w") for entry in entries)
    assert re.fullmatch("(Nw*cccc|wGcccc)+", sequence), "All of a model's work must come before its clean-up."
    inner_nodes = [entry["name"] for entry in entries if entry["kind"] == "inner node"]
    assert inner_nodes.count("KSamplerAdvanced") == sequence.count("G") == 2

    # The calls must be those that this ComfyUI makes after a node of its own, and one that only newer ones make.
    block = re.search(r"finally:\s+if [\w.]+aimdo_enabled:(.+?)\n\n", (comfyui / "execution.py").read_text(), re.DOTALL)
    cores_calls = set(re.findall(r"(\w+)\(\)", block[1])) - {"analyze"}
    our_calls = {entry["name"] for entry in entries if entry["kind"] == "clean-up"}
    assert our_calls == cores_calls | {"cleanup_ephemeral_models"}


def test_an_evicted_vlm_stays_in_ram_only_if_there_is_room(server, graph, inside_server, stand_in):
    judge = add_judge(graph, graph.add("WorldStateLoadVLM", model="vlm/tiny"), "")
    for ram, is_held in [("short_ram", False), ("ample_ram", True)]:
        stand_in(ram)
        judge.inputs["questions"] = f"Is there {ram}?"
        server.run(graph.api())
        assert inside_server("squeeze", graph.api())[0] == {"counted": 0, "held": is_held}
        inside_server("unpatch", graph.api())


@pytest.fixture
def vace_files(server, stand_in):
    """Puts small weights under the names of the light preset's renderer, in subfolders."""
    stand_in("clip_loader")
    models = server.base / "models"
    sources = {"model": "diffusion_models/vace", "vae": "vae/wan", "clip": "vae/wan"}
    files = catalogue().model("wan2.1-vace-1.3b").files
    for file in files:
        (models / file.folder / "mine").mkdir(parents=True)
        shutil.copy(models / f"{sources[file.role]}.safetensors", models / file.folder / "mine" / file.name)
    yield
    for file in files:
        shutil.rmtree(models / file.folder / "mine")


def test_the_selftest_loads_a_presets_files_and_goes_on_without_those_that_are_missing(server, graph, vace_files):
    vlm = graph.add("WorldStateEncoderVLM", clip=graph.add("TestTalker", replies=json.dumps(["No."] * 99))[0])
    connected = {"vlm": vlm[0], "reasoner": graph.add("TestOpener")[0]}
    node = graph.add("WorldStateSelfTest", preset="light", width=96, height=64, length=5, **connected)
    run = server.run(graph.api())

    folder = server.output / re.search(r"Saved in (\S+),", run.text(node))[1]
    report = json.loads((folder / "selftest.json").read_text())
    stages = {stage["name"]: stage for stage in report["stages"]}
    statuses = [stages[name]["status"] for name in ("parse", "update", "edit", "render", "judge", "admit")]
    assert statuses == ["fail", "pass", "fail", "pass", "pass", "pass"], run.text(node)
    assert "flux-2-klein-4b-fp8.safetensors" in stages["edit"]["error"]
    assert "frames of 96 by 64" in stages["render"]["result"]
    assert "the renderer's clip" in stages["judge"]["result"]
    assert report["versions"]["comfyui"] == server.request("/system_stats")["system"]["comfyui_version"]
    assert server.saved(run, node).is_file() and server.base.name not in run.text(node)

    # The connected VLM is asked again, and not its cache.
    generations = sum(entry["kind"] == "generate" for entry in logged(server))
    node.inputs["preset"] = "draft"
    assert "draft storyboard" in server.run(graph.api()).text(node)
    assert sum(entry["kind"] == "generate" for entry in logged(server)) > 1.9 * generations
