"""The official protocol, and the count of requests, with the models on a real server."""

import json

from support.chat_server import chat_response, chat_server, error_response
from support.datasets import continuation, write_statebench, write_twinbench
from support.pictures import room
from worldstate.media.video import write_video


def test_a_servers_own_judge_answers_a_cases_questions_together(cli, server, tmp_path):
    dataset = write_twinbench(tmp_path / "set", ["B01"])
    write_video(tmp_path / "clips" / "B01-A.mp4", [room(7, (64, 64))] * 3, 16)
    where = ("--videos", tmp_path / "clips", "--id", "B01-A", "--out", tmp_path / "run", "--server", server.address)
    scores = cli("bench", "judge", dataset, *where, "--judge", "vlm/tiny", "--protocol", "official", "--json").json
    count = scores["requests"]["by_role"]["judge"]
    assert scores["counts"]["scored"] == 1
    # With random weights the first reply may never end, and a Qwen is then sampled once more.
    assert count["requests"] == count["requests_with_tokens"] == count["images"] / 2 <= 2


def test_the_requests_of_a_stage_that_fails_on_a_server_count(cli, server, graph, tmp_path):
    dataset = write_statebench(tmp_path / "set", [continuation("pear")])
    graph.add("WorldStateProfileVLM", profile="mock")
    (tmp_path / "loaders.json").write_text(json.dumps(graph.api()))
    refusal = chat_response("I can't help with that.", usage={"prompt_tokens": 700, "completion_tokens": 7})
    with chat_server(lambda body: refusal, server.base / "profiles.toml") as sent:
        where = ("--out", tmp_path / "run", "--server", server.address, "--loaders", tmp_path / "loaders.json")
        result = cli("bench", "run", dataset, "--method", "stateagent", *where, "--judge", "vlm/tiny", "--json")
    assert "pear: no clip: mock-model (profile mock) did not answer" in result.stderr
    total = result.json["requests"]["total"]
    assert sent and (total["requests"], total["prompt_tokens"]) == (len(sent), 700 * len(sent))


def test_a_services_fault_on_a_server_is_not_the_methods(cli, server, graph, tmp_path):
    dataset = write_statebench(tmp_path / "set", [continuation("plum")])
    graph.add("WorldStateProfileVLM", profile="mock")
    (tmp_path / "loaders.json").write_text(json.dumps(graph.api()))
    where = ("--out", tmp_path / "run", "--server", server.address, "--loaders", tmp_path / "loaders.json")
    line = ("bench", "run", dataset, "--method", "stateagent", *where, "--judge", "vlm/tiny", "--json")
    reply = error_response(429, "Too many requests.")
    with chat_server(lambda body: reply, server.base / "profiles.toml", retries=0):
        assert cli(*line).json["counts"]["unscored"] == 1
        reply = error_response(400, "Access denied.", code="Arrearage")
        assert "bill and quota" in cli(*line).json["error"]
