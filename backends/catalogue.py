"""Reads `models.json`, the catalogue of every model, preset and benchmark that the package knows by name."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from ..errors import InputError
from ..media.images import Size
from ..state.editor_dialect import DEFAULT_DIALECT, EditorDialect
from ..state.values import FrozenMap, Value

ModelKind = Literal["vlm", "reasoner", "editor", "renderer", "feature"]
Quantization = Literal["none", "8-bit", "4-bit"]
Offload = Literal["auto", "none", "model", "sequential"]

MIN_SIDE = 64
MAX_SIDE = 4096
DEFAULT_PRESET = "draft"

_OPEN_LICENCE = "Apache-2.0"
_CATALOGUE_FILE = Path(__file__).parents[1] / "models.json"


class Canvas(Value):
    """The picture sizes and clip lengths that a model accepts, and its defaults for both."""

    width: int = Field(gt=0)
    height: int = Field(gt=0)
    multiple: int = Field(gt=0)
    """Each side must be a multiple of this."""
    max_pixels: int = Field(default=0, ge=0)
    """Above this the model's own pipeline would resize, and so shift, the picture. 0 means no limit."""
    length: int = Field(default=1, gt=0)
    length_step: int = Field(default=1, gt=0)
    length_offset: int = 1
    """A clip has `n * length_step + length_offset` frames, for a whole number n."""
    max_length: int = 0
    """The most frames that the model makes well in one clip, if that is more than `length`."""
    fps: float = Field(default=16, gt=0, allow_inf_nan=False)
    silent: bool = False
    """Whether the model is known to make no sound. It is then told no dialogue, which it might paint as a caption."""
    lead_in: int = Field(default=1, gt=0)
    """How many of the last frames of the clip before it starts from. With more than one, motion crosses the join."""

    def size_for(self, frame: Size, width: int = 0, height: int = 0) -> Size:
        """Returns the allowed size that is nearest to the requested one, and has its aspect ratio.

        A side left at 0 follows the frame's aspect ratio. With both at 0, the size has the model's default area. A size
        that is too large or too small is scaled as a whole. Only a strip that is too thin to fit changes its shape.
        """
        exact_width, exact_height = self._requested_size(frame, width, height)
        size = self._within_limits(exact_width, exact_height)
        is_too_large = 0 < self.max_pixels < exact_width * exact_height
        if is_too_large and not (width and height) and self._is_as_good(frame, size):
            return frame  # It comes from an earlier shot, and the film must keep one size.
        return size

    def _within_limits(self, width: float, height: float) -> Size:
        """Scales both sides by one factor, as little as the limits allow, and rounds them."""
        long_side = max(width, height)
        scale = max(1.0, MIN_SIDE / min(width, height))
        scale = min(scale, MAX_SIDE / long_side)
        if self.max_pixels:
            scale = min(scale, math.sqrt(self.max_pixels / (width * height)))

        while True:
            size = self._round_side(width * scale), self._round_side(height * scale)
            if not self.max_pixels or math.prod(size) <= self.max_pixels:
                return size
            # Rounding up took it past the limit, so try it one pixel smaller.
            scale -= 1 / long_side

    def _is_as_good(self, frame: Size, size: Size) -> bool:
        """Returns whether the frame's own size is allowed, and its shorter side is within one step of this size's."""
        return frame == self._within_limits(*frame) and abs(min(frame) - min(size)) <= self.multiple

    def _requested_size(self, frame: Size, width: int, height: int) -> tuple[float, float]:
        aspect_ratio = frame[0] / frame[1]
        if width and height:
            return width, height
        # The other side follows the rounded one. Otherwise every shot would be a little wider than the one before.
        if width:
            return self._round_side(width), self._round_side(width) / aspect_ratio
        if height:
            return self._round_side(height) * aspect_ratio, self._round_side(height)
        exact_width = math.sqrt(self.width * self.height * aspect_ratio)
        return exact_width, exact_width / aspect_ratio

    def _round_side(self, side: float) -> int:
        return round(max(side, MIN_SIDE) / self.multiple) * self.multiple

    def length_for(self, length: int = 0) -> int:
        """Returns the allowed number of frames that is nearest to `length`. 0 asks for the default."""
        return self.lengths_for(length, parts=1)[0]

    def length_at_least(self, length: int) -> int:
        """Returns the shortest allowed number of frames that is not below `length`."""
        steps = math.ceil((length - self.length_offset) / self.length_step)
        return max(1, steps) * self.length_step + self.length_offset

    def lengths_for(self, length: int, parts: int) -> list[int]:
        """Divides `length` frames among `parts` clips, as evenly as the allowed lengths permit."""
        length = length or self.length
        total_steps = round((length - self.length_offset) / self.length_step)
        lengths = []
        for part in range(parts):
            # Adding the part's number hands the remainder to the last clips.
            steps = max(1, (total_steps + part) // parts)
            lengths.append(steps * self.length_step + self.length_offset)
        return lengths


class Sampling(Value):
    """One set of sampler settings for a diffusion model."""

    steps: int
    cfg: float
    sampler: Literal["euler", "uni_pc", "res_multistep"]
    shift: float = 1.0
    high_noise_steps: int = 0
    """How many of the steps the first of two experts takes. 0 for a model that is one network."""
    loras: bool = False
    """Whether these settings need the model's speed LoRAs."""

    def overridden(self, steps: int = 0, cfg: float = 0) -> "Sampling":
        """Returns these settings with other steps or another cfg. 0 keeps a setting.

        Two experts keep their shares of the steps, and take at least one each.
        """
        steps = steps or self.steps
        if self.high_noise_steps:
            steps = max(steps, 2)
            high_noise_steps = max(1, steps * self.high_noise_steps // self.steps)
        else:
            steps = max(steps, 1)
            high_noise_steps = 0
        return self.but(steps=steps, cfg=cfg or self.cfg, high_noise_steps=high_noise_steps)


class Repository(Value):
    """A transformers or diffusers repository on the Hugging Face hub."""

    id: str
    gb: float
    loaded_gb: float = 0
    """Its estimated size in 16 bits, if it is published in 32 and so takes less memory than disk."""


class File(Value):
    """A single file of weights, in the form that ComfyUI loads."""

    role: str
    """The input of the recipe's node that it goes to. A LoRA has the role of the model that it patches."""
    folder: str
    """The folder under ComfyUI's `models` that it belongs in."""
    url: str
    gb: float

    @property
    def name(self) -> str:
        """The file's name, without any folder."""
        return self.url.rpartition("/")[2]

    @property
    def hub_path(self) -> tuple[str, str]:
        """The Hugging Face repository that holds the file, and the file's path within it."""
        address = self.url.removeprefix("https://huggingface.co/")
        repository, _, path = address.partition("/resolve/main/")
        return repository, path


class Model(Value):
    """A model's entry in the catalogue."""

    kind: ModelKind
    title: str
    licence: str
    repository: Repository | None = None
    """Its weights for transformers or diffusers."""
    files: tuple[File, ...] = ()
    """Its weights for ComfyUI."""
    node: str = ""
    """The id of the ComfyUI node that runs it, if it has a recipe in `nodes/recipes/`."""
    small: bool = False
    """Whether it is a VLM under 3 billion parameters. This must be known before its weights are downloaded."""
    canvas: Canvas = Canvas(width=1024, height=1024, multiple=16)
    max_references: int = 0
    """How many reference images an editor takes besides the frame, or a renderer besides its keyframes."""
    dialect: EditorDialect = DEFAULT_DIALECT
    """How an editor must be spoken to."""
    takes_control: bool = False
    """Whether a renderer can follow a 3D staging."""
    runs_in_float16: bool = True
    """Whether it can use float16 on a card that lacks bfloat16. If it would overflow, it gets float32."""
    clip_type: str = ""
    """The `type` that ComfyUI's Load CLIP node needs for its text encoder."""
    negative: str = ""
    """Its default negative prompt."""
    settings: FrozenMap[Sampling] = Field(default_factory=dict)
    """Its sampler settings, by name. The first is the default."""

    def sampling(self, name: str | None = None) -> Sampling:
        """Returns the sampler settings of this name, or the default ones."""
        name = name or next(iter(self.settings))
        if name not in self.settings:
            raise InputError(f"{self.title} has no '{name}' settings. Choose from: {', '.join(self.settings)}.")
        return self.settings[name]

    def files_in(self, folder: str) -> list[File]:
        """Returns the model's files that belong in one of ComfyUI's model folders."""
        return [file for file in self.files if file.folder == folder]

    @property
    def loras(self) -> list[File]:
        """The model's speed LoRAs."""
        return self.files_in("loras")


class Preset(Value):
    """A named set of models that together suit one class of hardware."""

    meant_for: str = Field(alias="for")
    vlm: str
    reasoner: str
    editor: str
    renderer: str
    vram_gb: float
    vram_measured: bool

    @property
    def models(self) -> tuple[str, ...]:
        """The names of the preset's models, once each."""
        return tuple(dict.fromkeys((self.vlm, self.reasoner, self.editor, self.renderer)))


class Measure(Value):
    """The choice of model for one job in scoring a video, such as detecting objects."""

    default: str
    official: str
    """The model that the published benchmarks use."""
    same: str = ""
    """The catalogue's model of the official one's family, if it has one."""


class BenchmarkDownload(Value):
    """Where a benchmark's data is downloaded from."""

    title: str
    repository: str
    """A dataset on the Hugging Face hub."""
    files: FrozenMap[str] = Field(default_factory=dict)
    """Where else to get a file that the repository may lack, by its path."""


class Catalogue(Value):
    """The contents of `models.json`."""

    format: Literal["worldstate/models@1"]
    presets: FrozenMap[Preset]
    models: FrozenMap[Model]
    benchmarks: FrozenMap[BenchmarkDownload]
    measures: FrozenMap[Measure]

    def preset(self, name: str) -> Preset:
        """Returns the preset of this name, or raises an error that lists the choices."""
        if name not in self.presets:
            raise InputError(f"There is no preset '{name}'. Choose from: {', '.join(self.presets)}.")
        return self.presets[name]

    def names(self, kind: ModelKind) -> list[str]:
        """Returns the names of the models of one kind."""
        return [name for name, model in self.models.items() if model.kind == kind]

    def licence_notices(self, names: Sequence[str]) -> list[str]:
        """Returns a sentence for each named model whose licence restricts its use. No preset has such a model."""
        models = [self.models[name] for name in names if name in self.models]
        return [f"The licence of {model.title}: {model.licence}." for model in models if model.licence != _OPEN_LICENCE]

    def reasoners(self) -> list[str]:
        """Returns the names of the models that can be the reasoner, which include the VLMs."""
        return [*self.names("reasoner"), *self.names("vlm")]

    def model(self, name: str, kind: ModelKind | None = None) -> Model:
        """Returns the entry of this name, or raises an error that lists the choices of that kind."""
        names = self.names(kind) if kind else list(self.models)
        if name not in names:
            raise InputError(f"There is no {kind or 'model'} '{name}'. Choose from: {', '.join(names)}.")
        return self.models[name]


@cache
def catalogue() -> Catalogue:
    """Returns the catalogue. The file is read once."""
    return Catalogue.model_validate_json(_CATALOGUE_FILE.read_bytes())
