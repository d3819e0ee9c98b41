"""Options that several commands share, and the models that they select."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from ..agent.parse import MAX_FRAMES
from ..backends.catalogue import Offload as OffloadMode
from ..backends.catalogue import Quantization, catalogue
from ..backends.doctor import downloads_for
from ..backends.hub import ASK_ABOVE_GB, Download, require_space
from ..errors import InputError
from ..media.files import make_folder
from ..pipeline.cache import Cache, CachedVLM, default_folder
from ..pipeline.loop import Studio
from ..pipeline.record import MAX_ATTEMPTS, MAX_LENGTH, MAX_SEED, MAX_SIDE, OnFailure, Settings
from .console import Terminal

DEFAULT_PRESET = "draft"
DEFAULTS = Settings()

_MODELS, _SHOT = "Models", "Each shot"

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
WorldFile = Annotated[str, typer.Argument(metavar="WORLD", help="A world file, or the name of a bundled one.")]
JudgeFrames = Annotated[int, typer.Option(min=1, max=MAX_FRAMES, help="Frames that the VLM reads.")]
Out = Annotated[Path, typer.Option(help="The folder for the results.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Agree to large downloads.", rich_help_panel=_MODELS)]
CacheFolder = Annotated[
    Path | None, typer.Option("--cache", envvar="WORLDSTATE_CACHE", help="Where finished stages are kept.")
]
Preset = Annotated[str, typer.Option(help="draft (CPU), light or standard.", rich_help_panel=_MODELS)]
Vlm = Annotated[str | None, typer.Option(help="Another VLM: a catalogue name or a folder.", rich_help_panel=_MODELS)]
Editor = Annotated[str | None, typer.Option(help="Another editor: NAME or NAME=FOLDER.", rich_help_panel=_MODELS)]
Renderer = Annotated[str | None, typer.Option(help="Another renderer: NAME or NAME=FOLDER.", rich_help_panel=_MODELS)]
Quantize = Annotated[Quantization, typer.Option(help="Load the VLM smaller.", rich_help_panel=_MODELS)]
Offload = Annotated[
    OffloadMode,
    typer.Option(help="How much of a diffusion model waits in RAM.", rich_help_panel=_MODELS),
]
Full = Annotated[
    bool, typer.Option("--full", help="Use the full step counts, without the 4-step LoRAs.", rich_help_panel=_MODELS)
]
Seed = Annotated[int, typer.Option(min=0, max=MAX_SEED, help="Of the first attempt. The VLM is always greedy.")]
Side = Annotated[int, typer.Option(min=0, max=MAX_SIDE, help="0 follows the first frame.", rich_help_panel=_SHOT)]
Length = Annotated[int, typer.Option(min=0, max=MAX_LENGTH, help="Frames; 0 is the model's.", rich_help_panel=_SHOT)]
Attempts = Annotated[int, typer.Option(min=1, max=MAX_ATTEMPTS, help="The most tries.", rich_help_panel=_SHOT)]
FutureFrame = Annotated[bool, typer.Option(help="Paint an end frame to render towards.", rich_help_panel=_SHOT)]
Failure = Annotated[
    OnFailure, typer.Option(help="When every try fails: keep the best and flag it, or stop.", rich_help_panel=_SHOT)
]


def open_cache(folder: Path | None) -> Cache:
    return Cache(folder or default_folder())


def make_out(out: Path, cache: Cache) -> None:
    if out.resolve() == cache.root.resolve():
        raise InputError(f"{out}: this is the cache, which is pruned. Give --out another folder.")
    make_folder(out)


def fetch(downloads: list[Download], terminal: Terminal, yes: bool, remedy: str) -> list[Download]:
    """Download whichever are missing, asking first if that is much."""
    missing = [download for download in downloads if download.find() is None]
    total = sum(download.gb for download in missing)
    if total > ASK_ABOVE_GB and not yes:
        wanted = f"{', '.join(download.name for download in missing)} (about {total:.0f} GB)"
        if not terminal.confirm(f"Download {wanted}?"):
            raise InputError(f"These models are not on this computer: {wanted}. {remedy}")
    require_space(missing)
    for download in missing:
        download.fetch(terminal.monitor)
    return missing


@dataclass(frozen=True)
class ModelChoice:
    preset: str = DEFAULT_PRESET
    vlm: str | None = None
    editor: str | None = None
    renderer: str | None = None
    quantize: Quantize = "none"
    offload: Offload = "auto"
    full: bool = False
    yes: bool = False

    def open(
        self, cache: Cache, terminal: Terminal, edit: bool = True, render: bool = True, read: bool = True
    ) -> Studio:
        """Makes sure of every model's files before any of them is loaded."""
        from transformers.utils import logging

        from ..backends.local import LocalModels

        logging.disable_progress_bar()
        preset = catalogue().preset(self.preset)
        vlm = self.vlm or preset.vlm
        editor, editor_folder = _name_and_folder(self.editor or preset.editor)
        renderer, renderer_folder = _name_and_folder(self.renderer or preset.renderer)
        catalogue().model(editor, "editor")
        catalogue().model(renderer, "renderer")
        wanted = {
            vlm: read and vlm in catalogue().names("vlm"),
            editor: edit and not editor_folder,
            renderer: render and not renderer_folder,
        }
        names = [name for name, needed in wanted.items() if needed]
        fetch(downloads_for(names), terminal, self.yes, "Add --yes to download them, or use '--preset draft'.")
        models = LocalModels(self.offload, terminal.monitor)
        return Studio(
            cache,
            CachedVLM(models.vlm(vlm, self.quantize), cache) if read else None,
            models.editor(editor, self._settings(editor), editor_folder) if edit else None,
            models.renderer(renderer, self._settings(renderer), renderer_folder) if render else None,
        )

    def _settings(self, model: str) -> str | None:
        return "full" if self.full and "full" in catalogue().model(model).settings else None


def _name_and_folder(choice: str) -> tuple[str, Path | None]:
    name, _, folder = choice.partition("=")
    return name, Path(folder).expanduser() if folder else None
