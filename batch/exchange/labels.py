"""The names of exported folders, which say how the inputs were made.

Clips come back from another machine with nothing but the names of those folders. So the name itself has all that the
results need, as in `case-3f2a9c01b7de_method-stateagent_vlm-qwen3-5-9b_editor-flux2-klein-4b_seed-0`.
"""

import re

from pydantic import Field

from ...media.files import digest
from ...state.values import FrozenMap, Value

_MODEL_KEYS = ("vlm", "reasoner", "editor")
_WORD_KEYS = ("method", "prompt", *_MODEL_KEYS)
_MAX_WORD_LENGTH = 48
"""With three models of this length, a clip's name is still within the 255 bytes that file systems allow."""
_HASH_LENGTH = 6

# The seed comes last, so that text which a user adds to a name cannot be taken for part of a model's.
_NAME = re.compile(
    r"(?P<alias>case-[0-9a-f]+)"
    + "".join(rf"(?:_{key}-(?P<{key}>[a-z0-9-]+))?" for key in _WORD_KEYS)
    + r"(?:_seed-(?P<seed>[0-9]{1,20}))?"
)


class ExportLabel(Value):
    """What an exported folder's name says after the case's alias. Names from earlier releases say nothing."""

    method: str = ""
    """The built-in method that prepared the inputs, which implies the condition."""
    prompt: str = ""
    """The condition, where there is no method and the benchmark has several."""
    models: FrozenMap[str] = Field(default_factory=dict)
    seed: int | None = None

    def folder_name(self, alias: str) -> str:
        """Returns the name of the folder of the case that has this alias."""
        texts = {"method": self.method, "prompt": self.prompt, **self.models}
        parts = [alias]
        parts.extend(f"{key}-{as_word(texts[key])}" for key in _WORD_KEYS if texts.get(key))
        if self.seed is not None:
            parts.append(f"seed-{self.seed}")
        return "_".join(parts)


def as_word(text: str) -> str:
    """Returns text as it stands in a name. It has no dot, since a script would take what follows for an extension."""
    word = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
    if word and text.isascii() and len(word) <= _MAX_WORD_LENGTH:
        return word
    start = word[: _MAX_WORD_LENGTH - _HASH_LENGTH - 1]
    return f"{start}-{digest(text)[:_HASH_LENGTH]}".strip("-")


def parse_name(name: str) -> tuple[str, ExportLabel] | None:
    """Returns the alias and the label in an exported folder's name, or None if this is no such name.

    The label's texts are as `as_word` wrote them.
    """
    match = _NAME.fullmatch(name.lower())
    if match is None:
        return None
    label = ExportLabel(
        method=match["method"] or "",
        prompt=match["prompt"] or "",
        models={key: match[key] for key in _MODEL_KEYS if match[key]},
        seed=int(match["seed"]) if match["seed"] else None,
    )
    return match["alias"], label
