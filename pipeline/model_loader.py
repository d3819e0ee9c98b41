"""Says which models a run uses (`ModelSelection`), and opens them in this process (`ModelLoader`)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..backends.catalogue import DEFAULT_PRESET, Canvas, Offload, Quantization, catalogue
from ..backends.doctor import downloads_for
from ..backends.downloads import Download, fingerprint, require_complete_folder
from ..backends.external.functions import UserFunction
from ..backends.external.models import FunctionRenderer
from ..backends.hosted.editor import HostedEditor
from ..backends.hosted.models import hosted_settings, image_model, video_canvas, video_models
from ..backends.hosted.renderer import HostedRenderer
from ..backends.local import LocalModels, default_reasoner_name, is_own_reasoner, only_in_comfyui, reasoner_for
from ..backends.protocols import DEFAULT_THRESHOLD, SILENT, VLM, Editor, Monitor, Reasoner, Renderer
from ..backends.reasoners import own_reasoner
from ..backends.remote.profiles import PROFILE_PREFIX, HostedProfile, Profile, load_hosted_profile, load_profile
from ..backends.remote.server import RemoteVLM
from ..backends.vlm.files import find_reasoner, is_small
from ..media.files import digest
from .cache import Cache, CachedReasoner, CachedVLM
from .loop import Backends

Role = Literal["vlm", "reasoner", "editor", "renderer", "judge"]
"""A job that a model does. The judge is the VLM that grades a benchmark."""
FILM_ROLES: tuple[Role, ...] = ("vlm", "reasoner", "editor", "renderer")
"""The models that make a shot."""


class CalibratedVLM(NamedTuple):
    """What a calibration recorded of the VLM that it measured."""

    name: str
    identity: str
    """Its `ModelSelection.calibration_identity`, or empty if that was not recorded."""


@dataclass(frozen=True)
class ModelSelection:
    """A preset, the models that replace some of its own, and how to load them all. It loads nothing itself.

    A VLM, reasoner or judge is given as a catalogue name, a folder or `profile:NAME`. An editor or renderer is given
    as a catalogue name, as `NAME=FOLDER` to run other weights with that model's recipe, as `profile:NAME`, or as
    `file.py:function`.
    """

    preset: str = DEFAULT_PRESET
    vlm: str | None = None
    editor: str | None = None
    renderer: str | None = None
    quantize: Quantization = "none"
    offload: Offload = "auto"
    full: bool = False
    """Whether to sample with a model's slower 'full' settings, where it has them."""
    judge: str | None = None
    """The VLM that grades a benchmark. By default it is the same as `vlm`."""
    threshold: float = DEFAULT_THRESHOLD
    reasoner: str | None = None
    calibrated: CalibratedVLM | None = None
    """The VLM whose calibration gave `threshold`, if one did."""

    def specifier(self, role: Role) -> str:
        """Returns the model for a role as a user would type it, whether it was typed or comes by default."""
        if role == "judge":
            return self.judge or self.specifier("vlm")
        if role == "reasoner" and self.vlm and not self.reasoner:
            # The preset's reasoner was chosen for the preset's VLM, which has been replaced.
            if is_own_reasoner(bool(self.is_small("vlm"))):
                return self.vlm
            return default_reasoner_name()
        preset = catalogue().preset(self.preset)
        return str(getattr(self, role) or getattr(preset, role))

    def is_small(self, role: Role) -> bool | None:
        """Returns whether the VLM or the judge is a small one, or None if nothing on this computer says."""
        name = self.specifier(role)
        if name in catalogue().models:
            return catalogue().model(name).small
        profile = self.profile(role)
        if profile:
            return profile.small
        if Path(name).is_dir():
            return is_small(require_complete_folder(Path(name)))
        return None

    def calibration_identity(self, role: Role) -> str:
        """Returns the identity of the VLM or the judge apart from its threshold, which a calibration is to find."""
        return replace(self, threshold=DEFAULT_THRESHOLD).identity(role)

    def check_reasoner(self) -> None:
        """Raises an error if the named reasoner does not exist, so that a typo is reported before any work is done."""
        if not self.reasoner or self.reasoner in catalogue().reasoners():
            return
        if self.profile("reasoner") is None:
            find_reasoner(self.reasoner, self.quantize, SILENT)

    def source(self, role: Role) -> tuple[str, Path | None]:
        """Returns the model's name, and the folder that stands in for an editor's or renderer's weights, if any."""
        if (role != "editor" and role != "renderer") or self.hosted_profile(role):
            return self.specifier(role), None
        function = self.function(role)
        if function:
            return function.label, None
        name, _, folder = self.specifier(role).partition("=")
        catalogue().model(name, role)  # Raises if there is no such model.
        if not folder:
            return name, None
        return name, Path(folder).expanduser()

    def settings(self, role: Role) -> str | None:
        """Returns the name of an editor's or renderer's sampler settings, or None for its default ones."""
        name, _ = self.source(role)
        model = catalogue().models.get(name)
        if self.full and model and "full" in model.settings:
            return "full"
        return None

    def function(self, role: Role) -> UserFunction | None:
        """Returns the user's function that is the editor or the renderer, or None if the role has another model."""
        if role != "editor" and role != "renderer":
            return None
        return UserFunction.parse(self.specifier(role))

    def canvas(self) -> Canvas:
        """Returns the renderer's rules for size and length, without loading a catalogue model."""
        function = self.function("renderer")
        if function:
            return FunctionRenderer(function).canvas
        hosted = self.hosted_profile("renderer")
        if hosted:
            return video_canvas(hosted)
        name, _ = self.source("renderer")
        return catalogue().model(name).canvas

    def profile(self, role: Role) -> Profile | None:
        """Returns the profile of a VLM, a reasoner or a judge that is on a server, or None for any other model."""
        name = self.specifier(role)
        if role in ("editor", "renderer") or not name.startswith(PROFILE_PREFIX):
            return None
        return load_profile(name.removeprefix(PROFILE_PREFIX))

    def hosted_profile(self, role: Role) -> HostedProfile | None:
        """Returns the profile of a hosted editor or renderer, or None for any other model."""
        if role not in ("editor", "renderer") or not self.specifier(role).startswith(PROFILE_PREFIX):
            return None
        profile = load_hosted_profile(self.specifier(role).removeprefix(PROFILE_PREFIX))
        # Each of these raises if the profile does not suit the role.
        if role == "editor":
            image_model(profile)
        else:
            video_models(profile)
        return profile

    def label(self, role: Role) -> str:
        """Describes the model and its settings for a report, without this computer's paths."""
        name, folder = self.source(role)
        if Path(name).is_dir():
            name = Path(name).name
        parts = [name]
        if folder and folder.name:
            parts.append(folder.name)
        function = self.function(role)
        if function and function.version():
            parts.append(function.version())
        hosted = self.hosted_profile(role)
        if hosted:
            parts += hosted_settings(hosted)

        if role in ("editor", "renderer"):
            settings = self.settings(role)
            if settings:
                parts.append(settings)
        elif self.quantize != "none":
            parts.append(self.quantize)

        if role in ("vlm", "judge") and self.threshold != DEFAULT_THRESHOLD:
            parts.append(f"threshold {self.threshold}")
        return ", ".join(parts)

    def identity(self, role: Role) -> str:
        """Returns a hash that changes with the model's settings, its files or its profile's model."""
        function = self.function(role)
        if function:
            return function.identity()
        hosted = self.hosted_profile(role)
        if hosted:
            return hosted.identity
        name, folder = self.source(role)
        profile = self.profile(role)
        if profile:
            settings = [profile.model, repr(profile.extra), profile.small]
            if profile.thinking_tokens:
                settings.append(profile.thinking_tokens)
            return digest(*settings)
        if folder:
            files = fingerprint(folder)
        elif name in catalogue().models:
            files = ""
        else:
            files = fingerprint(Path(name))
        return digest(self.label(role), files)

    def downloads(self, roles: Iterable[Role]) -> list[Download]:
        """Returns the catalogue's weights that these roles need, whether or not they are on disk yet.

        A model that runs only in ComfyUI is refused here, before the others are downloaded in vain.
        """
        names = []
        for role in roles:
            name, folder = self.source(role)
            model = catalogue().models.get(name)
            if model and model.files and not model.repository:
                raise only_in_comfyui(name)
            if model and folder is None:
                names.append(name)
        return downloads_for(names)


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
