"""A VLM on an OpenAI-compatible server, such as vLLM, Ollama or llama.cpp."""

import base64
import io
import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait
from http import HTTPStatus
from typing import Any, Literal
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import ReadTimeoutError

from ...errors import ModelError, Unavailable
from ...media.files import digest
from ...media.images import shrink
from ..prompts import Prompt
from ..protocols import LONGEST_SIDE, TEMPERATURE, Monitor, Part
from ..vlm.choices import WORDING
from .chat import ChatModel, Completion
from .profiles import Profile

_Json = dict[str, Any]
_RequestKind = Literal["choice", "json", "text"]

_BUSY_STATUSES = (408, 429, 500, 502, 503, 504)
"""The same request is sent again after a wait."""
_UNSUPPORTED_STATUSES = (400, 422, 501)
"""The request is sent again in a plainer form."""
_BAD_KEY_STATUSES = (401, 403)

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_ENDPOINT = "/chat/completions"
_CANCEL_CHECK_SECONDS = 0.2
_QUOTED_IN_ERROR = 300
"""How many characters of a faulty response the user is shown."""
_JPEG_QUALITY = 92
_TOP_LOGPROBS = 5
"""The most that every server allows."""

# Servers differ in what they support, so a kind of request has variants: extra fields, with the best set first.
_TEXT_VARIANTS: list[_Json] = [{}]
_CHOICE_VARIANTS: list[_Json] = [{"logprobs": True, "top_logprobs": _TOP_LOGPROBS}, {}]


def _json_variants(schema: _Json) -> list[_Json]:
    with_schema = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    return [{"response_format": with_schema}, {"response_format": {"type": "json_object"}}, {}]


class RemoteVLM(ChatModel):
    """The model that a profile names. It may be used from several threads."""

    def __init__(self, profile: Profile) -> None:
        self.name = f"{profile.model} (profile {profile.name})"
        self.small = profile.small
        self.identity = digest(profile.url, profile.model, repr(profile.extra), LONGEST_SIDE, WORDING)
        self._profile = profile
        self._key = profile.secret
        self._session = _open_session(profile)
        self._request_slots = threading.BoundedSemaphore(profile.concurrency)
        self._first_variant: dict[_RequestKind, int] = {"choice": 0, "json": 0, "text": 0}
        """For each kind of request, the best variant that this server has not turned down."""

    def complete(self, parts: Sequence[Part], max_tokens: int, schema: _Json | None, monitor: Monitor) -> Completion:
        """Sends the text and pictures as one user message."""
        message = {"role": "user", "content": [_message_part(part) for part in parts]}
        body = {"messages": [message], "max_tokens": max_tokens, "temperature": 0}
        if schema:
            return self._send(body, "json", _json_variants(schema), monitor)
        return self._send(body, "choice", _CHOICE_VARIANTS, monitor)

    def converse(
        self, prompt: Prompt, question: str, max_tokens: int, attempt: int, want_logprobs: bool, monitor: Monitor
    ) -> Completion:
        """Sends the prompt's examples as earlier turns of a chat, and then the question."""
        messages = [{"role": role, "content": text} for role, text in prompt.messages(question)]
        temperature = TEMPERATURE if attempt else 0
        body = {"messages": messages, "max_tokens": max_tokens, "temperature": temperature}
        if want_logprobs:
            return self._send(body, "choice", _CHOICE_VARIANTS, monitor)
        return self._send(body, "text", _TEXT_VARIANTS, monitor)

    def _send(self, body: _Json, kind: _RequestKind, variants: list[_Json], monitor: Monitor) -> Completion:
        """Tries the variants in turn until the server accepts one, and starts from that one next time."""
        for index in range(self._first_variant[kind], len(variants)):
            request = {"model": self._profile.model, **body, **variants[index], **self._profile.extra}
            response = self._post(request, monitor)
            if response.status_code not in _UNSUPPORTED_STATUSES:
                break
        completion = self._read(response)
        self._first_variant[kind] = index
        return completion

    def _post(self, body: _Json, monitor: Monitor) -> requests.Response:
        """Posts on a thread of its own, so that a cancel need not wait for the server."""
        url = self._profile.url.rstrip("/").removesuffix(_ENDPOINT) + _ENDPOINT
        future: Future[requests.Response] = Future()

        def post() -> None:
            with self._request_slots:
                try:
                    response = self._session.post(
                        url, json=body, timeout=self._profile.timeout, allow_redirects=False, auth=self._authorize
                    )
                    future.set_result(response)
                except Exception as error:
                    future.set_exception(error)

        monitor.check_cancel()
        threading.Thread(target=post, daemon=True).start()
        while not wait([future], timeout=_CANCEL_CHECK_SECONDS).done:
            monitor.check_cancel()
        error = future.exception()
        if error is not None:
            raise self._connection_error(error)
        return future.result()

    def _connection_error(self, error: BaseException) -> Exception:
        """Words a failed request without the library's message, whose address could end up in a shared report."""
        cause = error.args[0] if error.args else None
        reason = getattr(cause, "reason", cause)
        if isinstance(reason, ReadTimeoutError):
            return ModelError(f"{self.name} gave no answer within {self._profile.timeout:g} s. Raise its timeout.")
        return Unavailable(f"{self.name} cannot be reached ({type(error).__name__}). Check its url and the server.")

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _read(self, response: requests.Response) -> Completion:
        status = response.status_code
        failure = f"{self.name} answered with status {status}"
        if status in _BAD_KEY_STATUSES:
            raise Unavailable(f"{failure}. Check its key.")
        if status == HTTPStatus.NOT_FOUND or response.is_redirect:
            raise Unavailable(f"{failure}. Check its url, which usually ends in /v1, and model.")
        if status != HTTPStatus.OK:
            raise ModelError(f"{failure}: {self._excerpt(response)}")
        try:
            return _parse_completion(response.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ModelError(f"{self.name} did not answer with a chat completion: {self._excerpt(response)}") from None

    def _excerpt(self, response: requests.Response) -> str:
        """Returns the start of a response on one line, with the key hidden."""
        text = response.text
        if self._key:
            text = text.replace(self._key, "[key]")
        return " ".join(text.split())[:_QUOTED_IN_ERROR]


def _open_session(profile: Profile) -> requests.Session:
    retry = Retry(
        total=profile.retries,
        status_forcelist=_BUSY_STATUSES,
        allowed_methods=None,
        backoff_factor=1,
        raise_on_status=False,
    )
    session = requests.Session()
    # The environment's proxy is not for a server on this computer.
    session.trust_env = urlsplit(profile.url).hostname not in _LOOPBACK_HOSTS
    session.mount(profile.url, HTTPAdapter(max_retries=retry, pool_maxsize=profile.concurrency))
    return session


def _parse_completion(document: _Json) -> Completion:
    choice = document["choices"][0]
    text = str(choice["message"].get("content") or "")
    # A server that stops in the middle of an emoji sends half a surrogate pair, which no file can hold.
    text = text.encode(errors="replace").decode()
    return Completion(text, _first_token_logprobs(choice))


def _first_token_logprobs(choice: _Json) -> dict[str, float]:
    logprobs = choice.get("logprobs") or {}
    tokens = logprobs.get("content")
    if not tokens:
        return {}
    candidates = tokens[0].get("top_logprobs") or ()
    return {str(candidate["token"]): min(0.0, float(candidate["logprob"])) for candidate in candidates}


def _message_part(part: Part) -> _Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    picture = shrink(part.convert("RGB"), LONGEST_SIDE)
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=_JPEG_QUALITY)
    encoded = base64.b64encode(jpeg.getvalue()).decode()
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{encoded}"}}
