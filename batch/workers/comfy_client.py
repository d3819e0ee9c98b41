"""Talks to a ComfyUI server through its HTTP and websocket API."""

import json
import re
import uuid
from contextlib import suppress
from http import HTTPStatus
from typing import Any

import requests
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from ...backends.protocols import Monitor
from ...errors import InputError, ModelError
from .api_graph import Json
from .worker import Rejected, WorkerLost

UPLOAD_FOLDER = "worldstate"
"""Where tasks are exchanged. It is within the server's temp folder, which the server empties when it starts."""

_CONNECT_AND_READ_TIMEOUTS = (10, 120)
_MAX_SILENT_SECONDS = 5
"""After so long without a message, the server is asked what has become of the prompt."""
_GATEWAY_ERRORS = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT)
_PROGRESS_TEXT_EVENT = 3
_MAX_LISTED_NODE_ERRORS = 5
_MAX_DETAIL_CHARACTERS = 200


def server_url(address: str) -> str:
    """Returns a server's address as a URL with a scheme and no final slash, or raises InputError."""
    url = address if "://" in address else f"http://{address}"
    url = url.rstrip("/")
    if not re.fullmatch(r"https?://[^/\s]+(/\S*)?", url):
        raise InputError(f"'{address}' is not a server's address. Give one such as http://127.0.0.1:8188.")
    return url


class ComfyClient:
    """A client of one server. It raises WorkerLost if the server is away, and Rejected if it refuses a request."""

    def __init__(self, address: str) -> None:
        self.url = server_url(address)
        self.name = re.sub(r"//[^/]*@", "//", self.url)
        """The URL without any user name and password, for messages."""
        self.id = uuid.uuid4().hex
        self._session = requests.Session()
        self._session.trust_env = False

    def get(self, path: str) -> Any:
        """Returns the JSON at one of the server's paths."""
        try:
            return self._request("GET", path).json()
        except ValueError as error:
            raise Rejected(f"{self.name}{path} does not answer in JSON. Is it a ComfyUI server?") from error

    def upload(self, name: str, data: bytes) -> None:
        """Puts a file into the server's `UPLOAD_FOLDER`, in place of any of that name."""
        fields = {"type": "temp", "subfolder": UPLOAD_FOLDER, "overwrite": "true"}
        self._request("POST", "/upload/image", data=fields, files={"image": (name, data)})

    def download(self, file: Json) -> bytes:
        """Returns the content of a file that a node's output names."""
        return self._request("GET", "/view", params=file).content

    def run(self, graph: Json, monitor: Monitor) -> Json:
        """Runs a graph to its end, and returns the outputs by node. If the caller stops, so does the server."""
        socket_url = f"ws{self.url.removeprefix('http')}/ws?clientId={self.id}"
        prompt_id = ""
        try:
            with connect(socket_url, max_size=None, proxy=None, ping_timeout=None) as socket:
                prompt_id = self._enqueue(graph)
                history_entry = self._wait_for(prompt_id, socket, monitor)
                return _outputs_of(history_entry)
        except (OSError, WebSocketException, WorkerLost) as error:
            raise WorkerLost(f"The connection to {self.name} was lost.", had_started=bool(prompt_id)) from error
        except BaseException:
            if prompt_id:
                self._cancel(prompt_id)
            raise

    def _request(self, method: str, path: str, also_accept: int | None = None, **options: Any) -> requests.Response:
        try:
            response = self._session.request(method, self.url + path, timeout=_CONNECT_AND_READ_TIMEOUTS, **options)
        except requests.RequestException as error:
            raise WorkerLost(f"{self.name} cannot be reached ({type(error).__name__}).") from error
        status = response.status_code
        if status in _GATEWAY_ERRORS:
            raise WorkerLost(f"{self.name} answers with status {status}.")
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            raise ModelError(f"{self.name} refuses a file of this size. Start it with a larger --max-upload-size.")
        if status not in (HTTPStatus.OK, also_accept):
            raise Rejected(f"{self.name}{path} answers with status {status}. Is it a ComfyUI server?")
        return response

    def _enqueue(self, graph: Json) -> str:
        """Queues a graph, and returns its prompt id."""
        body = {"prompt": graph, "client_id": self.id}
        reply = self._request("POST", "/prompt", also_accept=HTTPStatus.BAD_REQUEST, json=body).json()
        node_errors = _describe_node_errors(reply)
        if node_errors:
            cause = "; ".join(node_errors[:_MAX_LISTED_NODE_ERRORS])
        elif "prompt_id" not in reply:
            cause = reply.get("error", {}).get("message")
        else:
            return str(reply["prompt_id"])
        raise Rejected(f"{self.name} refuses the graph: {cause}")

    def _cancel(self, prompt_id: str) -> None:
        with suppress(WorkerLost, Rejected):
            self._request("POST", "/queue", json={"delete": [prompt_id]})
            self._request("POST", "/interrupt", json={"prompt_id": prompt_id})

    def _wait_for(self, prompt_id: str, socket: ClientConnection, monitor: Monitor) -> Json:
        """Passes the server's progress on until the prompt has ended, and returns its entry in the history."""
        progress = _PromptProgress(prompt_id, monitor)
        silent_seconds = 0
        while True:
            monitor.check_cancel()
            try:
                message = socket.recv(timeout=1)
            except TimeoutError:
                silent_seconds += 1
                may_have_ended = silent_seconds >= _MAX_SILENT_SECONDS
            else:
                silent_seconds = 0
                may_have_ended = progress.handle(message)
            if may_have_ended:
                silent_seconds = 0
                history_entry = self._history_entry(prompt_id)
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


class _PromptProgress:
    """Reports the websocket messages about one prompt to a monitor."""

    def __init__(self, prompt_id: str, monitor: Monitor) -> None:
        self._prompt_id = prompt_id
        self._monitor = monitor
        self._activity = "Waiting for the server"

    def handle(self, message: str | bytes) -> bool:
        """Reports one message, and returns whether it says that the prompt has ended."""
        if isinstance(message, bytes):
            self._handle_binary(message)
            return False
        event = json.loads(message)
        data = event.get("data")
        if not isinstance(data, dict) or data.get("prompt_id") != self._prompt_id:
            return False
        if event["type"] == "progress":
            self._monitor.report(self._activity, int(data["value"]), int(data["max"]))
        return event["type"] == "executing" and data["node"] is None

    def _handle_binary(self, message: bytes) -> None:
        """Progress text comes as 4 bytes of event type, 4 of the length of a node's id, that id, and the text."""
        if int.from_bytes(message[:4]) != _PROGRESS_TEXT_EVENT:
            return
        node_id_length = int.from_bytes(message[4:8])
        self._activity = message[8 + node_id_length :].decode(errors="replace")
        self._monitor.report(self._activity)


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
            raise ModelError(f"Node {data['node_id']} ({data['node_type']}): {data['exception_message'].strip()}")
        if event_type == "execution_interrupted":
            raise ModelError("It was cancelled on the server.")
    return dict(history_entry["outputs"])
