"""Tests the evaluator's ComfyUI client through a proxy: no websocket, logins, tokens and requests that always fail."""

import base64
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from support.datasets import write_twinbench
from support.proxy import mock_comfyui, proxy
from worldstate.backends.protocols import SILENT, Monitor
from worldstate.batch.workers.comfy_client import ComfyClient, server_address
from worldstate.batch.workers.pool import MAX_FALSE_RETURNS, WorkerPool, run_stages
from worldstate.batch.workers.server_worker import ServerWorker
from worldstate.batch.workers.worker import LocalWorker, Rejected
from worldstate.errors import InputError, Unavailable
from worldstate.pipeline.model_selection import ModelSelection

DONE = {"1": {"text": ["done"]}}


@pytest.fixture(autouse=True)
def profiles(tmp_path, monkeypatch):
    monkeypatch.setattr("worldstate.batch.workers.comfy_events._POLL_SECONDS", 0.01)
    monkeypatch.setattr("worldstate.batch.workers.pool._RECONNECT_INTERVAL_SECONDS", 0.01)
    monkeypatch.setattr("worldstate.batch.workers.comfy_client._BUSY_PAUSES", (0, 0, 0))
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(tmp_path / "profiles.toml"))
    return tmp_path / "profiles.toml"


@contextmanager
def proxied(intercept=lambda request: None, polls_needed=2):
    with mock_comfyui(polls_needed) as upstream, proxy(upstream, intercept) as (address, paths):
        yield address, paths


def client(server):
    return ComfyClient(server_address(server))


@pytest.mark.parametrize("refusal", [None, (502, {}, b""), (302, {"Location": "/login"}, b""), (200, {}, b"<html>")])
def test_without_a_websocket_it_polls_and_says_so_once(refusal):
    shown = []
    monitor = Monitor(lambda text, done, total: shown.append(text))
    with proxied(lambda request: request.path.startswith("/ws") and refusal) as (address, paths):
        comfy = client(address)
        assert [comfy.run({}, monitor) for _ in range(2)] == [DONE, DONE]
    assert (paths.count("/ws"), paths.count("/prompt"), paths.count("/login")) == (1, 2, 0)
    assert len(shown) == 1 and "no websocket" in shown[0]


def test_a_failed_poll_does_not_lose_the_prompt():
    failures = [(status, {}, b"") for status in (502, 500, 429, 429, 429)]
    with proxied(lambda request: request.path == "/queue" and failures and failures.pop()) as (address, _):
        assert client(address).run({}, SILENT) == DONE and not failures


def test_a_download_outlasts_a_busy_proxy_and_is_never_a_login_page():
    responses = [(200, {"Content-Type": "text/html"}, b"<form>"), (200, {}, b"result"), (502, {}, b"")]
    with proxied(lambda request: responses.pop()) as (address, _):
        assert client(address).download({}, SILENT) == b"result"
        with pytest.raises(Rejected, match="needs a login"):
            client(address).download({}, SILENT)


def test_a_cancel_while_polling_reaches_the_server():
    with proxied(polls_needed=10**6) as (address, paths):

        def cancel():
            if "/history/p" in paths:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            client(address).run({}, Monitor(check_cancel=cancel))
    assert paths[-1] == "/interrupt"


def test_an_upload_that_always_fails_is_given_up(cache):
    class Uploader(ServerWorker):
        def run(self, task, store, monitor):
            self._client.upload("task.zip", b"task")

    tasks = {"case": SimpleNamespace(stage="generate", role=None)}
    with proxied(lambda request: request.path == "/upload/image" and (502, {}, b"")) as (address, paths):
        pool = WorkerPool(LocalWorker(ModelSelection(), cache), [Uploader(server_address(address), ModelSelection())])
        with pytest.raises(Unavailable, match=r"/upload/image answers with status 502.*proxy"):
            run_stages(tasks, pool, cache, lambda key, task: None, SILENT)
    assert paths.count("/upload/image") == MAX_FALSE_RETURNS + 1


@pytest.mark.parametrize(
    "response",
    [
        (401, {}, b""),
        (403, {}, b""),
        (302, {"Location": "/login?next=/object_info"}, b""),
        (200, {"Content-Type": "text/html"}, b"<form>"),
    ],
)
def test_a_login_is_named_before_any_upload(cli, tmp_path, response):
    dataset = write_twinbench(tmp_path / "set", ["B01"])
    with proxied(lambda request: response) as (address, paths):
        options = ("--method", "harness", "--server", address, "--out", tmp_path / "run", "--json")
        result = cli("bench", "run", dataset, *options)
    assert "needs a login" in result.json["error"] and "token = " in result.json["error"]
    assert paths == ["/object_info"]


def test_a_server_that_has_moved_is_not_taken_for_a_login():
    with proxied(lambda request: (308, {"Location": f"/comfy{request.path}"}, b"")) as (address, _):
        expected = f"has moved to http://{address}/comfy. "
        with pytest.raises(Rejected, match=expected):
            client(address).get("/queue")


@pytest.mark.parametrize(
    ("lines", "header"),
    [
        ('url = "http://{}"\ntoken = "sesame"', "Bearer sesame"),
        ('url = "http://{}/"\ntoken_env = "COMFY_TOKEN"', "Bearer sesame"),
        ('url = "http://ana:sesame@{}"', f"Basic {base64.b64encode(b'ana:sesame').decode()}"),
    ],
)
def test_a_profile_names_the_server_and_its_token_goes_with_every_request(profiles, monkeypatch, lines, header):
    monkeypatch.setenv("COMFY_TOKEN", "sesame")
    headers = []
    with proxied(lambda request: headers.append(request.headers["Authorization"])) as (address, paths):
        profiles.write_text(f"[gpu]\n{lines.format(address)}")
        assert client("profile:gpu").run({}, SILENT) == DONE
    assert set(headers) == {header} and "/ws" in paths
    assert "sesame" not in repr(server_address("profile:gpu"))


@pytest.mark.parametrize("server", ["ana:sesame@{}", "{}?token=sesame", "ftp://ana:sesame@{}", "ana:sesame/x@{}"])
def test_credentials_in_an_address_stay_out_of_messages(server):
    with proxied(lambda request: (401, {}, b"sesame")) as (address, _), pytest.raises(InputError) as caught:
        client(server.format(address)).get("/queue")
    assert "sesame" not in str(caught.value)
