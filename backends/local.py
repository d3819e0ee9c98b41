"""Opens models outside ComfyUI and lets them take turns on one GPU. It also pairs each VLM with a reasoner."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from .catalogue import DEFAULT_PRESET, Offload, Quantization, catalogue
from .draft import DraftEditor, DraftRenderer
from .external.functions import UserFunction
from .external.models import FunctionEditor, FunctionModel, FunctionRenderer
from .hardware.ram import has_room_for
from .protocols import SILENT, VLM, Editor, Monitor, Reasoner, Renderer
from .reasoners import LazyReasoner, own_reasoner
from .vlm.files import find_reasoner, find_vlm, require_bitsandbytes
from .vlm.lazy_vlm import LazyVLM

# The modules that import torch are imported only where they are used, so that a fully cached run starts quickly.
if TYPE_CHECKING:
    from .diffusers.pipeline import DiffusersRecipe
    from .vlm.weights import Weights


def default_reasoner_name() -> str:
    """Returns the name of the language model that reasons where there is no VLM, or only a small one."""
    return catalogue().preset(DEFAULT_PRESET).reasoner


def is_own_reasoner(vlm_is_small: bool) -> bool:
    """Returns whether a VLM does its own reasoning. If it does not, the default reasoner goes with it.

    This is the one rule for that, on the command line, in ComfyUI and in Python.
    """
    return not vlm_is_small


def reasoner_for(
    vlm: VLM | None, named: Reasoner | None = None, open_reasoner: Callable[[str], Reasoner] | None = None
) -> Reasoner:
    """Returns the reasoner to use with a VLM: the named one, or else the one that the VLM carries.

    Failing both, it is the VLM itself or the default reasoner. Whoever manages the GPU passes `open_reasoner`, which
    opens the default reasoner by its name.
    """
    if named:
        return named
    carried: Reasoner | None = getattr(vlm, "reasoner", None)
    if carried:
        return carried

    if vlm is not None and is_own_reasoner(vlm.small):
        return own_reasoner(vlm)
    if open_reasoner:
        return open_reasoner(default_reasoner_name())
    return _default_reasoner()


@cache
def _default_reasoner() -> Reasoner:
    """Returns the default reasoner for callers who have no `LocalModels` of their own."""
    return LocalModels().reasoner(default_reasoner_name())


def _hide_loading_bars() -> None:
    from transformers.utils import logging

    logging.disable_progress_bar()


class LocalModels:
    """Opens models that share this computer's GPU. Each loads its weights when it is first used.

    The VLM and the reasoner wait in RAM while another model runs, unless RAM is short. Then they are dropped, and read
    from disk again. Only one diffusion model is loaded at a time.
    """

    def __init__(self, offload: Offload = "auto", monitor: Monitor = SILENT) -> None:
        self._offload = offload
        self._monitor = monitor
        self._reasoners: dict[tuple[str | Path, Quantization], Reasoner] = {}
        self._used_weights: list[Weights] = []
        self._active_weights: Weights | None = None
        self._active_recipe: DiffusersRecipe | FunctionModel | None = None

    def vlm(self, model: str | Path, quantization: Quantization = "none") -> VLM:
        """Returns a VLM by its catalogue name or its folder. It carries the reasoner that goes with it."""

        def load() -> VLM:
            from .vlm.local_vlm import TransformersVLM

            _hide_loading_bars()
            return TransformersVLM(model, quantization, make_room=self._make_room_for_weights, monitor=self._monitor)

        require_bitsandbytes(quantization)
        vlm = LazyVLM(find_vlm(model, quantization, self._monitor), load)
        vlm.reasoner = reasoner_for(vlm, open_reasoner=self.reasoner)
        return vlm

    def reasoner(self, model: str | Path, quantization: Quantization = "none") -> Reasoner:
        """Returns a reasoner by its catalogue name or its folder. Asking twice gives the same one, so it loads once."""

        def identify() -> str:
            return find_reasoner(model, quantization, self._monitor).identity

        def load() -> Reasoner:
            from .vlm.local_reasoner import TransformersReasoner

            _hide_loading_bars()
            return TransformersReasoner.open(
                model, quantization, make_room=self._make_room_for_weights, monitor=self._monitor
            )

        key = (model, quantization)
        if key not in self._reasoners:
            self._reasoners[key] = LazyReasoner(Path(model).name, identify, load)
        return self._reasoners[key]

    def editor(self, name: str, settings: str | None = None, folder: Path | None = None) -> Editor:
        """Returns an image editor of the catalogue. `folder` holds weights to use in place of the catalogue's."""
        catalogue().model(name, "editor")  # Raises if there is no such editor.
        if name == DraftEditor.name:
            return DraftEditor()
        from .diffusers.registry import EDITORS

        if name not in EDITORS:
            raise only_in_comfyui(name)
        recipe = EDITORS[name]
        return recipe(settings, self._offload, folder, make_room=self._make_room_for_recipe, monitor=self._monitor)

    def renderer(self, name: str, settings: str | None = None, folder: Path | None = None) -> Renderer:
        """Returns a video model of the catalogue. `folder` holds weights to use in place of the catalogue's."""
        catalogue().model(name, "renderer")  # Raises if there is no such renderer.
        if name == DraftRenderer.name:
            return DraftRenderer()
        from .diffusers.registry import RENDERERS

        if name not in RENDERERS:
            raise only_in_comfyui(name)
        recipe = RENDERERS[name]
        return recipe(settings, self._offload, folder, make_room=self._make_room_for_recipe, monitor=self._monitor)

    def function_editor(self, function: UserFunction) -> Editor:
        """Returns an editor that calls a user's function."""
        return FunctionEditor(function, make_room=self._make_room_for_recipe)

    def function_renderer(self, function: UserFunction) -> Renderer:
        """Returns a renderer that calls a user's function."""
        return FunctionRenderer(function, make_room=self._make_room_for_recipe)

    def _make_room_for_weights(self, weights: "Weights") -> None:
        """Clears the GPU for a VLM or a reasoner. An offloaded diffusion model takes no room there, so it stays."""
        if weights is self._active_weights and weights.loaded:
            return
        self._active_weights = weights
        if weights not in self._used_weights:
            self._used_weights.append(weights)

        loads_into_ram = weights.device.type == "cpu" and not weights.loaded
        ram_needed = weights.estimated_bytes if loads_into_ram else 0
        recipe = self._active_recipe
        if recipe is not None and (recipe.resident or (loads_into_ram and not has_room_for(ram_needed))):
            recipe.unload()
        self._evict_idle_weights(ram_needed)

    def _make_room_for_recipe(self, recipe: "DiffusersRecipe | FunctionModel") -> None:
        """Clears the GPU for a diffusion model, or for a user's own."""
        if self._active_recipe is not None and self._active_recipe is not recipe:
            self._active_recipe.unload()
        self._active_recipe = recipe
        self._active_weights = None
        self._evict_idle_weights(ram_needed=0 if recipe.loaded else recipe.estimated_bytes)

    def _evict_idle_weights(self, ram_needed: int) -> None:
        """Takes the idle VLMs and reasoners off the GPU, and out of RAM if the next model needs the room."""
        for weights in self._used_weights:
            is_in_the_way = weights.device.type != "cpu" or ram_needed > 0
            if weights is not self._active_weights and is_in_the_way:
                weights.evict(keep_free=ram_needed)


def only_in_comfyui(name: str) -> InputError:
    """Returns the error for an editor or a renderer that has no diffusers recipe."""
    return InputError(f"{name} runs only in ComfyUI. Use its workflow, or 'bench run --server'.")
