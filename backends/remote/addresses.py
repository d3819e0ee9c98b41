"""A server's address with its credentials, and how to keep those out of messages."""

import base64
import json
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import requests

from ...errors import InputError

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_SHORTEST_SECRET = 4
"""A shorter one is a placeholder, and hiding it would garble every message."""


@dataclass(frozen=True)
class Address:
    """Where a server is. `base` holds nothing secret, and all the other fields may."""

    base: str
    """The scheme, host, port and path, with no final slash."""
    query: str = field(default="", repr=False)
    authorization: str = field(default="", repr=False)
    """The value of the Authorization header, if there is one."""
    secrets: tuple[str, ...] = field(default=(), repr=False)

    @classmethod
    def parse(cls, url: str, key: str = "") -> "Address":
        """Reads a URL, which may hold a user name, a password and a query. `key` is sent as a bearer token."""
        # The message does not quote the URL, since a password cannot be found in one that cannot be read.
        problem = "That is not a server's address. Give one such as http://127.0.0.1:8188."
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            raise InputError(problem) from None
        if not is_valid or len(url.split()) > 1:
            raise InputError(problem)

        password = unquote(parts.password or "")
        secrets = [key, password, *(value for _name, value in parse_qsl(parts.query))]
        authorization = ""
        if key:
            authorization = f"Bearer {key}"
        elif parts.username:
            login = base64.b64encode(f"{unquote(parts.username)}:{password}".encode()).decode()
            authorization = f"Basic {login}"
            secrets.append(login)
        host = parts.netloc.rpartition("@")[2]
        return cls(f"{parts.scheme}://{host}{parts.path.rstrip('/')}", parts.query, authorization, tuple(secrets))

    @property
    def is_loopback(self) -> bool:
        """Whether the server is on this computer."""
        return urlsplit(self.base).hostname in _LOOPBACK_HOSTS

    def url(self, path: str, query: str = "") -> str:
        """Returns the URL of one of the server's paths."""
        whole_query = "&".join(part for part in (self.query, query) if part)
        if whole_query:
            return f"{self.base}{path}?{whole_query}"
        return self.base + path

    def authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Adds the credentials to a request. As its `auth`, this also keeps those of `.netrc` out."""
        if self.authorization:
            request.headers["Authorization"] = self.authorization
        return request

    def hide_secrets(self, text: str, shortest: int = _SHORTEST_SECRET) -> str:
        """Returns a text from the server without the credentials, which it may have echoed in JSON or in a URL."""
        for secret in self.secrets:
            if len(secret) < shortest:
                continue
            in_json = json.dumps(secret)[1:-1]
            for spelling in (secret, in_json, in_json.replace("/", "\\/"), quote(secret, safe="")):
                text = text.replace(spelling, "[key]")
        return text
