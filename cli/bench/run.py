"""`worldstate bench run` and `bench judge`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ...backends.features import read_swaps
from ...batch.cases import MEASURED, Dataset
from ...batch.datasets import find_clip
from ...batch.methods import BUILT_IN, STORY, Method, clips_in, find_method, read_workflow
from ...batch.reports.report import FILES, set_aside, write_run_report
from ...batch.reports.results import Generation, Setup
from ...batch.reports.tables import markdown, run_tables
from ...batch.run import Run, roles_of
from ...batch.tasks.judging import Protocol
from ...batch.workers.api_graph import Json
from ...batch.workers.ray_worker import ray_workers
from ...batch.workers.scheduler import WAIT_SECONDS, WorkerPool
from ...batch.workers.server_worker import ServerWorker
from ...batch.workers.worker import LocalWorker
from ...errors import InputError
from ...judge.checklist import FRAMES
from ...media.files import digest
from ...memory.geometry import Poses
from ...pipeline.cache import Cache
from ...pipeline.record import Settings
from ..shared import options
from ..shared.console import Terminal, command
from ..shared.option_groups import with_option_groups
from .datasets import Categories, DatasetPath, Ids, Limit, TwinPromptOption, selected

_WHERE, _JUDGE = "Where it runs", "The judge"
_LISTED = 20

Servers = Annotated[
    list[str] | None, typer.Option("--server", help="A ComfyUI's URL; repeat for more.", rich_help_panel=_WHERE)
]
Ray = Annotated[str | None, typer.Option(help="A Ray address: local, auto or HOST:PORT.", rich_help_panel=_WHERE)]
Workers = Annotated[
    int | None, typer.Option(min=1, help="With --ray and no server; by default one to a GPU.", rich_help_panel=_WHERE)
]
Wait = Annotated[float, typer.Option(min=0, help="Seconds that a server may take to restart.", rich_help_panel=_WHERE)]
Judge = Annotated[str | None, typer.Option(help="As --vlm, which it is by default.", rich_help_panel=_JUDGE)]
ProtocolOption = Annotated[Protocol, typer.Option(help="What the judge is shown and asked.", rich_help_panel=_JUDGE)]
Frames = Annotated[
    int, typer.Option(min=1, max=options.MAX_FRAMES, help="That it reads, under balanced.", rich_help_panel=_JUDGE)
]


@with_option_groups
def run(
    dataset: DatasetPath,
    *,
    method: Annotated[
        str, typer.Option(help=f"{', '.join(BUILT_IN)}; a workflow's .json; file.py:function; or a folder of clips.")
    ],
    out: options.Out,
    ids: Ids = None,
    categories: Categories = None,
    limit: Limit = None,
    twin_prompt: TwinPromptOption = None,
    seed: options.Seed = 0,
    width: options.Side = 0,
    height: options.Side = 0,
    length: options.Length = 0,
    edit_attempts: options.Attempts = options.DEFAULTS.edit_attempts,
    render_attempts: options.Attempts = 1,
    self_check: Annotated[
        bool, typer.Option(help="Let the VLM check attempts, where more than one is allowed.")
    ] = True,
    trust_history: Annotated[bool, typer.Option(help="Count the history prompts as evidence.")] = True,
    read_frames: Annotated[
        int, typer.Option(min=2, max=options.MAX_FRAMES, help="Frames that the method's VLM reads per clip.")
    ] = FRAMES,
    judge: Judge = None,
    protocol: ProtocolOption = "balanced",
    frames: Frames = FRAMES,
    servers: Servers = None,
    loaders: Annotated[
        Path | None, typer.Option(help="An API workflow whose model nodes the servers use.", rich_help_panel=_WHERE)
    ] = None,
    ray: Ray = None,
    workers: Workers = None,
    wait: Wait = WAIT_SECONDS,
    models: options.FilmOptions,
    swaps: options.Swaps = None,
    poses: options.PosesOption = "world-to-camera",
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Generate, judge and score a dataset's cases. Repeating the command resumes it."""
    with command(as_json) as terminal:
        cases = selected(dataset, ids, categories, limit, Path(method))
        found = find_method(method, cases.benchmark, twin_prompt)
        shape = {"width": width, "height": height, "length": length, "judge_frames": read_frames}
        attempts = {"edit_attempts": edit_attempts, "render_attempts": render_attempts}
        settings = Settings.model_validate({"seed": seed, "future_frame": found.future_frame, **shape, **attempts})
        made = Generation(method=found.name, probe=found.probe)
        if (found.outside or found.videos) and found.name != STORY:
            if width or height or length or (edit_attempts, render_attempts) != (options.DEFAULTS.edit_attempts, 1):
                raise InputError("Size, length and attempts apply only to the built-in methods. Set them in your own.")
            made = made.but(seed=seed if found.outside else None)
        else:
            made = made.but(settings=settings, self_check=self_check, trust_history=trust_history)
        choice = replace(models.choice(), judge=judge)
        place = _Place(
            servers or [], ray, workers, wait, read_swaps(swaps or ()), read_workflow(loaders) if loaders else None
        )
        _evaluate(cases, found, made, choice, place, protocol, frames, out, options.open_cache(cache), terminal, poses)


@with_option_groups
def judge_clips(
    dataset: DatasetPath,
    *,
    videos: Annotated[Path, typer.Option(help="A method's clips, in the benchmark's layout or as exported.")],
    out: options.Out,
    ids: Ids = None,
    categories: Categories = None,
    limit: Limit = None,
    twin_prompt: TwinPromptOption = None,
    judge: Judge = None,
    protocol: ProtocolOption = "balanced",
    frames: Frames = FRAMES,
    servers: Servers = None,
    ray: Ray = None,
    workers: Workers = None,
    wait: Wait = WAIT_SECONDS,
    seed: options.Seed = 0,
    models: options.JudgeOptions,
    swaps: options.Swaps = None,
    poses: options.PosesOption = "world-to-camera",
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Judge and score clips that were made elsewhere."""
    with command(as_json) as terminal:
        cases, found = selected(dataset, ids, categories, limit, videos), clips_in(videos, twin_prompt)
        choice = replace(models.choice(), judge=judge)
        made, place = (
            Generation(method=found.name, probe=found.probe),
            _Place(servers or [], ray, workers, wait, read_swaps(swaps or ())),
        )
        _evaluate(cases, found, made, choice, place, protocol, frames, out, options.open_cache(cache), terminal, poses)


@dataclass(frozen=True)
class _Place:
    servers: list[str]
    ray: str | None
    workers: int | None
    wait: float
    swaps: dict[str, str]
    loaders: Json | None = None

    def check(self, method: Method) -> None:
        if not self.servers and (method.workflow or self.loaders):
            raise InputError("A workflow runs on ComfyUI. Give its address with --server.")
        if self.servers and method.function:
            raise InputError("A Python function runs here or on Ray, never on ComfyUI. Leave out --server.")
        if self.workers and (self.servers or not self.ray):
            raise InputError("--workers goes with --ray, and without --server.")

    @contextmanager
    def worker_pool(self, method: Method, choice: options.ModelChoice, cache: Cache) -> Iterator[WorkerPool]:
        local = partial(LocalWorker, choice, cache, method.function, self.swaps)
        servers = [partial(ServerWorker, url, choice, method.workflow, self.loaders) for url in self.servers]
        direct = [make() for make in servers]
        if self.ray is None:
            yield WorkerPool(local(), direct, self.wait)
        else:
            with ray_workers(self.ray, servers, local, self.workers) as actors:
                yield WorkerPool(local(), actors, self.wait)


def _list_missing(dataset: Dataset, method: Method, protocol: Protocol, terminal: Terminal) -> None:
    """Cases that lack something fail or stay unscored, and the rest run. If none could, nothing is loaded."""
    lacking: dict[str, list[str]] = {}
    for case in dataset.cases:
        reads = case.references + (case.input_files if not method.videos or protocol == "paper" else [])
        reads += [case.card] if case.card and method.probe and not method.videos else []
        lacking[case.id] = [str(path) for path in reads if not path.is_file()]
        if method.videos and find_clip(case, method.videos) is None:
            lacking[case.id].append(str(method.videos / case.clip_names[0]))
    files = list(dict.fromkeys(path for paths in lacking.values() for path in paths))
    listing = "".join(f"\n  {path}" for path in files[:_LISTED]) + f"\n  and {len(files) - _LISTED} more" * (
        len(files) > _LISTED
    )
    if all(lacking.values()):
        raise InputError(f"No case has all its files. Check the paths, or use 'bench download'. Missing:{listing}")
    if files:
        terminal.say(f"{sum(map(bool, lacking.values()))} of {len(lacking)} cases lack files. Missing:{listing}")


def _evaluate(
    dataset: Dataset,
    method: Method,
    made: Generation,
    choice: options.ModelChoice,
    place: _Place,
    protocol: Protocol,
    frames: int,
    out: Path,
    cache: Cache,
    terminal: Terminal,
    poses: Poses,
) -> None:
    place.check(method)
    if (
        dataset.benchmark == "mbench"
        and not method.videos
        and not all(case.id.endswith(":text") for case in dataset.cases)
    ):
        raise InputError("Setting A needs a model that takes camera actions. Score its videos with 'bench judge'.")
    if dataset.benchmark in MEASURED and protocol != "balanced":
        raise InputError(f"{dataset.benchmark} is judged in one way. Leave out --protocol.")
    if protocol == "paper" and dataset.benchmark != "statebench":
        raise InputError("The paper's protocol shows the judge a history, which twins lack. Use official or balanced.")
    _list_missing(dataset, method, protocol, terminal)
    setup = Setup(
        benchmark=dataset.benchmark,
        dataset=dataset.source.resolve().name,
        generation=made,
        judge=choice.label("judge"),
        protocol=protocol,
        judge_frames=frames if protocol == "balanced" else None,
        poses=poses if dataset.benchmark in MEASURED else None,
    )
    roles = roles_of(method, setup)
    if choice.reasoner and roles:
        roles.append("reasoner")
    models: dict[str, str] = {role: choice.label(role) for role in roles if role != "judge"}
    models |= {"loaders": digest(place.loaders)[:8]} if place.loaders else {}
    setup = setup.but(generation=made.but(models=models))
    options.make_out(out, cache)
    if not place.servers:
        choice.fetch(roles, terminal)
    with place.worker_pool(method, choice, cache) as worker_pool:
        identities = {role: choice.identity(role) for role in roles}
        results = Run(dataset, method, setup, worker_pool, out, terminal.monitor, identities).execute()
    if kept := set_aside(out, results):
        terminal.say(f"The earlier results, of other cases or another judge, are kept as {kept}.")
    scores = write_run_report(results, out)
    troubles = [row for row in results.rows if row.reason]
    for row in troubles[:_LISTED]:
        terminal.say(f"{row.id}: {'no clip' if row.status == 'no_clip' else 'unscored'}: {row.reason}")
    files = {name: str(out / file) for name, file in FILES.items()}
    text = markdown(run_tables(scores), results.notes)
    terminal.result({**scores, "files": files}, f"{text}\n\nReport: {files['report']}")
    if all(row.reason and not row.marks and not row.rates for row in results.rows):
        raise typer.Exit(1)
