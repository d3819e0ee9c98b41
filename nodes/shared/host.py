"""The running ComfyUI: progress and cancel, its own nodes, and the graph being run."""

import json
import re
from pathlib import Path
from typing import Any

import comfy.model_management as memory
import comfy.utils
import folder_paths
from comfy.cli_args import args
from comfy_api.latest import io
from comfy_execution.graph_utils import ExecutionBlocker
from comfy_execution.utils import get_executing_context
from server import PromptServer

import nodes

from ...backends.downloads import fingerprint
from ...backends.protocols import Monitor
from ...batch.workers.api_graph import offered_by, options_of
from ...errors import InputError
from ...media.container import add_metadata
from ...media.files import digest

WORKFLOW = [io.Hidden.prompt, io.Hidden.extra_pnginfo]
"""The hidden inputs that `stamp` needs."""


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


def stamp(video: Path, hidden: Any) -> None:
    """Put the workflow into a video that a node wrote itself, as core's Save Video does."""
    if not args.disable_metadata:
        entries = {**(hidden.extra_pnginfo or {}), "prompt": hidden.prompt}
        add_metadata(video, {name: json.dumps(value) for name, value in entries.items()})


def nothing() -> Any:
    """An output that was not made. Whatever is wired to it is skipped."""
    return ExecutionBlocker(None)


def call(node_id: str, **inputs: Any) -> tuple[Any, ...]:
    """Run a core node by id and input names, which is all that saved workflows depend on too."""
    node = nodes.NODE_CLASS_MAPPINGS.get(node_id)
    if node is None:
        raise InputError(f"This ComfyUI has no {node_id} node. Update ComfyUI.")
    memory.throw_exception_if_processing_interrupted()
    declared = node.INPUT_TYPES()
    for name in inputs.keys() - declared["required"].keys() - declared.get("optional", {}).keys():
        raise InputError(f"This ComfyUI's {node_id} has no input '{name}'. Update ComfyUI and WorldState.")
    defaults = {
        name: spec[1]["default"] for name, spec in declared["required"].items() if "default" in options_of(spec)
    }
    for name, spec in declared["required"].items():
        offered = offered_by(spec)
        if name not in inputs and name not in defaults:
            raise InputError(
                f"This ComfyUI's {node_id} needs '{name}', which WorldState does not know. Update WorldState."
            )
        if offered and isinstance(inputs.get(name), str) and inputs[name] not in offered:
            raise InputError(f"This ComfyUI's {node_id} has no {name} '{inputs[name]}'. Update ComfyUI.")
    result = getattr(node(), node.FUNCTION)(**{**defaults, **inputs})
    return tuple(result["result"] if isinstance(result, dict) else getattr(result, "args", result))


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
