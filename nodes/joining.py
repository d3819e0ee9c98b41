"""The node that joins clips which were made one at a time."""

from typing import Any

from comfy_api.latest import io

from ..pipeline.joins.pair import join_pair
from ..pipeline.record import MAX_LENGTH
from .shared import folders, host, sockets, views
from .shared.pictures import copyable_file, to_video, unchanged_file


class Join(io.ComfyNode):
    """Adds a clip to the end of another."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        shared_tooltip = "How many frames at the start of next_clip repeat the end of video. After Continue it is 1."
        colour_tooltip = "Matches next_clip's colour to the frame before it. Turn it off if the light should change."
        return sockets.schema(
            "Join",
            "Join Clips",
            "",
            "Joins two clips: repeated frames are dropped, colour is matched, and sound stays in step.",
            inputs=[
                io.Video.Input("video", tooltip="The film so far. The result has its size and frame rate."),
                io.Video.Input("next_clip", tooltip="The clip to add. For more, chain another of these nodes."),
                io.Int.Input("shared_frames", default=1, min=0, max=MAX_LENGTH, tooltip=shared_tooltip),
                io.Boolean.Input("hold_colour", default=True, tooltip=colour_tooltip),
                io.Boolean.Input("cut", default=False, tooltip="next_clip is another view, and is added as it is."),
            ],
            has_intermediate_output=True,
            outputs=[io.Video.Output("video", tooltip="Both clips as one.")],
        )

    @classmethod
    def execute(cls, video: Any, next_clip: Any, shared_frames: int, hold_colour: bool, cut: bool) -> io.NodeOutput:
        cache = folders.cache()
        before = copyable_file(video, cache)
        after = unchanged_file(next_clip, cache)
        joined = join_pair(before, after, shared_frames, cut, hold_colour, cache, host.monitor())
        cache.prune_if_due()
        return io.NodeOutput(to_video(cache.clip_path(joined.clip)), ui=views.node_ui(joined.describe()))
