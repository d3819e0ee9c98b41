"""Gives cases to a model that is not WorldState's: by calling a user's Python function, or by exporting the inputs."""

import importlib
import importlib.util
import sys
import tempfile
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from ..backends.protocols import Monitor
from ..errors import InputError, ModelError, WorldStateError
from ..media import sample
from ..media.files import copy_file, file_digest, write_json, write_text
from ..media.images import Picture, write_png
from ..media.store import Store
from ..media.video import sample_frames
from .benchmarks.registry import find_benchmark
from .cases import Case, Dataset
from .methods import Method, TwinPrompt
from .tasks.generation import GenerationTask

INDEX_FILE = "index.json"


@dataclass(frozen=True)
class CaseInput:
    """All that an external method is given about a case."""

    prompt: str
    first_frame: Picture | None
    """None where the prompt is a whole script."""
    history: list[Path]
    """The earlier clips, in order."""
    history_prompts: list[str]
    seed: int

    @classmethod
    def of(cls, task: GenerationTask, store: Store) -> "CaseInput":
        """Returns the inputs of a generation task whose pictures and clips are in `store`."""
        seed = task.settings.seed
        if not task.has_first_frame:
            return cls(prompt=task.prompt, first_frame=None, history=[], history_prompts=[], seed=seed)
        transition = task.record.transition if task.record else task.plan(store)
        return cls(
            prompt=transition.video_prompt,
            first_frame=transition.before.boundary(store),
            history=[store.clip_path(earlier.clip) for earlier in task.history],
            history_prompts=[earlier.prompt for earlier in task.history],
            seed=seed,
        )


def load_function(reference: str) -> Callable[..., Any]:
    """Imports the function that `module:name` or `file.py:name` refers to.

    A reference only ever comes from the command line: no dataset, workflow or saved run can name one.
    """
    source, _, name = reference.rpartition(":")
    is_file = source.endswith(".py")
    if is_file and not Path(source).is_file():
        raise InputError(f"{source}: no such Python file.")
    search_folder = Path(source).parent if is_file else Path.cwd()
    if str(search_folder) not in sys.path:
        sys.path.append(str(search_folder))
    try:
        module = _import_file(source) if is_file else importlib.import_module(source)
        function = getattr(module, name, None)
    except Exception as error:
        raise InputError(f"{source} cannot be imported: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise InputError(f"{source} has no function '{name}'.")
    return function


def _import_file(file_name: str) -> ModuleType:
    """Imports a Python file, once for each version of its text."""
    module_name = f"worldstate_method_{file_digest(Path(file_name))}"
    if module_name not in sys.modules:
        spec = importlib.util.spec_from_file_location(module_name, file_name)
        assert spec is not None and spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        sys.modules[module_name] = module
        spec.loader.exec_module(module)
    return sys.modules[module_name]


def call_function(function: Callable[[CaseInput], Any], task: GenerationTask, store: Store) -> GenerationTask:
    """Calls a user's function on a case, and returns the task with the clip that it made.

    The function returns a video's path, or its frames, which are taken to be at 16 a second.
    """
    try:
        result = function(CaseInput.of(task, store))
        return task.but(delivered=_store_result(result, store))
    except WorldStateError:
        raise
    except (Exception, SystemExit) as error:
        innermost = traceback.extract_tb(error.__traceback__)[-1]
        location = f"{Path(innermost.filename).name}, line {innermost.lineno}"
        raise ModelError(f"{type(error).__name__}: {error} ({location})") from error


def _store_result(result: Any, store: Store) -> str:
    """Stores what a user's function returned as a clip, and returns the clip's hash."""
    if isinstance(result, str | Path):
        sample_frames(Path(result), 1)  # Raises InputError if the file is not a video.
        return store.put_file(Path(result))
    if not hasattr(result, "__iter__"):
        raise InputError(f"The function returned {type(result).__name__}. Return a video's path, or its frames.")
    return store.put_clip(map(_as_rgb_picture, result), sample.FPS)[0]


def _as_rgb_picture(frame: Any) -> Picture:
    if not isinstance(frame, Picture):
        raise InputError(f"The function gave a frame of type {type(frame).__name__}. Give PIL images.")
    return frame.convert("RGB")


def export_inputs(
    dataset: Dataset, twin_prompt: TwinPrompt | None, folder: Path, monitor: Monitor
) -> list[dict[str, Any]]:
    """Writes each case's inputs to `folder`, and returns the index, in which a case that failed has an `error`.

    `inputs/` holds nothing but inputs, under neutral names. The index beside it has the ids.
    """
    method = find_benchmark(dataset.benchmark).external_prompting(twin_prompt)
    index = []
    for number, case in enumerate(dataset.cases):
        monitor.report("Exporting", number, len(dataset.cases))
        entry: dict[str, Any] = {"id": case.id, "name": case.alias, "official_clip": case.clip_names[0]}
        try:
            _export_case(case, method, folder / "inputs" / case.alias)
        except InputError as error:
            entry["error"] = str(error)
        index.append(entry)
    write_json(folder / INDEX_FILE, {"benchmark": dataset.benchmark, "prompt": method.name, "cases": index})
    if all("error" in entry for entry in index):
        raise InputError(f"No case could be exported. {index[0]['id']}: {index[0]['error']}")
    return index


def _export_case(case: Case, method: Method, folder: Path) -> None:
    for path in case.input_files:
        if not path.is_file():
            raise InputError(f"{path} is missing.")
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(Path(scratch))
        inputs = CaseInput.of(method.generation_task(case, store), store)
        if inputs.first_frame:
            write_png(folder / "first_frame.png", inputs.first_frame)
        write_text(folder / "prompt.txt", inputs.prompt + "\n")
        history = zip(inputs.history, inputs.history_prompts, strict=True)
        for number, (clip, prompt) in enumerate(history, start=1):
            copy_file(clip, folder / f"shot{number}.mp4")
            write_text(folder / f"shot{number}.txt", prompt + "\n")
