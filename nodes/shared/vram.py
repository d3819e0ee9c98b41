"""Puts a transformers VLM or reasoner under ComfyUI's memory manager, so that they share the GPU with its models."""

from typing import Any

import comfy.model_management as memory
import torch
from comfy.model_patcher import ModelPatcher

from ...backends.vlm.weights import Weights

_ACTIVATION_BYTES = 2 * 2**30


class WorldStateVLM(torch.nn.Module):
    """Stands for a transformers model in ComfyUI's memory manager, whose log shows this class's name.

    It shows no layers, so ComfyUI cannot unload half of the model: it evicts all of it or none.
    """

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self._weights = weights

    def to(self, *args: Any, **kwargs: Any) -> "WorldStateVLM":
        """Evicts the weights when ComfyUI unloads the model. They return to the device by themselves when used."""
        # ComfyUI calls this both to load and to unload. Only when unloading does it count the model as loaded.
        if self.model_loaded_weight_memory:
            self._weights.evict()
        return self


class MemoryReserver:
    """Asks ComfyUI to make room for one model's weights. It is called before each use of them."""

    def __init__(self) -> None:
        self._patcher: ModelPatcher | None = None

    def __call__(self, weights: Weights) -> None:
        if self._patcher is None:
            self._patcher = ModelPatcher(
                WorldStateVLM(weights),
                load_device=weights.device,
                offload_device=torch.device("cpu"),
                size=weights.estimated_bytes,
            )
        if not self._patcher.loaded_size():
            memory.load_models_gpu([self._patcher], memory_required=_ACTIVATION_BYTES, force_full_load=True)
