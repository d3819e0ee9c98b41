"""Counts the paid calls that an evaluation's tasks have yet to make."""

from collections.abc import Iterable
from contextlib import suppress

from ...backends.protocols import Monitor
from ...errors import InputError
from ...media.store import Store
from ...pipeline.loop import Backends
from ...pipeline.model_loader import ModelLoader
from ...pipeline.model_selection import Role
from ...pipeline.paid.calls import PaidCalls
from ...story.paid_calls import add_script
from ...story.script import read_script
from .camera import CameraTask
from .generation import GenerationTask

_STORY_REMARK = "Pictures of characters, props and places come on top. Each story counts its own before it paints."


def announce_paid_calls(
    tasks: Iterable[GenerationTask], loader: ModelLoader, roles: Iterable[Role], store: Store, monitor: Monitor
) -> None:
    """Tells the user how many calls the tasks will make to the hosted models among `roles`. `store` has their files."""
    paid_models = loader.backends(*(role for role in roles if loader.choice.hosted_profile(role)))
    calls = PaidCalls(paid_models.editor, paid_models.renderer)
    if not calls.has_paid_model:
        return
    remark = ""
    for task in tasks:
        if task.stage is None:
            continue
        # Such a case will fail in the run too, which reports it.
        with suppress(InputError):
            if task.is_story:
                add_script(calls, read_script(task.prompt), task.settings, paid_models)
                remark = _STORY_REMARK if paid_models.editor else ""
            elif isinstance(task, CameraTask):
                _add_camera_action(calls, task, paid_models, store)
            elif task.record is None:
                calls.add_new_shot(task.settings, paid_models)
            else:
                paid_models.cache.take_from(store, task.held_frames(), task.needed_clips())
                calls.add_shot(task.record, paid_models)
    calls.announce(monitor, remark)


def _add_camera_action(calls: PaidCalls, task: CameraTask, paid_models: Backends, store: Store) -> None:
    """Counts each clip to come. If the cache has the next one, it may have the later ones too."""
    if paid_models.renderer is None or task.stage != "render":
        return
    next_clip, *later_clips = task.clips_to_film(paid_models.renderer.canvas)
    paid_models.cache.take_from(store, task.held_frames(), task.needed_clips())
    record = task.next_record(next_clip)
    call = calls.add_shot(record, paid_models)
    for _clip in later_clips:
        calls.add_new_shot(record.settings, paid_models, is_certain=call is not None)
