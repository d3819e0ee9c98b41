"""Compares this computer with what a preset needs: libraries, model files, VRAM and disk."""

import importlib.metadata
import importlib.util
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from packaging.requirements import Requirement

from ..state.values import Value
from .catalogue import File, catalogue
from .downloads import Download, disk_needs

Locator = Callable[[File], Path]
"""Where a ComfyUI keeps, or would keep, a file. Without one, models are run through diffusers."""


class Finding(Value):
    topic: str
    name: str
    status: Literal["ok", "warning", "problem"]
    detail: str

    def __str__(self) -> str:
        return f"[{self.status}] {self.name}: {self.detail}"


def downloads_for(names: Sequence[str], locator: Locator | None = None) -> list[Download]:
    """Everything that these presets and models need, once each."""
    downloads = []
    for name in names:
        preset = catalogue().presets.get(name)
        for model in map(catalogue().model, preset.models if preset else [name]):
            if locator and model.files:
                downloads += [Download(file, locator(file)) for file in model.files]
            elif model.repository:
                downloads += [Download(model.repository), *map(Download, model.loras)]
    return list({download.name: download for download in downloads}.values())


def download_gb(name: str, native: bool) -> float:
    """The whole size of a preset or model, as ComfyUI's single files or as diffusers repositories."""
    return sum(download.gb for download in downloads_for([name], (lambda file: Path(file.name)) if native else None))


def examine(preset: str, locator: Locator | None = None) -> list[Finding]:
    catalogue().preset(preset)
    return [*_libraries(native=locator is not None), *_files(preset, locator), _memory(preset)]


def _requirements() -> list[Requirement]:
    listed = Path(__file__).parents[1] / "requirements.txt"
    lines = listed.read_text("utf-8").splitlines() if listed.is_file() else importlib.metadata.requires("worldstate")
    return [requirement for requirement in map(Requirement, lines or ()) if requirement.marker is None]


def _libraries(native: bool) -> Iterator[Finding]:
    for requirement in _requirements():
        name = requirement.name
        try:
            version = importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            if name.startswith("opencv") and importlib.util.find_spec("cv2"):
                yield Finding(topic="library", name=name, status="ok", detail="another build of cv2 is installed")
            else:
                yield Finding(
                    topic="library", name=name, status="problem", detail=f"missing: pip install '{requirement}'"
                )
            continue
        if requirement.specifier.contains(version, prereleases=True):
            yield Finding(topic="library", name=name, status="ok", detail=version)
        else:
            unused = native and name in ("diffusers", "peft")
            detail = f"{version} is too old: pip install '{requirement}'"
            yield Finding(topic="library", name=name, status="warning" if unused else "problem", detail=detail)


def _files(preset: str, locator: Locator | None) -> Iterator[Finding]:
    missing = []
    for download in downloads_for([preset], locator):
        found = download.find()
        if found is None:
            missing.append(download)
            automatic = download.automatic
            detail = f"about {download.gb:g} GB, " + ("fetched on first use" if automatic else "not downloaded yet")
            yield Finding(
                topic="model", name=download.name, status="warning" if automatic else "problem", detail=detail
            )
        elif found.is_file() and found.stat().st_size < download.gb * 0.9e9:
            detail = f"{found.stat().st_size / 1e9:.2f} GB of about {download.gb:g}: delete it and download it again"
            yield Finding(topic="model", name=download.name, status="problem", detail=detail)
        else:
            yield Finding(topic="model", name=download.name, status="ok", detail="present")
    for folder, needed, free in disk_needs(missing):
        detail = f"about {needed:.0f} GB to download, {free:.0f} GB free at {folder}"
        yield Finding(topic="disk", name="disk", status="ok" if needed <= free else "problem", detail=detail)


def _memory(name: str) -> Finding:
    import torch

    preset = catalogue().preset(name)
    if not preset.vram_gb:
        return Finding(topic="vram", name="VRAM", status="ok", detail="none is needed")
    wanted = f"{name} is meant for {preset.vram_gb:g} GB ({'measured' if preset.vram_measured else 'not measured'})"
    if not torch.cuda.is_available():
        status = "warning" if torch.accelerator.is_available() else "problem"
        return Finding(topic="vram", name="VRAM", status=status, detail=f"no CUDA GPU was found, and {wanted}")
    card = torch.cuda.get_device_properties(0)
    size = round(card.total_memory / 2**30)
    status = "ok" if size >= preset.vram_gb else "warning"
    return Finding(topic="vram", name="VRAM", status=status, detail=f"{card.name} has {size} GB; {wanted}")
