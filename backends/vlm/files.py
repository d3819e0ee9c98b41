"""Finds a local VLM or language model, and learns what it can from the model's files without loading them.

This module does not import torch, so that a run whose answers are all cached is quick.
"""

import importlib.util
import math
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...media.files import digest, read_json
from ..catalogue import Quantization, catalogue
from ..downloads import fingerprint, model_folder, require_complete_folder
from ..model_errors import reporting_model_errors
from ..protocols import LONGEST_SIDE, SILENT, Monitor
from .choices import WORDING

SMALL_BELOW = 3e9
"""A VLM with fewer parameters is shown one frame at a time, and is not its own reasoner."""
_MAX_CONFIG_BYTES = 1 << 22


class ModelFiles(NamedTuple):
    """A model that has been found on disk."""

    name: str
    folder: Path
    identity: str
    """The model's part of a cache key."""
    small: bool


def count_parameters(folder: Path) -> int:
    """Returns the number of parameters in a folder's safetensors files, from their headers."""
    from safetensors import safe_open

    total = 0
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "np") as file:
            tensor_names = file.keys()
            for name in tensor_names:
                total += math.prod(file.get_slice(name).get_shape())
    return total


def require_bitsandbytes(quantization: Quantization) -> None:
    """Raises an error if quantisation is asked for and the library for it is missing."""
    if quantization != "none" and importlib.util.find_spec("bitsandbytes") is None:
        raise InputError(f"{quantization} loading needs bitsandbytes. Install it with 'pip install bitsandbytes'.")


def has_vision(folder: Path) -> bool:
    """Returns whether the model in this folder takes pictures."""
    config = read_json(folder / "config.json", "model configuration", _MAX_CONFIG_BYTES)
    return "vision_config" in config


def is_small(folder: Path) -> bool:
    """Returns whether the model in this folder has fewer than `SMALL_BELOW` parameters."""
    with reporting_model_errors(f"The model {folder.name}", remedy="", monitor=SILENT):
        return count_parameters(folder) < SMALL_BELOW


def find_vlm(model: str | Path, quantization: Quantization, monitor: Monitor) -> ModelFiles:
    """Finds a VLM by its catalogue name or its folder."""
    files = _find(model, "VLM", catalogue().names("vlm"), quantization, monitor)
    if not has_vision(files.folder):
        raise InputError(f"{files.name} cannot see pictures, so it cannot be the VLM. It can be the reasoner.")
    return files


def find_reasoner(model: str | Path, quantization: Quantization, monitor: Monitor) -> ModelFiles:
    """Finds a language model or a VLM by its catalogue name or its folder."""
    return _find(model, "reasoner", catalogue().reasoners(), quantization, monitor)


def _find(model: str | Path, role: str, names: list[str], quantization: Quantization, monitor: Monitor) -> ModelFiles:
    if isinstance(model, str) and model in names:
        name = model
        folder = model_folder(model, catalogue().model(model).kind, monitor)
    elif Path(model).is_dir():
        name = Path(model).resolve().name
        folder = require_complete_folder(Path(model))
    else:
        raise InputError(f"There is no {role} '{model}'. Give a model's folder, or one of: {', '.join(names)}.")
    identity = digest(fingerprint(folder), quantization, LONGEST_SIDE, WORDING)
    return ModelFiles(name, folder, identity, small=is_small(folder))
