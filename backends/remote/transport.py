"""Sends requests to a model's server, within a profile's limits on time, retries and concurrency."""

import math
import re
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from datetime import MAXYEAR
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter

from ...errors import ModelError, Unavailable
from ..protocols import SILENT, Monitor
from .addresses import Address
from .profiles import ModelProfile

_BUSY_STATUSES = (408, 429, 500, 502, 503, 504, 529)
"""The same request is sent again after a wait."""
_ENDPOINT = "/chat/completions"
_CANCEL_CHECK_SECONDS = 0.2
_FIRST_WAIT_SECONDS = 1.0
_CHUNK_BYTES = 1 << 16
_MAX_RESPONSE_BYTES = 16 << 20
_NO_KEEP_ALIVE = {"Connection": "close"}
"""A request on a kept connection that the server has since closed looks just like one whose response was lost."""


class Notice(str):
    """A report of progress that explains a delay. It is shown even where the progress of single tasks is not."""


@dataclass(frozen=True)
class Response:
    """A server's whole response."""

    status: int
    text: str
    retry_after: float | None = None
    """How many seconds the server asks to be left alone for."""


class NotSent(Unavailable):
    """No connection to the server was made, so it is certain that the request did not arrive."""


@dataclass(frozen=True)
class _Request:
    method: str
    url: str
    body: dict[str, Any] | None = None
    headers: Mapping[str, str] = field(default_factory=dict)


class Transport:
    """The connection to one profile's server. It may be used from several threads."""

    def __init__(self, profile: ModelProfile, name: str) -> None:
        address = Address.parse(profile.url, profile.secret)
        self.address = replace(address, base=address.base.removesuffix(_ENDPOINT))
        self._name = name
        self._profile = profile
        self._slots = threading.BoundedSemaphore(profile.concurrency)
        self._session = requests.Session()
        # The environment's proxy is not for a server on this computer.
        self._session.trust_env = not address.is_loopback
        self._session.mount(self.address.base, HTTPAdapter(pool_maxsize=profile.concurrency))

    def post(self, body: dict[str, Any], monitor: Monitor, on_attempt: Callable[[], None] = lambda: None) -> Response:
        """Returns the server's response, trying again while it is busy or away and the profile's timeout allows.

        `on_attempt` is called each time that the request is about to be sent.
        """
        monitor.check_cancel()
        while not self._slots.acquire(timeout=_CANCEL_CHECK_SECONDS):
            monitor.check_cancel()
        try:
            return self._send_with_retries(_Request("POST", self.address.url(_ENDPOINT), body), monitor, on_attempt)
        finally:
            self._slots.release()

    def post_outside_v1(self, path: str, body: dict[str, Any], monitor: Monitor) -> Response:
        """Posts once to a path of the server's own API, which is beside the OpenAI-compatible one."""
        root = replace(self.address, base=self.address.base.removesuffix("/v1"))
        request = _Request("POST", root.url(path), body)
        return self._send_once(request, time.monotonic() + self._profile.timeout, monitor)

    def get(self, path: str, monitor: Monitor) -> Response:
        """Returns the response from one of the server's paths, trying again as `post` does."""
        return self._send_with_retries(_Request("GET", self.address.url(path), headers=_NO_KEEP_ALIVE), monitor)

    def post_once(self, path: str, body: dict[str, Any], headers: Mapping[str, str]) -> Response:
        """Posts a request that must not be repeated. It cannot be cancelled, since that would lose the response.

        It raises NotSent if the request cannot have arrived. After any other error, it may have.
        """
        request = _Request("POST", self.address.url(path), body, {**headers, **_NO_KEEP_ALIVE})
        return self._send_once(request, time.monotonic() + self._profile.timeout, SILENT)

    def _send_with_retries(
        self, request: _Request, monitor: Monitor, on_attempt: Callable[[], None] = lambda: None
    ) -> Response:
        deadline = time.monotonic() + self._profile.timeout
        retry = 0
        while True:
            delay = _FIRST_WAIT_SECONDS * 2**retry
            on_attempt()
            try:
                response = self._send_once(request, deadline, monitor)
            except Unavailable:
                if not self._may_retry(retry, delay, deadline):
                    raise
                reason = "cannot be reached"
            else:
                if response.status not in _BUSY_STATUSES:
                    return response
                reason = f"answered with status {response.status}"
                if response.retry_after is not None:
                    delay = response.retry_after
                    self._check_wait_fits(delay, deadline, reason)
                if not self._may_retry(retry, delay, deadline):
                    return response
            monitor.report(Notice(f"{self._name} {reason}. Trying again in {delay:g} s"))
            _sleep(delay, monitor)
            retry += 1

    def _may_retry(self, retry: int, delay: float, deadline: float) -> bool:
        return retry < self._profile.retries and time.monotonic() + delay < deadline

    def _check_wait_fits(self, delay: float, deadline: float, reason: str) -> None:
        if time.monotonic() + delay >= deadline:
            raise Unavailable(
                f"{self._name} {reason} and asks for a wait of {delay:g} s, which would pass its timeout of "
                f"{self._profile.timeout:g} s. Try again after that, or raise its timeout. Finished work is kept."
            )

    def _send_once(self, request: _Request, deadline: float, monitor: Monitor) -> Response:
        """Sends on a thread of its own, so that neither a cancel nor the deadline need wait for the server."""
        future: Future[Response] = Future()
        abandoned = threading.Event()

        def send() -> None:
            try:
                future.set_result(self._exchange(request, abandoned))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=send, daemon=True).start()
        try:
            while not future.done() and time.monotonic() < deadline:
                monitor.check_cancel()
                wait([future], timeout=min(_CANCEL_CHECK_SECONDS, deadline - time.monotonic()))
            if time.monotonic() >= deadline:
                raise ModelError(f"{self._name} gave no answer within {self._profile.timeout:g} s. Raise its timeout.")
        finally:
            abandoned.set()
        try:
            return future.result()
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            # The library's message is left out, since its address could end up in a shared report.
            cause = type(error).__name__
            kind = NotSent if _failed_to_connect(error) else Unavailable
            raise kind(f"{self._name} cannot be reached ({cause}). Check its url and the server.") from None

    def _exchange(self, request: _Request, abandoned: threading.Event) -> Response:
        """Reads the response as it arrives, and hangs up once nobody waits for it."""
        timeout = self._profile.timeout
        content = bytearray()
        with self._session.request(
            request.method,
            request.url,
            json=request.body,
            headers=request.headers,
            timeout=timeout,
            allow_redirects=False,
            auth=self.address.authorize,
            stream=True,
        ) as response:
            while not abandoned.is_set():
                chunk = response.raw.read1(_CHUNK_BYTES, decode_content=True)
                if not chunk:
                    break
                content += chunk
                if len(content) > _MAX_RESPONSE_BYTES:
                    raise ModelError(f"{self._name} sent over {_MAX_RESPONSE_BYTES >> 20} MB. Check its url.")
        retry_after = _seconds_to_wait(response.headers.get("Retry-After", ""))
        return Response(response.status_code, content.decode(errors="replace"), retry_after)


def _failed_to_connect(error: Exception) -> bool:
    """Returns whether an error arose before any of the request was sent."""
    wrapped = error.args[0] if error.args else None
    if not isinstance(wrapped, urllib3.exceptions.MaxRetryError):
        return False
    reason = wrapped.reason
    if isinstance(reason, urllib3.exceptions.SSLError):
        return any(isinstance(cause, ssl.SSLCertVerificationError) for cause in reason.args)
    # A refused connection and an unknown host are both kinds of ConnectTimeoutError.
    return isinstance(reason, urllib3.exceptions.ConnectTimeoutError | urllib3.exceptions.ProxyError)


def _seconds_to_wait(retry_after: str) -> float | None:
    """Reads a Retry-After header. It holds a date or a number of seconds, which some servers give with a fraction."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    if date is None or date[0] > MAXYEAR:
        return None
    return max(0, math.ceil(mktime_tz(date) - time.time()))


class Backoff:
    """Waits that double from a second up to `longest`, until `limit` seconds have passed."""

    def __init__(self, longest: float, limit: float) -> None:
        self._longest = longest
        self._delay = min(_FIRST_WAIT_SECONDS, longest)
        self._deadline = time.monotonic() + limit

    def wait(self, monitor: Monitor, at_least: float | None = None) -> bool:
        """Waits once, and returns True. If that would pass the limit, it returns False at once."""
        delay = max(self._delay, at_least or 0)
        if time.monotonic() + delay >= self._deadline:
            return False
        _sleep(delay, monitor)
        self._delay = min(2 * self._delay, self._longest)
        return True


def _sleep(seconds: float, monitor: Monitor) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        monitor.check_cancel()
        time.sleep(min(_CANCEL_CHECK_SECONDS, seconds))
