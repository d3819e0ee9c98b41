"""The evaluator's nodes: two that make a user's workflow a method, and one that performs a stage of a task.

The evaluator uploads each task as an archive, writes the archive's name into these nodes' `case` input, and downloads
the archive that they write in return.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import folder_paths
from comfy_api.latest import io, ui
from torch import Tensor

from ..backends.vlm.request_count import RequestCounter
from ..batch import external_methods
from ..batch.tasks.generation import GenerationTask, HistoryClip
from ..batch.tasks.task import Task, versions
from ..batch.workers.archive import pack_result, unpack_task
from ..batch.workers.comfy_client import UPLOAD_FOLDER
from ..batch.workers.server_errors import type_name
from ..batch.workers.server_worker import ARCHIVE_OUTPUT, FAILURE_OUTPUT, REQUESTS_OUTPUT
from ..errors import InputError, ModelError
from ..media import sample
from ..media.files import atomic_write, path_inside
from ..pipeline.loop import Backends
from .shared import folders, host, sockets
from .shared.pictures import last_picture, store_video, to_images, to_video

_HISTORY_OUTPUTS = 3


def _case_input() -> io.Input:
    return io.String.Input("case", default="", tooltip="Leave this empty: the evaluator fills it in.")


def _archive_path(name: str) -> Path:
    return path_inside(Path(folder_paths.get_temp_directory()) / UPLOAD_FOLDER, name)


def _receive_task(case: str) -> Task:
    path = _archive_path(case)
    if not path.is_file():
        raise InputError(f"The evaluator has sent no '{case}'. To try the workflow here, empty the 'case' field.")
    return unpack_task(path.read_bytes(), folders.cache())


def _receive_generation_task(case: str) -> GenerationTask:
    task = _receive_task(case)
    if not isinstance(task, GenerationTask):
        raise InputError(f"'{case}' is not a case to generate.")
    return task


def _sample_task() -> GenerationTask:
    """Returns a task that continues the sample clip, with which a workflow can be tried in the editor."""
    clip = folders.cache().put_clip(sample.sample_clip(), sample.FPS)[0]
    history = HistoryClip(clip=clip, prompt=sample.HISTORY)
    return GenerationTask(planner="prompt", prompt=sample.PROMPT, history=(history,))


def _send_back(advanced: Task, received: Task, case: str) -> dict[str, Any]:
    """Writes the advanced task's archive, and returns the output that tells the evaluator where it is."""
    path = _archive_path(f"done-{Path(case).name}")
    with atomic_write(path) as scratch:
        scratch.write_bytes(pack_result(advanced, received, folders.cache()))
    file = {"filename": path.name, "subfolder": UPLOAD_FOLDER, "type": "temp"}
    return {ARCHIVE_OUTPUT: [file]}


def _requests_output(counter: RequestCounter) -> dict[str, Any]:
    return {REQUESTS_OUTPUT: [{role: count.model_dump() for role, count in counter.by_role.items()}]}


class _CaseNode(io.ComfyNode):
    @classmethod
    def fingerprint_inputs(cls, case: str = "", **inputs: Any) -> str | float:
        """Makes the node run for every case, by returning NaN, which never equals the last fingerprint.

        All cases arrive under one name, which keeps the server's disk from filling.
        """
        return float("nan") if case else ""


class CaseInput(_CaseNode):
    """Gives a user's workflow the prompt, first frame, seed and history of one case."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        later_video_tooltip = "Empty where the case has no such clip, so wire it to an optional input."
        later_videos = [
            io.Video.Output(f"video_{number}", tooltip=later_video_tooltip) for number in range(2, _HISTORY_OUTPUTS + 1)
        ]
        return sockets.schema(
            "CaseInput",
            "Case Input",
            "evaluate",
            "One benchmark case's inputs, for 'worldstate bench run'. In the editor it gives the sample clip.",
            inputs=[_case_input()],
            outputs=[
                io.String.Output("prompt"),
                io.Image.Output("first_frame", tooltip="The history's last frame, or a twin's first frame."),
                io.Int.Output("seed"),
                io.String.Output("history_prompt", tooltip="One line for each clip."),
                io.Video.Output("video", tooltip="The first history clip. Twins have none."),
                *later_videos,
                io.String.Output("camera_command", tooltip="Such as left_then_right_25s. Most cases have none."),
                io.String.Output("caption", tooltip="For a camera action, the prompt without the camera's move."),
                sockets.Transition.Output("transition", tooltip="A camera action's path, for Render Scene."),
            ],
        )

    @classmethod
    def execute(cls, case: str) -> io.NodeOutput:
        task = _receive_generation_task(case) if case else _sample_task()
        inputs = external_methods.CaseInput.of(task, folders.cache())
        clip_count = len(inputs.history)
        if clip_count > _HISTORY_OUTPUTS:
            raise InputError(f"This case has {clip_count} history clips, and the node gives {_HISTORY_OUTPUTS}.")
        first_frame = to_images([inputs.first_frame]) if inputs.first_frame else None
        prompt_lines = [" ".join(prompt.split()) for prompt in inputs.history_prompts]
        videos = [to_video(path) for path in inputs.history]
        unused_outputs = [None] * (_HISTORY_OUTPUTS - clip_count)
        history = ("\n".join(prompt_lines), *videos, *unused_outputs)
        camera = (inputs.camera.name, inputs.caption, task.plan(folders.cache())) if inputs.camera else ("", "", None)
        return io.NodeOutput(inputs.prompt, first_frame, inputs.seed, *history, *camera)


class CaseResult(_CaseNode):
    """Takes the clip that a user's workflow made, and hands it back to the evaluator."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "CaseResult",
            "Case Result",
            "evaluate",
            "Hands a case's clip back to 'worldstate bench run'.",
            inputs=[
                io.Video.Input("video", tooltip="The continuation alone, without the history."),
                _case_input(),
                io.Image.Input("end_frame", optional=True, tooltip="A future frame, for the report."),
            ],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, video: Any, case: str, end_frame: Tensor | None = None) -> io.NodeOutput:
        cache = folders.cache()
        clip, _ = store_video(video, cache)
        if not case:
            return io.NodeOutput(ui=ui.PreviewText("It works. Export it (API), and give the file to --method."))
        received = _receive_generation_task(case)
        end_frame_hash = None if end_frame is None else cache.put(last_picture(end_frame))
        finished = received.but(delivered=clip, end_frame=end_frame_hash).with_versions(versions())
        return io.NodeOutput(ui=_send_back(finished, received, case))


class BenchStage(_CaseNode):
    """Performs the next stage of the evaluator's task, with the models that are wired to it."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "BenchStage",
            "Evaluator Stage",
            "evaluate",
            "Performs one stage of one case. 'worldstate bench run' sends graphs with it; you need not add it.",
            inputs=[
                _case_input(),
                sockets.vlm(optional=True),
                sockets.Editor.Input("editor", optional=True, tooltip="For the edit stage."),
                sockets.Renderer.Input("renderer", optional=True, tooltip="For the render stage."),
                sockets.reasoner(),
            ],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, case: str, **models: Any) -> io.NodeOutput:
        cache = folders.cache()
        received = _receive_task(case)
        counter = RequestCounter()
        monitor = replace(host.monitor(), count_request=counter.add)
        try:
            advanced = received.perform(Backends(cache, **models), monitor)
        except ModelError as error:
            if not counter.by_role:
                raise
            # A node that raises has no output, and the requests that it made would go uncounted.
            failure = [str(error), type_name(type(error))]
            return io.NodeOutput(ui={FAILURE_OUTPUT: failure, **_requests_output(counter)})
        cache.prune_if_due()
        return io.NodeOutput(ui={**_send_back(advanced, received, case), **_requests_output(counter)})
