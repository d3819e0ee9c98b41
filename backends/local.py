"""Opens back ends outside ComfyUI, and lets them take turns on one GPU."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from .catalogue import DEFAULT_PRESET, Offload, Quantization, catalogue
from .draft import DraftEditor, DraftRenderer
from .protocols import SILENT, VLM, Editor, Monitor, Reasoner, Renderer
from .reasoners import LateReasoner, own_reasoner
from .vlm.files import LateVLM, find_reasoner, find_vlm, require_bitsandbytes

if TYPE_CHECKING:
    from .diffusers.pipeline import DiffusersRecipe
    from .vlm.weights import Weights


def default_reasoner_name() -> str:
    """The language model that reasons where there is no VLM, or only a small one."""
    return catalogue().preset(DEFAULT_PRESET).reasoner


def reasoner_for(vlm: VLM | None, named: Reasoner | None = None) -> Reasoner:
    """The one that was named; else the one that came with the VLM; else the VLM itself, unless it is too small."""
    if reasoner := named or getattr(vlm, "reasoner", None):
        return reasoner
    return _default_reasoner() if vlm is None or vlm.small else own_reasoner(vlm)


@cache
def _default_reasoner() -> Reasoner:
    return LocalModels().reasoner(default_reasoner_name())


def _hide_loading_bars() -> None:
    from transformers.utils import logging

    logging.disable_progress_bar()


class LocalModels:
    """The VLM and the reasoner wait in RAM while another model runs. One diffusion model is loaded at a time."""

    def __init__(self, offload: Offload = "auto", monitor: Monitor = SILENT) -> None:
        self._offload = offload
        self._monitor = monitor
        self._weights: Weights | None = None
        self._recipe: DiffusersRecipe | None = None

    def vlm(self, model: str | Path, quantization: Quantization = "none") -> VLM:
        def load() -> VLM:
            from .vlm.local_vlm import TransformersVLM

            _hide_loading_bars()
            return TransformersVLM(model, quantization, claim=self._claim_for_vlm, monitor=self._monitor)

        require_bitsandbytes(quantization)
        vlm = LateVLM(find_vlm(model, quantization, self._monitor), load)
        if vlm.small:
            vlm.reasoner = self.reasoner(default_reasoner_name())
        return vlm

    def reasoner(self, model: str | Path, quantization: Quantization = "none") -> Reasoner:
        def load() -> Reasoner:
            from .vlm.local_reasoner import TransformersReasoner

            _hide_loading_bars()
            return TransformersReasoner.open(model, quantization, claim=self._claim_for_vlm, monitor=self._monitor)

        return LateReasoner(Path(model).name, lambda: find_reasoner(model, quantization, self._monitor).identity, load)

    def editor(self, name: str, settings: str | None = None, folder: Path | None = None) -> Editor:
        catalogue().model(name, "editor")
        if name == DraftEditor.name:
            return DraftEditor()
        from .diffusers.recipes import EDITORS

        return EDITORS[name](name, settings, self._offload, folder, claim=self._claim, monitor=self._monitor)

    def renderer(self, name: str, settings: str | None = None, folder: Path | None = None) -> Renderer:
        catalogue().model(name, "renderer")
        if name == DraftRenderer.name:
            return DraftRenderer()
        from .diffusers.recipes import RENDERERS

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
