"""Puts a transformers VLM under ComfyUI's memory manager."""

from typing import Any

import comfy.model_management as memory
import torch
from comfy.model_patcher import ModelPatcher

from ...backends.vlm.weights import Weights

_VLM_WORKING_MEMORY = 2 << 30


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
