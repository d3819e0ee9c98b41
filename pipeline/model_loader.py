"""Opens the models of a selection in this process."""

from functools import cached_property
from typing import Any

from ..backends.catalogue import Quantization
from ..backends.hosted.editor import HostedEditor
from ..backends.hosted.renderer import HostedRenderer
from ..backends.local import LocalModels, reasoner_for
from ..backends.protocols import SILENT, VLM, Editor, Monitor, Reasoner, Renderer
from ..backends.reasoners import own_reasoner
from ..backends.remote.server import RemoteVLM
from .cache import Cache, CachedReasoner, CachedVLM
from .loop import Backends
from .model_selection import ModelSelection, Role


class ModelLoader:
    """Opens the models of a selection, each of them once. They take turns on one GPU."""

    def __init__(
        self, choice: ModelSelection, cache: Cache, monitor: Monitor = SILENT, hosted_cache: Cache | None = None
    ) -> None:
        """`hosted_cache` keeps the tasks and results of hosted models, if they must outlast `cache`."""
        self.choice = choice
        self.cache = cache
        self._hosted_cache = hosted_cache or cache
        self._local = LocalModels(choice.offload, monitor)
        self._open_models: dict[str, Any] = {}

    def backends(self, *roles: Role) -> Backends:
        """Returns the models for these roles. A judge takes the VLM's place.

        A VLM or a judge comes with a reasoner, which is loaded only if it is asked something.
        """
        models: dict[str, Any] = {}
        for role in roles:
            if role == "judge":
                models["vlm"] = self._model(role)
            elif role != "reasoner":
                models[role] = self._model(role)

        # Unless a reasoner was named, a judge uses the one that goes with itself, and not the VLM's.
        judge_takes_reasoner = "judge" in roles and bool(self.choice.reasoner)
        if "vlm" in roles or "reasoner" in roles or judge_takes_reasoner:
            models["reasoner"] = self.reasoner
        return Backends(self.cache, **models)

    @cached_property
    def reasoner(self) -> Reasoner:
        """The selection's reasoner, with its answers cached."""
        name = self.choice.specifier("reasoner")
        if name == self.choice.specifier("vlm"):
            return own_reasoner(self._model("vlm"))
        profile = self.choice.profile("reasoner")
        if profile:
            return CachedReasoner(RemoteVLM(profile).as_reasoner(), self.cache)
        self.choice.check_reasoner()
        # Only a reasoner that the user named is quantised.
        quantization: Quantization = self.choice.quantize if self.choice.reasoner else "none"
        return CachedReasoner(self._local.reasoner(name, quantization), self.cache)

    def other_renderer(self, choice: ModelSelection) -> Renderer:
        """Returns the renderer of another selection, which takes turns on the GPU with this one's models."""
        key = choice.specifier("renderer")
        if key == self.choice.specifier("renderer"):
            renderer: Renderer = self._model("renderer")
            return renderer
        return self._open_renderer(choice)

    def _model(self, role: Role) -> Any:
        """Returns the model for a role. A VLM and a judge that name the same model share it."""
        key = self.choice.specifier(role)
        if role in ("editor", "renderer"):
            key = f"{role} {key}"  # One function or profile may be named for both.
        if key not in self._open_models:
            self._open_models[key] = self._open(role)
        return self._open_models[key]

    def _open(self, role: Role) -> Any:
        if role == "editor":
            return self._open_editor()
        if role == "renderer":
            return self._open_renderer(self.choice)

        name, _ = self.choice.source(role)
        profile = self.choice.profile(role)
        vlm: VLM = RemoteVLM(profile) if profile else self._local.vlm(name, self.choice.quantize)
        reasoner = reasoner_for(vlm, open_reasoner=self._local.reasoner)
        return CachedVLM(vlm, self.cache, self.choice.threshold, reasoner)

    def _open_editor(self) -> Editor:
        function = self.choice.function("editor")
        if function:
            return self._local.function_editor(function)
        hosted = self.choice.hosted_profile("editor")
        if hosted:
            return HostedEditor(hosted, self._hosted_cache)
        name, folder = self.choice.source("editor")
        return self._local.editor(name, self.choice.settings("editor"), folder)

    def _open_renderer(self, choice: ModelSelection) -> Renderer:
        function = choice.function("renderer")
        if function:
            return self._local.function_renderer(function)
        hosted = choice.hosted_profile("renderer")
        if hosted:
            return HostedRenderer(hosted, self._hosted_cache)
        name, folder = choice.source("renderer")
        return self._local.renderer(name, choice.settings("renderer"), folder)
