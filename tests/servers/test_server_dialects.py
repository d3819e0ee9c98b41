"""Tests requests against mocks of the servers that people use: their thinking, contexts, refusals and delays."""

import threading
import time
from email.utils import formatdate

import pytest

from support.chat_server import answer_by_colour, chat_response, chat_server, error_response
from support.datasets import write_twin_clips, write_twinbench
from support.pictures import RED, flat
from worldstate.backends.protocols import SILENT, Monitor, p_yes
from worldstate.backends.remote.profiles import load_profile
from worldstate.backends.remote.server import RemoteVLM
from worldstate.errors import ModelError, Unavailable


@pytest.fixture
def profiles(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(tmp_path / "profiles.toml"))
    return tmp_path / "profiles.toml"


def view(monitor=SILENT, pictures=1):
    return RemoteVLM(load_profile("mock")).view([flat(RED)] * pictures, monitor)


def ollama(body):
    if body.get("reasoning_effort") == "none":
        return chat_response("Yes")
    return chat_response("", "length", reasoning="No explicit box is")


def vllm_without_a_reasoning_parser(body):
    if "reasoning_effort" in body:
        return 400, {"object": "error", "message": "Input should be 'low', 'medium' or 'high'"}
    if body.get("chat_template_kwargs") == {"enable_thinking": False}:
        return chat_response("Yes")
    return chat_response("No explicit box is", "length")


def always_thinks(body):
    if body["max_tokens"] > 1000:
        return chat_response("Yes", reasoning_content="No explicit box is there. There it is.")
    return chat_response("", "length", reasoning_content="No explicit box is")


def openai_reasoning_model(body):
    if "max_tokens" in body:
        message = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
        return error_response(400, message, param="max_tokens")
    for field in ("temperature", "reasoning_effort", "chat_template_kwargs"):
        if field in body:
            return error_response(400, "Unsupported value.", param=field)
    if "logprobs" in body:
        return error_response(403, "You are not allowed to request logprobs from this model")
    if body["max_completion_tokens"] < 1000:
        return error_response(400, "Could not finish the message because max_tokens or model output limit was reached.")
    return chat_response("Yes")


@pytest.mark.parametrize("server", [ollama, vllm_without_a_reasoning_parser, always_thinks, openai_reasoning_model])
def test_a_thinking_model_works_with_a_bare_profile_and_is_learned_once(profiles, server):
    with chat_server(server, profiles) as seen:
        same_view = view()
        assert p_yes(same_view, "Is it?") == 1
        seen.clear()
        assert p_yes(same_view, "Is it still?") == 1 and len(seen) == 1


@pytest.mark.parametrize("thinking", [chat_response("", "length"), chat_response("No explicit box is", "length")])
def test_the_line_that_the_message_gives_mends_endless_thinking(profiles, thinking):
    with chat_server(lambda body: chat_response("Yes") if body["max_tokens"] > 10_000 else thinking, profiles):
        with pytest.raises(ModelError, match=r"this line in \[mock\]: ") as caught:
            p_yes(view(), "Is it?")
        profiles.write_text(profiles.read_text() + str(caught.value).rpartition(": ")[2])
        assert p_yes(view(), "Is it?") == 1


def test_a_plain_server_is_asked_once_and_one_bad_request_costs_no_feature(profiles):
    def plain(body):
        if "bad" in str(body["messages"][0]["content"][1]):
            return error_response(400, "Invalid image.")
        return chat_response("Yes")

    with chat_server(plain, profiles, retries=0) as seen:
        same_view = view(pictures=1)
        with pytest.raises(ModelError, match="Invalid image"):
            p_yes(same_view, "bad")
        seen.clear()
        assert p_yes(same_view, "Is it? " * 5000) == 1
    assert len(seen) == 1 and seen[0]["logprobs"] and "reasoning_effort" not in seen[0]


def dropping_what_does_not_fit(context, fingerprint):
    """Returns a server that leaves out the earliest parts, and counts only the rest, as Ollama does."""

    def answer(body):
        if "messages" not in body:
            return 200, {"capabilities": ["completion", "vision"]}
        sizes = [len(part["text"].split()) if "text" in part else 300 for part in body["messages"][0]["content"]]
        while sum(sizes) > context and len(sizes) > 1:
            sizes.pop(0)
        usage = {"prompt_tokens": min(context, sum(sizes)), "completion_tokens": 1}
        return chat_response("No", usage=usage, fingerprint=fingerprint)

    return answer


def test_one_frame_that_ollama_drops_is_noticed_and_what_fits_is_checked_once(profiles):
    with chat_server(dropping_what_does_not_fit(4096, "fp_ollama"), profiles) as seen:
        with pytest.raises(ModelError, match="OLLAMA_CONTEXT_LENGTH"):
            p_yes(view(pictures=14), "Is it?")
        seen.clear()
        same_view = view(pictures=13)
        assert [p_yes(same_view, "Is it?") for _ in range(3)] == [0, 0, 0] and len(seen) == 5


def test_an_ollama_model_that_cannot_see_is_not_left_to_guess(profiles):
    def text_model(body):
        if "messages" in body:
            return chat_response("Yes, there is a red circle.", fingerprint="fp_ollama")
        return 200, {"capabilities": ["completion"]}

    with chat_server(text_model, profiles) as seen:
        assert p_yes(view(pictures=0), "Is snow cold?") == 1
        with pytest.raises(Unavailable, match="cannot see pictures"):
            p_yes(view(), "Is there a red circle?")
    assert seen[-1]["path"] == "/api/show"


@pytest.mark.parametrize(
    "server",
    [
        dropping_what_does_not_fit(4096, None),
        lambda body: error_response(400, "request (6422 tokens) is too long", type="exceed_context_size_error"),
        lambda body: (400, {"error": "The model is loaded with context length of only 4096 tokens"}),
        lambda body: chat_response("No, it", "length", usage={"prompt_tokens": 6140, "completion_tokens": 4}),
    ],
)
def test_other_servers_full_contexts_are_named_too(profiles, server):
    with chat_server(server, profiles), pytest.raises(ModelError, match=r"context of .* is too small"):
        p_yes(view(), "word " * 6000)


def test_the_timeout_ends_a_trickling_reply_and_hangs_up(profiles):
    hung_up = threading.Event()

    def trickle():
        try:
            while True:
                yield b" "
                time.sleep(0.02)
        finally:
            hung_up.set()

    with chat_server(lambda body: (200, trickle()), profiles, timeout=0.5) as seen:
        with pytest.raises(ModelError, match=r"within 0\.5 s"):
            p_yes(view(), "Is it?")
        assert hung_up.wait(30) and len(seen) == 1


@pytest.mark.parametrize("retry_after", ["3600", formatdate(time.time() + 86400, usegmt=True)], ids=["seconds", "date"])
def test_a_wait_past_the_timeout_is_named_and_not_begun(profiles, retry_after):
    with chat_server(lambda body: (429, {}, ("Retry-After", retry_after)), profiles) as seen:
        with pytest.raises(Unavailable, match=r"asks for a wait of \d{4,5} s"):
            p_yes(view(), "Is it?")
        assert len(seen) == 1


def test_a_retry_after_that_is_no_date_is_ignored(profiles):
    busy = (429, {}, ("Retry-After", "Wed, 21 Oct 99999 07:28:00 GMT"))
    with chat_server(lambda body: busy, profiles, retries=0), pytest.raises(ModelError, match="status 429"):
        p_yes(view(), "Is it?")


def test_a_shorter_wait_is_shown_and_can_be_cancelled(profiles):
    shown = []

    def cancel_once_shown():
        if shown:
            raise KeyboardInterrupt

    monitor = Monitor(lambda text, done, total: shown.append(text), cancel_once_shown)
    with chat_server(lambda body: (429, {}, ("Retry-After", "170")), profiles), pytest.raises(KeyboardInterrupt):
        p_yes(view(monitor), "Is it?")
    assert "status 429. Trying again in 170 s" in shown[0]


def test_a_benchmark_shows_a_wait_and_leaves_a_complaint_unscored(cli, profiles, tmp_path):
    dataset = write_twinbench(tmp_path / "set", ["B01"])
    clips = write_twin_clips(tmp_path / "clips", B01_A="red", B01_B="blue")
    busy = [(429, {}, ("Retry-After", "0.5"))]

    def run(answer, out):
        with chat_server(answer, profiles, key="open-sesame-12"):
            return cli("bench", "judge", dataset, "--videos", clips, "--judge", "profile:mock", *out, "--json")

    result = run(lambda body: busy.pop() if busy else answer_by_colour(body), ("--out", tmp_path / "good"))
    assert "Trying again in 0.5 s" in result.stderr and result.json["counts"]["scored"] == 2

    result = run(lambda body: chat_response("No image was provided, open-sesame-12."), ("--out", tmp_path / "blind"))
    assert result.json["counts"]["scored"] == 0 and "No image was provided" in result.stderr
    saved = [path.read_bytes() for path in (tmp_path / "blind").rglob("*") if path.is_file()]
    assert b"sesame" not in b"".join(saved) and "sesame" not in result.stderr


def test_a_key_is_hidden_however_the_server_spells_it(profiles):
    key = 'ses/am"e'
    with chat_server(lambda body: (418, {"echo": key, "url": "?k=ses%2Fam%22e"}), profiles, key=key):
        with pytest.raises(ModelError) as caught:
            p_yes(view(), "Is it?")
        assert str(caught.value).count("[key]") == 2 and "ses" not in repr(load_profile("mock"))
