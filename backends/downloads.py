"""Finds model weights on disk and downloads those in the catalogue."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError, ModelError
from ..media.files import digest, make_folder
from .catalogue import DEFAULT_PRESET, File, ModelKind, Repository, catalogue
from .protocols import Monitor

ASK_ABOVE_GB = 2.5
"""Anything larger is downloaded only after the user agrees, except the default preset's models."""

_DATA = (".json", ".jinja", ".txt", ".model")


def is_complete(folder: Path) -> bool:
    """Whether a transformers or diffusers folder has safetensors weights for every part."""
    try:
        if (folder / "model_index.json").is_file():
            index = json.loads((folder / "model_index.json").read_bytes())
            parts = [folder / name for name, entry in index.items() if isinstance(entry, list) and entry[0]]
            return all(p.is_dir() and (not (p / "config.json").is_file() or is_complete(p)) for p in parts)
        shards = {
            shard
            for index_file in folder.glob("*.safetensors.index.json")
            for shard in json.loads(index_file.read_bytes())["weight_map"].values()
        }
    except (ValueError, KeyError, AttributeError):
        return False
    has_weights = (folder / "config.json").is_file() and any(folder.glob("*.safetensors"))
    return has_weights and all((folder / shard).is_file() for shard in shards)


def hub_folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def _cached(repository: str, path: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, path)
    return Path(found) if isinstance(found, str) else None


@dataclass(frozen=True)
class Download:
    """A repository or file of the catalogue, and where it belongs."""

    item: Repository | File
    target: Path | None = None
    """For a file that ComfyUI loads. Everything else lives in the Hugging Face cache."""

    @property
    def name(self) -> str:
        return self.item.id if isinstance(self.item, Repository) else self.item.name

    @property
    def gb(self) -> float:
        return self.item.gb

    @property
    def automatic(self) -> bool:
        """Whether it is fetched on first use, without asking."""
        return self.target is None and not needs_consent([self])

    @property
    def folder(self) -> Path:
        return self.target.parent if self.target else hub_folder()

    def find(self) -> Path | None:
        if isinstance(self.item, Repository):
            index = _cached(self.item.id, "model_index.json") or _cached(self.item.id, "config.json")
            return index.parent if index and is_complete(index.parent) else None
        if self.target is None:
            return _cached(*self.item.hub_path)
        return self.target if self.target.is_file() and self.target.stat().st_size else None

    def require(self, model: str, monitor: Monitor) -> Path:
        """Its place on disk. A small one is fetched; a large one is the user's decision."""
        if found := self.find():
            return found
        if not self.automatic:
            raise InputError(
                f"The model {model} is not on this computer ({self.name}, about {self.gb:g} GB). "
                f"Get it with 'worldstate models download {model}' or ComfyUI's Download Models node."
            )
        return self.fetch(monitor)

    def fetch(self, monitor: Monitor) -> Path:
        from huggingface_hub import list_repo_files

        require_space([self])
        try:
            if isinstance(self.item, Repository):
                for path in _wanted(list_repo_files(self.item.id)):
                    _fetch_file(self.item.id, path, None, monitor)
            elif self.target is None:
                _fetch_file(*self.item.hub_path, None, monitor)
            else:
                # Staged beside the target, so that an interrupted file is never taken for a model.
                staging = make_folder(self.target.parent / f".{self.target.stem}.download")
                _fetch_file(*self.item.hub_path, staging, monitor).replace(self.target)
                shutil.rmtree(staging)
        except Exception as error:
            monitor.check_cancel()
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise InputError(
                f"The model {self.name} is not on this computer and could not be downloaded ({cause}). "
                "Check the connection and try again; finished files are kept."
            ) from error
        if found := self.find():
            return found
        raise ModelError(f"{self.name} was downloaded, but its safetensors weights are incomplete.")


def needs_consent(downloads: Sequence[Download]) -> bool:
    defaults = [catalogue().model(name).repository for name in catalogue().preset(DEFAULT_PRESET).models]
    return sum(download.gb for download in downloads if download.item not in defaults) > ASK_ABOVE_GB


def _wanted(paths: Sequence[str]) -> list[str]:
    """Settings first and weights last, so that complete weights mean a complete download. Never code or pickles."""
    pipeline = "model_index.json" in paths
    usable = [path for path in paths if ("/" in path) == pipeline or path == "model_index.json"]
    return [p for p in usable if p.endswith(_DATA)] + [p for p in usable if p.endswith(".safetensors")]


def _fetch_file(repository: str, path: str, folder: Path | None, monitor: Monitor) -> Path:
    from huggingface_hub import hf_hub_download
    from tqdm.auto import tqdm

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **{**options, "disable": True})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            monitor.report(f"Downloading {path} (MB)", int(self.n) // 10**6, int(self.total or 0) // 10**6)

    monitor.report(f"Downloading {repository}")
    return Path(hf_hub_download(repository, path, local_dir=folder, tqdm_class=Bar))


def _existing(folder: Path) -> Path:
    return next(place for place in (folder.resolve(), *folder.resolve().parents) if place.exists())


def disk_needs(downloads: Sequence[Download]) -> list[tuple[Path, float, float]]:
    """For each drive: a folder on it, the GB to be written there, and the GB free."""
    drives: dict[int, list[Download]] = {}
    for download in downloads:
        drives.setdefault(_existing(download.folder).stat().st_dev, []).append(download)
    return [
        (group[0].folder, sum(d.gb for d in group), shutil.disk_usage(_existing(group[0].folder)).free / 1e9)
        for group in drives.values()
    ]


def require_space(downloads: Sequence[Download]) -> None:
    for folder, needed, free in disk_needs(downloads):
        if needed > free:
            raise InputError(f"{folder}: the download needs about {needed:.0f} GB, and {free:.0f} GB are free.")


def locate(name: str, kind: ModelKind, monitor: Monitor) -> Path:
    """The folder of a model in the catalogue."""
    repository = catalogue().model(name, kind).repository
    if repository is None:
        raise InputError(f"{name} has no weights.")
    return Download(repository).require(name, monitor)


def require_folder(folder: Path) -> Path:
    if not is_complete(folder):
        raise InputError(
            f"{folder}: this is not a complete model folder. It needs its config and all its .safetensors files."
        )
    return folder


def fingerprint(*paths: Path) -> str:
    """Identifies files, or all those in folders, by name, size and time, without reading them."""
    files = [file for path in paths for file in ([path] if path.is_file() else sorted(path.rglob("*")))]
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()])
