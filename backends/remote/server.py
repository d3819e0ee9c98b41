"""A VLM on an OpenAI-compatible server."""

import base64
import io
import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import ReadTimeoutError

from ...errors import ModelError, Unavailable
from ...media.files import digest
from ...media.images import shrink
from ..prompts import Prompt
from ..protocols import LONGEST_SIDE, TEMPERATURE, Monitor, Part, Reasoner, View
from ..vlm.choices import WORDING
from .chat import ChatReasoner, ChatView, Completion
from .profiles import Profile

_BUSY = (408, 429, 500, 502, 503, 504)
_REFUSED = (400, 422, 501)
_UNUSABLE = {401: "Check its key.", 403: "Check its key.", 404: "Check its url, which usually ends in /v1, and model."}
_TOP_TOKENS = 5
"""The most that every server allows."""


class RemoteVLM:
    def __init__(self, profile: Profile) -> None:
        self.name, self.small = f"{profile.model} (profile {profile.name})", profile.small
        self.identity = digest(profile.url, profile.model, repr(profile.extra), LONGEST_SIDE, WORDING)
        self._profile, self._key = profile, profile.secret
        self._slots = threading.BoundedSemaphore(profile.concurrency)
        self._refused = {"choice": 0, "json": 0, "text": 0}
        """How many of the better ways to ask this server has turned down."""
        retry = Retry(
            profile.retries, status_forcelist=_BUSY, allowed_methods=None, backoff_factor=1, raise_on_status=False
        )
        self._session = requests.Session()
        self._session.trust_env = urlsplit(profile.url).hostname not in ("localhost", "127.0.0.1", "::1")
        self._session.mount(profile.url, HTTPAdapter(max_retries=retry, pool_maxsize=profile.concurrency))

    def view(self, context: Sequence[Part], monitor: Monitor) -> View:
        return ChatView(self.name, partial(self._complete, monitor), context)

    def as_reasoner(self) -> Reasoner:
        return ChatReasoner(self.name, self.identity, self._converse)

    def _converse(
        self, prompt: Prompt, question: str, max_tokens: int, attempt: int, scored: bool, monitor: Monitor
    ) -> Completion:
        messages = [{"role": role, "content": text} for role, text in prompt.messages(question)]
        body = {"messages": messages, "max_tokens": max_tokens, "temperature": TEMPERATURE if attempt else 0}
        kind, ways = ("choice", _scored()) if scored else ("text", [{}])
        return self._send(body, kind, ways, monitor)

    def _complete(
        self, monitor: Monitor, parts: Sequence[Part], max_tokens: int, schema: dict[str, Any] | None
    ) -> Completion:
        message = {"role": "user", "content": [_content(part) for part in parts]}
        body = {"messages": [message], "max_tokens": max_tokens, "temperature": 0}
        kind, ways = ("json", _structured(schema)) if schema else ("choice", _scored())
        return self._send(body, kind, ways, monitor)

    def _send(self, body: dict[str, Any], kind: str, ways: list[dict[str, Any]], monitor: Monitor) -> Completion:
        """Tries each way of asking that the server has not turned down, the best first."""
        for way in range(self._refused[kind], len(ways)):
            response = self._post({"model": self._profile.model, **body, **ways[way], **self._profile.extra}, monitor)
            if response.status_code not in _REFUSED:
                break
        completion = self._read(response)
        self._refused[kind] = way
        return completion

    def _post(self, body: dict[str, Any], monitor: Monitor) -> requests.Response:
        """On a thread of its own, so that a cancel need not wait for the server."""
        reply: Future[requests.Response] = Future()
        url = self._profile.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"

        def send() -> None:
            with self._slots:
                try:
                    options: Any = {"timeout": self._profile.timeout, "allow_redirects": False, "auth": self._sign}
                    reply.set_result(self._session.post(url, json=body, **options))
                except Exception as error:
                    reply.set_exception(error)

        monitor.check_cancel()
        threading.Thread(target=send, daemon=True).start()
        while not wait([reply], 0.2).done:
            monitor.check_cancel()
        if (error := reply.exception()) is None:
            return reply.result()
        # The library's message has the address in it, and this one may end up in a shared report.
        cause = error.args[0] if error.args else None
        if isinstance(getattr(cause, "reason", cause), ReadTimeoutError):
            raise ModelError(f"{self.name} gave no answer within {self._profile.timeout:g} s. Raise its timeout.")
        raise Unavailable(f"{self.name} cannot be reached ({type(error).__name__}). Check its url and the server.")

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers.update({"Authorization": f"Bearer {self._key}"} if self._key else {})
        return request

    def _read(self, response: requests.Response) -> Completion:
        status = response.status_code
        if status in _UNUSABLE or response.is_redirect:
            raise Unavailable(f"{self.name} answered with status {status}. {_UNUSABLE.get(status, _UNUSABLE[404])}")
        said = " ".join((response.text.replace(self._key, "[key]") if self._key else response.text).split())[:300]
        if status != 200:
            raise ModelError(f"{self.name} answered with status {status}: {said}")
        try:
            choice = response.json()["choices"][0]
            first = ((choice.get("logprobs") or {}).get("content") or [{}])[0].get("top_logprobs") or ()
            scores = {str(entry["token"]): min(0.0, float(entry["logprob"])) for entry in first}
            # A server that stops in the middle of an emoji sends half a surrogate pair, which no file can hold.
            text = str(choice["message"].get("content") or "").encode(errors="replace").decode()
            return Completion(text, scores)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ModelError(f"{self.name} did not answer with a chat completion: {said}") from None


def _scored() -> list[dict[str, Any]]:
    return [{"logprobs": True, "top_logprobs": _TOP_TOKENS}, {}]


def _structured(schema: dict[str, Any]) -> list[dict[str, Any]]:
    strict = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    return [{"response_format": strict}, {"response_format": {"type": "json_object"}}, {}]


def _content(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    encoded = io.BytesIO()
    shrink(part.convert("RGB"), LONGEST_SIDE).save(encoded, "JPEG", quality=92)
    url = f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
