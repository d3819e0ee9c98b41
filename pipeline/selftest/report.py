"""The self-test's report, as a saved document and as text."""

from typing import Literal

from pydantic import Field

from ...backends.hardware.computer import Computer
from ...state.values import Document, FrozenMap, Value

Status = Literal["pass", "fail", "unfinished"]
"""A stage is unfinished from its start, so that a run which is killed leaves a report that says where."""

_TABLE_ROW = "{:<8}{:<12}{:>9}{:>11}{:>12}{:>15}"


class StageResult(Value):
    """How one stage went. Its figures are those of a `PeakUsage`, and include the loading of its models."""

    name: str
    status: Status = "unfinished"
    seconds: float | None = None
    peak_ram_gib: float | None = None
    peak_vram_gib: float | None = None
    peak_tensors_gib: float | None = None
    result: str = ""
    """What it gave, if it passed."""
    error: str = ""
    traceback: tuple[str, ...] = ()
    """The innermost calls that led to the error, each as a file's name, a line and a function."""


class Report(Document):
    """What the self-test found. None of it identifies the computer or its user."""

    format: Literal["worldstate/selftest@1"] = "worldstate/selftest@1"
    preset: str
    status: Status = "unfinished"
    models: FrozenMap[str]
    """Each model and its settings, by its role."""
    computer: Computer
    versions: FrozenMap[str]
    options: FrozenMap[str] = Field(default_factory=dict)
    """The settings that decide how memory is used."""
    notes: tuple[str, ...] = ()
    stages: tuple[StageResult, ...] = ()

    @property
    def title(self) -> str:
        """The report's first line."""
        return f"WorldState self-test of the {self.preset} preset: {self.status}"

    def describe(self) -> str:
        """Returns the report as plain text: a table of the stages, what each gave, and what it all ran on."""
        header = _TABLE_ROW.format("Stage", "Status", "Seconds", "RAM (GiB)", "VRAM (GiB)", "Tensors (GiB)")
        table = [header, *(_table_row(stage) for stage in self.stages)]
        details = [*self.notes, *(_details(stage) for stage in self.stages)]
        setup = [
            f"Computer: {self.computer}",
            _listing("Models", self.models),
            _listing("Options", self.options),
            _listing("Versions", self.versions),
        ]
        sections = [[self.title], table, details, setup]
        return "\n\n".join("\n".join(lines) for lines in sections)


def _table_row(stage: StageResult) -> str:
    figures = (stage.seconds, stage.peak_ram_gib, stage.peak_vram_gib, stage.peak_tensors_gib)
    cells = ["-" if figure is None else f"{figure:.1f}" for figure in figures]
    return _TABLE_ROW.format(stage.name, stage.status, *cells)


def _details(stage: StageResult) -> str:
    if stage.status == "unfinished":
        return f"{stage.name}: The run ended here. If nobody stopped it, the system probably did, for want of RAM."
    calls = [f"    {call}" for call in stage.traceback]
    return "\n".join([f"{stage.name}: {stage.error or stage.result}", *calls])


def _listing(title: str, entries: dict[str, str]) -> str:
    items = "; ".join(f"{name} {value}" for name, value in entries.items())
    return f"{title}: {items}"
