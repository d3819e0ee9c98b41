"""Nodes that let any other model's nodes stand in for a stage, and a clip to try things on."""

from typing import Any

from comfy_api.latest import io
from torch import Tensor

from ..media import sample
from ..pipeline.stages import layout_frame
from ..state.transition import Transition
from .shared import folders, sockets
from .shared.pictures import last_picture, to_images, to_pictures, to_sound, to_video

_SLOTS = 3


class Unpack(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        limit = "How many references your editor takes. The instruction mentions only those."
        return sockets.schema(
            "Unpack",
            "Unpack Transition",
            "exchange",
            "A transition as plain strings and images.",
            inputs=[sockets.transition(), io.Int.Input("max_references", default=2, min=0, max=_SLOTS, tooltip=limit)],
            outputs=[
                io.Image.Output("first_frame", tooltip="The true last frame so far; Picture 1 in the instruction."),
                io.String.Output("video_prompt"),
                io.String.Output("edit_instruction"),
                *(
                    io.Image.Output(f"reference_{n}", tooltip="Empty when not needed, so wire it to an optional input.")
                    for n in range(1, _SLOTS + 1)
                ),
            ],
        )

    @classmethod
    def execute(cls, transition: Transition, max_references: int) -> io.NodeOutput:
        cache = folders.cache()
        instruction, keys = transition.edit_brief(max_references, layout_frame(cache, transition))
        references = [to_images([cache.get(key)]) for key in keys] + [None] * (_SLOTS - len(keys))
        first = to_images([transition.before.boundary(cache)])
        return io.NodeOutput(first, transition.video_prompt, instruction, *references)


class Repack(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Repack",
            "Repack Video",
            "exchange",
            "Another model's frames as a video on disk and a lossless last frame, for Checklist Judge and Admit.",
            inputs=[
                io.Image.Input("images", tooltip="The decoded frames; from a video, use Get Video Components."),
                io.Float.Input("fps", default=16.0, min=1.0, max=120.0, tooltip="Frames a second."),
                io.Audio.Input("audio", optional=True, tooltip="The clip's sound."),
            ],
            outputs=[io.Video.Output("video"), io.Image.Output("last_frame")],
        )

    @classmethod
    def execute(cls, images: Tensor, fps: float, audio: Any = None) -> io.NodeOutput:
        last, (clip, _) = (
            last_picture(images),
            folders.cache().put_clip(to_pictures(images), fps, sound=to_sound(audio)),
        )
        return io.NodeOutput(to_video(folders.cache().clip_path(clip)), to_images([last]))


class SampleClip(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "SampleClip",
            "Sample Clip",
            "exchange",
            f"A drawn clip to try things on; put Load Video in its place for your own. {sample.HISTORY}",
            outputs=[io.Video.Output("video")],
        )

    @classmethod
    def execute(cls) -> io.NodeOutput:
        clip, _ = folders.cache().put_clip(sample.sample_clip(), sample.FPS)
        return io.NodeOutput(to_video(folders.cache().clip_path(clip)))
