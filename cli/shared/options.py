"""The options that several commands share, and the functions that turn their values into a cache, folders and models.

A command declares an option by annotating a parameter, as in `seed: options.Seed = 0`. The option takes the
parameter's name, unless its type below gives one.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from ...agent.parse import MAX_FRAMES
from ...backends.catalogue import DEFAULT_PRESET as DEFAULT_PRESET
from ...backends.catalogue import File, Quantization
from ...backends.catalogue import Offload as OffloadMode
from ...backends.doctor import FileLocator
from ...backends.downloads import Download, needs_consent, require_space
from ...backends.protocols import DEFAULT_THRESHOLD
from ...batch.calibration import CALIBRATION_FILE, Calibration
from ...errors import InputError
from ...media.files import make_folder
from ...memory.geometry import PoseConvention
from ...pipeline.cache import Cache, default_cache_folder
from ...pipeline.folder_kinds import KindName
from ...pipeline.loop import Backends
from ...pipeline.model_loader import ModelLoader
from ...pipeline.model_selection import CalibratedVLM, ModelSelection, Role
from ...pipeline.record import MAX_ATTEMPTS, MAX_CONTROL_STRENGTH, MAX_LENGTH, MAX_SEED, MAX_SIDE, OnFailure, Settings
from ...pipeline.result_folder import hold_folder
from .console import Terminal
from .option_groups import OptionGroup

DEFAULT_SETTINGS = Settings()
"""The default settings of a shot."""

_MODELS_PANEL = "Models"
_SHOT_PANEL = "Each shot"
_PICTURE_MODEL_FORMS = "NAME, NAME=FOLDER, profile:NAME or file.py:function."

# Input and output.
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
WorldFile = Annotated[str, typer.Argument(metavar="WORLD", help="A world file, or the name of a bundled one.")]
Out = Annotated[Path, typer.Option(help="The folder for the results.")]
CacheFolder = Annotated[
    Path | None, typer.Option("--cache", envvar="WORLDSTATE_CACHE", help="Where finished stages are kept.")
]
ComfyUIFolder = Annotated[
    Path | None, typer.Option("--comfyui", help="A ComfyUI folder: deal with its single files instead of diffusers'.")
]
PosesOption = Annotated[PoseConvention, typer.Option(help="What the extrinsics in a results.npz are.")]

# Which models are used, and how they are loaded.
Preset = Annotated[str, typer.Option(help="draft (CPU), light or standard.", rich_help_panel=_MODELS_PANEL)]
Vlm = Annotated[
    str | None, typer.Option(help="A catalogue name, a folder or profile:NAME.", rich_help_panel=_MODELS_PANEL)
]
Reasoner = Annotated[
    str | None,
    typer.Option(help="The language model: a catalogue name, a folder or profile:NAME.", rich_help_panel=_MODELS_PANEL),
]
Editor = Annotated[
    str | None, typer.Option(help=f"Another editor: {_PICTURE_MODEL_FORMS}", rich_help_panel=_MODELS_PANEL)
]
Renderer = Annotated[
    str | None, typer.Option(help=f"Another renderer: {_PICTURE_MODEL_FORMS}", rich_help_panel=_MODELS_PANEL)
]
MeasureModels = Annotated[
    list[str] | None,
    typer.Option("--model", help="For a measure: ROLE=NAME or ROLE=FOLDER.", rich_help_panel=_MODELS_PANEL),
]
Threshold = Annotated[
    str | None, typer.Option(help="For verdicts: a calibration.json, or a number.", rich_help_panel=_MODELS_PANEL)
]
Quantize = Annotated[
    Quantization, typer.Option(help="Load the VLM, and a named reasoner, smaller.", rich_help_panel=_MODELS_PANEL)
]
Offload = Annotated[
    OffloadMode,
    typer.Option(help="How much of a diffusion model waits in RAM.", rich_help_panel=_MODELS_PANEL),
]
Full = Annotated[
    bool,
    typer.Option("--full", help="Use the full step counts, without the 4-step LoRAs.", rich_help_panel=_MODELS_PANEL),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Agree to large downloads.", rich_help_panel=_MODELS_PANEL)]

# How each shot is made and checked.
Seed = Annotated[int, typer.Option(min=0, max=MAX_SEED, help="Of the first attempt.")]
Side = Annotated[int, typer.Option(min=0, max=MAX_SIDE, help="0 follows the first frame.", rich_help_panel=_SHOT_PANEL)]
Length = Annotated[
    int, typer.Option(min=0, max=MAX_LENGTH, help="Frames; 0 is the model's.", rich_help_panel=_SHOT_PANEL)
]
Attempts = Annotated[int, typer.Option(min=1, max=MAX_ATTEMPTS, help="The most tries.", rich_help_panel=_SHOT_PANEL)]
ControlStrength = Annotated[
    float,
    typer.Option(
        min=0,
        max=MAX_CONTROL_STRENGTH,
        help="How closely VACE follows a 3D scene or a camera path; 0 leaves it out.",
        rich_help_panel=_SHOT_PANEL,
    ),
]
FutureFrame = Annotated[bool, typer.Option(help="Paint an end frame to render towards.", rich_help_panel=_SHOT_PANEL)]
HoldColour = Annotated[bool, typer.Option(help="Hold colour to the scene's first frame.", rich_help_panel=_SHOT_PANEL)]
Failure = Annotated[
    OnFailure,
    typer.Option(help="When every try fails: keep the best and flag it, or stop.", rich_help_panel=_SHOT_PANEL),
]
JudgeFrames = Annotated[int, typer.Option(min=1, max=MAX_FRAMES, help="Frames that the VLM reads.")]


def read_threshold(value: str | None) -> float:
    """Returns the threshold that --threshold gives: a number, a calibration.json, or the folder that holds one."""
    threshold, _calibrated = _read_threshold_and_source(value)
    return threshold


def _read_threshold_and_source(value: str | None) -> tuple[float, CalibratedVLM | None]:
    if value is None:
        return DEFAULT_THRESHOLD, None
    calibrated = None
    try:
        threshold = float(value)
    except ValueError:
        calibration = _read_calibration(Path(value))
        threshold = calibration.threshold
        calibrated = CalibratedVLM(calibration.vlm, calibration.vlm_identity)
    if not 0 < threshold < 1:
        raise InputError("--threshold is a calibration.json, or a number between 0 and 1.")
    return threshold, calibrated


def _read_calibration(path: Path) -> Calibration:
    if path.is_dir():
        path = path / CALIBRATION_FILE
    return Calibration.read(path)


def open_cache(folder: Path | None) -> Cache:
    """Returns the cache in `folder`, or else in $WORLDSTATE_CACHE, or else in the default place."""
    if folder is None:
        folder = Path(os.environ.get("WORLDSTATE_CACHE") or default_cache_folder())
    return Cache(folder)


def make_output_folder(out: Path, cache: Cache) -> None:
    """Makes the folder for the results. The cache's own folder is refused, since pruning would remove them."""
    if out.resolve() == cache.root.resolve():
        raise InputError(f"{out}: this is the cache, which is pruned. Give --out another folder.")
    make_folder(out)


@contextmanager
def hold_output_folder(out: Path, cache: Cache, kind: KindName) -> Iterator[None]:
    """Makes the folder for the results, and holds it against other commands until the block ends."""
    make_output_folder(out, cache)
    with hold_folder(out, kind):
        yield


def comfyui_locator(comfyui: Path | None) -> FileLocator | None:
    """Returns a function that says where a model file belongs in the --comfyui folder, or None without that option."""
    if comfyui is None:
        return None
    models_folder = comfyui / "models"
    if not models_folder.is_dir():
        raise InputError(f"{comfyui}: this is not a ComfyUI folder, which would hold a 'models' folder.")

    def locate(file: File) -> Path:
        return models_folder / file.folder / file.name

    return locate


def fetch(downloads: list[Download], terminal: Terminal, yes: bool, remedy: str) -> list[Download]:
    """Downloads whichever of these are missing, and returns those.

    A large download needs `yes`, or the user's consent at the terminal. Without either, the error ends with `remedy`.
    """
    missing = [download for download in downloads if download.find() is None]
    if needs_consent(missing) and not yes:
        names = ", ".join(_name_with_damage(download) for download in missing)
        total_gb = sum(download.gb for download in missing)
        listing = f"{names} (about {total_gb:.0f} GB)"
        if not terminal.confirm(f"Download {listing}?"):
            raise InputError(f"These models are not on this computer: {listing}. {remedy}")
    require_space(missing)
    for download in missing:
        download.fetch(terminal.monitor)
    return missing


def _name_with_damage(download: Download) -> str:
    return f"{download.name} (cut short or damaged)" if download.damage() else download.name


@dataclass(frozen=True)
class ModelChoice(ModelSelection):
    """The models that a command's options select, with the means to download and open them."""

    yes: bool = False
    """Whether large downloads are agreed to beforehand."""

    def fetch(self, roles: Iterable[Role], terminal: Terminal) -> None:
        """Downloads the missing files of the models that have these roles."""
        remedy = "Add --yes to download them, or use '--preset draft'."
        fetch(self.downloads(roles), terminal, self.yes, remedy)

    def open(
        self, cache: Cache, terminal: Terminal, edit: bool = True, render: bool = True, read: bool = True
    ) -> Backends:
        """Returns the back ends that a command needs. Every model's files are fetched before any of them is loaded.

        `edit` asks for the editor, `render` for the renderer, and `read` for the VLM and the reasoner.
        """
        roles: list[Role] = []
        if read:
            roles += ["vlm", "reasoner"]
        if edit:
            roles.append("editor")
        if render:
            roles.append("renderer")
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
        """Returns the models that these options select."""
        return ModelChoice(self.preset, self.vlm, quantize=self.quantize, reasoner=self.reasoner, yes=self.yes)


@dataclass(frozen=True)
class JudgeOptions(ReaderOptions):
    """The options of a command that gives verdicts."""

    threshold: Threshold = None

    def choice(self) -> ModelChoice:
        threshold, calibrated = _read_threshold_and_source(self.threshold)
        return replace(super().choice(), threshold=threshold, calibrated=calibrated)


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
