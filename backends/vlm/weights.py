"""A transformers model's weights, which load on first use and can be moved off the GPU."""

from pathlib import Path
from typing import Any

import torch

from ..catalogue import Quantization
from .files import count_parameters, has_vision, require_bitsandbytes

_BYTES_PER_PARAMETER = {"none": 2.0, "8-bit": 1.2, "4-bit": 0.8}
_REFINED_LOGITS = 32
_CPU_KERNEL_BLOCK = 32


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def best_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 only where the hardware has it; emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "cpu":
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
        return torch.bfloat16 if native else torch.float32
    return torch.bfloat16


class Weights:
    def __init__(self, folder: Path, device: torch.device, quantization: Quantization = "none") -> None:
        require_bitsandbytes(quantization)
        self.folder = folder
        self.device = device
        self.quantization = quantization
        self.prompts_read: dict[str, Any] = {}
        """A cursor after each prompt that the model has read. They are on its device, so they leave with it."""
        self._model: Any = None

    @property
    def bytes(self) -> int:
        """About what it takes on the device."""
        return int(count_parameters(self.folder) * _BYTES_PER_PARAMETER[self.quantization])

    @property
    def loaded(self) -> bool:
        return self._model is not None

    def ready(self) -> Any:
        """The model, whole and on its device."""
        if self._model is None:
            self._model = self._load()
        elif self.quantization == "none" and self._model.device.type != self.device.type:
            try:
                self._model.to(self.device)
            except BaseException:
                self.evict()  # Half moved, it would pass for moved.
                raise
        return self._model

    def evict(self) -> None:
        """Free the device. Quantised layers do not move reliably, so they are dropped and read again."""
        if self.device.type != "cpu":
            self.prompts_read.clear()
        if self.quantization != "none":
            self._model = None
        elif self._model is not None:
            self._model.to("cpu")
        if self.device.type == "cuda":
            torch.cuda.empty_cache()

    def _load(self) -> Any:
        from transformers import AutoModelForCausalLM, AutoModelForImageTextToText, BitsAndBytesConfig

        dtype = best_dtype(self.device)
        options = {}
        if self.quantization != "none":
            options["quantization_config"] = BitsAndBytesConfig(
                load_in_8bit=self.quantization == "8-bit",
                load_in_4bit=self.quantization == "4-bit",
                bnb_4bit_quant_type="nf4",
                bnb_4bit_compute_dtype=dtype,
                llm_int8_skip_modules=["lm_head", "model.visual", "model.vision_model", "model.connector"],
            )
        loader = AutoModelForImageTextToText if has_vision(self.folder) else AutoModelForCausalLM
        model = loader.from_pretrained(
            self.folder,
            dtype=dtype,
            device_map={"": self.device},
            use_safetensors=True,
            trust_remote_code=False,
            **options,
        ).eval()
        model.get_output_embeddings().register_forward_hook(_refine_logits)
        _avoid_unfit_cpu_kernels(model)
        return model


def _refine_logits(head: torch.nn.Module, inputs: tuple[torch.Tensor, ...], logits: torch.Tensor) -> torch.Tensor:
    """Computes the highest logits again in float32.

    bfloat16 rounds a logit of 20 to the nearest eighth, which moves a probability by up to 0.03 and makes ties.
    """
    if logits.dtype == torch.float32 or getattr(head, "bias", None) is not None:
        return logits
    highest = logits.topk(_REFINED_LOGITS).indices
    rows = head.get_parameter("weight")[highest].float()
    exact = (rows @ inputs[0].float().unsqueeze(-1)).squeeze(-1)
    return logits.float().scatter(-1, highest, exact)


def _avoid_unfit_cpu_kernels(model: torch.nn.Module) -> None:
    """On a CPU with bfloat16, bitsandbytes picks a 4-bit kernel that fails unless a layer's sides are whole blocks."""
    layers: list[Any] = [layer for layer in model.modules() if hasattr(layer, "support_avx512bf16_for_cpu")]
    for layer in layers:
        if layer.out_features % _CPU_KERNEL_BLOCK or layer.in_features % _CPU_KERNEL_BLOCK:
            layer.support_avx512bf16_for_cpu = False
