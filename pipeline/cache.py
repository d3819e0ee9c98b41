"""Keeps every finished model call under a key made from its inputs, model and settings.

Repeating a run, or resuming a killed one, therefore redoes nothing and loads no model that it does not need.
"""

import json
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..backends.local import reasoner_for
from ..backends.prompts import Prompt
from ..backends.protocols import DEFAULT_THRESHOLD, VLM, Choice, Monitor, Part, Reasoner, Reply, View, choose_all
from ..backends.reasoners import own_reasoner
from ..media.files import digest, write_text
from ..media.images import image_hash
from ..media.store import Store, touch

LIMIT_GB = 10.0
_IN_USE_SECONDS = 3600
_PRUNE_SECONDS = 300


def default_folder() -> Path:
    return Path.home() / ".cache" / "worldstate"


class Cache(Store):
    def kept(self, key: str, files: Callable[[Any], list[Path]] = lambda _: []) -> Any:
        """The JSON value kept under `key`. None if it or any of its `files` is absent."""
        path = self._path("stages", key, ".json")
        with suppress(OSError, ValueError):
            value = json.loads(path.read_bytes())
            if all(touch(file) for file in (path, *files(value))):
                return value
        return None

    def keep(self, key: str, value: Any) -> Any:
        write_text(self._path("stages", key, ".json"), json.dumps(value))
        return value

    def drop(self, key: str) -> None:
        self._path("stages", key, ".json").unlink(missing_ok=True)

    def recall(self, key: str, make: Callable[[], Any], files: Callable[[Any], list[Path]] = lambda _: []) -> Any:
        """The kept value, made first if there is none."""
        return self.keep(key, make()) if (value := self.kept(key, files)) is None else value

    def files_of_take(self, take: dict[str, Any]) -> list[Path]:
        return [self.clip_path(take["clip"]), self.frame_path(take["last_frame"])]

    def prune(self, limit_gb: float = LIMIT_GB, spare_recent: bool = True) -> tuple[int, int]:
        """Delete the least recently used files down to the limit. Returns the bytes freed and kept.

        Files used in the last hour may belong to a run in progress, and are spared unless asked.
        """
        if not (self.root / "stages").is_dir():
            return 0, 0  # Not a cache. A result folder has frames and clips too, and is never pruned.
        files = []
        for pattern in ("stages/*.json", "frames/*.png", "clips/*.mp4"):
            for path in self.root.glob(pattern):
                with suppress(OSError):
                    if len(path.stem.lstrip(".")) == 32:
                        files.append((path.stat().st_mtime, path.stat().st_size, path))
        total = kept = sum(size for _, size, _ in files)
        for used, size, path in sorted(files):
            if kept <= limit_gb * 1e9 or (spare_recent and time.time() - used < _IN_USE_SECONDS):
                break
            with suppress(OSError):
                path.unlink()
                kept -= size
        return total - kept, kept

    def prune_now_and_then(self) -> None:
        """For callers that come once for each shot or stage, since pruning lists the whole cache."""
        stamp = self.root / "stages" / "pruned"
        if stamp.parent.is_dir() and (not stamp.exists() or time.time() - stamp.stat().st_mtime > _PRUNE_SECONDS):
            stamp.touch()
            self.prune()


class CachedReasoner:
    """A reasoner that is asked each question once."""

    def __init__(self, reasoner: Reasoner, cache: Cache) -> None:
        self.name = reasoner.name
        self._reasoner, self._cache = reasoner, cache

    @property
    def identity(self) -> str:
        return self._reasoner.identity

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        key = self._key(prompt, question, form, attempt)
        return str(self._cache.recall(key, lambda: self._reasoner.write(prompt, question, form, monitor, attempt)))

    def forget(self, prompt: Prompt, question: str, form: str, attempt: int) -> None:
        """An answer that fits its form is kept even so, since a local model would only give it again."""
        key = self._key(prompt, question, form, attempt)
        answer = self._cache.kept(key)
        if answer is not None and not re.fullmatch(form, answer):
            self._cache.drop(key)

    def _key(self, prompt: Prompt, question: str, form: str, attempt: int) -> str:
        return digest("write", self.identity, prompt.messages(question), form, attempt)

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        key = digest("choose", self.identity, prompt.messages(question), options)
        return list(self._cache.recall(key, lambda: self._reasoner.choose(prompt, question, options, monitor)))


class CachedVLM:
    """A VLM that is asked each question once."""

    def __init__(
        self, vlm: VLM, cache: Cache, threshold: float = DEFAULT_THRESHOLD, reasoner: Reasoner | None = None
    ) -> None:
        """`reasoner` goes with it wherever none is named. By default it is the VLM's own."""
        self.threshold = threshold
        self.reasoner = CachedReasoner(reasoner_for(vlm, reasoner), cache)
        self.name, self.identity, self.small = vlm.name, vlm.identity, vlm.small
        self._vlm, self._cache = vlm, cache

    def as_reasoner(self) -> Reasoner:
        return CachedReasoner(own_reasoner(self._vlm), self._cache)

    def view(self, context: Sequence[Part], monitor: Monitor) -> View:
        return _CachedView(self._vlm.view(context, monitor), self._cache, digest(self.identity, _content(context)))


class _CachedView:
    def __init__(self, view: View, cache: Cache, key: str) -> None:
        self._view, self._cache, self._key = view, cache, key

    def choose(self, question: Sequence[Part], options: Sequence[str]) -> list[float]:
        return self.choose_many([(question, options)])[0]

    def choose_many(self, choices: Sequence[Choice]) -> list[list[float]]:
        keys = [digest(self._key, _content(question), options) for question, options in choices]
        found = {key: self._cache.kept(key) for key in keys}
        new = {key: choice for key, choice in zip(keys, choices, strict=True) if found[key] is None}
        for key, odds in zip(new, choose_all(self._view, [*new.values()]), strict=True):
            found[key] = self._cache.keep(key, odds)
        return [found[key] for key in keys]

    def reply(self, question: Sequence[Part], schema: type[Reply], max_tokens: int) -> Reply:
        key = digest(self._key, _content(question), schema.model_json_schema())
        text = self._cache.recall(key, lambda: self._view.reply(question, schema, max_tokens).model_dump_json())
        return schema.model_validate_json(text)


def _content(parts: Sequence[Part]) -> list[object]:
    return [part if isinstance(part, str) else {"image": image_hash(part)} for part in parts]
