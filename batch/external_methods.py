"""Gives cases to a method that is not WorldState's: says what it may see, and calls a user's Python function."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..backends.external.functions import UserFunction
from ..backends.external.results import as_frames
from ..media import sample
from ..media.files import write_json
from ..media.images import Picture
from ..media.store import Store
from ..media.video import sample_frames
from ..scene.camera_commands import FPS, CameraCommand
from .tasks.camera import CameraTask
from .tasks.generation import GenerationTask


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
