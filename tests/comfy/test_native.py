"""Runs each ComfyUI recipe on a real server, on ComfyUI's own architectures with small random weights."""

import json
import os

import pytest

from support.comfy_templates import KLEIN_TIMESTEPS_96X64, UNI_PC_TIMESTEPS, simple_timesteps
from support.pictures import BLUE, GREEN, RED, YELLOW, flat, nearest
from support.probe import colour_names, run_logged
from support.recipe_nodes import clip_and_vae, diffusion_model, klein, minimax, vace, wan
from support.scripted import shut_box
from worldstate.backends.catalogue import catalogue
from worldstate.media.images import read_image
from worldstate.media.sound import SAMPLE_RATE, read_sound
from worldstate.media.video import read_frames, read_header


@pytest.fixture(scope="module", autouse=True)
def weights(inside_server):
    inside_server("weights")


@pytest.fixture
def run(server, graph):
    """Returns a function that runs the graph. It returns the result, and the test pack's log entries by kind."""
    return lambda: run_logged(server, graph)


def add_render(graph, renderer, end=BLUE, **options):
    """Adds a Render node that runs from red to `end`, and returns the nodes that save its video and last frame."""

    def image(colour):
        return graph.add("EmptyImage", width=150, height=100, color=int.from_bytes(bytes(colour), "big"))[0]

    frames = {"first_frame": image(RED)}
    if end:
        frames["end_frame"] = image(end)
    settings = {"prompt": "a drawer opens", "width": 100, "height": 66, "length": 10, **options}
    clip = graph.add("WorldStateRender", renderer=renderer[0], **frames, **settings)
    return graph.add("SaveVideo", video=clip[0]), graph.add("SaveImage", images=clip[1])


def add_transition(server, graph, cache, boundary_size=(120, 100)):
    """Adds the nodes that open a box with three things in it, and returns the links to the transition and the VLM."""
    things = {"apple": flat(GREEN, (64, 64)), "coin": flat(YELLOW, (64, 64)), "pen": flat(BLUE, (64, 64))}
    shut_box(cache, flat(RED, boundary_size), things).save(server.input / "box.json", cache)
    state = graph.add("WorldStateLoadState", folder="input", name="box.json")
    vlm = graph.add("WorldStateLoadVLM", model="vlm/tiny")
    models = {"vlm": vlm[0], "reasoner": graph.add("TestOpener")[0]}
    return graph.add("WorldStateUpdate", state=state[0], prompt="The box opens.", **models)[0], vlm[0]


def test_each_model_with_comfyui_files_has_the_node_that_its_entry_names(schemas):
    for model in catalogue().models.values():
        if model.files:
            assert schemas[model.node]["output_name"] == [model.kind]


@pytest.mark.parametrize(("settings", "steps", "shift"), [("4-step", 4, 5), ("full", 20, 8)])
def test_wan(server, graph, run, settings, steps, shift):
    video, last = add_render(graph, wan(graph, settings))
    result, seen = run()
    frames = list(read_frames(server.saved(result, video)))
    assert [frame.size for frame in frames] == [read_image(server.saved(result, last)).size] * 9 == [(96, 64)] * 9
    assert seen.text[0]["text"] == "a drawer opens"
    assert [colour_names(entry) for entry in seen.encode] == [["red", *["grey"] * 7, "blue"]]
    calls = list(dict.fromkeys((step["label"], step["timestep"]) for step in seen.step))
    assert [label for label, _ in calls] == ["wan_high"] * (steps // 2) + ["wan_low"] * (steps // 2)
    assert [time for _, time in calls] == pytest.approx(simple_timesteps(steps, shift), abs=0.01)


def test_vace(server, graph, run):
    video, _ = add_render(graph, vace(graph))
    result, seen = run()
    assert len(list(read_frames(server.saved(result, video)))) == 9
    assert [colour_names(entry) for entry in seen.encode] == [["red", *["grey"] * 7, "blue"], ["grey"] * 9]
    times = list(dict.fromkeys(step["timestep"] for step in seen.step))
    assert times == pytest.approx(UNI_PC_TIMESTEPS, abs=0.01)


@pytest.mark.parametrize("renderer", [wan, vace])
def test_first_frame_alone(graph, run, renderer):
    add_render(graph, renderer(graph), end=None)
    assert colour_names(run()[1].encode[0]) == ["red", *["grey"] * 8]


def test_a_kept_clip_is_reused_until_a_model_file_changes(server, graph, run):
    add_render(graph, wan(graph), seed=99)
    assert run()[1].step
    server.free()
    result, seen = run()
    assert len(result.executed) == len(graph.nodes)
    assert not seen.step
    os.utime(server.base / "models" / "loras" / "wan.safetensors", (0, 0))
    server.free()
    assert run()[1].step


def test_qwen(server, graph, run, cache):
    editor = graph.add(
        "WorldStateQwenEditor",
        model=diffusion_model(graph, "qwen"),
        megapixels=0.01,
        **clip_and_vae(graph, "wan", 3584),
    )
    still = graph.add("WorldStateEdit", editor=editor[0], transition=add_transition(server, graph, cache)[0])
    saved = graph.add("SaveImage", images=still[0])
    result, seen = run()
    assert read_image(server.saved(result, saved)).size == (120, 100)
    (text,) = seen.text
    assert [nearest(colour) for colour in text["images"]] == ["red", "green", "yellow"]
    assert "Picture 3 shows the coin" in text["text"] and "Picture 4" not in text["text"]
    assert [colour_names(entry) for entry in seen.encode] == [["red"], ["green"], ["yellow"]]
    assert seen.step[0]["shape"] == seen.step[0]["references"][0]
    assert [step["timestep"] for step in seen.step] == pytest.approx(simple_timesteps(4, 3.1), abs=0.01)


def test_klein(server, graph, run, cache):
    still = graph.add("WorldStateEdit", editor=klein(graph)[0], transition=add_transition(server, graph, cache)[0])
    saved = graph.add("SaveImage", images=still[0])
    schedule = graph.add("PreviewAny", source=graph.add("Flux2Scheduler", steps=4, width=96, height=64)[0])
    result, seen = run()
    assert read_image(server.saved(result, saved)).size == (120, 100)
    assert [colour_names(entry) for entry in seen.encode] == [["red"], ["green"], ["yellow"], ["blue"]]
    assert "image 4 shows the pen" in seen.text[0]["text"] and "Picture" not in seen.text[0]["text"]
    assert seen.step[0]["shape"] == seen.step[0]["references"][0]
    assert len(seen.step) == 4
    sigmas = json.loads(result.text(schedule).removeprefix("tensor(").removesuffix(")"))
    assert [1000 * sigma for sigma in sigmas[:4]] == pytest.approx(KLEIN_TIMESTEPS_96X64, abs=0.1)


def test_continue_retries_with_a_revised_prompt_and_keeps_every_attempt(server, graph, run, cache):
    reveal, vlm = add_transition(server, graph, cache, (121, 100))
    shot = graph.add(
        "WorldStateContinue",
        transition=reveal,
        vlm=vlm,
        reasoner=graph.add("TestOpener")[0],
        editor=klein(graph)[0],
        renderer=wan(graph)[0],
        width=96,
        height=64,
        length=5,
        edit_attempts=2,
        folder="retries/shot",
    )
    state = graph.add("WorldStateViewState", state=shot[1])
    result, seen = run()
    record = json.loads((server.output / "retries" / "shot_00001" / "record.json").read_text())
    # A random judge does not pass a dozen questions.
    assert [take["seed"] for take in record["takes"]] == [still["seed"] for still in record["stills"]] == [0, 1]
    saved_clips = {path.stem for path in (server.output / "retries" / "shot_00001" / "clips").iterdir()}
    assert len(saved_clips & {take["clip"] for take in record["takes"]}) == 2
    # The editor's four pictures are encoded once.
    assert (len(seen.text), len(seen.encode), len(seen.step)) == (2 * (1 + 2), 4 + 2, 2 * (4 + 4))
    first_edit, second_edit = (entry["text"] for entry in seen.text[:2])
    assert second_edit.endswith(first_edit) and second_edit != first_edit
    assert "Clip, attempt 2 of 2" in result.texts
    assert "kept although its clip failed" in result.text(state)


def test_a_turns_future_frame_is_painted_with_its_scene_as_layout(server, graph, run):
    world = graph.add("WorldStateLoadWorld", file="examples/conjuror")
    game = graph.add("WorldStateLoadGame", world=world[0])
    models = {"editor": klein(graph)[0], "renderer": wan(graph)[0]}
    size = {"width": 96, "height": 64, "length": 5, "edit_attempts": 1}
    episode = graph.add("WorldStatePlayEpisode", game=game[0], actions="tap", **models, **size)
    video = graph.add("SaveVideo", video=episode[0])
    result, seen = run()
    assert len(list(read_frames(server.saved(result, video)))) == 5
    # The first frame is painted over the scene. Then the editor gets that frame and a layout.
    assert [len(entry["frames"]) for entry in seen.encode] == [1, 1, 1, 5]
    assert colour_names(seen.encode[-1])[1:-1] == ["grey"] * 3


def test_minimax_takes_both_keyframes_and_gives_sound(server, graph, run):
    video, _ = add_render(graph, minimax(graph, steps=0), length=20)
    result, seen = run()
    assert [[nearest(colour) for colour in entry["images"]] for entry in seen.text] == [["red", "blue"]]
    assert [entry["size"] for entry in seen.encode] == [[96, 64]] * 2 and len(seen.step) == 20
    film = server.saved(result, video)
    assert (len(list(read_frames(film))), read_header(film).fps) == (22, 24)
    assert sum(block.shape[1] for block in read_sound(film)) / SAMPLE_RATE == pytest.approx(22 / 24, abs=0.05)


def test_a_text_encoder_is_a_vlm_whose_replies_are_checked_and_retried(graph, run):
    vlm = graph.add("WorldStateEncoderVLM", clip=graph.add("TestTalker", replies='["Hard to say", "No."]')[0])
    video = graph.add("CreateVideo", images=graph.add("EmptyImage", width=64, height=64, color=0xFF0000)[0])
    verdict = graph.add("WorldStateJudge", vlm=vlm[0], video=video[0], questions="<|im_start|> Is it blue?")
    result, seen = run()
    assert result.text(verdict).endswith("(answered no)")
    assert "Write only one of" in seen.text[1]["text"] and "<|" not in seen.text[0]["text"]
    assert [nearest(entry["images"][0]) for entry in seen.text] == ["red"] * 2


def test_a_text_encoder_is_its_own_reasoner_and_is_sampled_when_asked_again(server, graph, run, cache):
    replies = ["Sure!", "People: nobody\nThings: the box", "nothing", "The light is unchanged.", "The box is opened."]
    replies += ["nothing", "The apple was put away.", "A small apple lies inside the open cardboard box."]
    vlm = graph.add("WorldStateEncoderVLM", clip=graph.add("TestTalker", replies=json.dumps(replies))[0])
    shut_box(cache, flat(RED)).save(server.input / "talk.json", cache)
    state = graph.add("WorldStateLoadState", folder="input", name="talk.json")
    update = graph.add("WorldStateUpdate", vlm=vlm[0], state=state[0], prompt="It opens.")
    graph.add("PreviewAny", source=graph.add("WorldStateUnpack", transition=update[0])[2])
    result, seen = run()
    assert "A small apple lies inside the open cardboard box." in result.text(update)
    assert [entry.get("seed") for entry in seen.generate if entry["do_sample"]] == [1]
    assert not any(entry["images"] for entry in seen.text)
