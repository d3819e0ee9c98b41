"""What the diffusers recipes share: loading, offloading, the templates' noise schedule, progress and cancel."""

import gc
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch

from ...media.files import digest
from ..catalogue import Offload, Sampling, catalogue
from ..downloads import Download, fingerprint, locate, require_folder
from ..model_errors import model_faults
from ..protocols import SILENT, Monitor
from ..vlm.weights import best_device

_WORKING_MEMORY = 5e9
"""Left free for activations when deciding whether a whole model fits on the card."""


def noise_levels(sampling: Sampling) -> np.ndarray:
    """ComfyUI's 'simple' schedule, before shifting: even strides through 1000 levels, the last ending at zero.

    For UniPC it plans one step more than asked, and then drops the last.
    """
    planned = sampling.steps + (sampling.sampler == "uni_pc")
    return 1 - (np.arange(sampling.steps) * 1000 // planned) / 1000


def template_scheduler(sampling: Sampling) -> Any:
    """A scheduler that gives the official template's timesteps, even in pipelines that accept no sigmas."""
    from diffusers import FlowMatchEulerDiscreteScheduler, UniPCMultistepScheduler

    if sampling.sampler == "uni_pc":
        scheduler = UniPCMultistepScheduler(
            prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=sampling.shift
        )
    else:
        scheduler = FlowMatchEulerDiscreteScheduler(shift=sampling.shift)
    set_timesteps = scheduler.set_timesteps

    def set_template_timesteps(steps: Any = None, device: Any = None, sigmas: Any = None, mu: Any = None) -> None:
        set_timesteps(device=device, sigmas=noise_levels(sampling))

    scheduler.set_timesteps = set_template_timesteps
    return scheduler


class DiffusersRecipe:
    """One model family. A subclass names its pipeline and says how to call it."""

    pipeline_class: ClassVar[str]

    def __init__(
        self,
        name: str,
        settings: str | None = None,
        offload: Offload = "auto",
        folder: Path | None = None,
        loras: dict[str, Path] | None = None,
        claim: Callable[["DiffusersRecipe"], None] = lambda recipe: None,
        monitor: Monitor = SILENT,
    ) -> None:
        """`folder` and `loras` (by role) stand in for the catalogue's weights. `claim` makes room before each call."""
        self.name = name
        self.model = catalogue().model(name)
        self.canvas = self.model.canvas
        self.sampling = self.model.sampling(settings)
        self.offload = offload
        self.device = best_device()
        self.folder = require_folder(folder) if folder else locate(name, self.model.kind, monitor)
        if loras is None:
            wanted = self.model.loras if self.sampling.loras else []
            loras = {file.role: Download(file).require(name, monitor) for file in wanted}
        self.loras = loras
        self._files = fingerprint(self.folder, *loras.values())
        self._claim = claim
        self._pipeline: Any = None
        self.resident = False
        """Whether it is sitting on the GPU, and not offloaded."""

    @property
    def identity(self) -> str:
        return digest(self.name, self._files, self.sampling.model_dump(), self.canvas.model_dump(), self.model.negative)

    def configure(self, pipeline: Any) -> None:
        pipeline.scheduler = template_scheduler(self.sampling)

    def pipeline(self) -> Any:
        if self._pipeline is None:
            import diffusers

            dtype = torch.float32 if self.device.type == "cpu" else torch.bfloat16
            pipeline = getattr(diffusers, self.pipeline_class).from_pretrained(
                self.folder,
                # Wan's VAE is trained and published in float32.
                dtype={"default": dtype, "vae": torch.float32 if self.model.kind == "renderer" else dtype},
                use_safetensors=True,
                local_files_only=True,
            )
            for role, path in self.loras.items():
                second = {"load_into_transformer_2": True} if role == "low_noise" else {}
                pipeline.load_lora_weights(str(path.parent), weight_name=path.name, adapter_name=role, **second)
            self.configure(pipeline)
            pipeline.set_progress_bar_config(disable=True)
            self._place(pipeline)
            self._pipeline = pipeline
        return self._pipeline

    def _place(self, pipeline: Any) -> None:
        offload = self.offload
        if offload == "auto" and self.device.type == "cuda":
            modules = [part for part in pipeline.components.values() if isinstance(part, torch.nn.Module)]
            largest = max(sum(parameter.nbytes for parameter in module.parameters()) for module in modules)
            offload = "model" if largest + _WORKING_MEMORY < torch.cuda.mem_get_info()[0] else "sequential"
        if offload == "model":
            pipeline.enable_model_cpu_offload(device=self.device)
        elif offload == "sequential":
            # Not enable_sequential_cpu_offload, which fails on these text encoders with accelerate 1.16.
            pipeline.enable_group_offload(self.device, offload_type="leaf_level", exclude_modules="vae")
        else:
            pipeline.to(self.device)
            self.resident = self.device.type != "cpu"

    def unload(self) -> None:
        self._pipeline, self.resident = None, False
        gc.collect()
        if self.device.type == "cuda":
            torch.cuda.empty_cache()

    def run(self, seed: int, monitor: Monitor, **inputs: Any) -> Any:
        def on_step(pipeline: Any, step: int, timestep: Any, tensors: dict[str, Any]) -> dict[str, Any]:
            monitor.report(f"Sampling with {self.model.title}", step + 1, self.sampling.steps)
            return tensors

        with model_faults(self.model.title, "Lower the size or length, or use '--offload sequential'.", monitor):
            self._claim(self)
            if self._pipeline is None:
                monitor.report(f"Loading {self.model.title}")
            return self.pipeline()(
                num_inference_steps=self.sampling.steps,
                generator=torch.Generator().manual_seed(seed),
                callback_on_step_end=on_step,
                **inputs,
            )
