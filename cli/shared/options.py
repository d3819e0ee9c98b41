"""Options that several commands share, and the models that they select."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from ...agent.parse import MAX_FRAMES
from ...backends.catalogue import DEFAULT_PRESET as DEFAULT_PRESET
from ...backends.catalogue import Offload as OffloadMode
from ...backends.catalogue import Quantization
from ...backends.downloads import Download, needs_consent, require_space
from ...backends.protocols import DEFAULT_THRESHOLD
from ...batch.calibration import FILE, Calibration
from ...errors import InputError
from ...media.files import make_folder
from ...memory.geometry import Poses
from ...pipeline.cache import Cache, default_folder
from ...pipeline.loop import Backends
from ...pipeline.model_loader import ModelLoader, ModelSelection, Role
from ...pipeline.record import MAX_ATTEMPTS, MAX_LENGTH, MAX_SEED, MAX_SIDE, OnFailure, Settings
from .console import Terminal
from .option_groups import OptionGroup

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
Vlm = Annotated[str | None, typer.Option(help="A catalogue name, a folder or profile:NAME.", rich_help_panel=_MODELS)]
Reasoner = Annotated[
    str | None,
    typer.Option(help="The language model: a catalogue name, a folder or profile:NAME.", rich_help_panel=_MODELS),
]
Threshold = Annotated[
    str | None, typer.Option(help="For verdicts: a calibration.json, or a number.", rich_help_panel=_MODELS)
]
Swaps = Annotated[
    list[str] | None, typer.Option("--model", help="For a measure: ROLE=NAME or ROLE=FOLDER.", rich_help_panel=_MODELS)
]
PosesOption = Annotated[Poses, typer.Option(help="What the extrinsics in a results.npz are.")]
Editor = Annotated[str | None, typer.Option(help="Another editor: NAME or NAME=FOLDER.", rich_help_panel=_MODELS)]
Renderer = Annotated[str | None, typer.Option(help="Another renderer: NAME or NAME=FOLDER.", rich_help_panel=_MODELS)]
Quantize = Annotated[
    Quantization, typer.Option(help="Load the VLM, and a named reasoner, smaller.", rich_help_panel=_MODELS)
]
Offload = Annotated[
    OffloadMode,
    typer.Option(help="How much of a diffusion model waits in RAM.", rich_help_panel=_MODELS),
]
Full = Annotated[
    bool, typer.Option("--full", help="Use the full step counts, without the 4-step LoRAs.", rich_help_panel=_MODELS)
]
Seed = Annotated[int, typer.Option(min=0, max=MAX_SEED, help="Of the first attempt.")]
Side = Annotated[int, typer.Option(min=0, max=MAX_SIDE, help="0 follows the first frame.", rich_help_panel=_SHOT)]
Length = Annotated[int, typer.Option(min=0, max=MAX_LENGTH, help="Frames; 0 is the model's.", rich_help_panel=_SHOT)]
Attempts = Annotated[int, typer.Option(min=1, max=MAX_ATTEMPTS, help="The most tries.", rich_help_panel=_SHOT)]
FutureFrame = Annotated[bool, typer.Option(help="Paint an end frame to render towards.", rich_help_panel=_SHOT)]
HoldColour = Annotated[bool, typer.Option(help="Hold colour to the scene's first frame.", rich_help_panel=_SHOT)]
Failure = Annotated[
    OnFailure, typer.Option(help="When every try fails: keep the best and flag it, or stop.", rich_help_panel=_SHOT)
]


def read_threshold(given: str | None) -> float:
    """A number, or the calibration that has it."""
    try:
        threshold = DEFAULT_THRESHOLD if given is None else float(given)
    except ValueError:
        path = Path(str(given))
        threshold = Calibration.read(path / FILE if path.is_dir() else path).threshold
    if not 0 < threshold < 1:
        raise InputError("--threshold is a calibration.json, or a number between 0 and 1.")
    return threshold


def open_cache(folder: Path | None) -> Cache:
    return Cache(folder or Path(os.environ.get("WORLDSTATE_CACHE") or default_folder()))


def make_out(out: Path, cache: Cache) -> None:
    if out.resolve() == cache.root.resolve():
        raise InputError(f"{out}: this is the cache, which is pruned. Give --out another folder.")
    make_folder(out)


def fetch(downloads: list[Download], terminal: Terminal, yes: bool, remedy: str) -> list[Download]:
    """Download whichever are missing, asking first if that is much."""
    missing = [download for download in downloads if download.find() is None]
    total = sum(download.gb for download in missing)
    if needs_consent(missing) and not yes:
        wanted = f"{', '.join(download.name for download in missing)} (about {total:.0f} GB)"
        if not terminal.confirm(f"Download {wanted}?"):
            raise InputError(f"These models are not on this computer: {wanted}. {remedy}")
    require_space(missing)
    for download in missing:
        download.fetch(terminal.monitor)
    return missing


@dataclass(frozen=True)
class ModelChoice(ModelSelection):
    yes: bool = False

    def fetch(self, roles: Iterable[Role], terminal: Terminal) -> None:
        fetch(self.downloads(roles), terminal, self.yes, "Add --yes to download them, or use '--preset draft'.")

    def open(
        self, cache: Cache, terminal: Terminal, edit: bool = True, render: bool = True, read: bool = True
    ) -> Backends:
        """Makes sure of every model's files before any of them is loaded."""
        wanted: dict[Role, bool] = {"vlm": read, "reasoner": read, "editor": edit, "renderer": render}
        roles = [role for role, needed in wanted.items() if needed]
        self.fetch(roles, terminal)
        return ModelLoader(self, cache, terminal.monitor).backends(*roles)


@dataclass(frozen=True)
class ReaderOptions(OptionGroup):
    """The options that choose the VLM and the reasoner."""

    preset: Preset = DEFAULT_PRESET
    vlm: Vlm = None
    reasoner: Reasoner = None
    quantize: Quantize = "none"
    yes: Yes = False

    def choice(self) -> ModelChoice:
        """The models that these options select."""
        return ModelChoice(self.preset, self.vlm, quantize=self.quantize, reasoner=self.reasoner, yes=self.yes)


@dataclass(frozen=True)
class JudgeOptions(ReaderOptions):
    """The options of a command that gives verdicts."""

    threshold: Threshold = None

    def choice(self) -> ModelChoice:
        return replace(super().choice(), threshold=read_threshold(self.threshold))


@dataclass(frozen=True)
class FilmOptions(JudgeOptions):
    """The options of a command that also paints and renders."""

    editor: Editor = None
    renderer: Renderer = None
    offload: Offload = "auto"
    full: Full = False

    def choice(self) -> ModelChoice:
        return replace(
            super().choice(), editor=self.editor, renderer=self.renderer, offload=self.offload, full=self.full
        )
