"""What is known of a local VLM from its files alone. Without torch, so that a run which asks nothing new is quick."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..media.files import digest
from .catalogue import Quantization, catalogue
from .choices import WORDING
from .faults import model_faults
from .hub import fingerprint, locate, require_folder
from .protocols import LONGEST_SIDE, VLM, Monitor, Part, View

SMALL_BELOW = 3e9
"""Models with fewer parameters get small questions."""


class Found(NamedTuple):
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


def find_vlm(model: str | Path, quantization: Quantization, monitor: Monitor) -> Found:
    """`model` is a catalogue name or a folder."""
    names = catalogue().names("vlm")
    if isinstance(model, str) and model in names:
        name, folder = model, locate(model, "vlm", monitor)
    elif Path(model).is_dir():
        name, folder = Path(model).resolve().name, require_folder(Path(model))
    else:
        raise InputError(f"There is no VLM '{model}'. Give a model's folder, or one of: {', '.join(names)}.")
    with model_faults(f"The VLM {name}", "", monitor):
        small = count_parameters(folder) < SMALL_BELOW
    return Found(name, folder, digest(fingerprint(folder), quantization, LONGEST_SIDE, WORDING), small)


class LateVLM:
    """Is opened when it is first asked something."""

    def __init__(self, found: Found, make: Callable[[], VLM]) -> None:
        self.name, self.identity, self.small, self._make = found.name, found.identity, found.small, make

    @cached_property
    def opened(self) -> VLM:
        return self._make()

    def view(self, context: Sequence[Part], monitor: Monitor) -> Any:
        return _LateView(lambda: self.opened.view(context, monitor))


@dataclass
class _LateView:
    make: Callable[[], View]

    @cached_property
    def view(self) -> View:
        return self.make()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.view, name)
