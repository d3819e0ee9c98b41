"""Compares this computer with what a preset needs: libraries, model files, VRAM, RAM and disk space."""

import importlib.metadata
import importlib.util
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from packaging.requirements import Requirement

from ..state.values import Value
from .catalogue import File, Model, catalogue
from .downloads import Download, disk_needs
from .hardware.advice import quantization_that_fits, ram_need, recommend
from .hardware.computer import Computer, this_computer

FileLocator = Callable[[File], Path]
"""Returns where a ComfyUI keeps, or would keep, a file. Without a locator, models are run through diffusers."""

Status = Literal["ok", "warning", "problem"]

_UNUSED_IN_COMFYUI = ("diffusers", "peft")


class Finding(Value):
    """The result of one check."""

    topic: str
    name: str
    status: Status
    detail: str

    def __str__(self) -> str:
        return f"[{self.status}] {self.name}: {self.detail}"


def downloads_for(names: Sequence[str], locator: FileLocator | None = None) -> list[Download]:
    """Returns everything that the named presets and models need, once each."""
    downloads: dict[str, Download] = {}
    for model in _models_named(names):
        for download in _model_downloads(model, locator):
            downloads[download.name] = download
    return list(downloads.values())


def _models_named(names: Sequence[str]) -> list[Model]:
    model_names: list[str] = []
    for name in names:
        if name in catalogue().presets:
            model_names.extend(catalogue().preset(name).models)
        else:
            model_names.append(name)
    return [catalogue().model(name) for name in model_names]


def _model_downloads(model: Model, locator: FileLocator | None) -> list[Download]:
    if locator and model.files:
        return [Download(file, target=locator(file)) for file in model.files]
    if model.repository:
        loras = [Download(file) for file in model.loras]
        return [Download(model.repository), *loras]
    return []


def download_gb(name: str, native: bool) -> float:
    """Returns the size of a preset or model: of ComfyUI's single files if `native`, or else of its repositories."""

    def anywhere(file: File) -> Path:
        return Path(file.name)

    downloads = downloads_for([name], anywhere if native else None)
    return sum(download.gb for download in downloads)


def check_setup(preset: str, locator: FileLocator | None = None) -> list[Finding]:
    """Checks whether this computer can run a preset, and returns the result of every check. The last recommends one."""
    catalogue().preset(preset)  # Raises if there is no such preset.
    in_comfyui = locator is not None
    findings = [_check_library(requirement, in_comfyui) for requirement in _requirements()]
    findings += _check_downloads(downloads_for([preset], locator))
    computer = this_computer()
    findings.append(_check_vram(preset, computer))
    findings += _check_precision(preset, computer)
    findings.append(_check_ram(preset, computer, in_comfyui))
    findings.append(_advice(computer, in_comfyui))
    return findings


def library_versions() -> dict[str, str]:
    """Returns the version of each library that WorldState uses and that is installed."""
    names = [requirement.name for requirement in _requirements()]
    versions = {}
    for name in [*names, "bitsandbytes"]:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def _requirements() -> list[Requirement]:
    """Returns the libraries that are always needed, from a checkout's list or else the installed package's."""
    requirements_file = Path(__file__).parents[1] / "requirements.txt"
    if requirements_file.is_file():
        lines = requirements_file.read_text("utf-8").splitlines()
    else:
        lines = importlib.metadata.requires("worldstate") or []
    requirements = [Requirement(line) for line in lines]
    return [requirement for requirement in requirements if requirement.marker is None]


def _check_library(requirement: Requirement, in_comfyui: bool) -> Finding:
    name = requirement.name

    def finding(status: Status, detail: str) -> Finding:
        return Finding(topic="library", name=name, status=status, detail=detail)

    try:
        version = importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        # OpenCV is published under several names, and any of them will do.
        if name.startswith("opencv") and importlib.util.find_spec("cv2"):
            return finding("ok", "another build of cv2 is installed")
        return finding("problem", f"missing: pip install '{requirement}'")

    if requirement.specifier.contains(version, prereleases=True):
        return finding("ok", version)
    too_old = f"{version} is too old: pip install '{requirement}'"
    if in_comfyui and name in _UNUSED_IN_COMFYUI:
        return finding("warning", too_old)
    return finding("problem", too_old)


def _check_downloads(downloads: Sequence[Download]) -> list[Finding]:
    """Checks each download, and then whether those that are missing would fit on their drives."""
    findings = []
    missing = []
    for download in downloads:
        path = download.find()
        findings.append(_check_download(download, path))
        if path is None:
            missing.append(download)
    for need in disk_needs(missing):
        status: Status = "ok" if need.fits else "problem"
        detail = f"about {need.needed_gb:.0f} GB to download, {need.free_gb:.0f} GB free at {need.folder}"
        findings.append(Finding(topic="disk", name="disk", status=status, detail=detail))
    return findings


def _check_download(download: Download, path: Path | None) -> Finding:
    def finding(status: Status, detail: str) -> Finding:
        return Finding(topic="model", name=download.name, status=status, detail=detail)

    if path is not None:
        return finding("ok", "present")
    damage = download.damage()
    if damage:
        return finding("problem", f"{damage}; download it again")
    if download.automatic:
        return finding("warning", f"about {download.gb:g} GB, fetched on first use")
    return finding("problem", f"about {download.gb:g} GB, not downloaded yet")


def _check_vram(preset_name: str, computer: Computer) -> Finding:
    def finding(status: Status, detail: str) -> Finding:
        return Finding(topic="vram", name="VRAM", status=status, detail=detail)

    preset = catalogue().preset(preset_name)
    if not preset.vram_gb:
        return finding("ok", "none is needed")
    measured = "measured" if preset.vram_measured else "not measured"
    requirement = f"{preset_name} is meant for {preset.vram_gb:g} GiB ({measured})"

    if not computer.gpu:
        status: Status = "problem" if computer.device == "cpu" else "warning"
        return finding(status, f"no CUDA GPU was found, and {requirement}")
    detail = f"{computer.gpu} has {computer.vram_gib:.0f} GiB; {requirement}"
    quantization = quantization_that_fits(preset, computer)
    if quantization is None:
        return finding("warning", f"{detail}; its VLM is unlikely to fit, even in 4 bits")
    if quantization != "none":
        return finding("warning", f"{detail}; its VLM should fit with {quantization} quantisation")
    if round(computer.vram_gib) < preset.vram_gb:
        return finding("warning", detail)
    return finding("ok", detail)


def _check_precision(preset_name: str, computer: Computer) -> list[Finding]:
    """Warns of a card that lacks bfloat16, and says what the preset's models run in instead."""
    if not computer.gpu or computer.has_bfloat16:
        return []
    detail = f"{computer.gpu} lacks it, so models run in float16, which may overflow"
    for model in _models_named([preset_name]):
        if not model.runs_in_float16:
            detail += f"; {model.title} runs in float32, which is much slower"
    return [Finding(topic="vram", name="bfloat16", status="warning", detail=detail)]


def _check_ram(preset_name: str, computer: Computer, in_comfyui: bool) -> Finding:
    """Too little RAM is only a warning, since the need is an estimate and a computer may page."""
    need = ram_need(catalogue().preset(preset_name), computer, in_comfyui)
    ram_gib = round(computer.ram_gib)
    detail = f"{ram_gib} GiB; {preset_name} needs an estimated {need.least} GiB"
    status: Status = "ok"
    if ram_gib < need.least:
        status = "warning"
        detail += ", so expect it to page or run out of memory"
    elif ram_gib < need.without_reloading:
        detail += f", and below {need.without_reloading} GiB the VLM is read from disk again after each other model"
    return Finding(topic="ram", name="RAM", status=status, detail=detail)


def _advice(computer: Computer, in_comfyui: bool) -> Finding:
    recommended = recommend(computer, in_comfyui)
    choice = f"the {recommended.preset} preset, without quantisation"
    if recommended.quantize != "none":
        how = "set on Load VLM" if in_comfyui else f"--quantize {recommended.quantize}"
        choice = f"the {recommended.preset} preset, with {recommended.quantize} quantisation ({how})"
        if importlib.util.find_spec("bitsandbytes") is None:
            choice += ", after 'pip install bitsandbytes'"
    return Finding(topic="advice", name="Recommended", status="ok", detail=f"{choice}. {recommended.reason}")
