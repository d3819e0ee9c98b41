"""The Memory Score node, which scores how well a video remembers what it has shown."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, get_args

from comfy_api.latest import io, ui
from torch import Tensor

from ..backends.features import FeatureModels, parse_model_overrides
from ..backends.protocols import VLM, Reasoner
from ..media.files import path_inside
from ..media.images import Picture
from ..memory.dimensions import select_dimensions
from ..memory.footage import VideoContext
from ..memory.geometry import PoseConvention
from ..memory.scoring import MemoryJudge, ScoreRequest, score_video
from ..scene.camera_commands import CAMERA_COMMANDS
from ..state.transition import Transition
from .shared import folders, host, sockets, views
from .shared.pictures import all_frames, is_draft, to_images, video_seconds


class MemoryScore(io.ComfyNode):
    """Scores a video, and shows the scores as text and as a plot."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        """Declares the node's inputs and outputs."""
        dimensions_tooltip = (
            "With commas: human, object, environment, causal, story, or single dimensions. Empty for all."
        )
        return sockets.schema(
            "MemoryScore",
            "Memory Score",
            "evaluate",
            "Scores what a long video remembers, and plots where it drifts. Its small models are fetched on first use.",
            inputs=[
                io.Video.Input("video", tooltip="Any video."),
                io.String.Input("dimensions", default="environment, story", tooltip=dimensions_tooltip),
                io.String.Input("prompts", default="", multiline=True, tooltip="One line for each equal segment."),
                io.String.Input("subject", default="", tooltip="The object that leaves and comes back."),
                io.Combo.Input("camera", options=["unknown", *CAMERA_COMMANDS], tooltip="What it was told to do."),
                io.String.Input("geometry", default="", tooltip="Depth Anything 3's results.npz, in the input folder."),
                io.Combo.Input(
                    "poses", options=list(get_args(PoseConvention)), tooltip="What that file's extrinsics are."
                ),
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
        dimensions: str,
        prompts: str,
        subject: str,
        camera: str,
        geometry: str,
        poses: PoseConvention,
        models: str,
        vlm: VLM | None = None,
        transition: Transition | None = None,
        masks: Tensor | None = None,
        reasoner: Reasoner | None = None,
    ) -> io.NodeOutput:
        """Scores the video, and returns the plot and the scores' JSON."""
        dimension_names = select_dimensions(dimensions.replace(",", " ").split())
        captions = [line for line in prompts.splitlines() if line.strip()]
        geometry_file = None
        if geometry.strip():
            geometry_file = path_inside(folders.user_folder("input"), geometry.strip())
        request = ScoreRequest(
            video=_ComfyVideo(video),
            dimensions=dimension_names,
            context=VideoContext(captions=captions, subject=subject.strip(), camera=camera),
            geometry_file=geometry_file,
            poses=poses,
            staging=transition.staging if transition else None,
            subject_masks=None if masks is None else masks.cpu().numpy(),
        )
        monitor = host.monitor()
        features = FeatureModels(parse_model_overrides(models.split(","), folders=False), monitor)
        judge = MemoryJudge(vlm, reasoner, folders.cache()) if vlm else None
        report = score_video(request, features, monitor, open_judge=lambda: judge)

        picture = report.plot()
        plot = to_images([picture])
        plot_view = views.picture_view("Each score over time", picture)
        previews = ui.PreviewImage(plot, cls=cls).as_dict() | views.node_ui(report.describe(), plot_view)
        return io.NodeOutput(plot, report.score.model_dump_json(), ui=previews)


@dataclass(frozen=True)
class _ComfyVideo:
    """Presents ComfyUI's VIDEO value as the `Video` that `score_video` reads."""

    video: Any

    def frames(self) -> Iterable[Picture]:
        return all_frames(self.video)

    def seconds(self) -> float:
        return video_seconds(self.video)

    def is_draft(self) -> bool:
        return is_draft(self.video)
