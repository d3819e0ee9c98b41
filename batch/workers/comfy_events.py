"""Follows a prompt's progress on a ComfyUI server's websocket, where one can be opened."""

import json
import socket
import time
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from ...backends.protocols import Monitor
from ...backends.remote.addresses import Address

_OPEN_TIMEOUT_SECONDS = 10
_CLOSE_TIMEOUT_SECONDS = 1
_CANCEL_CHECK_SECONDS = 0.25
_LISTEN_SECONDS = 5
"""So often, the server is asked what has become of the prompt, in case the message of its end was missed."""
_POLL_SECONDS = 0.5
"""The same, without a websocket."""
_PROGRESS_TEXT_EVENT = 3


def open_websocket(address: Address, client_id: str, stack: ExitStack) -> ClientConnection | None:
    """Returns a websocket that closes with `stack`, or None if the server or a proxy in front of it allows none."""
    url = address.url("/ws", f"clientId={client_id}")
    parts = urlsplit(url)
    default_port = 443 if parts.scheme == "https" else 80
    headers = {"Authorization": address.authorization} if address.authorization else {}
    with suppress(OSError, WebSocketException, ValueError):
        # Given a socket, the library follows no redirect, which could take the token elsewhere.
        connection = socket.create_connection((parts.hostname, parts.port or default_port), _OPEN_TIMEOUT_SECONDS)
        stack.enter_context(connection)
        connection.settimeout(None)
        websocket = connect(
            f"ws{url.removeprefix('http')}",
            sock=connection,
            additional_headers=headers,
            max_size=None,
            proxy=None,
            ping_timeout=None,
            open_timeout=_OPEN_TIMEOUT_SECONDS,
            close_timeout=_CLOSE_TIMEOUT_SECONDS,
        )
        return stack.enter_context(websocket)
    return None


class PromptEvents:
    """Turns the server's messages about one prompt into progress reports."""

    def __init__(self, prompt_id: str, websocket: ClientConnection | None, monitor: Monitor) -> None:
        self._prompt_id = prompt_id
        self._websocket = websocket
        self._monitor = monitor
        self._activity = "Waiting for the server"

    def wait(self) -> None:
        """Returns when the prompt may have ended. Without a websocket, or once it breaks, that is after a pause."""
        if self._websocket is not None:
            try:
                self._listen(self._websocket)
                return
            except (OSError, WebSocketException):
                self._websocket = None
        self._monitor.check_cancel()
        time.sleep(_POLL_SECONDS)

    def _listen(self, websocket: ClientConnection) -> None:
        deadline = time.monotonic() + _LISTEN_SECONDS
        while time.monotonic() < deadline:
            self._monitor.check_cancel()
            try:
                message = websocket.recv(timeout=_CANCEL_CHECK_SECONDS)
            except TimeoutError:
                continue
            if self._handle(message):
                return

    def _handle(self, message: str | bytes) -> bool:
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
