"""`worldstate models`, `worldstate doctor` and `worldstate prune`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..backends.catalogue import catalogue
from ..backends.doctor import Locator, download_gb, downloads_for, examine
from ..errors import InputError
from ..pipeline.cache import LIMIT_GB
from .shared import options
from .shared.console import command

app = typer.Typer(help="The model catalogue.", no_args_is_help=True)

_ComfyUI = Annotated[
    Path | None, typer.Option("--comfyui", help="A ComfyUI folder: deal with its single files instead of diffusers'.")
]


def _locator(comfyui: Path | None) -> Locator | None:
    if comfyui is None:
        return None
    if not (comfyui / "models").is_dir():
        raise InputError(f"{comfyui}: this is not a ComfyUI folder, which would hold a 'models' folder.")
    return lambda file: comfyui / "models" / file.folder / file.name


def _nowhere(name: str) -> Locator | None:
    """Without a ComfyUI, a model that runs only there is not installed."""
    model = catalogue().models.get(name)
    return (lambda file: Path(file.folder, file.name)) if model and not model.repository else None


def _sizes(name: str, locator: Locator | None) -> dict[str, Any]:
    return {
        "download_gb": {route: round(download_gb(name, route == "comfyui"), 1) for route in ("diffusers", "comfyui")},
        "installed": all(download.find() for download in downloads_for([name], locator or _nowhere(name))),
    }


@app.command("list")
def list_models(comfyui: _ComfyUI = None, as_json: options.Json = False) -> None:
    """Show the presets and models, their sizes and licences, and which are installed."""
    with command(as_json) as terminal:
        locator = _locator(comfyui)
        presets = [
            {"name": name, **preset.model_dump(by_alias=True), **_sizes(name, locator)}
            for name, preset in catalogue().presets.items()
        ]
        models = [
            {"name": name, **model.model_dump(include={"kind", "title", "licence"}), **_sizes(name, locator)}
            for name, model in catalogue().models.items()
        ]
        lines = [f"{'':22}{'':9}{'diffusers':>10}{'ComfyUI':>10}"]
        for row in presets + models:
            sizes = "".join(f"{gb:>7.1f} GB" for gb in row["download_gb"].values())
            about = row.get("licence") or f"for {row['for']}{'' if row['vram_measured'] else ' (VRAM not measured)'}"
            status = "installed" if row["installed"] else "missing"
            lines.append(f"{row['name']:22}{row.get('kind', 'preset'):9}{sizes}  {status:11}{about}")
        terminal.result({"presets": presets, "models": models}, "\n".join(lines))


@app.command()
def download(
    names: Annotated[list[str] | None, typer.Argument(help="Presets or models.")] = None,
    preset: Annotated[str | None, typer.Option(help="The same as naming a preset.")] = None,
    comfyui: _ComfyUI = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Download what presets or models lack. A large download is asked for first."""
    with command(as_json) as terminal:
        wanted = [*(names or ()), *([preset] if preset else ())]
        if not wanted:
            raise InputError(f"Name a model, or a preset: {', '.join(catalogue().presets)}.")
        for name in (name for name in wanted if name in catalogue().models and not comfyui):
            if catalogue().model(name).files and not catalogue().model(name).repository:
                raise InputError(f"{name} runs only in ComfyUI. Give that folder with --comfyui.")
        fetched = options.fetch(downloads_for(wanted, _locator(comfyui)), terminal, yes, "Add --yes to download them.")
        done = [item.name for item in fetched]
        terminal.result({"downloaded": done}, f"Downloaded {', '.join(done)}." if done else "Nothing was missing.")


def doctor(
    preset: options.Preset = options.DEFAULT_PRESET, comfyui: _ComfyUI = None, as_json: options.Json = False
) -> None:
    """Check libraries, model files, VRAM and disk against a preset."""
    with command(as_json) as terminal:
        findings = examine(preset, _locator(comfyui))
        ready = all(finding.status != "problem" for finding in findings)
        summary = f"The {preset} preset is {'ready' if ready else 'not ready'}."
        if any(finding.topic == "model" and finding.status == "problem" for finding in findings):
            where = f' --comfyui "{comfyui}"' if comfyui else ""
            summary += f" Get its models with 'worldstate models download {preset}{where}'."
        document = {"preset": preset, "ready": ready, "findings": [finding.model_dump() for finding in findings]}
        terminal.result(document, "\n".join([*map(str, findings), summary]))


def prune(
    keep_gb: Annotated[float, typer.Option(min=0, help="How much to keep; 0 empties it.")] = LIMIT_GB,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Shrink the cache of finished stages. Results are never touched."""
    with command(as_json) as terminal:
        freed, kept = options.open_cache(cache).prune(keep_gb, spare_recent=False)
        terminal.result(
            {"freed_bytes": freed, "kept_bytes": kept}, f"Freed {freed / 1e6:.0f} MB; {kept / 1e6:.0f} MB kept."
        )
