"""The evaluator on real servers, which share no folder with it."""

import json
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from support.chat_server import answer_by_colour, chat_server, completion_response
from support.comfy import PACK, serve
from support.datasets import asked, continuation, write_statebench, write_twinbench
from support.pictures import RED, flat
from support.recipe_nodes import klein, vace
from support.rooms import add_sample
from support.workflows import small_api_form
from worldstate.batch.benchmarks.official_results import open_results
from worldstate.media.images import write_png
from worldstate.media.video import read_header, sample_frames, write_video
from worldstate.scene.motion import render_staging
from worldstate.state.scene import Camera, Prop, Scene, Staging

SMALL = ("--frames", 2)


@pytest.fixture
def bench(cli, server, tmp_path):
    def run(dataset, method, *more, out="run", servers=(server,)):
        where = [word for each in servers for word in ("--server", each.address)]
        return cli("bench", "run", dataset, "--method", method, "--out", tmp_path / out, *where, *more, "--json")

    return run


def method(graph, path, video):
    graph.add("WorldStateCaseResult", video=video)
    path.write_text(json.dumps(graph.api()))
    return path


def standing_still(graph, path):
    frames = graph.add("RepeatImageBatch", image=graph.add("WorldStateCaseInput")[1], amount=2)
    return method(graph, path, graph.add("CreateVideo", images=frames[0], fps=2.0)[0])


def rewinding(graph, path):
    """Plays the history backwards, which uncovers what it covered."""
    case = graph.add("WorldStateCaseInput")
    start = graph.add("ImageFromBatch", image=graph.add("GetVideoComponents", video=case[4])[0], batch_index=0)
    frames = graph.add("ImageBatch", image1=case[1], image2=start[0])
    return method(graph, path, graph.add("CreateVideo", images=frames[0], fps=2.0)[0])


def covered_things(root):
    things = {"red ball": ("sphere", (225, 35, 30)), "blue cylinder": ("cylinder", (30, 80, 225))}
    cases = []
    for name in things:
        checklist = {"reveal_achieved": asked(f"Is a {name} visible?"), "state_correct": [f"Is there a {name}?"]}
        cases.append(continuation(name, expected_state=f"a {name}", checklist=checklist, reference_frames=[]))
    write_statebench(root, cases, media=False)
    for name, (shape, colour) in things.items():
        thing, cover = Prop(name="thing", shape=shape, colour=colour), Prop(name="cover", size=(1.3, 1.2, 1.3))
        camera = Camera(at=(0, 2, 5), looks_at=(0, 1, 0))
        keys = [Scene(props=(thing, cover.but(at=(0, height, 0))), camera=camera) for height in (1.6, 0)]
        frames = render_staging(Staging(keys=tuple(keys)), (416, 240), 9)
        write_video(root / "data" / name / "shot1.mp4", (frame.picture() for frame in frames), 16)
    return root


def test_on_twins_the_harness_beats_standing_still(bench, cli, graph, server, smollm, tmp_path):
    cli("twins", "conjuror", "--out", tmp_path / "set")
    right = bench(tmp_path / "set", "harness", *SMALL, "--length", 9, "--width", 416, out="right")
    wrong = bench(tmp_path / "set", standing_still(graph, tmp_path / "still.json"), *SMALL, out="wrong")
    assert [run.json["overall"]["pair_follow"] for run in (right, wrong)] == [100, 0]
    assert right.json["notes"][0].startswith("Draft") and "Rendering the scene" in right.stderr
    results = open_results(tmp_path / "right")
    assert results.models == {"renderer": "draft-renderer", "judge": "smolvlm2-500m"}
    assert results.versions["comfyui"] == server.request("/system_stats")["system"]["comfyui_version"]
    assert not list((tmp_path / "cache").glob("clips/*")), "a model ran in the evaluator's own process"
    assert cli("bench", "compare", tmp_path / "wrong", tmp_path / "right", "--json").json["end_follow"]["delta"] > 0


def test_on_statebench_uncovering_beats_standing_still(bench, schemas, graph, smollm, tmp_path):
    dataset, other = covered_things(tmp_path / "set"), type(graph)(schemas)
    other.group("")
    right = bench(dataset, rewinding(graph, tmp_path / "rewind.json"), *SMALL, out="right")
    wrong = bench(dataset, standing_still(other, tmp_path / "still.json"), *SMALL, out="wrong")
    assert right.json["overall"]["scs_all"] > wrong.json["overall"]["scs_all"]
    assert wrong.json["counts"]["scored"] == 2 and (tmp_path / "wrong" / "report.html").is_file()


def test_stateagent_is_sent_one_graph_for_each_stage_in_passes(bench, server, graph, inside_server, tmp_path):
    inside_server("weights")
    vace(graph), klein(graph), graph.add("TestOpener")
    (tmp_path / "loaders.json").write_text(json.dumps(graph.api()))
    before = len(server.request("/history"))
    models = ("--loaders", tmp_path / "loaders.json", "--vlm", "vlm/tiny", "--edit-attempts", 1, "--read-frames", 2)
    result = bench(covered_things(tmp_path / "set"), "stateagent", *models, "--length", 5, "--width", 96)
    graphs = [entry["prompt"][2] for entry in list(server.request("/history").values())[before:]]
    sockets = [name for sent in graphs for name in sent["stage"]["inputs"] if name not in ("case", "reasoner")]
    assert sockets == ["vlm"] * 4 + ["editor"] * 2 + ["renderer"] * 2 + ["vlm"] * 2
    assert result.json["counts"]["scored"] == 2 and "Draft" not in str(result.json["notes"])
    assert open_results(tmp_path / "run").models["renderer"] == "wan2.1-vace-1.3b"


def test_the_shipped_method_runs_on_the_sample_without_a_case(server, smollm):
    prompt = json.loads((PACK / "workflows" / "api" / "evaluate_draft.json").read_text())
    assert "It works" in server.run(prompt).text(max(prompt, key=int))


def test_one_shipped_method_runs_on_twins_and_the_other_says_why_it_cannot(bench, tmp_path):
    dataset = write_twinbench(tmp_path / "set", ["B01"])
    for name in ("evaluate_twins_draft", "evaluate_draft"):
        (tmp_path / f"{name}.json").write_text(json.dumps(small_api_form(name)))
    with chat_server(answer_by_colour, tmp_path / "profiles.toml"):
        ran = bench(dataset, tmp_path / "evaluate_twins_draft.json", "--judge", "profile:mock")
        refused = bench(dataset, tmp_path / "evaluate_draft.json", "--judge", "profile:mock", out="refused")
    assert (ran.json["counts"]["cases"], ran.json["counts"]["no_clip"]) == (2, 0)
    assert "Case Input gives none for twins" in refused.stderr


def test_a_nodes_error_fails_its_case_and_a_missing_model_stops_the_run(bench, graph, tmp_path):
    dataset = write_twinbench(tmp_path / "set", ["B01"])
    failed = bench(dataset, rewinding(graph, tmp_path / "rewind.json"))
    assert failed.json["counts"]["no_clip"] == 2 and "(GetVideoComponents)" in failed.stderr
    refused = bench(dataset, "harness", "--preset", "light", out="light")
    assert refused.exit_code == 2 and "does not have wan2.1_vace_1.3B_fp16.safetensors" in refused.json["error"]


def test_a_workflow_names_a_profile_and_never_its_key(server, graph):
    with chat_server(
        lambda body: completion_response("Yes", Yes=0.8, No=0.2), server.base / "profiles.toml", key="sesame"
    ) as seen:
        vlm, clip = graph.add("WorldStateProfileVLM", profile="mock"), graph.add("WorldStateSampleClip")
        verdict = graph.add("WorldStateJudge", vlm=vlm[0], video=clip[0], questions="Is there a box?")
        assert "p(yes) = 0.80" in server.run(graph.api()).text(verdict)
    assert seen[0]["authorization"] == "Bearer sesame"
    assert "sesame" not in json.dumps(server.request("/history")) + (server.base / "server.log").read_text()


@contextmanager
def midway(server, interrupt):
    """Calls `interrupt` once the server has finished one more graph and is running another."""
    finished_count = len(server.request("/history"))
    block_ended = threading.Event()

    def watch():
        while not block_ended.wait(0.01):
            if len(server.request("/history")) > finished_count and server.request("/queue")["queue_running"]:
                interrupt()
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        block_ended.set()
        watcher.join()


def test_a_lone_server_may_restart_and_ray_outlives_one_of_two(bench, comfyui, server, tmp_path):
    dataset = write_twinbench(tmp_path / "set", [f"B{number}" for number in range(4)])
    command = (dataset, "harness", "--judge", "profile:mock", "--length", 17)
    with chat_server(answer_by_colour, tmp_path / "profiles.toml"), serve(comfyui, tmp_path / "second") as doomed:
        first_process = doomed.process
        with midway(doomed, doomed.restart):
            alone = bench(*command, servers=(doomed,), out="alone")
        assert first_process.poll() is not None
        assert (alone.json["counts"]["cases"], alone.json["counts"]["no_clip"]) == (8, 0)

        # Another seed, so that no clip comes from the server's cache.
        with midway(doomed, doomed.kill):
            shared = bench(*command, "--seed", 1, "--ray", "local", servers=(server, doomed), out="ray")
        assert doomed.process.poll() is not None and f"{doomed.address} was lost" in shared.stderr
        assert shared.json["counts"] == alone.json["counts"]
        assert "cannot be reached" in bench(*command, servers=(doomed,)).json["error"]


def test_a_story_is_generated_on_a_server_and_its_film_is_measured(bench, graph, tmp_path):
    (tmp_path / "tale.json").write_text('{"scenes": [{"video_prompts": ["A cat.", "A dog."], "cut": [true, true]}]}')
    graph.add("TestOpener")
    (tmp_path / "loaders.json").write_text(json.dumps(graph.api()))
    models = ("--loaders", tmp_path / "loaders.json", "--vlm", "vlm/tiny")
    bench(tmp_path / "tale.json", "story", *models, "--length", 5, "--width", 96)
    (row,) = open_results(tmp_path / "run").rows
    assert (
        read_header(tmp_path / "run" / "cases" / "clips" / f"{row.clip}.mp4").length == 10
        and "aesthetic" in row.lacking
    )


def test_a_camera_action_is_filmed_clip_by_clip_and_by_a_workflow(bench, graph, tmp_path):
    add_sample(tmp_path / "set", "causal", "c", condition="none")
    write_png(tmp_path / "set" / "samples" / "causal" / "c" / "first_frame.png", flat(RED, (96, 64)))
    path = graph.add("WorldStateCaseInput")[9]
    scene = graph.add("WorldStateRenderScene", transition=path, width=96, height=64, length=17)
    workflow = method(graph, tmp_path / "depth.json", graph.add("CreateVideo", images=scene[1], fps=16.0)[0])

    case = ("--action", "left_then_right_1s", "--judge", "profile:mock")
    with chat_server(lambda body: completion_response("4"), tmp_path / "profiles.toml"):
        filmed = bench(tmp_path / "set", "camera", *case, "--width", 96)
        bench(tmp_path / "set", workflow, *case, out="drawn")
    assert "among stand-in blocks" in str(filmed.json["notes"])
    video = "submission/outputs/causal/c/left_then_right_1s/video.mp4"
    assert read_header(tmp_path / "run" / video).length == 17
    start, turned, back = (np.asarray(frame, int) for frame in sample_frames(tmp_path / "drawn" / video, 3))
    assert np.abs(back - start).mean() < np.abs(turned - start).mean() / 3


def test_the_memory_score_node_takes_its_geometry_from_the_scene(server, graph):
    game = graph.add("WorldStateLoadGame", world=graph.add("WorldStateLoadWorld", file="examples/conjuror")[0])
    turn = graph.add("WorldStateRuleExecute", game=game[0], action="tap")
    video = graph.add("CreateVideo", images=graph.add("WorldStateRenderScene", transition=turn[0], length=9)[0])
    wanted = {"dimensions": "camera_interaction, rendering_lighting, prompt_interaction", "camera": "static"}
    score = graph.add("WorldStateMemoryScore", video=video[0], transition=turn[0], **wanted)
    run = server.run(graph.api())
    assert "camera_interaction: 100.0" in run.text(score) and "not computed. It needs the prompts" in run.text(score)
    assert server.saved(run, score).is_file()
