"""Loads, offloads and runs a diffusers pipeline, with progress and cancel. Every diffusers recipe builds on this."""

import gc
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import torch

from ...media.files import digest
from ..catalogue import Offload, catalogue
from ..downloads import Download, fingerprint, model_folder, require_complete_folder
from ..model_errors import reporting_model_errors
from ..protocols import SILENT, Monitor
from ..vlm.weights import best_device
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
            self._place_on_device(pipeline)
            self._pipeline = pipeline
        return self._pipeline

    def _load(self) -> Any:
        import diffusers

        dtype = torch.float32 if self.device.type == "cpu" else torch.bfloat16
        # Wan's VAE is trained and published in float32.
        vae_dtype = torch.float32 if self.model.kind == "renderer" else dtype
        pipeline_class = getattr(diffusers, self.pipeline_class)
        pipeline = pipeline_class.from_pretrained(
            self.folder, dtype={"default": dtype, "vae": vae_dtype}, use_safetensors=True, local_files_only=True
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
        if self.device.type == "cuda":
            torch.cuda.empty_cache()

    def run(self, seed: int, monitor: Monitor, **inputs: Any) -> Any:
        """Calls the pipeline with these inputs, and returns its output."""

        def on_step(pipeline: Any, step: int, timestep: Any, tensors: dict[str, Any]) -> dict[str, Any]:
            monitor.report(f"Sampling with {self.model.title}", step + 1, self.sampling.steps)
            return tensors

        with reporting_model_errors(self.model.title, _OUT_OF_MEMORY_REMEDY, monitor):
            if self._make_room:
                self._make_room(self)
            if self._pipeline is None:
                monitor.report(f"Loading {self.model.title}")
            pipeline = self.pipeline()
            return pipeline(
                num_inference_steps=self.sampling.steps,
                generator=torch.Generator().manual_seed(seed),
                callback_on_step_end=on_step,
                **inputs,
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
