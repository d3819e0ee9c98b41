"""The evaluator's nodes: two that make a workflow a method, and one that performs a stage for it."""

from pathlib import Path
from typing import Any

import folder_paths
from comfy_api.latest import io, ui
from torch import Tensor

from ..batch import external_methods as outside
from ..batch.tasks.generation import GenerationTask, HistoryClip
from ..batch.tasks.task import Task, versions
from ..batch.workers.archive import pack, unpack
from ..batch.workers.comfy_client import FOLDER
from ..errors import InputError
from ..media import sample
from ..media.files import inside, replacing
from ..pipeline.loop import Backends
from .shared import folders, host, sockets
from .shared.pictures import last_picture, store_video, to_images, to_video

_CLIPS = 3


def _case() -> io.Input:
    return io.String.Input("case", default="", tooltip="Leave this empty: the evaluator fills it in.")


def _path(case: str) -> Path:
    return inside(Path(folder_paths.get_temp_directory()) / FOLDER, case)


def _received(case: str) -> Task:
    if not _path(case).is_file():
        raise InputError(f"The evaluator has sent no '{case}'. To try the workflow here, empty the 'case' field.")
    return unpack(_path(case).read_bytes(), folders.cache())


def _job(case: str) -> GenerationTask:
    if not case:
        history = HistoryClip(clip=folders.cache().put_clip(sample.sample_clip(), sample.FPS)[0], prompt=sample.HISTORY)
        return GenerationTask(planner="prompt", prompt=sample.PROMPT, history=(history,))
    if not isinstance(job := _received(case), GenerationTask):
        raise InputError(f"'{case}' is not a case to generate.")
    return job


def _returned(done: Task, received: Task, case: str) -> io.NodeOutput:
    path = _path(f"done-{Path(case).name}")
    with replacing(path) as scratch:
        scratch.write_bytes(pack(done, folders.cache(), since=received))
    return io.NodeOutput(ui={"parcel": [{"filename": path.name, "subfolder": FOLDER, "type": "temp"}]})


class _CaseNode(io.ComfyNode):
    @classmethod
    def fingerprint_inputs(cls, case: str = "", **inputs: Any) -> str | float:
        """Every case arrives under one name, which keeps the server's disk from filling."""
        return float("nan") if case else ""


class CaseInput(_CaseNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        absent = "Empty where the case has no such clip, so wire it to an optional input."
        return sockets.schema(
            "CaseInput",
            "Case Input",
            "evaluate",
            "One benchmark case's inputs, for 'worldstate bench run'. In the editor it gives the sample clip.",
            inputs=[_case()],
            outputs=[
                io.String.Output("prompt"),
                io.Image.Output("first_frame", tooltip="The history's last frame, or a twin's first frame."),
                io.Int.Output("seed"),
                io.String.Output("history_prompt", tooltip="One line for each clip."),
                io.Video.Output("video", tooltip="The first history clip. Twins have none."),
                *(io.Video.Output(f"video_{number}", tooltip=absent) for number in range(2, _CLIPS + 1)),
            ],
        )

    @classmethod
    def execute(cls, case: str) -> io.NodeOutput:
        given = outside.CaseInput.of(_job(case), folders.cache())
        if len(given.history) > _CLIPS:
            raise InputError(f"This case has {len(given.history)} history clips, and the node gives {_CLIPS}.")
        videos = [*map(to_video, given.history), *[None] * (_CLIPS - len(given.history))]
        prompts = "\n".join(" ".join(prompt.split()) for prompt in given.history_prompts)
        return io.NodeOutput(
            given.prompt, given.first_frame and to_images([given.first_frame]), given.seed, prompts, *videos
        )


class CaseResult(_CaseNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "CaseResult",
            "Case Result",
            "evaluate",
            "Hands a case's clip back to 'worldstate bench run'.",
            inputs=[
                io.Video.Input("video", tooltip="The continuation alone, without the history."),
                _case(),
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
        job, still = _job(case), None if end_frame is None else cache.put(last_picture(end_frame))
        return _returned(job.but(delivered=clip, end_frame=still).ran_on(versions()), job, case)


class BenchStage(_CaseNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "BenchStage",
            "Evaluator Stage",
            "evaluate",
            "Performs one stage of one case. 'worldstate bench run' sends graphs with it; you need not add it.",
            inputs=[
                _case(),
                sockets.vlm(optional=True),
                sockets.Editor.Input("editor", optional=True, tooltip="For the edit stage."),
                sockets.Renderer.Input("renderer", optional=True, tooltip="For the render stage."),
                sockets.reasoner(),
            ],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, case: str, **models: Any) -> io.NodeOutput:
        task = _received(case)
        done = task.perform(Backends(folders.cache(), **models), host.monitor())
        folders.cache().prune_now_and_then()
        return _returned(done, task, case)
