"""Downloads a task's result. The link is signed and leads to another host, which is sent no credentials."""

from http import HTTPStatus
from pathlib import Path

import requests

from ...errors import InputError, ModelError
from ..protocols import Monitor
from ..remote.addresses import Address

_CHUNK_BYTES = 1 << 16
_MAX_BYTES = 512 << 20
_EXPIRED_STATUSES = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.GONE)


class LinkExpired(ModelError):
    """The host no longer gives out the file."""


class DownloadFailed(ModelError):
    """The file did not arrive whole, and may if it is asked for again. The message says why, without the link."""


def download(link: str, target: Path, timeout: float, monitor: Monitor) -> None:
    """Writes the file behind a link to `target`. `timeout` is the longest silence to wait through."""
    try:
        is_loopback = Address.parse(link).is_loopback
    except InputError:
        raise DownloadFailed("the service gave no web link to it") from None
    try:
        with requests.Session() as session:
            session.trust_env = not is_loopback
            # Any `auth` keeps the credentials of .netrc out.
            with session.get(link, auth=lambda request: request, timeout=timeout, stream=True) as response:
                _save(response, target, monitor)
    except requests.RequestException as error:
        raise DownloadFailed(type(error).__name__) from None


def _save(response: requests.Response, target: Path, monitor: Monitor) -> None:
    if response.status_code in _EXPIRED_STATUSES:
        raise LinkExpired(f"status {response.status_code}")
    if response.status_code != HTTPStatus.OK:
        raise DownloadFailed(f"status {response.status_code}")
    with target.open("wb") as file:
        for chunk in response.iter_content(_CHUNK_BYTES):
            monitor.check_cancel()
            file.write(chunk)
            if file.tell() > _MAX_BYTES:
                raise ModelError(f"A hosted model's result is over {_MAX_BYTES >> 20} MB. Check the profile's url.")
