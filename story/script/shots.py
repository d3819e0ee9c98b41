"""The values that a script is read into, whatever its format was."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from ...agent.parse import MAX_PROMPT_LENGTH
from ...state.values import Value

MAX_SHOT_SECONDS = 120

Prompt = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_PROMPT_LENGTH)]
OptionalText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_PROMPT_LENGTH)]
ShortText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]

Entrance = Literal["", "fade", "dissolve"]
"""How a shot comes on screen, if not at once: from black, or through the shot before it."""


class SpokenLine(Value):
    """One line of dialogue."""

    text: Prompt
    speaker: ShortText = ""
    """It is empty if the script's structure does not name one. The reasoner is then asked."""
    manner: ShortText = ""
    """How it is said, such as 'whispering'."""
    off_screen: bool = False


class Quotation(Value):
    """A sentence of a shot's prose that a quotation was taken out of, as dialogue."""

    text: Prompt
    """The quoted words, which are also the `text` of one of the shot's spoken lines."""
    sentence: Prompt
    """The sentence as it was written: 'He says, "Wait."'"""
    remainder: Prompt
    """What stands for it in the shot's prompt: 'He says.'"""


class CastMember(Value):
    """A person or a prop whose look the script declares."""

    name: ShortText = Field(min_length=1)
    look: ShortText = ""


class ScriptShot(Value):
    """One shot as the script gives it."""

    prompt: Prompt
    """What is seen to happen. It has no label, length, dialogue or note in it."""
    cut: bool = False
    """Whether it starts on a new view, and not on the last frame of the shot before."""
    opening: OptionalText = ""
    """A description of the first frame of a cut."""
    seconds: float | None = Field(default=None, gt=0, le=MAX_SHOT_SECONDS)
    place: ShortText = ""
    """From a scene heading, a label or a column. Where it is empty, the reasoner reads the place from the prompt."""
    time_of_day: ShortText = ""
    flashback: bool | None = None
    """Whether the script's marks put it in a flashback. It is None where they say nothing either way."""
    camera: ShortText = ""
    """A direction that is given apart from the prompt, such as 'Wide shot. Slow push in.'"""
    dialogue: tuple[SpokenLine, ...] = ()
    quotations: tuple[Quotation, ...] = ()
    """Where spoken lines stood in the prose, so that the reasoner can tell who says them, or that they are written."""
    sound: ShortText = ""
    introduces: tuple[CastMember, ...] = ()
    """Those whose look is given in brackets after their name in this shot."""
    end_frame: bool = True
    """Whether the clip is rendered towards a painted end frame."""
    entrance: Entrance = ""
    fades_out: bool = False


class LeftOut(Value):
    """A part of the script that is not filmed."""

    line: int | None
    text: str
    reason: str


class Script(Value):
    """A list of shots, with a title and a style for all their pictures."""

    title: OptionalText = ""
    style: ShortText = ""
    music: ShortText = ""
    """For the whole film. A renderer that makes sound is told it with every clip."""
    cast: tuple[CastMember, ...] = ()
    """From a cast block."""
    shots: tuple[ScriptShot, ...]
    left_out: tuple[LeftOut, ...] = ()
    doubts: tuple[str, ...] = ()
    """Where the structure is unclear, a sentence that says how it was read and how to write it otherwise."""
