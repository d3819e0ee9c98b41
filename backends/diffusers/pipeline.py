"""Loads, offloads and runs a diffusers pipeline, with progress and cancel. Every diffusers recipe builds on this."""

import gc
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import torch

from ...errors import ModelError
from ...media.files import digest
from ..catalogue import Model, Offload, catalogue
from ..downloads import Download, fingerprint, model_folder, require_complete_folder
from ..model_errors import reporting_model_errors
from ..protocols import SILENT, Monitor
from ..vlm.files import count_parameters, has_vision
from ..vlm.weights import LINEAR_PATCH_EMBEDDING, best_device, best_dtype, release_cached_vram
from .schedule import template_scheduler

_ACTIVATION_BYTES = 5e9
"""Left free for activations when deciding whether a whole network fits on the GPU."""
_OUT_OF_MEMORY_REMEDY = "Lower the size or length, or use '--offload sequential'."


class DiffusersRecipe:
    """Runs one model of the catalogue through diffusers. A subclass names the model and its pipeline."""

    model_name: ClassVar[str]
    """The model's name in the catalogue."""
    pipeline_class: ClassVar[str]
    """The name of its pipeline class in diffusers."""

    def __init__(
        self,
        settings: str | None = None,
        offload: Offload = "auto",
        folder: Path | None = None,
        loras: dict[str, Path] | None = None,
        make_room: Callable[["DiffusersRecipe"], None] | None = None,
        monitor: Monitor = SILENT,
    ) -> None:
        """Finds the weights, without loading them.

        `folder` and `loras` (by role) stand in for the catalogue's weights. `make_room` is called before each run.
        """
        self.name = self.model_name
        self.model = catalogue().model(self.name)
        self.canvas = self.model.canvas
        self.sampling = self.model.sampling(settings)
        self.offload = offload
        self.device = best_device()
        if folder:
            self.folder = require_complete_folder(folder)
        else:
            self.folder = model_folder(self.name, self.model.kind, monitor)
        if loras is None:
            loras = self._catalogue_loras(monitor)
        self.loras = loras
        self.resident = False
        """Whether the whole pipeline is on the GPU, and not offloaded."""
        self._weights_fingerprint = fingerprint(self.folder, *loras.values())
        self._make_room = make_room
        self._pipeline: Any = None

    def _catalogue_loras(self, monitor: Monitor) -> dict[str, Path]:
        if not self.sampling.loras:
            return {}
        return {file.role: Download(file).require(self.name, monitor) for file in self.model.loras}

    @property
    def identity(self) -> str:
        """The recipe's part of a cache key. It changes whenever the output might."""
        sampling = self.sampling.model_dump()
        canvas = self.canvas.model_dump()
        return digest(self.name, self._weights_fingerprint, sampling, canvas, self.model.negative)

    @property
    def loaded(self) -> bool:
        """Whether the pipeline is in memory."""
        return self._pipeline is not None

    @cached_property
    def estimated_bytes(self) -> int:
        """About how much RAM the pipeline takes. All of it passes through RAM, whether or not it is offloaded."""
        parameters = sum(count_parameters(component) for component in self.folder.iterdir() if component.is_dir())
        lora_bytes = sum(path.stat().st_size for path in self.loras.values())
        return parameters * diffusion_dtype(self.model, self.device).itemsize + lora_bytes

    def configure(self, pipeline: Any) -> None:
        """Sets up a pipeline that has just been loaded. By default it gets the template's noise schedule."""
        pipeline.scheduler = template_scheduler(self.sampling)

    def lora_options(self, role: str) -> dict[str, Any]:
        """Returns any further arguments that `load_lora_weights` needs for the LoRA of this role."""
        return {}

    def pipeline(self) -> Any:
        """Returns the pipeline, after loading it if it is not loaded."""
        if self._pipeline is None:
            pipeline = self._load()
            self.configure(pipeline)
            pipeline.set_progress_bar_config(disable=True)
            pipeline.vae.decoder.register_forward_hook(lambda _module, _inputs, pixels: _require_numbers(pixels))
            self._place_on_device(pipeline)
            self._pipeline = pipeline
        return self._pipeline

    def _load(self) -> Any:
        import diffusers

        dtype = diffusion_dtype(self.model, self.device)
        # Wan's VAE is trained and published in float32.
        vae_dtype = torch.float32 if self.model.kind == "renderer" else dtype
        pipeline_class = getattr(diffusers, self.pipeline_class)
        pipeline = pipeline_class.from_pretrained(
            self.folder,
            dtype={"default": dtype, "vae": vae_dtype},
            use_safetensors=True,
            local_files_only=True,
            **_seeing_text_encoder(self.folder / "text_encoder", dtype),
        )
        for role, path in self.loras.items():
            options = self.lora_options(role)
            pipeline.load_lora_weights(str(path.parent), weight_name=path.name, adapter_name=role, **options)
        return pipeline

    def _place_on_device(self, pipeline: Any) -> None:
        offload = self.offload
        if offload == "auto" and self.device.type == "cuda":
            offload = _offload_that_fits(pipeline)
        if offload == "model":
            pipeline.enable_model_cpu_offload(device=self.device)
        elif offload == "sequential":
            # Not enable_sequential_cpu_offload, which fails on these text encoders with accelerate 1.16.
            pipeline.enable_group_offload(self.device, offload_type="leaf_level", exclude_modules="vae")
        else:
            pipeline.to(self.device)
            self.resident = self.device.type != "cpu"

    def unload(self) -> None:
        """Frees the pipeline's memory. The next run loads it again."""
        self._pipeline = None
        self.resident = False
        gc.collect()
        release_cached_vram(self.device)

    def run(self, seed: int, monitor: Monitor, **inputs: Any) -> Any:
        """Calls the pipeline with these inputs, and returns its output."""

        def on_step(pipeline: Any, step: int, timestep: Any, tensors: dict[str, Any]) -> dict[str, Any]:
            monitor.report(f"Sampling with {self.model.title}", step + 1, self.sampling.steps)
            _require_numbers(tensors["latents"])
            return tensors

        with reporting_model_errors(self.model.title, _OUT_OF_MEMORY_REMEDY, monitor):
            if self._make_room:
                self._make_room(self)
            if self._pipeline is None:
                monitor.report(f"Loading {self.model.title}")
            pipeline = self.pipeline()
            try:
                return pipeline(
                    num_inference_steps=self.sampling.steps,
                    generator=torch.Generator().manual_seed(seed),
                    callback_on_step_end=on_step,
                    **inputs,
                )
            except Exception:
                # diffusers does this only after a run that ends well, and would leave a network on the GPU.
                pipeline.maybe_free_model_hooks()
                raise


def diffusion_dtype(model: Model, device: torch.device) -> torch.dtype:
    """Returns the precision that a model runs in. A card without bfloat16 gets the one that ComfyUI would choose."""
    if device.type == "cpu":
        return torch.float32
    dtype = best_dtype(device)
    if dtype == torch.float16 and not model.runs_in_float16:
        return torch.float32
    return dtype


def _seeing_text_encoder(folder: Path, dtype: torch.dtype) -> dict[str, Any]:
    """Loads a text encoder that is a VLM, since diffusers cannot pass it options. Any other is left to diffusers."""
    from transformers import AutoModelForImageTextToText

    if not has_vision(folder):
        return {}
    encoder = AutoModelForImageTextToText.from_pretrained(
        folder, dtype=dtype, use_safetensors=True, trust_remote_code=False, fusion_config=LINEAR_PATCH_EMBEDDING
    )
    return {"text_encoder": encoder}


def _require_numbers(values: torch.Tensor) -> None:
    """Raises an error for NaN, which diffusers would turn into a black picture."""
    if values.isnan().any():
        precision = str(values.dtype).removeprefix("torch.")
        raise ModelError(
            f"The diffusion model gave NaN in {precision}, so its picture would be black. Check its files and LoRAs. "
            "On a card older than the RTX 30 series, run it in ComfyUI."
        )


def _offload_that_fits(pipeline: Any) -> Offload:
    """Offloads whole networks if the largest of them fits on the GPU, and single layers if it does not."""
    networks = [component for component in pipeline.components.values() if isinstance(component, torch.nn.Module)]
    largest_bytes = max(_size_in_bytes(network) for network in networks)
    free_bytes, _ = torch.cuda.mem_get_info()
    if largest_bytes + _ACTIVATION_BYTES < free_bytes:
        return "model"
    return "sequential"


def _size_in_bytes(network: torch.nn.Module) -> int:
    return sum(parameter.nbytes for parameter in network.parameters())
