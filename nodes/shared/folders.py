"""ComfyUI's folders: the cache, saved files and models. No name from a workflow leads outside them."""

import re
from pathlib import Path

import folder_paths
from comfy_api.latest import io, ui

from ...backends.catalogue import File
from ...backends.downloads import fingerprint
from ...errors import InputError
from ...media.files import inside
from ...pipeline.cache import Cache
from ...state.values import Document


def cache() -> Cache:
    return Cache(Path(folder_paths.get_user_directory()) / "__worldstate" / "cache")


def user_folder(name: str) -> Path:
    """ComfyUI's input or output folder."""
    return Path(folder_paths.get_input_directory() if name == "input" else folder_paths.get_output_directory())


def named(name: str, folder: Path | None = None) -> Path:
    """In the output folder, unless another is given."""
    folder = folder or user_folder("output")
    if (path := inside(folder, name)) == folder.resolve():
        raise InputError("The name is empty. Give one such as 'worldstate/shot'.")
    return path


def numbered(folder: Path, name: str, suffix: str = "") -> list[Path]:
    """Those of `name_00001`, `name_00002`... that exist under `folder`, in order, and then the next."""
    stem = named(name.removesuffix(suffix), folder)
    pattern = re.compile(rf"{re.escape(stem.name)}_(\d+){re.escape(suffix)}")
    siblings = stem.parent.iterdir() if stem.parent.is_dir() else ()
    found = sorted((int(match[1]), path) for path in siblings if (match := pattern.fullmatch(path.name)))
    following = stem.with_name(f"{stem.name}_{found[-1][0] + 1 if found else 1:05}{suffix}")
    return [*(path for _, path in found), following]


def newest(folder: str, name: str) -> Path:
    """The JSON file of this name, or else the last numbered one. It may not exist."""
    root = user_folder(folder)
    exact = inside(root, name.removesuffix(".json") + ".json")
    saved = numbered(root, name, ".json")[:-1]
    return saved[-1] if saved and not exact.exists() else exact


def saved_fingerprint(folder: str | None, name: str | None) -> str | float:
    """For a node that reads `newest`. Core gives no value for a name that comes by a link, so that always reruns."""
    if folder is None or name is None:
        return float("nan")
    try:
        return fingerprint(newest(folder, name)) if name.strip() else ""
    except InputError:
        return ""  # Running the node reports it.


def save_numbered(document: Document, name: str) -> io.NodeOutput:
    path = numbered(user_folder("output"), name, ".json")[-1]
    document.save(path, cache())
    return io.NodeOutput(shown(path), ui=ui.PreviewText(f"Saved as {shown(path)}"))


def shown(path: Path) -> str:
    """A path in the output folder, as a user would type it."""
    return path.relative_to(user_folder("output").resolve()).as_posix()


def model_path(file: File) -> Path:
    """Where a file of the catalogue is, even in a subfolder or an extra model path, or else where it belongs."""
    for name in folder_paths.get_filename_list(file.folder):
        if Path(name).name == file.name and (path := folder_paths.get_full_path(file.folder, name)):
            return Path(path)
    folders = [Path(folder) for folder in folder_paths.get_folder_paths(file.folder)]
    return next((folder for folder in folders if folder.name == file.folder), folders[0]) / file.name


def vlm_folders() -> dict[str, Path]:
    """Model folders under models/vlm, and under any `vlm` entry of extra_model_paths.yaml."""
    folder_paths.add_model_folder_path("vlm", str(Path(folder_paths.models_dir) / "vlm"))
    roots = map(Path, folder_paths.get_folder_paths("vlm"))
    return {f"vlm/{config.parent.name}": config.parent for root in roots for config in root.glob("*/config.json")}
