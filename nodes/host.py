"""What ComfyUI provides: folders, progress, cancel, memory management and its own nodes."""

import re
from pathlib import Path
from typing import Any

import comfy.model_management as memory
import comfy.utils
import folder_paths
import torch
from comfy.model_patcher import ModelPatcher
from comfy_api.latest import io, ui
from comfy_execution.utils import get_executing_context
from server import PromptServer

import nodes

from ..backends.catalogue import File
from ..backends.hub import fingerprint
from ..backends.protocols import Monitor
from ..backends.vlm_weights import Weights
from ..errors import InputError
from ..media.files import digest, inside
from ..pipeline.cache import Cache
from ..state.values import Document

_VLM_WORKING_MEMORY = 2 << 30


def cache() -> Cache:
    return Cache(Path(folder_paths.get_user_directory()) / "__worldstate" / "cache")


def user_folder(name: str) -> Path:
    """ComfyUI's input or output folder."""
    return Path(folder_paths.get_input_directory() if name == "input" else folder_paths.get_output_directory())


def numbered(folder: Path, name: str, suffix: str = "") -> list[Path]:
    """Those of `name_00001`, `name_00002`... that exist under `folder`, in order, and then the next."""
    stem = inside(folder, name.removesuffix(suffix) if suffix else name)
    if stem == folder.resolve():
        raise InputError("The name is empty. Give one such as 'worldstate/shot'.")
    pattern = re.compile(rf"{re.escape(stem.name)}_(\d+){re.escape(suffix)}")
    siblings = stem.parent.iterdir() if stem.parent.is_dir() else ()
    found = sorted((int(match[1]), path) for path in siblings if (match := pattern.fullmatch(path.name)))
    following = stem.with_name(f"{stem.name}_{found[-1][0] + 1 if found else 1:05}{suffix}")
    return [*(path for _, path in found), following]


def newest(folder: str, name: str) -> Path:
    """The JSON file of this name, or else the last numbered one. It may not exist."""
    root = user_folder(folder)
    exact = inside(root, name.removesuffix(".json") + ".json")
    saved = numbered(root, name, ".json")[:-1]
    return saved[-1] if saved and not exact.exists() else exact


def saved_fingerprint(folder: str | None, name: str | None) -> str | float:
    """For a node that reads `newest`. Core gives no value for a name that comes by a link, so that always reruns."""
    if folder is None or name is None:
        return float("nan")
    try:
        return fingerprint(newest(folder, name)) if name.strip() else ""
    except InputError:
        return ""  # Running the node reports it.


def save_numbered(document: Document, name: str) -> io.NodeOutput:
    path = numbered(user_folder("output"), name, ".json")[-1]
    document.save(path, cache())
    return io.NodeOutput(shown(path), ui=ui.PreviewText(f"Saved as {shown(path)}"))


def shown(path: Path) -> str:
    """A path in the output folder, as a user would type it."""
    return path.relative_to(user_folder("output").resolve()).as_posix()


def model_path(file: File) -> Path:
    """Where a file of the catalogue is, even in a subfolder or an extra model path, or else where it belongs."""
    for name in folder_paths.get_filename_list(file.folder):
        if Path(name).name == file.name and (path := folder_paths.get_full_path(file.folder, name)):
            return Path(path)
    folders = [Path(folder) for folder in folder_paths.get_folder_paths(file.folder)]
    return next((folder for folder in folders if folder.name == file.folder), folders[0]) / file.name


def vlm_folders() -> dict[str, Path]:
    """Model folders under models/vlm, and under any `vlm` entry of extra_model_paths.yaml."""
    folder_paths.add_model_folder_path("vlm", str(Path(folder_paths.models_dir) / "vlm"))
    roots = map(Path, folder_paths.get_folder_paths("vlm"))
    return {f"vlm/{config.parent.name}": config.parent for root in roots for config in root.glob("*/config.json")}


def monitor() -> Monitor:
    """Reports on the node that is running. Inner samplers take over its bar, so the stage goes out as text."""
    context = get_executing_context()
    bar = comfy.utils.ProgressBar(1)
    said = [""]

    def progress(text: str, done: int, total: int) -> None:
        if total:
            bar.update_absolute(done, total)
        if context and text != said[0]:
            said[0] = text
            PromptServer.instance.send_progress_text(text, context.node_id)

    return Monitor(progress, memory.throw_exception_if_processing_interrupted)


def call(node_id: str, **inputs: Any) -> tuple[Any, ...]:
    """Run a core node by id and input names, which is all that saved workflows depend on too."""
    node = nodes.NODE_CLASS_MAPPINGS.get(node_id)
    if node is None:
        raise InputError(f"This ComfyUI has no {node_id} node. Update ComfyUI.")
    memory.throw_exception_if_processing_interrupted()
    declared = node.INPUT_TYPES()
    for name in inputs.keys() - declared["required"].keys() - declared.get("optional", {}).keys():
        raise InputError(f"This ComfyUI's {node_id} has no input '{name}'. Update ComfyUI and WorldState.")
    defaults = {name: spec[1]["default"] for name, spec in declared["required"].items() if "default" in _options(spec)}
    result = getattr(node(), node.FUNCTION)(**{**defaults, **inputs})
    return tuple(result["result"] if isinstance(result, dict) else getattr(result, "args", result))


def _options(spec: tuple[Any, ...]) -> dict[str, Any]:
    return spec[1] if len(spec) > 1 else {}


def upstream_identity(graph: Any, node_id: str) -> str:
    """Identifies a native model by the nodes that lead to it, and the size and time of each file that they name."""
    known: dict[str, str] = {}
    folders = [Path(path) for paths, _ in folder_paths.folder_names_and_paths.values() for path in paths]

    def describe(value: Any) -> Any:
        if isinstance(value, list) and len(value) == 2 and isinstance(value[0], str):
            return visit(value[0]), value[1]
        if isinstance(value, str) and re.fullmatch(r".{1,200}\.\w{2,12}", value):
            return value, fingerprint(*(folder / value for folder in folders if (folder / value).is_file()))
        return value

    def visit(key: str) -> str:
        if key not in known:
            node = graph.get_node(key)
            known[key] = digest(node["class_type"], {name: describe(v) for name, v in node["inputs"].items()})
        return known[key]

    return visit(node_id)


class WorldStateVLM(torch.nn.Module):
    """Stands for a VLM in core's memory manager.

    It shows no layers, so core cannot unload half of a transformers model: it evicts all of it or none.
    """

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self._weights = weights

    def to(self, *args: Any, **kwargs: Any) -> "WorldStateVLM":
        # Core calls this to load and to unload. Only when unloading does it count the model as loaded.
        if self.model_loaded_weight_memory:
            self._weights.evict()
        return self


class VLMClaim:
    """Asks core to make room before each call."""

    def __init__(self) -> None:
        self._patcher: ModelPatcher | None = None

    def __call__(self, weights: Weights) -> None:
        if self._patcher is None:
            self._patcher = ModelPatcher(WorldStateVLM(weights), weights.device, torch.device("cpu"), weights.bytes)
        if not self._patcher.loaded_size():
            memory.load_models_gpu([self._patcher], memory_required=_VLM_WORKING_MEMORY, force_full_load=True)
