"""Runs frames through a chain of FFmpeg's filters, written as on its command line."""

import gc
from collections.abc import Sequence
from typing import Any

import av
from av.filter import Graph

EXACT_SCALING = "flags=bilinear+full_chroma_int+full_chroma_inp+accurate_rnd"
"""The scale filter's flags for converting between RGB and YUV. Without them, each pass darkens by a level."""


def free_finished_chains() -> None:
    """Frees the chains that have lately finished. PyAV's graphs are in reference cycles, and hold large buffers.

    Call it between clips. A chain that is still in use then is freed only by Python's rare full collection.
    """
    gc.collect(1)


class FilterChain:
    """Filters for frames that all have the same format as `example`."""

    def __init__(self, example: av.VideoFrame | av.AudioFrame, filters: Sequence[str]) -> None:
        if isinstance(example, av.VideoFrame):
            source = (
                f"buffer=video_size={example.width}x{example.height}:pix_fmt={example.format.name}:time_base=1/1"
                f":colorspace={example.colorspace}:range={example.color_range}"
            )
            sink = "buffersink"
        else:
            source = (
                f"abuffer=sample_rate={example.sample_rate}:sample_fmt={example.format.name}"
                f":channel_layout={example.layout.name}"
            )
            sink = "abuffersink"
        self._graph = Graph()
        nodes = [self._graph.add(*text.split("=", 1)) for text in (source, *filters, sink)]
        self._graph.link_nodes(*nodes).configure()

    def run(self, frame: av.VideoFrame | av.AudioFrame | None) -> list[Any]:
        """Takes a frame, and returns the frames that are ready. None ends the stream, and returns the rest."""
        self._graph.push(frame)
        ready = []
        while True:
            try:
                ready.append(self._graph.pull())
            except (av.BlockingIOError, av.EOFError):
                return ready
