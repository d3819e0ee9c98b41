"""Packs a task and its files into one zip archive, in which it travels to a worker on another machine and back."""

from ...media.store import Store
from ...state.archive import pack, unpack
from ..tasks.camera import CameraTask
from ..tasks.generation import GenerationTask
from ..tasks.judging import JudgeTask
from ..tasks.task import Task

_PORTABLE_TASKS: tuple[type[Task], ...] = (GenerationTask, CameraTask, JudgeTask)


def pack_task(task: Task, store: Store) -> bytes:
    """Packs a task with its pictures, and with the clips that its next stage reads."""
    return pack(task, store, task.held_frames(), task.needed_clips())


def pack_result(advanced: Task, received: Task, store: Store) -> bytes:
    """Packs an advanced task with only the pictures and clips that it did not have when it was received."""
    new_frames = set(advanced.held_frames()) - set(received.held_frames())
    new_clips = set(advanced.clips()) - set(received.clips())
    return pack(advanced, store, new_frames, new_clips)


def unpack_task(archive: bytes, store: Store) -> Task:
    """Returns the task in an archive, and puts its files into the store."""
    problem = "The evaluator's file cannot be read. Run one release of WorldState on both sides."
    return unpack(archive, store, _PORTABLE_TASKS, problem)
