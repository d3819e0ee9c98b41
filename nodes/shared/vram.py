"""Puts a transformers VLM or reasoner under ComfyUI's memory manager, so that they share the GPU with its models."""

from typing import Any
from weakref import WeakSet

import comfy.model_management as memory
import torch
from comfy.model_patcher import ModelPatcher

from ...backends.hardware.advice import ACTIVATION_BYTES, NEXT_MODEL_RATIO
from ...backends.vlm.weights import Weights

_CORE_MARGIN = 0.1
"""ComfyUI frees this share of a model's size on top of the model and whatever else is asked for."""

_evicted: WeakSet[Weights] = WeakSet()


def drop_parked_weights_if_ram_is_short() -> None:
    """Drops any weights that wait in RAM, if the models that ran since have left too little of it."""
    for weights in _evicted:
        if weights.parked:
            weights.evict()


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
            self._weights.evict(keep_free=NEXT_MODEL_RATIO * self._weights.estimated_bytes)
            _evicted.add(self._weights)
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
            beyond_margin = max(0, ACTIVATION_BYTES - _CORE_MARGIN * weights.estimated_bytes)
            memory.load_models_gpu([self._patcher], memory_required=beyond_margin, force_full_load=True)
