"""Finds files in ComfyUI's folders: the cache, saved documents and models.

Names come from workflows, which people share, so no name may lead outside these folders.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import folder_paths
from comfy_api.latest import io, ui

from ...backends.catalogue import File
from ...backends.downloads import fingerprint
from ...errors import InputError
from ...media.files import make_folder, path_inside
from ...pipeline.cache import Cache
from ...pipeline.folder_kinds import KindName
from ...pipeline.numbering import named_path, numbered_paths, save_under_next_number
from ...pipeline.result_folder import hold_folder, numbering_lock, remove_if_unused
from ...state.values import Document


def always_rerun() -> float:
    """Returns a node's fingerprint that never equals the last one.

    It must be a new NaN each time. ComfyUI compares fingerprints inside sets, where an object always equals itself.
    """
    return float("nan")


def cache() -> Cache:
    """Returns the cache of finished stages, which is in ComfyUI's user folder."""
    return Cache(Path(folder_paths.get_user_directory()) / "__worldstate" / "cache")


def user_folder(name: str) -> Path:
    """Returns ComfyUI's input folder if `name` is "input", and otherwise its output folder."""
    if name == "input":
        return Path(folder_paths.get_input_directory())
    return Path(folder_paths.get_output_directory())


def resolve_name(name: str, folder: Path | None = None) -> Path:
    """Returns the path that a name typed in a workflow stands for, in `folder` or by default the output folder."""
    return named_path(folder or user_folder("output"), name)


def display_name(path: Path) -> str:
    """Returns the name that a user would type for a path in the output folder."""
    return path.relative_to(user_folder("output").resolve()).as_posix()


def newest_saved_file(folder: str, name: str) -> Path:
    """Returns the JSON file of exactly this name, or if there is none, the one with the highest number added.

    `folder` is "input" or "output". If neither file exists, the exact name is returned, for its reader to report.
    """
    root = user_folder(folder)
    exact_path = path_inside(root, name.removesuffix(".json") + ".json")
    *existing_paths, _ = numbered_paths(root, name, ".json")
    if existing_paths and not exact_path.exists():
        return existing_paths[-1]
    return exact_path


def saved_fingerprint(folder: str | None, name: str | None) -> str | float:
    """Returns the fingerprint for a node that loads a saved JSON file, which changes whenever that file does."""
    if folder is None or name is None:
        return always_rerun()  # ComfyUI gives no value here for an input that comes by a link.
    if not name.strip():
        return ""
    try:
        return fingerprint(newest_saved_file(folder, name))
    except InputError:
        return ""  # Running the node reports it.


def save_numbered(document: Document, name: str) -> io.NodeOutput:
    """Saves a document under the next free number in the output folder, and returns its name as a node's output."""
    path = save_under_next_number(document, user_folder("output"), name, cache())
    saved_name = display_name(path)
    return io.NodeOutput(saved_name, ui=ui.PreviewText(f"Saved as {saved_name}"))


@contextmanager
def hold_numbered_folder(name: str, kind: KindName) -> Iterator[Path]:
    """Makes a result folder under the next free number in the output folder, and holds it."""
    with numbering_lock(resolve_name(name).parent):
        *_, folder = numbered_paths(user_folder("output"), name)
        make_folder(folder)
    try:
        with hold_folder(folder, kind):
            yield folder
    finally:
        remove_if_unused(folder)


def model_path(file: File) -> Path:
    """Returns where a catalogue file is, even in a subfolder or an extra model path, or else where it belongs."""
    for name in folder_paths.get_filename_list(file.folder):
        if Path(name).name != file.name:
            continue
        full_path = folder_paths.get_full_path(file.folder, name)
        if full_path:
            return Path(full_path)
    return _download_folder(file.folder) / file.name


def _download_folder(kind: str) -> Path:
    """Returns the folder for a kind of model. ComfyUI may list several, and the one named after the kind is best."""
    candidates = [Path(folder) for folder in folder_paths.get_folder_paths(kind)]
    for folder in candidates:
        if folder.name == kind:
            return folder
    return candidates[0]


def vlm_folders() -> dict[str, Path]:
    """Returns the model folders in models/vlm, and in any `vlm` entry of extra_model_paths.yaml, by their menu name."""
    folder_paths.add_model_folder_path("vlm", str(Path(folder_paths.models_dir) / "vlm"))
    models = {}
    for root in folder_paths.get_folder_paths("vlm"):
        for config in Path(root).glob("*/config.json"):
            models[f"vlm/{config.parent.name}"] = config.parent
    return models
