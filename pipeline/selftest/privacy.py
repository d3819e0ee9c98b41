"""Takes paths, addresses and keys out of a text that is to be published, such as a library's error message.

A message can hold anything, so this goes both by what is known to be private and by what looks private. Where it is in
doubt, it removes too much.
"""

import os
import platform
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from ...backends.catalogue import catalogue
from ...backends.remote.profiles import private_texts

_SHORTEST_PRIVATE_TEXT = 4
"""Hiding a shorter one would garble every message."""
_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_SHORTEST_VARIABLE = 8
"""A shorter value is a setting, such as the 'false' of TOKENIZERS_PARALLELISM."""

_URL = re.compile(r"\b[a-z][a-z0-9+]*://[^\s'\"<>]+", re.IGNORECASE)
_ADDRESS = re.compile(r"\b\d{1,3}(\.\d{1,3}){3}\b|[\w.+-]+@\w[\w.-]*|(?<=host=')[^']+")
"""Matches an IP address, a mail address or a login, and the host as urllib3 quotes it."""
_KEY = re.compile(r"\bhf_[A-Za-z0-9]{20,}|\bsk-[\w-]{8,}|(?<=Bearer )[^\s'\"]+")
_LABELLED_KEY = re.compile(r"((?:api.?key|token|secret|password)['\"]? ?[=:] ?['\"]?)[^\s'\"]+", re.IGNORECASE)

_BEFORE_PATH = r"\s'\"`(<\[{=,"
"""The characters after which a path may begin."""
_NAME_CHARACTER = r"(?:(?![.,;:]\s)[^\\/\n'\"`<>|]|(?<=\w)'(?=\w))"
"""Matches one character of a file's name. That may be a space or an apostrophe, but not the end of a clause."""
_WORD_OF_NAME = rf"(?:(?![\s)]|\.$){_NAME_CHARACTER})*"
_NAME_WITH_CLEAR_END = rf"{_NAME_CHARACTER}*?(?:\.[A-Za-z]\w*(?![\w-]|\.\w)|(?=: |\"|'(?!\w)))"
"""Matches a last name that ends with a suffix, or before a colon or a closing quote."""
_CAPITALISED_NAME = rf"{_WORD_OF_NAME}(?: [A-Z]{_WORD_OF_NAME})*"
"""Matches a last name as far as its words have capitals, such as 'Jane Doe' in 'Jane Doe is full'."""
_NOT_PATHS = (r"I/O", r"and/or", r"\d+/\d+")


def redact(text: str, folders: Iterable[str] = ()) -> str:
    """Returns the text with [path], [address] or [private] in place of what must not be published.

    `folders` are paths that the user typed. The names of the catalogue's repositories and files are kept.
    """
    text = _URL.sub("[address]", text)
    for secret in sorted(_known_secrets(), key=len, reverse=True):
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "[private]", text, flags=re.IGNORECASE)
    text = _KEY.sub("[private]", text)
    text = _LABELLED_KEY.sub(r"\1[private]", text)

    # Only the spaces in a path make it hard to see where it begins and ends.
    for folder in sorted([*folders, str(Path.home()), str(Path.cwd())], key=len, reverse=True):
        if " " in folder:
            text = text.replace(folder, "/folder")
    text = _path_pattern().sub(_public_part, text)
    return _ADDRESS.sub("[address]", text)


def _known_secrets() -> set[str]:
    """Returns this computer's name, and the keys and hosts in the user's profiles and in the environment."""
    secrets = {platform.node(), *private_texts()}
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.search(name) and len(value) >= _SHORTEST_VARIABLE:
            secrets.add(value.strip())
        if re.fullmatch(r"\w+://[^\[\]\s]+", value):
            secrets.add(urlsplit(value).hostname or "")
    return {secret for secret in secrets if len(secret) >= _SHORTEST_PRIVATE_TEXT}


@cache
def _path_pattern() -> re.Pattern[str]:
    """Returns the pattern of a path of any system, whether absolute or relative: a word with a slash, and the rest."""
    repositories = [re.escape(model.repository.id) for model in catalogue().models.values() if model.repository]
    public = "|".join([*_NOT_PATHS, *repositories])
    start = rf"(?<![^{_BEFORE_PATH}])(?!(?:{public})(?![\w\\/-]))"
    first_folder = rf"[^{_BEFORE_PATH}]*[\\/](?!\s)"
    other_folders = rf"(?:{_NAME_CHARACTER}*[\\/])*"
    return re.compile(rf"{start}{first_folder}{other_folders}(?:{_NAME_WITH_CLEAR_END}|{_CAPITALISED_NAME})")


def _public_part(path: re.Match[str]) -> str:
    """Returns the name of a file of the catalogue, which says what failed, and nothing of any other path."""
    name = re.split(r"[\\/]", path[0])[-1]
    public_names = {file.name for model in catalogue().models.values() for file in model.files}
    return name if name in public_names else "[path]"
