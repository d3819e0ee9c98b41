"""Says which models a run uses, and what can be known of them without loading any weights."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from ..backends.catalogue import DEFAULT_PRESET, Canvas, Offload, Quantization, catalogue
from ..backends.doctor import downloads_for
from ..backends.downloads import Download, fingerprint, require_complete_folder
from ..backends.external.functions import UserFunction
from ..backends.external.models import FunctionRenderer
from ..backends.hosted.models import hosted_settings, image_model, video_canvas, video_models
from ..backends.local import default_reasoner_name, is_own_reasoner, only_in_comfyui
from ..backends.protocols import DEFAULT_THRESHOLD, SILENT
from ..backends.remote.profiles import PROFILE_PREFIX, HostedProfile, Profile, load_hosted_profile, load_profile
from ..backends.vlm.files import find_reasoner, is_small
from ..media.files import digest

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
