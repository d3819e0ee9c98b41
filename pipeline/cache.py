"""Keeps every finished model call under a key made from its inputs, model and settings.

Repeating a run, or resuming a killed one, therefore redoes nothing and loads no model that it does not need.
"""

import json
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from ..backends.local import reasoner_for
from ..backends.prompts import Prompt
from ..backends.protocols import (
    DEFAULT_THRESHOLD,
    VLM,
    Choice,
    Monitor,
    Part,
    Reasoner,
    Reply,
    View,
    choose_all,
    json_reply,
)
from ..backends.reasoners import own_reasoner
from ..media.files import digest, write_text
from ..media.images import image_hash
from ..media.store import HASH_PATTERN, Store, is_intact, touch
from .result_folder import kinds_in

DEFAULT_LIMIT_GB = 10.0

_BYTES_PER_GB = 1e9
_IN_USE_SECONDS = 3600
_PRUNE_INTERVAL_SECONDS = 300
_VALUES_FOLDER = "stages"

FilesOf = Callable[[Any], list[Path]]
"""Lists the frames and clips that a cached value refers to."""


def default_cache_folder() -> Path:
    """Returns the folder of the cache that is used unless another is named."""
    return Path.home() / ".cache" / "worldstate"


def _no_files(value: Any) -> list[Path]:
    return []


class _CachedFile(NamedTuple):
    last_used: float
    size: int
    path: Path


class Cache(Store):
    """A store of frames and clips that also keeps JSON values by key, and that can be pruned."""

    def get_value(self, key: str, files: FilesOf = _no_files) -> Any:
        """Returns the value under `key`, or None if it or any of its `files` is absent or damaged."""
        path = self._value_path(key)
        with suppress(OSError, ValueError):
            value = json.loads(path.read_bytes())
            if touch(path) and all(is_intact(file) for file in files(value)):
                return value
        return None

    def put_value(self, key: str, value: Any) -> None:
        """Saves a JSON value under `key`."""
        write_text(self._value_path(key), json.dumps(value))

    def delete_value(self, key: str) -> None:
        """Removes the value under `key`, if there is one."""
        self._value_path(key).unlink(missing_ok=True)

    def get_or_compute(self, key: str, make: Callable[[], Any], files: FilesOf = _no_files) -> Any:
        """Returns the value under `key`, calling `make` and saving it first if it or any of its `files` is absent."""
        value = self.get_value(key, files)
        if value is None:
            value = make()
            self.put_value(key, value)
        return value

    def files_of_take(self, take: dict[str, Any]) -> list[Path]:
        """Returns the files that a `Take`, in its JSON form, refers to."""
        files = [self.clip_path(take["clip"]), self.frame_path(take["last_frame"])]
        if take.get("tail"):
            files.append(self.clip_path(take["tail"]["clip"]))
        return files

    def prune(self, limit_gb: float = DEFAULT_LIMIT_GB, spare_recent: bool = True) -> tuple[int, int]:
        """Deletes the least recently used files down to the limit, and returns the bytes freed and the bytes left.

        Files used in the last hour may belong to a run in progress, so they stay unless `spare_recent` is false.
        """
        if not (self.root / _VALUES_FOLDER).is_dir() or kinds_in(self.root):
            return 0, 0  # A result folder has frames and clips too, and is never pruned, even if it is used as a cache.
        files = self._list_files()
        total_bytes = sum(file.size for file in files)
        remaining_bytes = total_bytes
        for file in sorted(files):
            if remaining_bytes <= limit_gb * _BYTES_PER_GB:
                break
            if spare_recent and time.time() - file.last_used < _IN_USE_SECONDS:
                break
            with suppress(OSError):
                file.path.unlink()
                remaining_bytes -= file.size
        return total_bytes - remaining_bytes, remaining_bytes

    def prune_if_due(self) -> None:
        """Prunes, unless that was done in the last few minutes.

        This is for callers that come once for each shot or stage, since pruning lists the whole cache.
        """
        stamp = self.root / _VALUES_FOLDER / "pruned"
        if not stamp.parent.is_dir():
            return
        if stamp.exists() and time.time() - stamp.stat().st_mtime <= _PRUNE_INTERVAL_SECONDS:
            return
        write_text(stamp, "")
        self.prune()

    # The names that these were released under.
    kept = get_value
    keep = put_value
    recall = get_or_compute
    prune_now_and_then = prune_if_due

    def _value_path(self, key: str) -> Path:
        return self._path(_VALUES_FOLDER, key, ".json")

    def _list_files(self) -> list[_CachedFile]:
        """Lists only files that are named by a hash, so that nothing of the user's is ever deleted."""
        files = []
        for pattern in (f"{_VALUES_FOLDER}/*.json", "frames/*.png", "clips/*.mp4"):
            for path in self.root.glob(pattern):
                if not re.fullmatch(HASH_PATTERN, path.stem.removeprefix(".")):
                    continue
                with suppress(OSError):
                    status = path.stat()
                    files.append(_CachedFile(status.st_mtime, status.st_size, path))
        return files


class CachedReasoner:
    """Wraps a reasoner so that it is asked each question once."""

    def __init__(self, reasoner: Reasoner, cache: Cache) -> None:
        self.name = reasoner.name
        self.remote = getattr(reasoner, "remote", False)
        self._reasoner = reasoner
        self._cache = cache

    @property
    def identity(self) -> str:
        """The identity of the wrapped reasoner."""
        return self._reasoner.identity

    def around(self, wrap: Callable[[Reasoner], Reasoner]) -> "CachedReasoner":
        """Returns a copy whose new questions go to what `wrap` makes of the reasoner."""
        return CachedReasoner(wrap(self._reasoner), self._cache)

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        """Returns the cached answer, asking the reasoner if there is none."""
        key = self._write_key(prompt, question, form, attempt)
        answer = self._cache.get_or_compute(key, lambda: self._reasoner.write(prompt, question, form, monitor, attempt))
        return str(answer)

    def forget(self, prompt: Prompt, question: str, form: str, attempt: int) -> None:
        """Drops an answer that the caller could not use, so that the next run asks again.

        An answer that fits its form is kept even so, since a local model would only give it again.
        """
        key = self._write_key(prompt, question, form, attempt)
        answer = self._cache.get_value(key)
        if answer is not None and not re.fullmatch(form, answer):
            self._cache.delete_value(key)

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        """Returns the cached probability of each option, asking the reasoner if there is none."""
        key = digest("choose", self.identity, prompt.messages(question), options)
        return list(self._cache.get_or_compute(key, lambda: self._reasoner.choose(prompt, question, options, monitor)))

    def _write_key(self, prompt: Prompt, question: str, form: str, attempt: int) -> str:
        return digest("write", self.identity, prompt.messages(question), form, attempt)


class CachedVLM:
    """Wraps a VLM so that it is asked each question once.

    `reasoner` goes with the VLM wherever no other is named. By default it is the VLM's own.
    """

    def __init__(
        self, vlm: VLM, cache: Cache, threshold: float = DEFAULT_THRESHOLD, reasoner: Reasoner | None = None
    ) -> None:
        self.threshold = threshold
        self.reasoner = CachedReasoner(reasoner_for(vlm, reasoner), cache)
        self.name = vlm.name
        self.identity = vlm.identity
        self.small = vlm.small
        self.remote = getattr(vlm, "remote", False)
        self._vlm = vlm
        self._cache = cache

    def around(self, wrap: Callable[[VLM], VLM]) -> "CachedVLM":
        """Returns a copy whose new questions about pictures go to what `wrap` makes of the VLM."""
        wrapped = copy(self)
        wrapped._vlm = wrap(self._vlm)
        return wrapped

    def as_reasoner(self) -> Reasoner:
        """Returns the VLM itself as a cached reasoner."""
        return CachedReasoner(own_reasoner(self._vlm), self._cache)

    def view(self, context: Sequence[Part], monitor: Monitor) -> View:
        """Returns a view whose answers are cached."""
        view = self._vlm.view(context, monitor)
        context_key = digest(self.identity, _hashable(context))
        return _CachedView(view, self._cache, context_key)


def uncached(model: Any) -> Any:
    """Returns the VLM or the reasoner that is inside a cached one. Any other model is returned as it is."""
    if isinstance(model, CachedVLM):
        return uncached(model._vlm)
    if isinstance(model, CachedReasoner):
        return uncached(model._reasoner)
    return model


class _CachedView:
    def __init__(self, view: View, cache: Cache, context_key: str) -> None:
        self._view = view
        self._cache = cache
        self._context_key = context_key

    def choose(self, question: Sequence[Part], options: Sequence[str]) -> list[float]:
        return self.choose_many([(question, options)])[0]

    def choose_many(self, choices: Sequence[Choice]) -> list[list[float]]:
        """Asks the VLM, in one batch, only the questions that are not cached."""
        keys = [digest(self._context_key, _hashable(question), options) for question, options in choices]
        answers = {key: self._cache.get_value(key) for key in keys}
        unanswered = {key: choice for key, choice in zip(keys, choices, strict=True) if answers[key] is None}
        new_answers = choose_all(self._view, list(unanswered.values()))
        for key, probabilities in zip(unanswered, new_answers, strict=True):
            self._cache.put_value(key, probabilities)
            answers[key] = probabilities
        return [answers[key] for key in keys]

    def reply(self, question: Sequence[Part], schema: type[Reply], max_tokens: int) -> Reply:
        def ask() -> str:
            return self._view.reply(question, schema, max_tokens).model_dump_json()

        key = digest(self._context_key, _hashable(question), schema.model_json_schema())
        return schema.model_validate_json(self._cache.get_or_compute(key, ask))

    def reply_text(self, question: Sequence[Part], schema: type[BaseModel], max_tokens: int) -> str:
        key = self._text_key(question, schema)
        return str(self._cache.get_or_compute(key, lambda: json_reply(self._view, question, schema, max_tokens)))

    def forget_text(self, question: Sequence[Part], schema: type[BaseModel]) -> None:
        self._cache.delete_value(self._text_key(question, schema))

    def _text_key(self, question: Sequence[Part], schema: type[BaseModel]) -> str:
        return digest("text", self._context_key, _hashable(question), schema.model_json_schema())


def _hashable(parts: Sequence[Part]) -> list[object]:
    """Returns the parts with each picture replaced by its hash."""
    return [part if isinstance(part, str) else {"image": image_hash(part)} for part in parts]
