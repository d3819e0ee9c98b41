"""Named OpenAI-compatible servers, from the user's own configuration. Workflows and reports hold only the name."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, ValidationError

from ...errors import InputError
from ...media.files import read_text
from ...state.values import Value, explain

PREFIX = "profile:"
_MAX_BYTES = 1 << 16


class Profile(Value):
    name: str
    url: str = Field(pattern=r"^https?://[^/\s]+")
    model: str = Field(min_length=1)
    key: SecretStr = SecretStr("")
    key_env: str = ""
    """The environment variable that holds the key."""
    small: bool = False
    concurrency: int = Field(default=4, ge=1, le=64)
    timeout: float = Field(default=180, gt=0, le=3600)
    retries: int = Field(default=5, ge=0, le=10)
    extra: dict[str, Any] = Field(default_factory=dict)
    """Added to every request."""

    @property
    def secret(self) -> str:
        if self.key_env and not os.environ.get(self.key_env):
            raise InputError(f"The profile '{self.name}' takes its key from key_env, and that variable is not set.")
        key = (os.environ[self.key_env] if self.key_env else self.key.get_secret_value()).strip()
        if not key.isascii() or not key.isprintable():
            raise InputError(
                f"The key of the profile '{self.name}' has a character that cannot be sent. Copy it again."
            )
        return key


def profiles_file() -> Path:
    return Path(os.environ.get("WORLDSTATE_PROFILES") or Path.home() / ".config" / "worldstate" / "profiles.toml")


def load_profile(name: str) -> Profile:
    path = profiles_file()
    if not path.exists():
        raise InputError(f"There is no profile '{name}'. Create {path} with a [{name}] section that has url and model.")
    try:
        sections = tomllib.loads(read_text(path, "profiles", _MAX_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid TOML ({error}).") from error
    if not isinstance(sections.get(name), dict):
        names = [key for key, section in sections.items() if isinstance(section, dict)]
        raise InputError(f"{path} has no profile '{name}'. It has: {', '.join(names) or 'none'}.")
    try:
        return Profile.model_validate({**sections[name], "name": name})
    except ValidationError as error:
        # Not chained, since pydantic's own message quotes the input, key and all.
        raise InputError(f"{path}, [{name}]: {explain(error)}") from None
