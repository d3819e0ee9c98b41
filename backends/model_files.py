"""Checks that a model's files are all there, and that none was cut short. No weights are read."""

import json
from pathlib import Path

from safetensors import SafetensorError, safe_open

PIPELINE_INDEX = "model_index.json"
"""The file that marks a diffusers pipeline, and lists its components. Each component has a subfolder."""
MODEL_CONFIG = "config.json"


def is_damaged(file: Path) -> bool:
    """Returns whether a file of weights or JSON cannot be opened. A safetensors header gives the file's length."""
    try:
        if file.suffix == ".safetensors":
            with safe_open(file, framework="numpy"):
                pass
        elif file.suffix == ".json":
            json.loads(file.read_bytes())
    except (SafetensorError, ValueError):
        return True
    return False


def damaged_files(path: Path) -> list[Path]:
    """Returns the damaged files among a file, or those in a folder and its components' subfolders."""
    files = [path]
    if path.is_dir():
        pattern = "**/[!.]*" if (path / PIPELINE_INDEX).is_file() else "[!.]*"
        files = sorted(path.glob(pattern))
    return [file for file in files if file.is_file() and is_damaged(file)]


def is_complete(folder: Path) -> bool:
    """Returns whether a transformers or diffusers folder has all of its safetensors weights."""
    try:
        if (folder / PIPELINE_INDEX).is_file():
            return _is_complete_pipeline(folder)
        return _is_complete_model(folder)
    except (ValueError, KeyError, AttributeError):  # An index file is damaged.
        return False


def _is_complete_pipeline(folder: Path) -> bool:
    index = json.loads((folder / PIPELINE_INDEX).read_bytes())
    for name, entry in index.items():
        # A component's entry is [library, class], or [null, null] if the pipeline does without it.
        if not isinstance(entry, list) or not entry[0]:
            continue
        component = folder / name
        if not component.is_dir():
            return False
        needs_weights = (component / MODEL_CONFIG).is_file()
        if needs_weights and not is_complete(component):
            return False
    return True


def _is_complete_model(folder: Path) -> bool:
    shards: set[str] = set()
    for index_file in folder.glob("*.safetensors.index.json"):
        index = json.loads(index_file.read_bytes())
        shards.update(index["weight_map"].values())
    has_config = (folder / MODEL_CONFIG).is_file()
    has_weights = any(folder.glob("*.safetensors"))
    return has_config and has_weights and all((folder / shard).is_file() for shard in shards)
