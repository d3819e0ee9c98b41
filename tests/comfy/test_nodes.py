"""The nodes on a real server."""

import json
import subprocess

import pytest

from support.chat_server import chat_server, completion_response
from support.comfy import PACK, python_of
from support.pictures import BLUE, GREEN, RED, flat, mean_colour, nearest, room
from support.scripted import shut_box
from worldstate.media.images import read_image
from worldstate.media.video import write_video

RELEASED = PACK / "tests" / "fixtures" / "released_nodes.json"

LIST_NEW_IMPORTS = """
import asyncio, importlib.util, sys
sys.argv = ["main.py", "--cpu"]
import comfy.options
comfy.options.enable_args_parsing()
import utils, server, nodes
before = set(sys.modules)
spec = importlib.util.spec_from_file_location("pack", {init!r})
pack = sys.modules["pack"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(pack)
for node in asyncio.run(asyncio.run(pack.comfy_entrypoint()).get_node_list()):
    node.INPUT_TYPES()
print(" ".join(set(sys.modules) - before))
"""


def test_the_pack_loads_no_heavy_library_that_core_has_not(comfyui):
    script = LIST_NEW_IMPORTS.format(init=str(PACK / "__init__.py"))
    done = subprocess.run([python_of(comfyui), "-c", script], cwd=comfyui, capture_output=True, text=True, check=False)
    added = {name.partition(".")[0] for name in done.stdout.splitlines()[-1].split()} if done.stdout else set()
    assert "pack" in added, done.stderr
    assert not added & {"transformers", "diffusers", "llguidance", "peft", "cv2"}


def worldstate_nodes(schemas):
    return {name: schema for name, schema in schemas.items() if name.startswith("WorldState")}


def test_released_nodes_keep_their_ids_inputs_and_outputs_in_order(schemas):
    for name, released in json.loads(RELEASED.read_text()).items():
        order = schemas[name]["input_order"]
        assert order.get("required", []) == released["required"], name
        assert order.get("optional", [])[: len(released["optional"])] == released["optional"], name
        assert schemas[name]["output_name"][: len(released["outputs"])] == released["outputs"], name


def test_every_input_has_a_tooltip(schemas):
    inputs = []
    for node, schema in worldstate_nodes(schemas).items():
        for kind in ("required", "optional"):
            inputs += [(node, name, spec) for name, spec in schema["input"].get(kind, {}).items()]
    assert inputs
    assert [(node, name) for node, name, spec in inputs if not spec[1].get("tooltip")] == []


def loaded_box(server, graph, cache):
    """Adds a Load State node whose state has a green apple shut in a box."""
    shut_box(cache, flat(RED), {"apple": flat(GREEN)}).save(server.input / "shut.json", cache)
    return graph.add("WorldStateLoadState", folder="input", name="shut")


def test_a_state_is_corrected_saved_and_loaded_again(server, graph, cache):
    state = graph.add(
        "WorldStateCorrectState", state=loaded_box(server, graph, cache)[0], corrections="apple.count = 3"
    )
    graph.add("WorldStateSaveState", state=state[0], name="kept/\u00e9tat")
    server.run(graph.api())
    state.inputs["corrections"] = "apple.count = 4"
    server.run(graph.api())

    graph.groups[0][1].clear()
    loader = graph.add("WorldStateLoadState", name="kept/\u00e9tat")
    view = graph.add("WorldStateViewState", state=loader[0])
    pictures = graph.add("PreviewImage", images=view[1])
    run = server.run(graph.api())
    assert "count 4" in run.text(view)
    assert len(run.outputs[str(pictures.id)]["images"]) == 2
    loader.inputs["name"] = "kept\\\u00e9tat_00001.json"
    assert "count 3" in server.run(graph.api()).text(view)


@pytest.mark.parametrize("name", ["../user/state", "/tmp/state", "C:\\state", "a/../../state"])
def test_names_cannot_leave_comfyuis_folders(server, graph, cache, name):
    graph.add("WorldStateSaveState", state=loaded_box(server, graph, cache)[0], name=name)
    assert "leads outside the output folder" in server.run(graph.api(), succeed=False).error
    graph.nodes[0].inputs["name"] = name
    assert "leads outside the input folder" in server.run(graph.api(), succeed=False).error


def test_other_nodes_can_stand_in_for_the_editor_and_renderer(server, graph, cache):
    vlm = graph.add("WorldStateLoadVLM", model="vlm/tiny")
    models = {"vlm": vlm[0], "reasoner": graph.add("TestOpener")[0]}
    reveal = graph.add("WorldStateUpdate", state=loaded_box(server, graph, cache)[0], prompt="Open the box.", **models)
    plain = graph.add("WorldStateUnpack", transition=reveal[0])
    clip = graph.add("WorldStateRepack", images=graph.add("ImageBatch", image1=plain[0], image2=plain[3])[0])
    typed = "state at end: What colour is it? [red | green] = green @reference"
    verdict = graph.add("WorldStateJudge", vlm=vlm[0], video=clip[0], questions=typed, references=plain[3])
    state = graph.add("WorldStateAdmit", transition=reveal[0], last_frame=clip[1], verdict=verdict[0])
    view = graph.add("WorldStateViewState", state=state[0])
    last = graph.add("SaveImage", images=graph.add("ImageFromBatch", image=view[1])[0])
    instruction = graph.add("PreviewAny", source=plain[2])
    run = server.run(graph.api())
    assert "Picture 2 shows the apple" in run.text(instruction)
    assert "p(green) = " in run.text(verdict)
    assert run.text(view).startswith("Turn 2")
    assert read_image(server.saved(run, last)).getpixel((5, 5)) == GREEN


@pytest.mark.parametrize(("route", "colour"), [("file", "blue"), ("trimmed", "green"), ("in memory", "blue")])
def test_parse_ends_on_the_true_last_frame_of_any_video(server, graph, route, colour):
    write_video(server.input / "rgb.mp4", [flat(c) for c in (RED, GREEN, BLUE) for _ in range(8)], 8)
    first = graph.add("LoadVideo", file="rgb.mp4")
    second = first
    if route == "trimmed":
        second = graph.add("Video Slice", video=first[0], start_time=0.5, duration=1.5)
    elif route == "in memory":
        second = graph.add("CreateVideo", images=graph.add("GetVideoComponents", video=first[0])[0])
    models = {"vlm": graph.add("WorldStateLoadVLM", model="vlm/tiny")[0], "reasoner": graph.add("TestOpener")[0]}
    state = graph.add("WorldStateParse", **models, video=first[0], video_2=second[0], prompt="one\ntwo", frames=2)
    view = graph.add("WorldStateViewState", state=state[0])
    last = graph.add("SaveImage", images=graph.add("ImageFromBatch", image=view[1])[0])
    run = server.run(graph.api())
    assert run.text(view).startswith("Turn 2")
    assert nearest(mean_colour(read_image(server.saved(run, last)))) == colour


def judge_file(graph, name, **vlm):
    """Adds a Judge node that asks one question about a video in the input folder."""
    model = graph.add("WorldStateLoadVLM", **vlm)
    video = graph.add("LoadVideo", file=name)
    reasoner = graph.add("TestOpener")
    return graph.add("WorldStateJudge", vlm=model[0], video=video[0], questions="Is it?", reasoner=reasoner[0])


def test_the_judge_node_fails_a_clip_that_cuts(server, graph):
    write_video(server.input / "cut.mp4", [room(0)] * 6 + [room(7).rotate(180)] * 6, 8)
    judge = judge_file(graph, "cut.mp4", model="vlm/tiny")
    assert "It cuts at frame 6" in server.run(graph.api()).text(judge)


def test_load_reasoner_takes_a_folder_or_a_profile_in_place_of_the_vlms_own(server, graph, cache):
    reasoner = graph.add("WorldStateLoadReasoner", model="vlm/tiny")
    models = {"vlm": graph.add("WorldStateLoadVLM", model="vlm/tiny")[0], "reasoner": reasoner[0]}
    update = graph.add("WorldStateUpdate", state=loaded_box(server, graph, cache)[0], prompt="Lid off.", **models)
    graph.add("PreviewAny", source=graph.add("WorldStateUnpack", transition=update[0])[2])
    assert "tiny reads its examples" in server.run(graph.api()).texts

    reasoner.inputs["profile"] = "mock"
    with chat_server(lambda body: completion_response("The box is opened."), server.base / "profiles.toml") as seen:
        assert "the apple inside the box" in server.run(graph.api()).text(update)
    assert "Lid off." in json.dumps(seen[0])


def test_a_bad_video_or_missing_model_gives_one_message(server, graph, tmp_path):
    (server.input / "broken.mp4").write_bytes(b"not a video" * 100)
    judge_file(graph, "broken.mp4", model="vlm/tiny")
    assert "broken.mp4: cannot be decoded as video" in server.run(graph.api(), succeed=False).error
    graph.nodes[0].inputs["model"] = "qwen3.5-9b"
    assert "Download Models node" in server.run(graph.api(), succeed=False).error


def test_cancel_stops_the_real_vlm_within_the_frame_it_is_reading(server, graph):
    write_video(server.input / "long.mp4", [room(seed) for seed in range(32)], 8)
    judge = judge_file(graph, "long.mp4", model="smolvlm2-500m")
    judge.inputs["frames"] = 32

    def cancel(text):
        if text == "Reading frames":
            server.request("/interrupt", {})

    run = server.run(graph.api(), cancel, succeed=False)
    assert run.of("execution_interrupted") and not run.error
    assert [data["value"] for data in run.of("progress") if data["max"] == 32] in ([], [0])


def test_core_evicts_the_vlm_whole_and_it_comes_back(server, graph, inside_server):
    write_video(server.input / "evict.mp4", [room(), room(1)], 8)
    server.free()
    judge = judge_file(graph, "evict.mp4", model="vlm/tiny", quantization="4-bit")
    if "needs bitsandbytes" in (server.run(graph.api(), succeed=False).error or ""):
        pytest.skip("this ComfyUI has no bitsandbytes; on a CPU only a quantised VLM shows that it was evicted")
    (loaded,) = inside_server("look", graph.api())
    assert loaded["counted"] > 0 and loaded["held"]
    assert inside_server("squeeze", graph.api()) == [{"counted": 0, "held": False}]
    judge.inputs["questions"] = "Is it now?"
    assert "Is it now?" in server.run(graph.api()).text(judge)
    assert inside_server("look", graph.api()) == [loaded]
