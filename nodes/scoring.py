"""The Memory Score node."""

from typing import Any, get_args

from comfy_api.latest import io, ui
from torch import Tensor

from ..backends.features import Features, read_swaps
from ..backends.protocols import VLM, Reasoner
from ..media.files import inside
from ..memory.footage import CAMERA_ACTIONS, VideoContext, frame_count, read_footage
from ..memory.geometry import Poses, read_geometry, scene_geometry
from ..memory.plot import plot
from ..memory.score import DRAFT, chosen, score_video
from ..state.transition import Transition
from .shared import folders, host, sockets
from .shared.pictures import all_frames, is_draft, to_images


class MemoryScore(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        groups = "With commas: human, object, environment, causal, story, or single dimensions. Empty for all."
        return sockets.schema(
            "MemoryScore",
            "Memory Score",
            "evaluate",
            "Scores what a long video remembers, and plots where it drifts. Its small models are fetched on first use.",
            inputs=[
                io.Video.Input("video", tooltip="Any video."),
                io.String.Input("dimensions", default="environment, story", tooltip=groups),
                io.String.Input("prompts", default="", multiline=True, tooltip="One line for each equal segment."),
                io.String.Input("subject", default="", tooltip="The object that leaves and comes back."),
                io.Combo.Input("camera", options=["unknown", *CAMERA_ACTIONS], tooltip="What it was told to do."),
                io.String.Input("geometry", default="", tooltip="Depth Anything 3's results.npz, in the input folder."),
                io.Combo.Input("poses", options=list(get_args(Poses)), tooltip="What that file's extrinsics are."),
                io.String.Input("models", default="", tooltip="Others from the catalogue, as in features=dinov2-base."),
                sockets.vlm(optional=True),
                sockets.Transition.Input("transition", optional=True, tooltip="Its 3D scene gives depth and poses."),
                io.Mask.Input("masks", optional=True, tooltip="Of the subject, spread evenly over the video."),
                sockets.reasoner(),
            ],
            outputs=[io.Image.Output("plot"), io.String.Output("json")],
            is_output_node=True,
        )

    @classmethod
    def execute(
        cls,
        video: Any,
        vlm: VLM | None = None,
        transition: Transition | None = None,
        masks: Tensor | None = None,
        reasoner: Reasoner | None = None,
        **typed: Any,
    ) -> io.NodeOutput:
        names, monitor = chosen(typed["dimensions"].replace(",", " ").split()), host.monitor()
        captions = [line for line in typed["prompts"].splitlines() if line.strip()]
        brief = VideoContext(captions=captions, subject=typed["subject"].strip(), camera=typed["camera"])
        file, count = typed["geometry"].strip(), frame_count(brief)
        geometry = read_geometry(inside(folders.user_folder("input"), file), typed["poses"], count) if file else None
        features = Features(read_swaps(typed["models"].split(","), folders=False), monitor)
        footage = read_footage(lambda: all_frames(video), brief, features, geometry)
        if geometry is None and transition and transition.staging:
            footage.geometry = scene_geometry(
                transition.staging, footage.frames[0].size, footage.times.tolist(), brief.subject
            )
            footage.masks = footage.geometry.masks
        if masks is not None:
            footage.masks = [masks[round(time * (len(masks) - 1))].cpu().numpy() > 0.5 for time in footage.times]
        found = score_video(footage, names, vlm, folders.cache(), monitor, reasoner)
        picture = to_images([plot(found.scores, float(video.get_duration()))])
        text = "\n".join([DRAFT] * is_draft(video) + [found.describe()])
        shown = ui.PreviewImage(picture, cls=cls).as_dict() | ui.PreviewText(text).as_dict()
        return io.NodeOutput(picture, found.model_dump_json(), ui=shown)
