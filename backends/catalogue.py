"""Reads `models.json`, the only place for facts about models."""

import math
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from ..errors import InputError
from ..media.images import Size
from ..state.values import FrozenMap, Value

ModelKind = Literal["vlm", "reasoner", "editor", "renderer", "feature"]

Quantization = Literal["none", "8-bit", "4-bit"]
Offload = Literal["auto", "none", "model", "sequential"]
MIN_SIDE = 64
DEFAULT_PRESET = "draft"


class Canvas(Value):
    """A model's rules for size and length, and its defaults."""

    width: int
    height: int
    multiple: int
    max_pixels: int = 0
    """Above this the model's own pipeline would resize, and so shift, the picture."""
    length: int = 1
    length_step: int = 1
    length_offset: int = 1
    """A length is some steps and this."""
    fps: float = 16

    def size_for(self, frame: Size, width: int = 0, height: int = 0) -> Size:
        """The nearest allowed size. A side left at 0 follows the frame's shape; with both, the default area."""
        shape = frame[0] / frame[1]
        exact_width = width or height * shape or math.sqrt(self.width * self.height * shape)
        exact_height = height or exact_width / shape
        size = self._snap(exact_width), self._snap(exact_height)
        while 0 < self.max_pixels < size[0] * size[1]:
            size = (size[0] - self.multiple, size[1]) if shape > 1 else (size[0], size[1] - self.multiple)
        return size

    def _snap(self, side: float) -> int:
        return round(max(side, MIN_SIDE) / self.multiple) * self.multiple

    def length_for(self, length: int = 0) -> int:
        """The nearest allowed number of frames; 0 asks for the default."""
        return self.lengths_for(length, 1)[0]

    def lengths_for(self, length: int, parts: int) -> list[int]:
        """That many frames shared among clips, as nearly as the rules allow."""
        steps = round(((length or self.length) - self.length_offset) / self.length_step)
        return [max(1, (steps + part) // parts) * self.length_step + self.length_offset for part in range(parts)]


class Sampling(Value):
    steps: int
    cfg: float
    sampler: Literal["euler", "uni_pc", "res_multistep"]
    shift: float = 1.0
    high_noise_steps: int = 0
    """How many of the steps the first of two experts takes."""
    loras: bool = False
    """Whether these settings need the model's speed LoRAs."""

    def overridden(self, steps: int = 0, cfg: float = 0) -> "Sampling":
        """0 keeps a setting. Two experts keep their shares of the steps, and at least one each."""
        steps = max(steps or self.steps, 2 if self.high_noise_steps else 1)
        share = max(1, steps * self.high_noise_steps // self.steps) if self.high_noise_steps else 0
        return self.but(steps=steps, cfg=cfg or self.cfg, high_noise_steps=share)


class Repository(Value):
    """A transformers or diffusers repository on the Hugging Face hub."""

    id: str
    gb: float


class File(Value):
    """A single file, as ComfyUI loads it."""

    role: str
    """The socket that it ends up in. A LoRA has the role of the model that it patches."""
    folder: str
    url: str
    gb: float

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def hub_path(self) -> tuple[str, str]:
        """The repository, and the file's path within it."""
        repository, _, path = self.url.removeprefix("https://huggingface.co/").partition("/resolve/main/")
        return repository, path


class Model(Value):
    kind: ModelKind
    title: str
    licence: str
    repository: Repository | None = None
    files: tuple[File, ...] = ()
    canvas: Canvas = Canvas(width=1024, height=1024, multiple=16)
    max_references: int = 0
    clip_type: str = ""
    negative: str = ""
    settings: FrozenMap[Sampling] = Field(default_factory=dict)
    """The first is the default."""

    def sampling(self, name: str | None = None) -> Sampling:
        name = name or next(iter(self.settings))
        if name not in self.settings:
            raise InputError(f"{self.title} has no '{name}' settings. Choose from: {', '.join(self.settings)}.")
        return self.settings[name]

    @property
    def loras(self) -> list[File]:
        return [file for file in self.files if file.folder == "loras"]


class Preset(Value):
    meant_for: str = Field(alias="for")
    vlm: str
    reasoner: str
    editor: str
    renderer: str
    vram_gb: float
    vram_measured: bool

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.vlm, self.reasoner, self.editor, self.renderer)))


class Measure(Value):
    """A role among the models that score a video."""

    default: str
    official: str
    """What the published benchmarks use."""
    same: str = ""
    """The catalogue's model of that family, if it has one."""


class Benchmark(Value):
    title: str
    repository: str
    """A dataset on the Hugging Face hub."""
    files: FrozenMap[str] = Field(default_factory=dict)
    """Where else to get a file that the repository may lack, by its path."""


class Catalogue(Value):
    format: Literal["worldstate/models@1"]
    presets: FrozenMap[Preset]
    models: FrozenMap[Model]
    benchmarks: FrozenMap[Benchmark]
    measures: FrozenMap[Measure]

    def preset(self, name: str) -> Preset:
        if name not in self.presets:
            raise InputError(f"There is no preset '{name}'. Choose from: {', '.join(self.presets)}.")
        return self.presets[name]

    def names(self, kind: ModelKind) -> list[str]:
        return [name for name, model in self.models.items() if model.kind == kind]

    def reasoners(self) -> list[str]:
        """A VLM can reason too."""
        return [*self.names("reasoner"), *self.names("vlm")]

    def model(self, name: str, kind: ModelKind | None = None) -> Model:
        names = self.names(kind) if kind else list(self.models)
        if name not in names:
            raise InputError(f"There is no {kind or 'model'} '{name}'. Choose from: {', '.join(names)}.")
        return self.models[name]


@cache
def catalogue() -> Catalogue:
    return Catalogue.model_validate_json((Path(__file__).parents[1] / "models.json").read_bytes())
