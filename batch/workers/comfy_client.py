"""Talks to a ComfyUI server through its HTTP API."""

import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

import requests

from ...backends.protocols import Monitor
from ...backends.remote.addresses import Address
from ...backends.remote.profiles import PROFILE_PREFIX, load_server_profile, profiles_file
from ...backends.remote.transport import Notice
from ...errors import ModelError
from .api_graph import Json
from .comfy_events import PromptEvents, open_websocket
from .server_errors import error_from_server
from .worker import LoginNeeded, Rejected, WorkerLost

UPLOAD_FOLDER = "worldstate"
"""Where tasks are exchanged. It is within the server's temp folder, which the server empties when it starts."""

_CONNECT_AND_READ_TIMEOUTS = (10, 120)
_AWAY_STATUSES = (408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 530)
"""What a proxy answers while the server is away or busy. Those from 520 are Cloudflare's."""
_LOGIN_STATUSES = (401, 403, 407)
_MAX_FAILED_POLLS = 3
"""A proxy may fail a request while the prompt runs on, so the server is lost only after so many in a row."""
_BUSY_PAUSES = (1, 2, 4)
"""The seconds between tries to fetch a prompt's result from a busy proxy. Giving up means running the prompt again."""
_MAX_LISTED_NODE_ERRORS = 5
_MAX_DETAIL_CHARACTERS = 200

_Result = TypeVar("_Result")


class _Busy(WorkerLost):
    """A proxy answered in the server's place."""


def server_address(server: str) -> Address:
    """Returns the address that a URL, a HOST:PORT or `profile:NAME` stands for, or raises InputError."""
    if server.startswith(PROFILE_PREFIX):
        profile = load_server_profile(server.removeprefix(PROFILE_PREFIX))
        return Address.parse(profile.url, profile.secret)
    if "://" not in server:
        server = f"http://{server}"
    return Address.parse(server)


class ComfyClient:
    """A client of one server. It raises WorkerLost if the server is away, and Rejected if it refuses a request."""

    def __init__(self, address: Address) -> None:
        self.name = address.base
        """The URL without any credentials, for messages."""
        self.id = uuid.uuid4().hex
        self._address = address
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.auth = address.authorize
        self._tries_websocket = True

    def get(self, path: str) -> Any:
        """Returns the JSON at one of the server's paths."""
        return self._json_of(self._request("GET", path), path)

    def upload(self, name: str, data: bytes) -> None:
        """Puts a file into the server's `UPLOAD_FOLDER`, in place of any of that name."""
        fields = {"type": "temp", "subfolder": UPLOAD_FOLDER, "overwrite": "true"}
        self._request("POST", "/upload/image", data=fields, files={"image": (name, data)})

    def download(self, file: Json, monitor: Monitor) -> bytes:
        """Returns the content of a file that a node's output names."""
        return _when_not_busy(lambda: self._request("GET", "/view", params=file).content, monitor)

    def run(self, graph: Json, monitor: Monitor) -> Json:
        """Runs a graph to its end, and returns the outputs by node. If the caller stops, so does the server."""
        with ExitStack() as stack:
            websocket = None
            if self._tries_websocket:
                websocket = open_websocket(self._address, self.id, stack)
            prompt_id = self._enqueue(graph)
            try:
                # The server took the prompt, so it was not away when the websocket failed.
                if websocket is None and self._tries_websocket:
                    self._tries_websocket = False
                    monitor.report(Notice(f"{self.name} passes no websocket, so it is polled and shows no progress"))
                history_entry = self._wait_for(prompt_id, PromptEvents(prompt_id, websocket, monitor), monitor)
            except WorkerLost as loss:
                raise WorkerLost(f"The connection to {self.name} was lost.", had_started=True) from loss
            except BaseException:
                self._cancel(prompt_id)
                raise
        return _outputs_of(history_entry)

    def _request(self, method: str, path: str, also_accept: int | None = None, **options: Any) -> requests.Response:
        url = self._address.url(path)
        try:
            response = self._session.request(
                method, url, timeout=_CONNECT_AND_READ_TIMEOUTS, allow_redirects=False, **options
            )
        except requests.RequestException as error:
            # Not chained, since the library's message holds the URL's query, which may be a token.
            raise WorkerLost(f"{self.name} cannot be reached ({type(error).__name__}).") from None
        status = response.status_code
        if status in _AWAY_STATUSES:
            raise _Busy(f"{self.name}{path} answers with status {status}.")
        if status in _LOGIN_STATUSES:
            raise self._login_needed(f"it answers with status {status}")
        if response.is_redirect:
            raise self._redirect_error(path, urljoin(url, response.headers["Location"]))
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            raise ModelError(
                f"{self.name} refuses a file of this size. Start it with a larger --max-upload-size, or raise the "
                "limit of the proxy in front of it."
            )
        if status not in (HTTPStatus.OK, also_accept):
            raise Rejected(f"{self.name}{path} answers with status {status}. Is it a ComfyUI server?")
        if status == HTTPStatus.OK and "html" in response.headers.get("Content-Type", ""):
            raise self._login_needed("it answers with a web page", "is not a ComfyUI server, or needs")
        return response

    def _json_of(self, response: requests.Response, path: str) -> Any:
        try:
            return response.json()
        except ValueError:
            raise Rejected(f"{self.name}{path} does not answer in JSON. Is it a ComfyUI server?") from None

    def _redirect_error(self, path: str, target: str) -> Rejected:
        """A redirect that keeps the path means that the server has moved. Any other is taken to lead to a login."""
        if not urlsplit(target).path.endswith(path):
            return self._login_needed("it redirects to another page")
        new_address = Address.parse(target).base.removesuffix(path)
        return Rejected(f"{self.name} has moved to {self._address.hide_secrets(new_address)}. Give that address.")

    def _login_needed(self, evidence: str, needs: str = "needs") -> LoginNeeded:
        if self._address.authorization:
            remedy = "The token or password that was sent is not accepted. Check it."
        else:
            remedy = (
                f'Add a section [comfy] to {profiles_file()} with the lines url = "{self.name}" and token = "...", '
                f"and use --server {PROFILE_PREFIX}comfy. A password goes in the url, as USER:PASSWORD@HOST."
            )
        return LoginNeeded(f"{self.name} {needs} a login: {evidence}. {remedy}")

    def _enqueue(self, graph: Json) -> str:
        """Queues a graph, and returns its prompt id."""
        body = {"prompt": graph, "client_id": self.id}
        response = self._request("POST", "/prompt", also_accept=HTTPStatus.BAD_REQUEST, json=body)
        reply = self._json_of(response, "/prompt")
        node_errors = _describe_node_errors(reply)
        if node_errors:
            cause = "; ".join(node_errors[:_MAX_LISTED_NODE_ERRORS])
        elif "prompt_id" not in reply:
            cause = reply.get("error", {}).get("message")
        else:
            return str(reply["prompt_id"])
        raise Rejected(f"{self.name} refuses the graph: {self._address.hide_secrets(str(cause))}")

    def _cancel(self, prompt_id: str) -> None:
        with suppress(WorkerLost, Rejected):
            self._request("POST", "/queue", json={"delete": [prompt_id]})
            self._request("POST", "/interrupt", json={"prompt_id": prompt_id})

    def _wait_for(self, prompt_id: str, events: PromptEvents, monitor: Monitor) -> Json:
        """Passes the server's progress on until the prompt has ended, and returns its entry in the history."""
        failed_polls = 0
        while True:
            events.wait()
            try:
                history_entry = _when_not_busy(lambda: self._history_entry(prompt_id), monitor)
            except WorkerLost:
                failed_polls += 1
                if failed_polls >= _MAX_FAILED_POLLS:
                    raise
                continue
            failed_polls = 0
            if history_entry:
                return history_entry

    def _history_entry(self, prompt_id: str) -> Json | None:
        """Returns a prompt's entry in the history, or None while it is queued or running."""
        # The queue is read first: a prompt that ends between the two requests is then in the history.
        queue = self.get("/queue")
        entry = self.get(f"/history/{prompt_id}").get(prompt_id)
        if entry:
            return dict(entry)
        queued_ids = [item[1] for item in queue["queue_running"] + queue["queue_pending"]]
        if prompt_id not in queued_ids:
            raise WorkerLost(f"{self.name} no longer has the prompt.")
        return None


def _when_not_busy(request: Callable[[], _Result], monitor: Monitor) -> _Result:
    """Makes a request, and again after each pause for as long as a proxy says that the server is busy."""
    for seconds in _BUSY_PAUSES:
        try:
            return request()
        except _Busy as busy:
            monitor.report(Notice(f"{busy} Trying again in {seconds:g} s"))
        time.sleep(seconds)
        monitor.check_cancel()
    return request()


def _describe_node_errors(reply: Json) -> list[str]:
    descriptions = []
    node_errors = reply.get("node_errors") or {}
    for node_id, node in node_errors.items():
        for error in node.get("errors", ()):
            details = str(error.get("details"))[:_MAX_DETAIL_CHARACTERS]
            descriptions.append(f"node {node_id} ({node.get('class_type')}): {error.get('message')}: {details}")
    return descriptions


def _outputs_of(history_entry: Json) -> Json:
    """Returns a finished prompt's outputs, or raises ModelError if it failed or was cancelled."""
    for event_type, data in history_entry.get("status", {}).get("messages", ()):
        if event_type == "execution_error":
            message = f"Node {data['node_id']} ({data['node_type']}): {data['exception_message'].strip()}"
            raise error_from_server(message, data.get("exception_type", ""))
        if event_type == "execution_interrupted":
            raise ModelError("It was cancelled on the server.")
    return dict(history_entry["outputs"])
