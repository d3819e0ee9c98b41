"""The arguments and option groups that several `worldstate bench` commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from ...backends.features import parse_model_overrides
from ...batch.cases import Dataset
from ...batch.datasets import open_selection
from ...batch.methods import TwinPrompt
from ...batch.tasks.judging import JudgeProtocol
from ...batch.workers.api_graph import read_workflow
from ...batch.workers.placement import Placement
from ...batch.workers.pool import DEFAULT_WAIT_SECONDS
from ...judge.checklist import DEFAULT_JUDGE_FRAMES
from ...pipeline.cache import Cache
from ..shared import options
from ..shared.option_groups import OptionGroup

RESULTS_HELP = "A run's folder, or a results.json, eval.json or metrics.json."
_CASES_PANEL = "Which cases"
_JUDGE_PANEL = "The judge"
_PLACEMENT_PANEL = "Where it runs"

DatasetPath = Annotated[Path, typer.Argument(metavar="DATASET", help="Its folder, or StateBench's JSON file.")]
ScoredDataset = Annotated[
    Path | None, typer.Option(help="Count this dataset's cases that have no row as having no clip.")
]
TwinPromptOption = Annotated[
    TwinPrompt | None, typer.Option(help="What an external model is, or was, told of a twin. By default, harness.")
]
SelfCheck = Annotated[bool, typer.Option(help="Let the VLM check attempts, where more than one is allowed.")]
TrustHistory = Annotated[bool, typer.Option(help="Count the history prompts as evidence.")]
ReadFrames = Annotated[
    int, typer.Option(min=2, max=options.MAX_FRAMES, help="Frames that the method's VLM reads per clip.")
]
Loaders = Annotated[
    Path | None,
    typer.Option(help="An API workflow whose model nodes the servers use.", rich_help_panel=_PLACEMENT_PANEL),
]


def given_seed(context: typer.Context) -> int | None:
    """Returns the value of --seed, or None if the user gave none. Its default says nothing about anyone's clips."""
    source = context.get_parameter_source("seed")
    if source is None or source.name == "DEFAULT":
        return None
    return int(context.params["seed"])


@dataclass(frozen=True)
class CaseOptions(OptionGroup):
    """The options that select some of a dataset's cases."""

    ids: Annotated[
        list[str] | None,
        typer.Option(
            "--id", "--ids", help="A case, pair or sample; repeat, or use commas.", rich_help_panel=_CASES_PANEL
        ),
    ] = None
    categories: Annotated[
        list[str] | None, typer.Option("--category", help="Or a family.", rich_help_panel=_CASES_PANEL)
    ] = None
    limit: Annotated[
        int | None, typer.Option(min=1, help="So many, from each category in turn.", rich_help_panel=_CASES_PANEL)
    ] = None
    actions: Annotated[
        list[str] | None,
        typer.Option(
            "--action",
            help="A camera action for every sample, such as left_360_10s; repeat, or use commas.",
            rich_help_panel=_CASES_PANEL,
        ),
    ] = None

    def open(self, path: Path, cache: Cache, videos: Path | None = None) -> Dataset:
        """Returns the selected cases of the dataset at `path`. The bundled probes are drawn into `cache`."""
        return open_selection(
            path,
            cache.root,
            ids=self.ids or (),
            categories=self.categories or (),
            limit=self.limit,
            videos=videos,
            actions=self.actions or (),
        )


@dataclass(frozen=True)
class JudgingOptions(OptionGroup):
    """The options that choose the benchmark's judge, and what it is shown."""

    judge: Annotated[
        str | None, typer.Option(help="As --vlm, which it is by default.", rich_help_panel=_JUDGE_PANEL)
    ] = None
    protocol: Annotated[
        JudgeProtocol, typer.Option(help="What the judge is shown and asked.", rich_help_panel=_JUDGE_PANEL)
    ] = "balanced"
    frames: Annotated[
        int,
        typer.Option(
            min=1, max=options.MAX_FRAMES, help="That it reads, under balanced.", rich_help_panel=_JUDGE_PANEL
        ),
    ] = DEFAULT_JUDGE_FRAMES


@dataclass(frozen=True)
class MeasureOptions(OptionGroup):
    """The options for the benchmarks whose videos are measured."""

    swaps: options.MeasureModels = None
    poses: options.PosesOption = "world-to-camera"


@dataclass(frozen=True)
class PlacementOptions(OptionGroup):
    """The options that say where the models run."""

    servers: Annotated[
        list[str] | None,
        typer.Option(
            "--server", help="A ComfyUI's URL, or profile:NAME; repeat for more.", rich_help_panel=_PLACEMENT_PANEL
        ),
    ] = None
    ray: Annotated[
        str | None, typer.Option(help="A Ray address: local, auto or HOST:PORT.", rich_help_panel=_PLACEMENT_PANEL)
    ] = None
    workers: Annotated[
        int | None,
        typer.Option(
            min=1, help="With --ray and no server; by default one to a GPU.", rich_help_panel=_PLACEMENT_PANEL
        ),
    ] = None
    wait: Annotated[
        float, typer.Option(min=0, help="Seconds that a server may take to restart.", rich_help_panel=_PLACEMENT_PANEL)
    ] = DEFAULT_WAIT_SECONDS

    def placement(self, measures: MeasureOptions, loaders: Path | None = None) -> Placement:
        """Returns the placement that these options describe."""
        return Placement(
            servers=self.servers or (),
            ray_address=self.ray,
            ray_worker_count=self.workers,
            wait_seconds=self.wait,
            measure_models=parse_model_overrides(measures.swaps or ()),
            loaders=read_workflow(loaders) if loaders else None,
        )
