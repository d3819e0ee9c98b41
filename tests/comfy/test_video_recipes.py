"""Follows lead-in frames, sound, pictures and voices through a real server, into each video model."""

import json

import numpy as np
import pytest

from support.pictures import BLUE, GREEN, RED, YELLOW, flat, mean_colour, nearest
from support.probe import colour_names, run_logged
from support.recipe_nodes import minimax, vace
from support.scripted import shut_box
from worldstate.media.endings import Ending
from worldstate.media.images import write_png
from worldstate.media.sound import SAMPLE_RATE, read_sound, samples_in
from worldstate.media.video import read_frames, write_video
from worldstate.pipeline.joins.tails import store_tail
from worldstate.story.board import Storyboard
from worldstate.workflows.source.templates import build

SIZE = {"width": 64, "height": 64}
ONE_TRY = {"edit_attempts": 1, "render_attempts": 1}
GUIDE_NODE = "MiniMaxH3AddGuide"


@pytest.fixture(scope="module", autouse=True)
def weights(inside_server):
    inside_server("weights")


@pytest.fixture
def guides(schemas):
    if GUIDE_NODE not in schemas:
        pytest.skip(f"this ComfyUI has no {GUIDE_NODE}")


@pytest.fixture
def no_guides(inside_server):
    """Takes the guide node away, if this ComfyUI has it."""
    inside_server("patch no_guides")
    yield
    inside_server("unpatch")


def click_at(seconds, length):
    samples = np.zeros((2, length), np.float32)
    start = round(seconds * SAMPLE_RATE)
    samples[:, start : start + 200] = 0.8
    return samples


def add_continue(server, graph, cache, renderer, colours, fps, length):
    """Adds a shot that goes on from frames of these colours, in which the third clicks, to a blue end frame."""
    frames = [flat(colour, (64, 64)) for colour in colours]
    state = shut_box(cache, frames[-1])
    ending = Ending(frames, fps, click_at(2 / fps, samples_in(len(frames), fps)))
    state.but(tail=store_tail(cache, ending, state.last_frame)).save(server.input / f"moving_{fps}.json", cache)
    loaded = graph.add("WorldStateLoadState", folder="input", name=f"moving_{fps}.json")
    models = {"vlm": graph.add("WorldStateLoadVLM", model="vlm/tiny")[0], "reasoner": graph.add("TestOpener")[0]}
    update = graph.add("WorldStateUpdate", state=loaded[0], prompt="The box opens.", **models)
    models = {"renderer": renderer[0], "editor": graph.add("TestFillEditor", colour=json.dumps(BLUE))[0]}
    shot = graph.add("WorldStateContinue", transition=update[0], length=length, **models, **SIZE, **ONE_TRY)
    return graph.add("SaveVideo", video=shot[0])


def frame_count(server, result, video):
    return len(list(read_frames(server.saved(result, video))))


def test_vace_keeps_the_lead_in_and_the_end_frame_and_paints_between_them(server, graph, cache):
    video = add_continue(server, graph, cache, vace(graph, steps=1), [GREEN, YELLOW, BLUE, GREEN, RED], 16, length=9)
    result, seen = run_logged(server, graph)
    kept, painted = map(colour_names, seen.encode)
    assert kept == ["green", "yellow", "blue", "green", "red", *["grey"] * 7, "blue"]
    assert painted == ["grey"] * 13
    # The model has one mask for each frame of its latent, and five frames make two.
    assert (seen.step[0]["masks"], seen.step[0]["strength"]) == ([0, 0, 1, 1], [1])
    assert frame_count(server, result, video) == 9


H3_COLOURS = [GREEN] * 5 + [YELLOW] * 16 + [RED]
H3_NAMES = list(map(nearest, H3_COLOURS))


@pytest.mark.parametrize("mode", ["", "Reference"])
def test_h3_is_guided_by_the_lead_in_with_its_sound_and_by_the_end_frame(server, graph, cache, guides, mode):
    renderer = minimax(graph, mode, music="a slow harp")
    video = add_continue(server, graph, cache, renderer, H3_COLOURS, 24, length=22)
    result, seen = run_logged(server, graph)
    assert [colour_names(entry) for entry in seen.encode if len(entry["frames"]) > 1] == [H3_NAMES]
    (sound,) = seen.sound
    assert (sound["seconds"], sound["loud_from"]) == pytest.approx((0.9, 2 / 24), abs=0.001)
    # For each guide: its first frame, and the lengths of its latents for picture and sound.
    assert sorted(seen.step[0]["guides"]) == [[0, 7, 36], [38, 1, 0]]
    assert frame_count(server, result, video) == 18

    (text,) = seen.text
    shown = [nearest(colour) for colour in text["images"]]
    assert shown == (["green", "blue", "grey"] if mode else ["blue"])
    assert ("<Subject 1> is the apple" if mode else "the 1.62-second mark") in text["text"]
    assert text["text"].endswith("A slow harp.")


@pytest.mark.parametrize("mode", ["", "Reference"])
def test_without_the_guide_node_h3_starts_from_one_frame_and_says_so(server, graph, cache, no_guides, mode):
    renderer = minimax(graph, mode, music="no guides")
    video = add_continue(server, graph, cache, renderer, H3_COLOURS, 24, length=22)
    result, seen = run_logged(server, graph)
    assert [colour_names(entry) for entry in seen.encode][:2] == [["red"], ["blue"]]
    assert frame_count(server, result, video) == 22
    assert "starts each clip from one frame" in result.text(renderer)


def add_story(graph, renderer, script, folder, **inputs):
    models = {"renderer": renderer[0], "editor": graph.add("TestFillEditor", colour=json.dumps(BLUE))[0]}
    models["reasoner"] = graph.add("TestNamer", person="Rex")[0]
    story = graph.add("WorldStateStory", script=script, folder=folder, **models, **SIZE, **ONE_TRY, **inputs)
    return story, graph.add("SaveVideo", video=story[0])


def test_ten_joins_of_h3_keep_the_frame_count_and_the_sound_in_step(server, graph, guides):
    """The stand-in VAEs flash and click on every 17th frame of what they decode, from the 13th on."""
    script = "Music: a drum\n" + "\n".join(f"It rains for minute {number}. [no end frame]" for number in range(11))
    image = graph.add("EmptyImage", **SIZE)[0]
    _, video = add_story(graph, minimax(graph), script, "h3_joins", length=22, first_image=image, hold_colour=False)
    result, seen = run_logged(server, graph)

    film = server.saved(result, video)
    brightness = [mean_colour(frame).mean() for frame in read_frames(film)]
    assert len(brightness) == 22 + 10 * 17
    flashes = [index for index, level in enumerate(brightness) if level > 200]
    assert flashes == list(range(13, len(brightness), 17))
    samples = np.concatenate(list(read_sound(film)), axis=1)[0]
    loud = np.flatnonzero(np.abs(samples) > 0.2)
    clicks = loud[np.diff(loud, prepend=-SAMPLE_RATE) > 2000]
    assert clicks / SAMPLE_RATE * 24 == pytest.approx(flashes, abs=0.05)
    assert [sound["loud_from"] * 24 for sound in seen.sound] == pytest.approx([13] * 10, abs=0.05)

    sent = [text["text"] for text in seen.text]
    assert [shot.video_prompt for shot in Storyboard.read(server.output / "h3_joins" / "story.json").shots] == sent
    assert all(prompt.endswith("non_diegetic_music: A drum.") for prompt in sent)


def test_a_turn_gets_the_lead_in_the_depth_at_its_strength_and_a_future_frame(server, graph):
    game = graph.add("WorldStateLoadGame", world=graph.add("WorldStateLoadWorld", file="examples/duel")[0])
    models = {"renderer": vace(graph, steps=1, cfg=1)[0]}
    models["editor"] = graph.add("TestFillEditor", colour=json.dumps(BLUE))[0]
    settings = {"length": 9, "control_strength": 0.6, "hold_colour": False, **SIZE, **ONE_TRY}
    episode = graph.add("WorldStatePlayEpisode", game=game[0], actions="strike\nguard", **models, **settings)
    video = graph.add("SaveVideo", video=episode[0])
    result, seen = run_logged(server, graph)
    assert frame_count(server, result, video) == 9 + 8
    kept, depth = seen.encode[2:]
    assert len(kept["frames"]) == 13 and colour_names(kept)[-1] == "blue"
    is_depth = [abs(colour[0] - 127.5) > 1 for colour in depth["frames"]]
    assert is_depth == [False] * 5 + [True] * 7 + [False]
    assert [step["strength"] for step in seen.step] == [[0.6]] * 2


def add_cast(server, graph, voice_name):
    write_png(server.input / "rex_face.png", flat(GREEN))
    write_video(server.input / "rex_voice.mp4", [flat(RED)] * 3, 1, sound=[click_at(1, 3 * SAMPLE_RATE)])
    picture = graph.add("LoadImage", image="rex_face.png")
    cast = graph.add("WorldStateStoryReference", image=picture[0], name="Rex: red scarf")
    audio = graph.add("LoadAudio", audio="rex_voice.mp4")
    return graph.add("WorldStateStoryVoice", audio=audio[0], name=voice_name, cast=cast[0])[0]


def test_a_face_reaches_h3_with_each_clip_and_a_voice_with_those_in_which_it_speaks(server, graph, guides):
    script = 'Rex waves. REX (softly): "Hello."\nRex sits.'
    add_story(graph, minimax(graph, "Reference"), script, "voices", length=22, cast=add_cast(server, graph, "Rex"))
    _, seen = run_logged(server, graph)
    assert [step["samples"] for step in seen.step] == [["image"] * 3 + ["audio"], ["image"] * 3]
    assert [nearest(colour) for colour in seen.text[0]["images"]] == ["blue", "blue", "green"]
    assert seen.sound[0]["loud_from"] == pytest.approx(1, abs=0.03)
    assert "<Subject 1> is Rex, red scarf, whose identity comes from <Picture 3>." in seen.text[0]["text"]
    assert "<Subject 1> (S1) says, softly, with the voice timbre of <Audio 1>: <d>" in seen.text[0]["text"]


@pytest.mark.parametrize("add_renderer", [vace, minimax])
def test_a_wide_frame_keeps_its_shape_when_only_one_side_is_given(server, graph, add_renderer):
    frame = graph.add("EmptyImage", width=1920, height=960)[0]
    renderer = add_renderer(graph, steps=1)
    clip = graph.add("WorldStateRender", renderer=renderer[0], first_frame=frame, prompt="wide", height=64, length=5)
    video = graph.add("SaveVideo", video=clip[0])
    result, seen = run_logged(server, graph)
    assert seen.encode[0]["size"] == [128, 64]
    assert next(read_frames(server.saved(result, video))).size == (128, 64)


def test_every_template_that_films_a_game_with_a_real_model_gives_it_an_editor(schemas):
    graphs = {workflow.name: workflow.graph for workflow in build(schemas) if workflow.name.startswith("harness")}
    for name, graph in graphs.items():
        filming = [node for node in graph.nodes if node.kind in ("WorldStateContinue", "WorldStatePlayEpisode")]
        assert filming and (name.endswith("draft") or all("editor" in node.inputs for node in filming)), name
    assert {"harness_turn_light", "harness_twins_light", "harness_episode_light"} <= set(graphs)
