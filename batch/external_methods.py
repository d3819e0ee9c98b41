"""Cases for a model that is not ours: handed to a Python function, or written to a folder."""

import tempfile
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..backends.protocols import Monitor
from ..errors import InputError, ModelError, WorldStateError
from ..media import sample
from ..media.files import copy_file, write_json, write_text
from ..media.images import Picture, write_png
from ..media.store import Store
from ..media.video import sample_frames
from ..pipeline.loop import Backends
from ..story.directions import read_directions
from ..story.folder import make_story
from ..story.planning import Story
from ..story.script import read_script
from .cases import Dataset
from .methods import Method
from .tasks.generation import GenerationTask


@dataclass(frozen=True)
class CaseInput:
    """All that an outside method is given."""

    prompt: str
    first_frame: Picture | None
    """None where the prompt is a whole script."""
    history: list[Path]
    history_prompts: list[str]
    seed: int

    @classmethod
    def of(cls, job: GenerationTask, store: Store) -> "CaseInput":
        if not (job.history or job.image):
            return cls(job.prompt, None, [], [], job.settings.seed)
        transition = job.record.transition if job.record else job.plan(store)
        history = [store.clip_path(past.clip) for past in job.history]
        prompts = [past.prompt for past in job.history]
        return cls(transition.video_prompt, transition.before.boundary(store), history, prompts, job.settings.seed)


def call_function(function: Callable[[CaseInput], Any], job: GenerationTask, store: Store) -> GenerationTask:
    """The function returns a video's path, or its frames, which are taken to be at 16 a second."""
    try:
        return _delivered(function(CaseInput.of(job, store)), job, store)
    except WorldStateError:
        raise
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise ModelError(
            f"{type(error).__name__}: {error} ({Path(place.filename).name}, line {place.lineno})"
        ) from error


def _delivered(result: Any, job: GenerationTask, store: Store) -> GenerationTask:
    if isinstance(result, str | Path):
        sample_frames(Path(result), 1)
        return job.but(delivered=store.put_file(Path(result)))
    if not hasattr(result, "__iter__"):
        raise InputError(f"The function returned {type(result).__name__}. Return a video's path, or its frames.")
    return job.but(delivered=store.put_clip(map(_picture, result), sample.FPS)[0])


def tell_story(job: GenerationTask, backends: Backends, monitor: Monitor) -> GenerationTask:
    """The story path. Its folder is a scratch one, since the cache keeps each finished shot."""
    script = read_script(job.prompt)
    story = Story(script, read_directions("", len(script.shots)), job.settings.but(future_frame=True, hold_colour=True))
    with tempfile.TemporaryDirectory() as scratch:
        film = make_story(story, backends, Path(scratch), monitor).files["film"]
        return job.but(delivered=backends.cache.put_file(film), models=backends.names)


def _picture(frame: Any) -> Picture:
    if not isinstance(frame, Picture):
        raise InputError(f"The function gave a frame of type {type(frame).__name__}. Give PIL images.")
    return frame.convert("RGB")


def export(dataset: Dataset, method: Method, folder: Path, monitor: Monitor) -> list[dict[str, Any]]:
    """`inputs/` holds nothing but inputs, under neutral names. The index beside it has the ids."""
    index = []
    for number, case in enumerate(dataset.cases):
        monitor.report("Exporting", number, len(dataset.cases))
        entry: dict[str, Any] = {"id": case.id, "name": case.alias, "official_clip": case.clip_names[0]}
        with tempfile.TemporaryDirectory() as scratch:
            try:
                store = Store(Path(scratch))
                for path in (path for path in case.input_files if not path.is_file()):
                    raise InputError(f"{path} is missing.")
                _write(CaseInput.of(method.job(case, store), store), folder / "inputs" / case.alias)
            except InputError as error:
                entry["error"] = str(error)
        index.append(entry)
    write_json(folder / "index.json", {"benchmark": dataset.benchmark, "prompt": method.name, "cases": index})
    return index


def _write(given: CaseInput, folder: Path) -> None:
    if given.first_frame:
        write_png(folder / "first_frame.png", given.first_frame)
    write_text(folder / "prompt.txt", given.prompt + "\n")
    for number, (clip, prompt) in enumerate(zip(given.history, given.history_prompts, strict=True), 1):
        copy_file(clip, folder / f"shot{number}.mp4")
        write_text(folder / f"shot{number}.txt", prompt + "\n")
