"""Talks to the running ComfyUI: reports progress, notices a cancel, runs its core nodes and reads the current graph."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import comfy.memory_management
import comfy.model_management
import comfy.model_prefetch
import comfy.utils
import comfy_aimdo.model_vbar
import folder_paths
from comfy.cli_args import args
from comfy_api.latest import io
from comfy_execution.graph_utils import ExecutionBlocker
from comfy_execution.utils import get_executing_context
from server import PromptServer

import nodes

from ...backends.downloads import fingerprint
from ...backends.protocols import Monitor
from ...batch.workers.api_graph import combo_choices, options_of
from ...errors import InputError
from ...media.container import add_metadata
from ...media.files import digest
from .vram import drop_parked_weights_if_ram_is_short

WORKFLOW_INPUTS = [io.Hidden.prompt, io.Hidden.extra_pnginfo]
"""The hidden inputs that a node must declare in order to put the workflow into its videos."""

_FILE_NAME = re.compile(r".{1,200}\.\w{2,12}")


def monitor() -> Monitor:
    """Returns a Monitor that shows progress on the running node, and raises when the user cancels."""
    context = get_executing_context()
    bar = comfy.utils.ProgressBar(1)
    last_text = ""

    def progress(text: str, done: int, total: int) -> None:
        nonlocal last_text
        if total:
            bar.update_absolute(done, total)
        # Samplers inside the node take over its bar, so the stage goes out as text.
        if context and text != last_text:
            last_text = text
            PromptServer.instance.send_progress_text(text, context.node_id)

    return Monitor(progress, check_cancel=comfy.model_management.throw_exception_if_processing_interrupted)


def embed_workflow(video: Path, hidden: Any) -> None:
    """Puts the workflow into the tags of a video that a node wrote itself, as core's Save Video does."""
    if args.disable_metadata:
        return
    entries = dict(hidden.extra_pnginfo or {})
    entries["prompt"] = hidden.prompt
    add_metadata(video, {name: json.dumps(value) for name, value in entries.items()})


def skipped_output() -> Any:
    """Returns the value for an output that was not made. ComfyUI skips whatever is wired to it."""
    return ExecutionBlocker(None)


@contextmanager
def as_own_node() -> Iterator[None]:
    """Ends a block as ComfyUI ends a node, whether or not it fails. Every call of one of core's models needs this.

    With dynamic VRAM, core frees its buffers and CUDA graphs only between nodes. Left in place, they slow the next
    model down, and a second `clip.generate` replays a graph on memory that was freed, which aborts ComfyUI.
    """
    try:
        yield
    finally:
        if comfy.memory_management.aimdo_enabled:
            # These are the calls in `execution.execute`. The graphs go before the buffers that they point into.
            comfy.model_prefetch.cleanup_prefetch_queues()
            comfy.model_management.reset_cast_buffers()
            comfy_aimdo.model_vbar.vbars_reset_watermark_limits()
        if hasattr(comfy.model_management, "cleanup_ephemeral_models"):
            # A ComfyUI that has this keeps the key-value cache of each `clip.generate` until it is called.
            comfy.model_management.cleanup_ephemeral_models()
        drop_parked_weights_if_ram_is_short()


def has_core_node(node_id: str) -> bool:
    """Returns whether this ComfyUI has a node."""
    return node_id in nodes.NODE_CLASS_MAPPINGS


def run_core_node(node_id: str, **inputs: Any) -> tuple[Any, ...]:
    """Runs one of ComfyUI's core nodes, and returns its outputs.

    It relies only on the node's id and input names, as saved workflows do, so it is as stable as they are.
    """
    node_class = nodes.NODE_CLASS_MAPPINGS.get(node_id)
    if node_class is None:
        raise InputError(f"This ComfyUI has no {node_id} node. Update ComfyUI.")
    comfy.model_management.throw_exception_if_processing_interrupted()
    arguments = _checked_arguments(node_id, node_class.INPUT_TYPES(), inputs)
    run = getattr(node_class(), node_class.FUNCTION)
    with as_own_node():
        result = run(**arguments)

    # A node returns a dictionary, a NodeOutput or a plain tuple.
    if isinstance(result, dict):
        return tuple(result["result"])
    return tuple(getattr(result, "args", result))


def _checked_arguments(node_id: str, input_types: dict[str, Any], inputs: dict[str, Any]) -> dict[str, Any]:
    """Returns the inputs with the node's defaults added. Raises an InputError if this ComfyUI's node does not fit."""
    required = input_types["required"]
    optional = input_types.get("optional", {})
    for name in inputs:
        if name not in required and name not in optional:
            raise InputError(f"This ComfyUI's {node_id} has no input '{name}'. Update ComfyUI and WorldState.")

    defaults = {}
    for name, spec in required.items():
        if name in inputs:
            _check_choice(node_id, name, inputs[name], spec)
        elif "default" in options_of(spec):
            defaults[name] = options_of(spec)["default"]
        else:
            raise InputError(
                f"This ComfyUI's {node_id} needs '{name}', which WorldState does not know. Update WorldState."
            )
    return {**defaults, **inputs}


def _check_choice(node_id: str, name: str, value: Any, spec: list[Any]) -> None:
    """Raises an InputError if the input is a menu that does not offer this value."""
    choices = combo_choices(spec)
    if choices and isinstance(value, str) and value not in choices:
        raise InputError(f"This ComfyUI's {node_id} has no {name} '{value}'. Update ComfyUI.")


def upstream_identity(graph: Any, node_id: str) -> str:
    """Returns a hash that identifies a model which ComfyUI's own nodes load, for use in cache keys.

    It covers this node and all that lead to it, with the size and time of each model file that they name.
    """
    identities: dict[str, str] = {}
    model_folders = _model_folders()

    def identify_node(key: str) -> str:
        if key not in identities:
            node = graph.get_node(key)
            inputs = {name: identify_input(value) for name, value in node["inputs"].items()}
            identities[key] = digest(node["class_type"], inputs)
        return identities[key]

    def identify_input(value: Any) -> Any:
        if _is_link(value):
            source_id, output_index = value
            return identify_node(source_id), output_index
        if isinstance(value, str) and _FILE_NAME.fullmatch(value):
            files = [folder / value for folder in model_folders if (folder / value).is_file()]
            return value, fingerprint(*files)
        return value

    return identify_node(node_id)


def _is_link(value: Any) -> bool:
    """Returns whether an input's value is a link, which ComfyUI writes as [node id, output index]."""
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str)


def _model_folders() -> list[Path]:
    model_folders: list[Path] = []
    for paths, _extensions in folder_paths.folder_names_and_paths.values():
        model_folders.extend(Path(path) for path in paths)
    return model_folders
