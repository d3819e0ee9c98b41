"""Reads the user's `profiles.toml`, which names OpenAI-compatible servers, hosted models and ComfyUI servers.

Workflows and reports hold only a profile's name, and never its address or key.
"""

import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import AliasChoices, Field, JsonValue, SecretStr, ValidationError

from ...errors import InputError
from ...media.files import digest, read_text
from ...state.values import Value, explain_validation_error
from .addresses import Address

PROFILE_PREFIX = "profile:"
"""Marks a model's name on the command line as the name of a profile."""
_MAX_BYTES = 1 << 16


class ServerProfile(Value):
    """One section of `profiles.toml`: a server's address, and the key or token that it asks for."""

    name: str
    url: str = Field(pattern=r"^https?://[^/\s]+", repr=False)
    key: SecretStr = Field(default=SecretStr(""), validation_alias=AliasChoices("key", "token"))
    key_env: str = Field(default="", validation_alias=AliasChoices("key_env", "token_env"), repr=False)
    """The environment variable that holds the key."""

    @property
    def secret(self) -> str:
        """The API key, from the environment variable if the profile names one. It may be empty."""
        if self.key_env:
            key = os.environ.get(self.key_env, "")
            if not key:
                raise InputError(f"The profile '{self.name}' takes its key from a variable, and that is not set.")
        else:
            key = self.key.get_secret_value()
        key = key.strip()
        if not key.isascii() or not key.isprintable():
            raise InputError(
                f"The key of the profile '{self.name}' has a character that cannot be sent. Copy it again."
            )
        return key


class ModelProfile(ServerProfile):
    """What the profiles of all models have: the model to ask for, and the limits on its requests."""

    model: str = Field(min_length=1)
    concurrency: int = Field(default=4, ge=1, le=64)
    """The most requests that may be open at once."""
    timeout: float = Field(default=180, gt=0, le=3600)
    """The most seconds that one request may take, with its retries and the waits between them."""
    retries: int = Field(default=5, ge=0, le=10)


class Profile(ModelProfile):
    """The profile of a model on an OpenAI-compatible server."""

    small: bool = False
    """Whether the model needs a task split into small questions."""
    thinking_tokens: int = Field(default=0, ge=0, le=1 << 20)
    """How many tokens the model may think for before each answer. With 0, thinking is turned off where it can be."""
    extra: dict[str, Any] = Field(default_factory=dict, repr=False)
    """Fields that are added to every request."""


Resolution = Literal["480P", "720P", "1080P"]


class HostedProfile(ModelProfile):
    """The profile of an editor or a renderer that DashScope hosts."""

    concurrency: int = Field(default=2, ge=1, le=64)
    """The most tasks that an evaluation keeps open at once."""
    task_timeout: float = Field(default=1800, gt=0, le=86400)
    """The most seconds to wait for the service to take a task, and again for the task to finish."""
    poll_interval: float = Field(default=10, gt=0, le=600)
    """The most seconds between two questions about a task."""
    resolution: Resolution = "480P"
    """A renderer's resolution, on which its price depends."""
    first_frame_model: str = ""
    """The image-to-video model for a renderer's clips that have no end frame. By default `model` makes those too."""
    extra: dict[str, JsonValue] = Field(default_factory=dict, repr=False)
    """Fields that are added to the `parameters` of every request."""

    @property
    def identity(self) -> str:
        """A hash of what the results depend on. Another name, address or key for the same model pays for nothing."""
        return digest("hosted", self.model, self.first_frame_model, self.resolution, self.extra)


_Kind = TypeVar("_Kind", bound=ServerProfile)


def profiles_file() -> Path:
    """Returns the path of the user's profiles. The file may not exist."""
    override = os.environ.get("WORLDSTATE_PROFILES")
    if override:
        return Path(override)
    return Path.home() / ".config" / "worldstate" / "profiles.toml"


def load_profile(name: str) -> Profile:
    """Returns a model's profile, or raises an error that says what to put right."""
    return _load(name, Profile, "url and model")


def load_hosted_profile(name: str) -> HostedProfile:
    """Returns a hosted editor's or renderer's profile, or raises an error that says what to put right."""
    return _load(name, HostedProfile, "url, model and key_env")


def load_server_profile(name: str) -> ServerProfile:
    """Returns a ComfyUI server's profile, or raises an error that says what to put right."""
    return _load(name, ServerProfile, "url")


def private_texts() -> set[str]:
    """Returns the keys, passwords and hosts of all the profiles, even faulty ones, so that they can be hidden."""
    sections: dict[str, dict[str, Any]] = {}
    with suppress(InputError):
        sections = _read_sections(profiles_file())

    texts: set[str] = set()
    for section in sections.values():
        texts.update(str(section.get(name, "")) for name in ("key", "token"))
        texts.update(os.environ.get(str(section.get(name, "")), "") for name in ("key_env", "token_env"))
        with suppress(InputError):
            address = Address.parse(str(section.get("url")))
            texts.update(address.secrets)
            texts.add(urlsplit(address.base).hostname or "")
    return {text.strip() for text in texts}


def _load(name: str, kind: type[_Kind], required_keys: str) -> _Kind:
    path = profiles_file()
    if not path.exists():
        raise InputError(f"There is no profile '{name}'. Create {path} with a [{name}] section with {required_keys}.")
    sections = _read_sections(path)
    if name not in sections:
        raise InputError(f"{path} has no profile '{name}'. It has: {', '.join(sections) or 'none'}.")
    try:
        return kind.model_validate({**sections[name], "name": name})
    except ValidationError as error:
        # Not chained, since pydantic's own message quotes the input, key and all.
        raise InputError(f"{path}, [{name}]: {explain_validation_error(error)}") from None


def _read_sections(path: Path) -> dict[str, dict[str, Any]]:
    try:
        document = tomllib.loads(read_text(path, "profiles", _MAX_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid TOML ({error}).") from error
    return {name: value for name, value in document.items() if isinstance(value, dict)}
