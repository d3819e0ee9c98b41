"""Runs the editors' recipes on a real server, to see which words and pictures reach each model."""

import pytest

from support.comfy_templates import template_nodes
from support.pictures import GREEN, flat, nearest
from support.probe import run_logged
from support.recipe_nodes import clip_and_vae, diffusion_model, klein
from support.scripted import shut_box
from worldstate.media.images import write_png
from worldstate.story.board import Storyboard

QWEN_21_ENCODER = "TextEncodeQwenImage21"


@pytest.fixture(scope="module", autouse=True)
def weights(inside_server):
    inside_server("weights")


@pytest.fixture
def older_core(schemas):
    if QWEN_21_ENCODER in schemas:
        pytest.skip("this ComfyUI has Qwen-Image-2.1 itself, for which the tests have no small model")


@pytest.fixture
def newer_core(older_core, inside_server):
    inside_server("newer core")
    yield
    inside_server("own core")


def qwen_21(graph):
    model = diffusion_model(graph, "qwen")
    encoders = clip_and_vae(graph, "wan", 3584)
    return graph.add("WorldStateQwenImage21Editor", model=model, megapixels=0.01, steps=1, **encoders)


def run_and_read_log(server, graph):
    """Runs the graph, and returns the test pack's log entries for texts, encoded pictures and sampling steps."""
    _, seen = run_logged(server, graph)
    return seen.text, seen.encode, seen.step


def add_reveal(server, graph, cache, count):
    """Adds the nodes that open a box of `count` things. The frame's red is 0, and theirs are 20, 40 and so on."""
    things = {f"thing{chr(97 + index)}": flat((20 * (index + 1), 0, 0), (64, 64)) for index in range(count)}
    shut_box(cache, flat((0, 0, 0), (96, 64)), things).save(server.input / f"box_of_{count}.json", cache)
    state = graph.add("WorldStateLoadState", folder="input", name=f"box_of_{count}.json")
    models = {"vlm": graph.add("WorldStateLoadVLM", model="vlm/tiny")[0], "reasoner": graph.add("TestOpener")[0]}
    return graph.add("WorldStateUpdate", state=state[0], prompt="The box opens.", **models)[0]


def test_qwen_21_gets_ten_pictures_in_order_and_a_second_prompt_encodes_none_again(server, graph, cache, newer_core):
    edit = graph.add(
        "WorldStateEdit", editor=qwen_21(graph)[0], transition=add_reveal(server, graph, cache, 11), edit_attempts=1
    )
    graph.add("PreviewImage", images=edit[0])
    (prompt, negative), encoded, (step,) = run_and_read_log(server, graph)
    reds = list(range(0, 200, 20))
    assert [round(colour[0]) for colour in prompt["images"]] == reds
    assert [round(entry["frames"][0][0]) for entry in encoded] == reds
    assert prompt["text"].startswith("Edit <image1> to") and negative["text"] == ""
    assert prompt["text"].endswith("<image10> shows the thingi to copy exactly.")
    assert step["shape"] == step["references"][0] and len(step["references"]) == 10

    edit.inputs["transition"] = add_reveal(server, graph, cache, 1)
    (prompt, _), encoded, (step,) = run_and_read_log(server, graph)
    assert (len(prompt["images"]), len(step["references"]), encoded) == (2, 2, [])


def test_unpack_words_the_instruction_for_the_users_own_editor(server, graph, cache):
    unpack = graph.add("WorldStateUnpack", transition=add_reveal(server, graph, cache, 1), picture_name="image 1")
    shown = graph.add("PreviewAny", source=unpack[2])
    instruction = server.run(graph.api()).text(shown)
    assert instruction.startswith("Edit image 1 to") and instruction.endswith(
        "image 2 shows the thinga to copy exactly."
    )


def test_the_stand_in_for_qwen_21s_encoder_has_the_sockets_of_the_published_one(server, newer_core):
    (published,) = [
        node for node in template_nodes("image_qwen_image_2_1_image_edit") if node["type"] == QWEN_21_ENCODER
    ]
    schema = server.request(f"/object_info/{QWEN_21_ENCODER}")[QWEN_21_ENCODER]
    inputs = {**schema["input"]["required"], **schema["input"]["optional"]}
    slots = {f"images.{name}" for name in inputs.pop("images")[1]["template"]["names"]}
    published_inputs = {socket["name"] for socket in published["inputs"]}
    assert published_inputs - slots == set(inputs)
    assert {f"images.image_{number}" for number in range(1, 11)} <= published_inputs
    assert [socket["name"] for socket in published["outputs"]] == schema["output_name"]


def test_on_an_older_comfyui_qwen_21_is_refused_before_anything_is_loaded(server, graph, schemas, older_core):
    editor = qwen_21(graph)
    graph.add("PreviewAny", source=editor[0])
    (error,) = server.request("/prompt", {"prompt": graph.api()})["node_errors"][str(editor.id)]["errors"]
    assert "needs ComfyUI 0.37 or newer" in error["details"]
    assert "non-commercial" in schemas[editor.kind]["description"]


@pytest.mark.parametrize(("add_editor", "name"), [(klein, "image 1"), (qwen_21, "<image1>")])
def test_a_storys_first_frame_is_painted_from_text_and_its_references_alone(server, graph, request, add_editor, name):
    if add_editor is qwen_21:
        request.getfixturevalue("newer_core")
    write_png(server.input / "green_rex.png", flat(GREEN, (64, 96)))
    cast = graph.add("WorldStateStoryReference", image=graph.add("LoadImage", image="green_rex.png")[0], name="Rex")
    folder = f"from_text_{add_editor.__name__}"
    links = {"editor": add_editor(graph)[0], "reasoner": graph.add("TestNamer", person="Rex")[0], "cast": cast[0]}
    story = graph.add("WorldStateStory", script="Rex barks.", folder=folder, width=160, edit_attempts=1, **links)
    graph.add("PreviewAny", source=story[1])
    texts, encoded, steps = run_and_read_log(server, graph)
    assert texts[0]["text"].startswith("A frame of a film.")
    assert texts[0]["text"].endswith(f"{name} shows Rex to copy exactly.")
    assert nearest(encoded[0]["frames"][0]) == "green"
    (height, width), ((reference_height, reference_width),) = steps[0]["shape"], steps[0]["references"]
    assert width > height and reference_width < reference_height
    (shot,) = Storyboard.read(server.output / folder / "story.json").shots
    assert shot.edit_instruction.startswith(f"Edit {name} to")
    assert shot.edit_instruction in [entry["text"] for entry in texts]
