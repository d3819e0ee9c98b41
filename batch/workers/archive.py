"""What travels to a worker elsewhere, and back."""

from ...media.store import Store
from ...state import archive as parcel
from ..tasks.generation import GenerationTask
from ..tasks.judging import JudgeTask
from ..tasks.task import Task

_KINDS: tuple[type[Task], ...] = (GenerationTask, JudgeTask)


def pack(task: Task, store: Store, since: Task | None = None) -> bytes:
    """With what its next stage reads, or else with whatever is new `since` it was received."""
    if since is None:
        return parcel.pack(task, store, task.held_frames(), task.needed_clips())
    return parcel.pack(task, store, {*task.held_frames()} - {*since.held_frames()}, {*task.clips()} - {*since.clips()})


def unpack(data: bytes, store: Store) -> Task:
    problem = "The evaluator's file cannot be read. Run one release of WorldState on both sides."
    return parcel.unpack(data, store, _KINDS, problem)
