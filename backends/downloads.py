"""Finds model weights on disk, and downloads those that the catalogue lists."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, ModelError
from ..media.files import digest, make_folder
from .catalogue import DEFAULT_PRESET, File, ModelKind, Repository, catalogue
from .model_files import MODEL_CONFIG, PIPELINE_INDEX, damaged_files, is_complete, is_damaged
from .protocols import SILENT, Monitor

ASK_ABOVE_GB = 2.5
"""Anything larger is downloaded only after the user agrees, except the default preset's models."""

BYTES_PER_GB = 10**9
_BYTES_PER_MB = 10**6
_SETTINGS_SUFFIXES = (".json", ".jinja", ".txt", ".model")


@dataclass(frozen=True)
class Download:
    """A repository or file of the catalogue, and the place on disk where it belongs."""

    item: Repository | File
    target: Path | None = None
    """The path of a file that ComfyUI loads. Everything else lives in the Hugging Face cache."""

    @property
    def name(self) -> str:
        """The repository's id or the file's name."""
        if isinstance(self.item, Repository):
            return self.item.id
        return self.item.name

    @property
    def gb(self) -> float:
        """The approximate size, in gigabytes."""
        return self.item.gb

    @property
    def automatic(self) -> bool:
        """Whether it is fetched on first use, without asking."""
        return self.target is None and not needs_consent([self])

    @property
    def folder(self) -> Path:
        """The folder that it is downloaded into."""
        if self.target:
            return self.target.parent
        return _hub_cache_folder()

    def find(self) -> Path | None:
        """Returns its path if the whole of it is on disk, or else None."""
        path = self._path_on_disk()
        if path is None or damaged_files(path):
            return None
        if path.is_dir() and not is_complete(path):
            return None
        return path

    def damage(self) -> str:
        """Returns words that name its files which are cut short or damaged, or '' if it has none."""
        path = self._path_on_disk()
        names = [file.name for file in damaged_files(path)] if path else []
        if not names:
            return ""
        return f"cut short or damaged: {', '.join(names)}"

    def describe(self) -> str:
        """Returns its name and size, and what is wrong with the copy on disk, if anything."""
        description = f"{self.name}: about {self.gb:g} GB"
        damage = self.damage()
        return f"{description} ({damage})" if damage else description

    def _path_on_disk(self) -> Path | None:
        if isinstance(self.item, Repository):
            return _cached_repository(self.item.id)
        if self.target is None:
            return _cached_file(*self.item.hub_path)
        return self.target if self.target.is_file() else None

    def require(self, model: str, monitor: Monitor) -> Path:
        """Returns its path, after fetching it if it is small. Fetching a large one is the user's decision."""
        path = self.find()
        if path:
            return path
        if not self.automatic:
            raise InputError(
                f"The model {model} is not on this computer ({self.describe()}). "
                f"Get it with 'worldstate models download {model}' or ComfyUI's Download Models node."
            )
        return self.fetch(monitor)

    def fetch(self, monitor: Monitor) -> Path:
        """Downloads it, whatever its size, and returns its path."""
        require_space([self])
        try:
            self._transfer(monitor)
        except Exception as error:
            monitor.check_cancel()  # A cancel is not a failed download.
            first_line = str(error).strip().partition("\n")[0]
            cause = first_line or type(error).__name__
            raise InputError(
                f"The model {self.name} is not on this computer and could not be downloaded ({cause}). "
                "Check the connection and try again; finished files are kept."
            ) from error
        path = self.find()
        if path is None:
            raise ModelError(f"{self.name} was downloaded, but its safetensors weights are incomplete.")
        return path

    def _transfer(self, monitor: Monitor) -> None:
        from huggingface_hub import list_repo_files

        if isinstance(self.item, Repository):
            for path in _files_to_download(list_repo_files(self.item.id)):
                _download_file(self.item.id, path, monitor)
            return

        repository, path = self.item.hub_path
        if self.target is None:
            _download_file(repository, path, monitor)
            return

        # Downloaded beside the target, so that an interrupted file is never taken for a model.
        temporary_folder = make_folder(self.target.parent / f".{self.target.stem}.download")
        downloaded = _download_file(repository, path, monitor, folder=temporary_folder)
        downloaded.replace(self.target)
        shutil.rmtree(temporary_folder)


def needs_consent(downloads: Sequence[Download]) -> bool:
    """Returns whether these downloads are so large that the user must be asked first."""
    default_models = catalogue().preset(DEFAULT_PRESET).models
    exempt = [catalogue().model(name).repository for name in default_models]
    total_gb = sum(download.gb for download in downloads if download.item not in exempt)
    return total_gb > ASK_ABOVE_GB


def model_folder(name: str, kind: ModelKind, monitor: Monitor) -> Path:
    """Returns the folder of a catalogue model's repository, after fetching it if it is small."""
    repository = catalogue().model(name, kind).repository
    if repository is None:
        raise InputError(f"{name} has no weights.")
    return Download(repository).require(name, monitor)


def _hub_cache_folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def _cached_file(repository: str, path: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(repository, path)
    return Path(cached) if isinstance(cached, str) else None


def _cached_repository(repository: str) -> Path | None:
    index = _cached_file(repository, PIPELINE_INDEX)
    if index is None:
        index = _cached_file(repository, MODEL_CONFIG)
    return index.parent if index else None


def _files_to_download(paths: Sequence[str]) -> list[str]:
    """Picks a repository's settings and safetensors weights, and never its code or pickles.

    The weights come last, so that complete weights mean a complete download.
    """
    if PIPELINE_INDEX in paths:
        # Weights at a pipeline's top level are a second copy, in another layout.
        candidates = [path for path in paths if "/" in path or path == PIPELINE_INDEX]
    else:
        candidates = [path for path in paths if "/" not in path]
    settings = [path for path in candidates if path.endswith(_SETTINGS_SUFFIXES)]
    weights = [path for path in candidates if path.endswith(".safetensors")]
    return settings + weights


def _download_file(repository: str, path: str, monitor: Monitor, folder: Path | None = None) -> Path:
    """Downloads one file into `folder`, or else into the Hugging Face cache."""
    from huggingface_hub import hf_hub_download

    monitor.report(f"Downloading {repository}")
    # The hub takes any file that is in its cache for a whole one.
    cached = _cached_file(repository, path)
    replace = cached is not None and is_damaged(cached)
    bar_class = _progress_bar_class(f"Downloading {path} (MB)", monitor)
    with _cancellable_transfers(monitor):
        return Path(hf_hub_download(repository, path, local_dir=folder, force_download=replace, tqdm_class=bar_class))


def _progress_bar_class(text: str, monitor: Monitor) -> type[Any]:
    """Returns a progress bar for the hub that draws nothing, and reports to the monitor."""
    from tqdm.auto import tqdm

    class MonitorBar(tqdm):
        """Counts both the bytes received and the bytes written. Otherwise Xet would make a bar for each."""

        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)  # The hub's own bar takes this, and tqdm does not.
            options["disable"] = True
            super().__init__(*args, **options)
            self._received_bytes = 0.0

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            self._report()

        def update_transfer(self, n: float | None = 1) -> None:
            self._received_bytes += n or 0
            self._report()

        def set_transfer_postfix_str(self, *args: Any, **options: Any) -> None:
            """Takes the speed, which is not shown."""

        def _report(self) -> None:
            done_mb = int(max(self.n, self._received_bytes)) // _BYTES_PER_MB
            total_mb = int(self.total or 0) // _BYTES_PER_MB
            monitor.report(text, min(done_mb, total_mb), total_mb)

    return MonitorBar


@contextmanager
def _cancellable_transfers(monitor: Monitor) -> Iterator[None]:
    """Makes the hub download over plain HTTP if the monitor may cancel, as ComfyUI's does.

    Xet is faster, and stops for Ctrl+C. But it reports from a native thread, which discards whatever is raised there.
    """
    from huggingface_hub import constants

    was_disabled = constants.HF_HUB_DISABLE_XET
    may_cancel = monitor.check_cancel is not SILENT.check_cancel
    constants.HF_HUB_DISABLE_XET = was_disabled or may_cancel
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_XET = was_disabled


class DiskNeed(NamedTuple):
    """How much is to be downloaded to one drive, and how much room the drive has."""

    folder: Path
    """One of the folders on the drive that are downloaded into."""
    needed_gb: float
    free_gb: float

    @property
    def fits(self) -> bool:
        """Whether the drive has room."""
        return self.needed_gb <= self.free_gb


def disk_needs(downloads: Sequence[Download]) -> list[DiskNeed]:
    """Returns the space that these downloads need on each drive."""
    by_drive: dict[int, list[Download]] = {}
    for download in downloads:
        drive = _nearest_existing(download.folder).stat().st_dev
        by_drive.setdefault(drive, []).append(download)

    needs = []
    for drive_downloads in by_drive.values():
        folder = drive_downloads[0].folder
        needed_gb = sum(download.gb for download in drive_downloads)
        free_gb = shutil.disk_usage(_nearest_existing(folder)).free / BYTES_PER_GB
        needs.append(DiskNeed(folder, needed_gb, free_gb))
    return needs


def require_space(downloads: Sequence[Download]) -> None:
    """Raises an error if a drive has no room for these downloads."""
    for need in disk_needs(downloads):
        if not need.fits:
            raise InputError(
                f"{need.folder}: the download needs about {need.needed_gb:.0f} GB, and {need.free_gb:.0f} GB are free."
            )


def _nearest_existing(folder: Path) -> Path:
    folder = folder.resolve()
    return next(candidate for candidate in (folder, *folder.parents) if candidate.exists())


def require_complete_folder(folder: Path) -> Path:
    """Returns the folder if it holds a complete model, and raises an error if it does not."""
    for file in damaged_files(folder):
        # A user's folder may hold other JSON files, which no model reads.
        if file.suffix == ".safetensors":
            raise InputError(f"{file}: this file is cut short or damaged. Copy or download it again.")
    if not is_complete(folder):
        raise InputError(
            f"{folder}: this is not a complete model folder. It needs its config and all its .safetensors files."
        )
    return folder


def fingerprint(*paths: Path) -> str:
    """Returns a hash of the name, size and time of these files, and of all files in these folders. None is read."""
    files = []
    for path in paths:
        if path.is_file():
            files.append(path)
        else:
            files.extend(file for file in sorted(path.rglob("*")) if file.is_file())
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])
