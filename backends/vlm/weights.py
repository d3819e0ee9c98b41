"""Loads a transformers model's weights on first use, and moves or drops them when another model needs the memory."""

import gc
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from ..catalogue import Quantization
from ..hardware.advice import BYTES_PER_PARAMETER
from ..hardware.ram import has_room_for
from .cpu_linear import use_onednn
from .files import count_parameters, has_vision, require_bitsandbytes

LINEAR_PATCH_EMBEDDING = {"patch_embeddings": True}
"""The `fusion_config` that runs Qwen's Conv3d patch embedding as the same sum in a Linear layer.

On torch 2.9, that one Conv3d makes the reading of a picture 10 to 20 times slower.
"""

_UNQUANTIZED_MODULES = ("lm_head", "model.visual", "model.vision_model", "model.connector")
_REFINED_LOGIT_COUNT = 32
_CPU_KERNEL_BLOCK_SIZE = 32


def best_device() -> torch.device:
    """Returns this computer's GPU or other accelerator, or else the CPU."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def best_dtype(device: torch.device) -> torch.dtype:
    """Returns bfloat16 only where the hardware has it. Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if has_bfloat16 else torch.float16
    if device.type == "cpu":
        # Not every version of torch has this private function.
        check = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
        has_bfloat16 = check is not None and check()
        return torch.bfloat16 if has_bfloat16 else torch.float32
    return torch.bfloat16


def release_cached_vram(device: torch.device) -> None:
    """Hands back the GPU memory that torch holds for reuse, so that other models see it as free."""
    if device.type == "cuda":
        torch.cuda.empty_cache()


class Weights:
    """One model's weights, which may be on disk, in RAM or on the device."""

    def __init__(self, folder: Path, device: torch.device, quantization: Quantization = "none") -> None:
        require_bitsandbytes(quantization)
        self.folder = folder
        self.device = device
        self.quantization = quantization
        self.prompts_read: dict[str, Any] = {}
        """A cursor after each prompt that the model has read. They are on its device, so they leave with it."""
        self._model: Any = None

    @cached_property
    def estimated_bytes(self) -> int:
        """About how much memory the weights take on the device."""
        bytes_per_parameter = BYTES_PER_PARAMETER[self.quantization]
        if self.quantization == "none":
            bytes_per_parameter = best_dtype(self.device).itemsize
        return int(count_parameters(self.folder) * bytes_per_parameter)

    @property
    def loaded(self) -> bool:
        """Whether the weights are in memory, be it the device's or RAM."""
        return self._model is not None

    @property
    def parked(self) -> bool:
        """Whether the weights wait in RAM to go back to their device."""
        return self.loaded and self._model.device.type != self.device.type

    def ready(self) -> Any:
        """Returns the transformers model, after loading it or moving it back to its device."""
        if self._model is None:
            self._model = self._load()
        elif self.parked:
            try:
                self._model.to(self.device)
            except BaseException:
                self._drop()  # Half moved, it would pass for moved.
                raise
        return self._model

    def evict(self, keep_free: int = 0) -> None:
        """Frees the device. The weights wait in RAM if that leaves `keep_free` bytes of it for the next model.

        Otherwise they are dropped, and read from disk when next used. So are quantised ones, which move unreliably.
        """
        if not self.loaded:
            return
        if self.device.type != "cpu":
            self.prompts_read.clear()
        is_in_ram = self._model.device.type == "cpu"
        bytes_to_move = 0 if is_in_ram else self.estimated_bytes
        if self.quantization != "none" or not has_room_for(bytes_to_move + keep_free):
            self._drop()
        elif not is_in_ram:
            self._model.to("cpu")
            release_cached_vram(self.device)

    def _drop(self) -> None:
        self._model = None
        gc.collect()
        release_cached_vram(self.device)

    def _load(self) -> Any:
        from transformers import AutoModelForCausalLM, AutoModelForImageTextToText

        dtype = best_dtype(self.device)
        options = {}
        if self.quantization != "none":
            options["quantization_config"] = _quantization_config(self.quantization, dtype)
        model_class = AutoModelForImageTextToText if has_vision(self.folder) else AutoModelForCausalLM
        model = model_class.from_pretrained(
            self.folder,
            dtype=dtype,
            device_map={"": self.device},
            use_safetensors=True,
            trust_remote_code=False,
            fusion_config=LINEAR_PATCH_EMBEDDING,
            **options,
        )
        model.eval()
        model.get_output_embeddings().register_forward_hook(_refine_logits)
        _avoid_unfit_cpu_kernels(model)
        use_onednn(model)
        return model


def _quantization_config(quantization: Quantization, dtype: torch.dtype) -> Any:
    from transformers import BitsAndBytesConfig

    return BitsAndBytesConfig(
        load_in_8bit=quantization == "8-bit",
        load_in_4bit=quantization == "4-bit",
        bnb_4bit_quant_type="nf4",
        bnb_4bit_compute_dtype=dtype,
        llm_int8_skip_modules=list(_UNQUANTIZED_MODULES),
    )


def _refine_logits(head: torch.nn.Module, inputs: tuple[torch.Tensor, ...], logits: torch.Tensor) -> torch.Tensor:
    """Computes the highest logits again in float32.

    bfloat16 rounds a logit of 20 to the nearest eighth, which moves a probability by up to 0.03 and makes ties.
    """
    if logits.dtype == torch.float32 or getattr(head, "bias", None) is not None:
        return logits
    top_tokens = logits.topk(_REFINED_LOGIT_COUNT).indices
    top_weights = head.get_parameter("weight")[top_tokens].float()
    hidden_states = inputs[0].float().unsqueeze(-1)
    exact_logits = (top_weights @ hidden_states).squeeze(-1)
    return logits.float().scatter(-1, top_tokens, exact_logits)


def _avoid_unfit_cpu_kernels(model: torch.nn.Module) -> None:
    """Turns off bitsandbytes' 4-bit kernel for bfloat16 CPUs in the layers where it would fail.

    It needs both sides of a layer to be whole blocks.
    """
    layers: list[Any] = [layer for layer in model.modules() if hasattr(layer, "support_avx512bf16_for_cpu")]
    for layer in layers:
        sides = (layer.in_features, layer.out_features)
        if any(side % _CPU_KERNEL_BLOCK_SIZE != 0 for side in sides):
            layer.support_avx512bf16_for_cpu = False
