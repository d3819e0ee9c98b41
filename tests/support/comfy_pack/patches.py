"""Patches that make the server look like another computer to the pack. Each is named after what it stands in for."""

import sys
from types import SimpleNamespace
from unittest import mock

import comfy.model_management
import comfy.model_prefetch
import comfy.utils
import comfy_aimdo.model_vbar

import nodes

_WAN_TEXT_WIDTH = 4096


def apply_patch(name, log, make_clip):
    """Applies one patch, until `mock.patch.stopall` is called."""
    if name == "dynamic_vram":
        _watch_clean_up(log)
    elif name == "clip_loader":
        mock.patch.object(nodes.CLIPLoader, "load_clip", lambda *_, **__: (make_clip(_WAN_TEXT_WIDTH),)).start()
    elif name == "no_guides":
        host = pack_module("nodes.shared.host")
        others = {key: node for key, node in nodes.NODE_CLASS_MAPPINGS.items() if key != "MiniMaxH3AddGuide"}
        mock.patch.object(host, "nodes", SimpleNamespace(NODE_CLASS_MAPPINGS=others)).start()
    else:
        available = {"ample_ram": 2**60, "short_ram": 0}[name]
        mock.patch.object(pack_module("backends.hardware.ram"), "available_ram", lambda: available).start()


def pack_module(name):
    (module,) = (module for full_name, module in list(sys.modules.items()) if full_name.endswith(f".{name}"))
    return module


def _watch_clean_up(log):
    """Tells the pack alone that dynamic VRAM is on, since core would need a GPU for it, and logs what follows."""
    host = pack_module("nodes.shared.host")
    comfy_as_seen = SimpleNamespace(**vars(comfy) | {"memory_management": SimpleNamespace(aimdo_enabled=True)})
    mock.patch.object(host, "comfy", comfy_as_seen).start()

    def watch(module, name, entry, runs=True):
        function = getattr(module, name)

        def logging_function(*arguments):
            log(**entry(*arguments))
            return function(*arguments) if runs else None

        mock.patch.object(module, name, logging_function).start()

    def watch_clean_up(module, name, runs=True):
        watch(module, name, lambda: {"kind": "clean-up", "name": name}, runs)

    watch(host, "_checked_arguments", lambda node_id, *_: {"kind": "inner node", "name": node_id})
    watch_clean_up(comfy.model_prefetch, "cleanup_prefetch_queues")
    watch_clean_up(comfy.model_management, "reset_cast_buffers")
    watch_clean_up(comfy_aimdo.model_vbar, "vbars_reset_watermark_limits", runs=False)  # Its library needs CUDA.
    if not hasattr(comfy.model_management, "cleanup_ephemeral_models"):
        mock.patch.object(comfy.model_management, "cleanup_ephemeral_models", lambda: None, create=True).start()
    watch_clean_up(comfy.model_management, "cleanup_ephemeral_models")
