"""The nodes that give a story its cast: their pictures and their voices."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from comfy_api.latest import io
from torch import Tensor

from ..errors import InputError
from ..media.images import Picture
from ..media.voices import MAX_SECONDS, MIN_SECONDS, voice_sample
from ..state.state import name_words
from .shared import sockets
from .shared.pictures import last_picture, to_sound

Cast = io.Custom("WORLDSTATE_CAST")


@dataclass(frozen=True)
class GivenCast:
    """What passes through a `cast` socket, by the names that the user typed."""

    pictures: Mapping[str, Picture] = field(default_factory=dict)
    voices: Mapping[str, np.ndarray] = field(default_factory=dict)


def _cast_so_far() -> io.Input:
    return Cast.Input("cast", optional=True, tooltip="The references and voices so far.")


class StoryReference(io.ComfyNode):
    """Adds one named picture to a story's cast."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "StoryReference",
            "Story Reference",
            "stories",
            "A picture of a character or prop that the script names. Chain one for each.",
            inputs=[
                io.Image.Input("image", tooltip="It alone, if possible."),
                io.String.Input("name", default="", tooltip="As in the script. A look may follow: 'Mara: red coat'."),
                _cast_so_far(),
            ],
            outputs=[Cast.Output("cast")],
        )

    @classmethod
    def execute(cls, image: Tensor, name: str, cast: GivenCast | None = None) -> io.NodeOutput:
        cast = cast or GivenCast()
        return io.NodeOutput(replace(cast, pictures={**cast.pictures, name: last_picture(image)}))


class StoryVoice(io.ComfyNode):
    """Adds a sample of one speaker's voice to a story's cast."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "StoryVoice",
            "Story Voice",
            "stories",
            "A sample of a speaker's voice, for the MiniMax-H3 Reference Renderer. Chain one for each.",
            inputs=[
                io.Audio.Input("audio", tooltip=f"{MIN_SECONDS} to {MAX_SECONDS} seconds of that voice alone."),
                io.String.Input("name", default="", tooltip="As in the script. 'Narrator' has the unnamed lines."),
                _cast_so_far(),
            ],
            outputs=[Cast.Output("cast")],
        )

    @classmethod
    def execute(cls, audio: Any, name: str, cast: GivenCast | None = None) -> io.NodeOutput:
        if not name_words(name):
            raise InputError("A voice has no name. Give the one that the script calls its speaker by.")
        name = name.strip()
        sample = voice_sample(to_sound(audio) or [], name)
        cast = cast or GivenCast()
        return io.NodeOutput(replace(cast, voices={**cast.voices, name: sample}))
