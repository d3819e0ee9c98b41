"""What is known of a local model from its files alone. Without torch, so that a run with nothing new is quick."""

import importlib.util
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError
from ...media.files import digest, read_json
from ..catalogue import Quantization, catalogue
from ..downloads import fingerprint, locate, require_folder
from ..model_errors import model_faults
from ..protocols import LONGEST_SIDE, SILENT, VLM, Monitor, Part, Reasoner, View
from ..reasoners import LateReasoner, own_reasoner
from .choices import WORDING

SMALL_BELOW = 3e9
"""A VLM with fewer parameters is shown one frame at a time, and is not its own reasoner."""
_MAX_CONFIG_BYTES = 1 << 22


class ModelFiles(NamedTuple):
    name: str
    folder: Path
    identity: str
    small: bool


def count_parameters(folder: Path) -> int:
    """From the files' headers."""
    from safetensors import safe_open

    total = 0
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "np") as file:
            names = file.keys()
            total += sum(math.prod(file.get_slice(name).get_shape()) for name in names)
    return total


def require_bitsandbytes(quantization: Quantization) -> None:
    if quantization != "none" and importlib.util.find_spec("bitsandbytes") is None:
        raise InputError(f"{quantization} loading needs bitsandbytes. Install it with 'pip install bitsandbytes'.")


def has_vision(folder: Path) -> bool:
    return "vision_config" in read_json(folder / "config.json", "model configuration", _MAX_CONFIG_BYTES)


def is_small(folder: Path) -> bool:
    with model_faults(f"The model {folder.name}", "", SILENT):
        return count_parameters(folder) < SMALL_BELOW


def find_vlm(model: str | Path, quantization: Quantization, monitor: Monitor) -> ModelFiles:
    """`model` is a catalogue name or a folder."""
    found = _find(model, "VLM", catalogue().names("vlm"), quantization, monitor)
    if not has_vision(found.folder):
        raise InputError(f"{found.name} cannot see pictures, so it cannot be the VLM. It can be the reasoner.")
    return found


def find_reasoner(model: str | Path, quantization: Quantization, monitor: Monitor) -> ModelFiles:
    """`model` is a catalogue name or a folder, of a language model or a VLM."""
    return _find(model, "reasoner", catalogue().reasoners(), quantization, monitor)


def _find(model: str | Path, role: str, names: list[str], quantization: Quantization, monitor: Monitor) -> ModelFiles:
    if isinstance(model, str) and model in names:
        name, folder = model, locate(model, catalogue().model(model).kind, monitor)
    elif Path(model).is_dir():
        name, folder = Path(model).resolve().name, require_folder(Path(model))
    else:
        raise InputError(f"There is no {role} '{model}'. Give a model's folder, or one of: {', '.join(names)}.")
    return ModelFiles(name, folder, digest(fingerprint(folder), quantization, LONGEST_SIDE, WORDING), is_small(folder))


class LateVLM:
    """Is opened when it is first asked something."""

    def __init__(self, found: ModelFiles, make: Callable[[], VLM]) -> None:
        self.name, self.identity, self.small, self._make = found.name, found.identity, found.small, make
        self.reasoner: Reasoner | None = None
        """The language model that comes with a small VLM."""

    @cached_property
    def opened(self) -> VLM:
        return self._make()

    def view(self, context: Sequence[Part], monitor: Monitor) -> Any:
        return _LateView(lambda: self.opened.view(context, monitor))

    def as_reasoner(self) -> Reasoner:
        return LateReasoner(self.name, lambda: self.identity, lambda: own_reasoner(self.opened))


@dataclass
class _LateView:
    make: Callable[[], View]

    @cached_property
    def view(self) -> View:
        return self.make()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.view, name)
