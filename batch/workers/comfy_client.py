"""Talks to a ComfyUI server through its HTTP and websocket API."""

import json
import re
import uuid
from contextlib import suppress
from typing import Any

import requests
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from ...backends.protocols import Monitor
from ...errors import InputError, ModelError
from .api_graph import Json
from .worker import Interrupted

FOLDER = "worldstate"
"""Within the server's temp folder, which it empties when it starts."""
_TIMEOUT = (10, 120)
_PATIENCE = 5
"""Seconds of silence after which the server is asked about the prompt."""
_PROGRESS_TEXT = 3


class Rejected(InputError):
    """The server will not run this graph, whichever case it is for."""


class ComfyClient:
    def __init__(self, url: str) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        if not re.fullmatch(r"https?://[^/\s]+(/\S*)?", self.url):
            raise InputError(f"'{url}' is not a server's address. Give one such as http://127.0.0.1:8188.")
        self.name = re.sub(r"//[^/]*@", "//", self.url)
        self.id = uuid.uuid4().hex
        self._session = requests.Session()
        self._session.trust_env = False

    def _call(self, method: str, path: str, allow: int = 200, **options: Any) -> requests.Response:
        try:
            response = self._session.request(method, self.url + path, timeout=_TIMEOUT, **options)
        except requests.RequestException as error:
            raise Interrupted(f"{self.name} cannot be reached ({type(error).__name__}).") from error
        if response.status_code in (502, 503, 504):
            raise Interrupted(f"{self.name} answers with status {response.status_code}.")
        if response.status_code == 413:
            raise ModelError(f"{self.name} refuses a file of this size. Start it with a larger --max-upload-size.")
        if response.status_code not in (200, allow):
            raise Rejected(f"{self.name}{path} answers with status {response.status_code}. Is it a ComfyUI server?")
        return response

    def get(self, path: str) -> Any:
        try:
            return self._call("GET", path).json()
        except ValueError as error:
            raise Rejected(f"{self.name}{path} does not answer in JSON. Is it a ComfyUI server?") from error

    def upload(self, name: str, data: bytes) -> None:
        fields = {"type": "temp", "subfolder": FOLDER, "overwrite": "true"}
        self._call("POST", "/upload/image", data=fields, files={"image": (name, data)})

    def download(self, file: Json) -> bytes:
        return self._call("GET", "/view", params=file).content

    def run(self, prompt: Json, monitor: Monitor) -> Json:
        """The outputs, by node."""
        accepted = ""
        try:
            with connect(
                f"ws{self.url[4:]}/ws?clientId={self.id}", max_size=None, proxy=None, ping_timeout=None
            ) as socket:
                accepted = self._queue(prompt)
                return self._outputs(self._wait(socket, accepted, monitor))
        except (OSError, WebSocketException, Interrupted) as error:
            raise Interrupted(f"The connection to {self.name} was lost.", bool(accepted)) from error
        except BaseException:
            with suppress(Interrupted, Rejected):
                if accepted:
                    self._call("POST", "/queue", json={"delete": [accepted]})
                    self._call("POST", "/interrupt", json={"prompt_id": accepted})
            raise

    def _queue(self, prompt: Json) -> str:
        reply = self._call("POST", "/prompt", allow=400, json={"prompt": prompt, "client_id": self.id}).json()
        problems = [
            f"node {key} ({node.get('class_type')}): {error.get('message')}: {str(error.get('details'))[:200]}"
            for key, node in (reply.get("node_errors") or {}).items()
            for error in node.get("errors", ())
        ]
        if "prompt_id" not in reply or problems:
            cause = "; ".join(problems[:5]) or reply.get("error", {}).get("message")
            raise Rejected(f"{self.name} refuses the graph: {cause}")
        return str(reply["prompt_id"])

    def _wait(self, socket: ClientConnection, prompt_id: str, monitor: Monitor) -> Json:
        silence, doing = 0, "Waiting for the server"
        while True:
            monitor.check_cancel()
            try:
                message, silence = socket.recv(timeout=1), 0
            except TimeoutError:
                message, silence = "{}", silence + 1
            if isinstance(message, bytes):
                if int.from_bytes(message[:4]) == _PROGRESS_TEXT:
                    doing = message[8 + int.from_bytes(message[4:8]) :].decode(errors="replace")
                    monitor.report(doing)
                continue
            event = json.loads(message)
            data = event.get("data") or {}
            ours = isinstance(data, dict) and data.get("prompt_id") == prompt_id
            if ours and event["type"] == "progress":
                monitor.report(doing, int(data["value"]), int(data["max"]))
            if (ours and event["type"] == "executing" and data["node"] is None) or silence >= _PATIENCE:
                silence, queue = 0, self.get("/queue")
                if entry := self.get(f"/history/{prompt_id}").get(prompt_id):
                    return dict(entry)
                if all(item[1] != prompt_id for item in queue["queue_running"] + queue["queue_pending"]):
                    raise Interrupted(f"{self.name} no longer has the prompt.")

    def _outputs(self, entry: Json) -> Json:
        for kind, data in entry.get("status", {}).get("messages", ()):
            if kind == "execution_error":
                raise ModelError(f"Node {data['node_id']} ({data['node_type']}): {data['exception_message'].strip()}")
            if kind == "execution_interrupted":
                raise ModelError("It was cancelled on the server.")
        return dict(entry["outputs"])
