"""`worldstate models`: lists the presets and models of the catalogue, and downloads them."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..backends.catalogue import File, catalogue
from ..backends.doctor import FileLocator, download_gb, downloads_for
from ..errors import InputError
from .shared import options
from .shared.console import command

app = typer.Typer(help="The model catalogue.", no_args_is_help=True)

_IS_NATIVE = {"diffusers": False, "comfyui": True}
"""The two forms that a model comes in: a diffusers repository, or the single files that ComfyUI loads natively."""
_TABLE_HEADER = f"{'':22}{'':9}{'diffusers':>10}{'ComfyUI':>10}"


@app.command("list")
def list_models(comfyui: options.ComfyUIFolder = None, as_json: options.Json = False) -> None:
    """Show the presets and models, their sizes and licences, and which are installed."""
    with command(as_json) as terminal:
        locator = options.comfyui_locator(comfyui)
        lines = [_TABLE_HEADER]

        presets = []
        for name, preset in catalogue().presets.items():
            entry = {"name": name, **preset.model_dump(by_alias=True), **_download_status(name, locator)}
            remark = f"for {entry['for']}"
            if not preset.vram_measured:
                remark += " (VRAM not measured)"
            presets.append(entry)
            lines.append(_table_row(entry, "preset", remark))

        models = []
        for name, model in catalogue().models.items():
            details = model.model_dump(include={"kind", "title", "licence"})
            entry = {"name": name, **details, **_download_status(name, locator)}
            models.append(entry)
            lines.append(_table_row(entry, model.kind, model.licence))

        terminal.result({"presets": presets, "models": models}, "\n".join(lines))


def _download_status(name: str, locator: FileLocator | None) -> dict[str, Any]:
    """Returns the size of a preset or model in each of its two forms, and whether it is installed."""
    model = catalogue().models.get(name)
    if locator is None and model and not model.repository:
        locator = _locate_without_comfyui
    sizes = {form: round(download_gb(name, is_native), 1) for form, is_native in _IS_NATIVE.items()}
    installed = all(item.find() for item in downloads_for([name], locator))
    return {"download_gb": sizes, "installed": installed}


def _locate_without_comfyui(file: File) -> Path:
    """Returns a path outside any ComfyUI, so that a model which runs only there is reported as missing."""
    return Path(file.folder, file.name)


def _table_row(entry: dict[str, Any], kind: str, remark: str) -> str:
    sizes = "".join(f"{gb:>7.1f} GB" for gb in entry["download_gb"].values())
    status = "installed" if entry["installed"] else "missing"
    return f"{entry['name']:22}{kind:9}{sizes}  {status:11}{remark}"


@app.command()
def download(
    names: Annotated[list[str] | None, typer.Argument(help="Presets or models.")] = None,
    preset: Annotated[str | None, typer.Option(help="The same as naming a preset.")] = None,
    comfyui: options.ComfyUIFolder = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Download what presets or models lack. A large download is asked for first."""
    with command(as_json) as terminal:
        requested = list(names or ())
        if preset:
            requested.append(preset)
        if not requested:
            raise InputError(f"Name a model, or a preset: {', '.join(catalogue().presets)}.")
        if comfyui is None:
            _refuse_comfyui_only_models(requested)

        for notice in catalogue().licence_notices(requested):
            terminal.say(notice)
        downloads = downloads_for(requested, options.comfyui_locator(comfyui))
        fetched = options.fetch(downloads, terminal, yes, remedy="Add --yes to download them.")
        fetched_names = [item.name for item in fetched]
        text = f"Downloaded {', '.join(fetched_names)}." if fetched else "Nothing was missing."
        terminal.result({"downloaded": fetched_names}, text)


def _refuse_comfyui_only_models(names: list[str]) -> None:
    for name in names:
        model = catalogue().models.get(name)
        if model and model.files and not model.repository:
            raise InputError(f"{name} runs only in ComfyUI. Give that folder with --comfyui.")
