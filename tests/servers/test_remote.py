"""Tests a VLM behind a profile against a real server, and against a mock server for its faults."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from support.chat_server import chat_server, completion_response, text_of
from support.comfy import free_port
from support.pictures import RED, flat
from worldstate.backends.protocols import SILENT, Monitor, p_yes
from worldstate.backends.remote.profiles import load_profile
from worldstate.backends.remote.server import RemoteVLM
from worldstate.errors import InputError, ModelError, Unavailable
from worldstate.state.values import Value


class Count(Value):
    count: int


@pytest.fixture
def profiles(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(tmp_path / "profiles.toml"))
    return tmp_path / "profiles.toml"


def view(monitor=SILENT):
    """Returns a view of one red picture, on the mock server's model."""
    return RemoteVLM(load_profile("mock")).view([flat(RED)], monitor)


def in_turn(*replies):
    """Returns an answering function for the mock server that gives these replies in order."""
    waiting = list(replies)
    return lambda body: waiting.pop(0)


def test_log_probabilities_are_used_where_they_are_offered(profiles, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sesame")
    with chat_server(in_turn(completion_response("Yes", Yes=0.5, yes=0.1, No=0.2)), profiles, key_env="MY_KEY") as seen:
        assert p_yes(view(), "Is it?") == pytest.approx(0.75)
    assert [seen[0][key] for key in ("path", "authorization", "temperature")] == [
        "/v1/chat/completions",
        "Bearer sesame",
        0,
    ]


@pytest.mark.parametrize("text", ["B", " b.", "**B**", "Answer: B", "<think>A?</think> (B) blue", "Blue."])
def test_otherwise_the_text_is_read(profiles, text):
    with chat_server(in_turn(completion_response("A blue one, I think"), completion_response(text)), profiles):
        assert view().choose(["Which?"], ["red", "blue"]) == [0, 1]


def test_what_a_server_refuses_is_not_asked_of_it_again(profiles):
    def plain(body):
        if "logprobs" in body or body.get("response_format", {}).get("type") == "json_schema":
            return 400, {"error": "unsupported"}
        return completion_response('```json\n{"count": 2}\n```' if "refused" in text_of(body) else "no")

    with chat_server(plain, profiles) as seen:
        same_view = view()
        assert [p_yes(same_view, "Is it?") for _ in range(2)] == [0, 0] and len(seen) == 3
        assert same_view.reply(["How many?"], Count, 20).count == 2
    assert [body["response_format"]["type"] for body in seen[3:]] == ["json_schema", "json_object", "json_object"]


def test_it_backs_off_when_the_server_is_busy_and_then_gives_up(profiles, monkeypatch):
    waits = []
    monkeypatch.setattr("worldstate.backends.remote.transport._sleep", lambda seconds, monitor: waits.append(seconds))
    with chat_server(
        in_turn((429, {}, ("Retry-After", "7")), (503, {}), (500, {}), completion_response("yes")), profiles
    ):
        assert p_yes(view(), "Is it?") == 1
    assert waits == [7, 2, 4]
    with chat_server(lambda body: (500, {"error": "bad key sesame"}), profiles, retries=2, key="sesame") as seen:
        with pytest.raises(ModelError, match=r"status 500.*bad key \[key\]"):
            p_yes(view(), "Is it?")
        assert len(seen) == 3


def test_a_slow_server_times_out_and_can_be_cancelled(profiles):
    release = threading.Event()
    with chat_server(
        lambda body: release.wait() and completion_response("yes"), profiles, timeout=0.3, retries=0
    ) as seen:
        with pytest.raises(ModelError, match=r"within 0\.3 s"):
            p_yes(view(), "Is it?")
        with pytest.raises(ZeroDivisionError):
            p_yes(view(Monitor(check_cancel=lambda: 1 / (2 - len(seen)))), "Is it?")
        release.set()


def test_no_more_requests_are_open_than_the_profile_allows(profiles):
    open_now = []
    open_counts = []

    def answer(body):
        open_now.append(body)
        time.sleep(0.1)
        open_counts.append(len(open_now))
        open_now.pop()
        return completion_response("yes")

    with chat_server(answer, profiles, concurrency=2), ThreadPoolExecutor(8) as pool:
        same_view = view()
        assert sum(pool.map(lambda _: p_yes(same_view, "Is it?"), range(8))) == 8
    assert max(open_counts) == 2


def test_a_wrong_key_or_address_is_told_apart_from_one_bad_answer(profiles):
    with chat_server(
        in_turn((401, {}), (200, {"hello": 1}), *[completion_response("Perhaps")] * 3), profiles, retries=0
    ):
        for kind, message in ((Unavailable, "Check its key"), (ModelError, "not answer with"), (ModelError, "Perhaps")):
            with pytest.raises(kind, match=message):
                p_yes(view(), "Is it?")
    with pytest.raises(Unavailable, match="cannot be reached") as caught:
        p_yes(view(), "Is it?")
    assert "127.0.0.1" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[other]", "It has: other"),
        ("[mock", "not valid TOML"),
        ("[mock]\nurl='x'\nkey='sesame'", "url"),
        (None, "Create"),
    ],
)
def test_a_bad_profile_is_explained_without_its_key(profiles, text, message):
    if text:
        profiles.write_text(text)
    with pytest.raises(InputError, match=message) as caught:
        load_profile("mock")
    assert "sesame" not in str(caught.value)


def wait_until_up(server, session, port):
    """Waits up to two minutes for a server process to answer."""
    for _ in range(600):
        assert server.poll() is None
        try:
            session.get(f"http://127.0.0.1:{port}/health", timeout=5)
            return
        except requests.RequestException:
            time.sleep(0.2)


@pytest.mark.slow
def test_smolvlm_judges_real_footage_through_transformers_serve(cli, cup, smolvlm, profiles, tmp_path):
    port = free_port()
    folder = smolvlm.weights.folder
    # One tile for each picture, as when it runs in this process.
    model = tmp_path / "model"
    model.mkdir()
    for file in folder.iterdir():
        if file.name == "preprocessor_config.json":
            (model / file.name).write_text(file.read_text().replace('splitting": true', 'splitting": false'))
        else:
            (model / file.name).symlink_to(file)
    profiles.write_text(f"[real]\nurl = 'http://127.0.0.1:{port}/v1'\nmodel = '{model}'")
    command = [
        sys.executable,
        "-m",
        "transformers.cli.transformers",
        "serve",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with subprocess.Popen([*command, "--dtype", "float32"], cwd=tmp_path) as server, requests.Session() as session:
        session.trust_env = False
        try:
            wait_until_up(server, session, port)
            questions = ["--ask", "Is a hand visible in this image?", "--ask", "Is a dog visible in this image?"]
            result = cli("judge", cup, *questions, "--frames", 1, "--vlm", "profile:real", "--json")
        finally:
            server.kill()
    assert [row["answer"] for row in result.json["answers"]] == ["yes", "no"], result.stderr
