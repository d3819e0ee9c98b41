"""Gives cases to a model that is not WorldState's: by calling a user's Python function, or by exporting the inputs."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..backends.external.functions import UserFunction
from ..backends.external.results import as_frames
from ..backends.protocols import Monitor
from ..errors import InputError
from ..media import sample
from ..media.files import copy_file, write_json, write_text
from ..media.images import Picture, write_png
from ..media.store import Store
from ..media.video import sample_frames
from ..scene.camera_commands import FPS, CameraCommand
from .benchmarks.registry import find_benchmark
from .cases import Case, Dataset
from .methods import Method, TwinPrompt
from .tasks.camera import CameraTask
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
    camera: CameraCommand | None = None
    """The camera action that the prompt asks for, if the case has one."""
    caption: str = ""
    """For a camera action, the prompt without the words about the camera."""

    @classmethod
    def of(cls, task: GenerationTask, store: Store) -> "CaseInput":
        """Returns the inputs of a generation task whose pictures and clips are in `store`."""
        seed = task.settings.seed
        if isinstance(task, CameraTask):
            first_frame = store.get(task.image) if task.image else None
            return cls(task.prompt, first_frame, [], [], seed, camera=task.command, caption=task.camera.caption)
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

    def write_camera(self, folder: Path) -> None:
        """Writes the camera action and its path as `camera.json`, if the case has one."""
        if self.camera is None:
            return
        intrinsics = self.camera.intrinsics(self.first_frame.size).tolist() if self.first_frame else None
        description = {
            "command": self.camera.name,
            "caption": self.caption,
            "seconds": self.camera.seconds,
            "fps": FPS,
            "intrinsics": intrinsics,
            "camera_to_world": self.camera.poses().round(6).tolist(),
        }
        write_json(folder / "camera.json", description)


def call_function(function: UserFunction, task: GenerationTask, store: Store) -> GenerationTask:
    """Calls a user's function on a case, and returns the task with the clip that it made.

    The function returns a video's path, or its frames, which are taken to be at 16 a second.
    """
    case = CaseInput.of(task, store)
    with function.reporting_errors():
        result = function.load()(case)
        return task.but(delivered=_store_result(result, store))


def _store_result(result: Any, store: Store) -> str:
    """Stores what a user's function returned as a clip, and returns the clip's hash."""
    if isinstance(result, str | Path):
        sample_frames(Path(result), 1)  # Raises InputError if the file is not a video.
        return store.put_file(Path(result))
    return store.put_clip(as_frames(result), sample.FPS)[0]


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
        inputs.write_camera(folder)
        write_text(folder / "prompt.txt", inputs.prompt + "\n")
        history = zip(inputs.history, inputs.history_prompts, strict=True)
        for number, (clip, prompt) in enumerate(history, start=1):
            copy_file(clip, folder / f"shot{number}.mp4")
            write_text(folder / f"shot{number}.txt", prompt + "\n")
