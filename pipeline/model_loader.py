"""Models chosen by name, and opened in this process when they are first needed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from ..backends.catalogue import DEFAULT_PRESET, Offload, Quantization, catalogue
from ..backends.doctor import downloads_for
from ..backends.downloads import Download, fingerprint
from ..backends.local import LocalModels, default_reasoner_name
from ..backends.protocols import DEFAULT_THRESHOLD, SILENT, Monitor, Reasoner
from ..backends.reasoners import own_reasoner
from ..backends.remote.profiles import PREFIX, Profile, load_profile
from ..backends.remote.server import RemoteVLM
from ..backends.vlm.files import find_reasoner, is_small
from ..media.files import digest
from .cache import Cache, CachedReasoner, CachedVLM
from .loop import Backends

Role = Literal["vlm", "reasoner", "editor", "renderer", "judge"]


@dataclass(frozen=True)
class ModelSelection:
    """A preset, and what replaces its parts."""

    preset: str = DEFAULT_PRESET
    vlm: str | None = None
    editor: str | None = None
    renderer: str | None = None
    quantize: Quantization = "none"
    offload: Offload = "auto"
    full: bool = False
    judge: str | None = None
    """Of a benchmark. By default it is the VLM."""
    threshold: float = DEFAULT_THRESHOLD
    reasoner: str | None = None

    def spelling(self, role: Role) -> str:
        if role == "judge":
            return self.judge or self.spelling("vlm")
        if role == "reasoner" and self.vlm and not self.reasoner:
            return self._reasoner_of(self.vlm)
        preset = catalogue().preset(self.preset)
        return str(getattr(self, role) or getattr(preset, role))

    def _reasoner_of(self, vlm: str) -> str:
        """A VLM that replaces the preset's is its own reasoner, unless it is too small."""
        if vlm in catalogue().models:
            return next((preset.reasoner for preset in catalogue().presets.values() if preset.vlm == vlm), vlm)
        profile = self.profile("vlm")
        small = profile.small if profile else Path(vlm).is_dir() and is_small(Path(vlm))
        return default_reasoner_name() if small else vlm

    def check_reasoner(self) -> None:
        """Reports a wrong name before any work is done. It loads nothing."""
        if self.reasoner and self.reasoner not in catalogue().reasoners() and not self.profile("reasoner"):
            find_reasoner(self.reasoner, self.quantize, SILENT)

    def source(self, role: Role) -> tuple[str, Path | None]:
        """The model's name, and the folder that stands in for the catalogue's weights."""
        if role == "vlm" or role == "reasoner" or role == "judge":
            return self.spelling(role), None
        name, _, folder = self.spelling(role).partition("=")
        catalogue().model(name, role)
        return name, Path(folder).expanduser() if folder else None

    def settings(self, role: Role) -> str | None:
        return "full" if self.full and "full" in catalogue().model(self.source(role)[0]).settings else None

    def profile(self, role: Role) -> Profile | None:
        name = self.spelling(role)
        return load_profile(name.removeprefix(PREFIX)) if name.startswith(PREFIX) else None

    def label(self, role: Role) -> str:
        """The model and its settings, without this machine's paths."""
        name, folder = self.source(role)
        setting = self.settings(role) if role in ("editor", "renderer") else self.quantize
        tuned = role in ("vlm", "judge") and self.threshold != DEFAULT_THRESHOLD
        details = [folder and folder.name, setting != "none" and setting, tuned and f"threshold {self.threshold}"]
        return ", ".join(
            [Path(name).name if Path(name).is_dir() else name, *(str(detail) for detail in details if detail)]
        )

    def identity(self, role: Role) -> str:
        """Changes with a folder's files or a profile's model. It loads nothing."""
        name, folder = self.source(role)
        if profile := self.profile(role):
            return digest(profile.model, repr(profile.extra), profile.small)
        return digest(
            self.label(role), "" if name in catalogue().models and not folder else fingerprint(folder or Path(name))
        )

    def downloads(self, roles: Iterable[Role]) -> list[Download]:
        sources = [self.source(role) for role in roles]
        return downloads_for([name for name, folder in sources if not folder and name in catalogue().models])


class ModelLoader:
    """Opens each chosen model once. They take turns on one GPU."""

    def __init__(self, choice: ModelSelection, cache: Cache, monitor: Monitor = SILENT) -> None:
        self.choice, self.cache, self._local = choice, cache, LocalModels(choice.offload, monitor)
        self._opened: dict[str, Any] = {}

    def backends(self, *roles: Role) -> Backends:
        """A judge takes the VLM's place. Either comes with a reasoner, which is loaded only if it is asked."""
        models: dict[str, Any] = {
            "vlm" if role == "judge" else role: self._model(role) for role in roles if role != "reasoner"
        }
        if "vlm" in roles or "reasoner" in roles or ("judge" in roles and self.choice.reasoner):
            models["reasoner"] = self.reasoner
        return Backends(self.cache, **models)

    @cached_property
    def reasoner(self) -> Reasoner:
        choice, name = self.choice, self.choice.spelling("reasoner")
        if name == choice.spelling("vlm"):
            return own_reasoner(self._model("vlm"))
        if profile := choice.profile("reasoner"):
            return CachedReasoner(RemoteVLM(profile).as_reasoner(), self.cache)
        choice.check_reasoner()
        return CachedReasoner(self._local.reasoner(name, choice.quantize if choice.reasoner else "none"), self.cache)

    def _model(self, role: Role) -> Any:
        spelling = self.choice.spelling(role)
        if spelling not in self._opened:
            self._opened[spelling] = self._open(role)
        return self._opened[spelling]

    def _open(self, role: Role) -> Any:
        choice, (name, folder) = self.choice, self.choice.source(role)
        if role in ("editor", "renderer"):
            return getattr(self._local, role)(name, choice.settings(role), folder)
        profile = choice.profile(role)
        return CachedVLM(
            RemoteVLM(profile) if profile else self._local.vlm(name, choice.quantize), self.cache, choice.threshold
        )
