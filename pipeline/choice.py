"""Models chosen by name, and opened in this process when they are first needed."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..backends.catalogue import Offload, Quantization, catalogue
from ..backends.doctor import downloads_for
from ..backends.hub import Download, fingerprint
from ..backends.local import LocalModels
from ..backends.profiles import PREFIX, Profile, load_profile
from ..backends.protocols import EVEN, SILENT, Monitor
from ..backends.remote import RemoteVLM
from ..media.files import digest
from .cache import Cache, CachedVLM
from .loop import Studio

DEFAULT_PRESET = "draft"
Role = Literal["vlm", "editor", "renderer", "judge"]


@dataclass(frozen=True)
class Choice:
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
    threshold: float = EVEN

    def spelling(self, role: Role) -> str:
        if role == "judge":
            return self.judge or self.spelling("vlm")
        preset = catalogue().preset(self.preset)
        return str(getattr(self, role) or getattr(preset, role))

    def source(self, role: Role) -> tuple[str, Path | None]:
        """The model's name, and the folder that stands in for the catalogue's weights."""
        if role == "vlm" or role == "judge":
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
        tuned = role in ("vlm", "judge") and self.threshold != EVEN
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


class ModelRack:
    """Opens each chosen model once. They take turns on one GPU."""

    def __init__(self, choice: Choice, cache: Cache, monitor: Monitor = SILENT) -> None:
        self.choice, self.cache, self._local = choice, cache, LocalModels(choice.offload, monitor)
        self._opened: dict[str, Any] = {}

    def studio(self, *roles: Role) -> Studio:
        """A judge takes the VLM's place."""
        return Studio(self.cache, **{"vlm" if role == "judge" else role: self._model(role) for role in roles})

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
