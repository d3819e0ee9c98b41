"""Opens back ends outside ComfyUI, and lets them take turns on one GPU."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from .catalogue import Offload, Quantization, catalogue
from .draft import DraftEditor, DraftRenderer
from .protocols import SILENT, VLM, Editor, Monitor, Renderer
from .vlm_files import LateVLM, find_vlm

if TYPE_CHECKING:
    from .diffusers_pipeline import DiffusersRecipe
    from .vlm_weights import Weights


class LocalModels:
    """The VLM waits in RAM while a diffusion model runs, and only one diffusion model is loaded at a time."""

    def __init__(self, offload: Offload = "auto", monitor: Monitor = SILENT) -> None:
        self._offload = offload
        self._monitor = monitor
        self._weights: Weights | None = None
        self._recipe: DiffusersRecipe | None = None

    def vlm(self, model: str | Path, quantization: Quantization = "none") -> VLM:
        def load() -> VLM:
            from transformers.utils import logging

            from .vlm import TransformersVLM

            logging.disable_progress_bar()
            return TransformersVLM(model, quantization, claim=self._claim_for_vlm, monitor=self._monitor)

        if quantization != "none":
            return load()  # It says at once if bitsandbytes is missing.
        return LateVLM(find_vlm(model, quantization, self._monitor), load)

    def editor(self, name: str, settings: str | None = None, folder: Path | None = None) -> Editor:
        catalogue().model(name, "editor")
        if name == DraftEditor.name:
            return DraftEditor()
        from .diffusers_recipes import EDITORS

        return EDITORS[name](name, settings, self._offload, folder, claim=self._claim, monitor=self._monitor)

    def renderer(self, name: str, settings: str | None = None, folder: Path | None = None) -> Renderer:
        catalogue().model(name, "renderer")
        if name == DraftRenderer.name:
            return DraftRenderer()
        from .diffusers_recipes import RENDERERS

        if name not in RENDERERS:
            raise InputError(f"{name} runs only in ComfyUI. Use its workflow, or 'bench run --server'.")
        return RENDERERS[name](name, settings, self._offload, folder, claim=self._claim, monitor=self._monitor)

    def _claim_for_vlm(self, weights: "Weights") -> None:
        if self._weights is not None and self._weights is not weights:
            self._weights.evict()
        self._weights = weights
        if self._recipe is not None and self._recipe.resident:
            self._recipe.unload()

    def _claim(self, recipe: "DiffusersRecipe") -> None:
        if self._weights is not None:
            self._weights.evict()
        if self._recipe is not None and self._recipe is not recipe:
            self._recipe.unload()
        self._recipe = recipe
