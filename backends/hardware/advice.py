"""Estimates a preset's memory from the sizes of its weights, and recommends a preset and a quantisation.

Nothing here is measured. `worldstate selftest` measures a real run.
"""

from typing import NamedTuple, get_args

from ...state.values import Value
from ..catalogue import DEFAULT_PRESET, Model, Preset, Quantization, catalogue
from ..downloads import BYTES_PER_GB
from .computer import Computer
from .ram import GIB, WORKING_BYTES

ACTIVATION_BYTES = 2 * GIB
"""The memory that a VLM or a reasoner takes beside its weights, while it reads."""
BYTES_PER_PARAMETER: dict[Quantization, float] = {"none": 2.0, "8-bit": 1.2, "4-bit": 0.8}
"""The memory for each parameter of a VLM in 16 bits. Quantisation leaves some of its layers whole."""
NEXT_MODEL_RATIO = 2
"""ComfyUI does not say which model it makes room for. This is that model's assumed size, as a multiple of the VLM's."""

_RESERVED_VRAM_BYTES = 1.5 * GIB
"""What the desktop, the driver and CUDA itself take of a card."""


class RamNeed(NamedTuple):
    """The RAM that a preset is estimated to need, in whole GiB."""

    least: int
    """With this, one model fits at a time, and the VLM is read from disk whenever its turn comes."""
    without_reloading: int
    """With this, the VLM and the reasoner can wait in RAM."""


class Recommendation(Value):
    """The preset and the quantisation that suit a computer."""

    preset: str
    quantize: Quantization
    reason: str


def ram_need(preset: Preset, computer: Computer, in_comfyui: bool) -> RamNeed:
    """Returns the RAM that a preset needs. ComfyUI loads smaller files than the command line does."""
    diffusion_models = [catalogue().model(name) for name in (preset.editor, preset.renderer)]
    largest_diffusion = max(_diffusion_bytes(model, computer, in_comfyui) for model in diffusion_models)

    readers = [_loaded_bytes(catalogue().model(name)) for name in {preset.vlm, preset.reasoner}]
    activations = 0
    if computer.device == "cpu":
        width = 1 if computer.has_bfloat16 else 2
        readers = [width * size for size in readers]
        activations = width * ACTIVATION_BYTES

    least = max(largest_diffusion, *readers) + activations + WORKING_BYTES
    without_reloading = largest_diffusion + sum(readers) + activations + WORKING_BYTES
    if in_comfyui and computer.device != "cpu":
        # ComfyUI already holds its own working memory when it asks whether the VLM can wait.
        asked_for = (1 + NEXT_MODEL_RATIO) * max(readers) + WORKING_BYTES
        without_reloading = max(without_reloading, asked_for + WORKING_BYTES)
    return RamNeed(round(least / GIB), round(without_reloading / GIB))


def _loaded_bytes(model: Model) -> float:
    """Returns the size of a model's repository in 16 bits."""
    if model.repository is None:
        return 0
    return (model.repository.loaded_gb or model.repository.gb) * BYTES_PER_GB


def _diffusion_bytes(model: Model, computer: Computer, in_comfyui: bool) -> float:
    if in_comfyui:
        return sum(file.gb for file in model.files) * BYTES_PER_GB
    has_16_bits = computer.device != "cpu" and (computer.has_bfloat16 or model.runs_in_float16)
    width = 1 if has_16_bits else 2
    return width * _loaded_bytes(model) + sum(file.gb for file in model.loras) * BYTES_PER_GB


def quantization_that_fits(preset: Preset, computer: Computer) -> Quantization | None:
    """Returns the mildest quantisation with which the preset's VLM fits the card, or None if none does."""
    parameters = _loaded_bytes(catalogue().model(preset.vlm)) / BYTES_PER_PARAMETER["none"]
    room = computer.vram_gib * GIB - _RESERVED_VRAM_BYTES - ACTIVATION_BYTES
    for quantization in get_args(Quantization):
        if parameters * BYTES_PER_PARAMETER[quantization] <= room:
            return quantization
    return None


def recommend(computer: Computer, in_comfyui: bool) -> Recommendation:
    """Returns the largest preset that the computer has the VRAM and the RAM for, and what rules out the next."""
    gpu_presets = [name for name, preset in catalogue().presets.items() if preset.vram_gb]
    gpu_presets.sort(key=lambda name: catalogue().preset(name).vram_gb, reverse=True)
    reason = f"This computer has {computer}."
    next_shortfall = ""
    for name in gpu_presets:
        shortfall = _shortfall(name, computer, in_comfyui)
        quantization = quantization_that_fits(catalogue().preset(name), computer)
        if not shortfall and quantization:
            return Recommendation(preset=name, quantize=quantization, reason=f"{reason} {next_shortfall}".strip())
        next_shortfall = shortfall
    return Recommendation(preset=DEFAULT_PRESET, quantize="none", reason=f"{reason} {next_shortfall}".strip())


def _shortfall(name: str, computer: Computer, in_comfyui: bool) -> str:
    """Returns a sentence on what the computer lacks for a preset, or '' if it lacks nothing."""
    preset = catalogue().preset(name)
    if round(computer.vram_gib) < preset.vram_gb:
        return f"The {name} preset is meant for {preset.vram_gb:g} GiB of VRAM."
    needed = ram_need(preset, computer, in_comfyui).least
    if round(computer.ram_gib) >= needed:
        return ""
    shortfall = f"The {name} preset needs an estimated {needed} GiB of RAM"
    if round(computer.ram_gib) >= ram_need(preset, computer, in_comfyui=True).least:
        return f"{shortfall} on the command line, but should fit in ComfyUI."
    return f"{shortfall}."
