"""A story's saved form: `story.json`, with its keyframes and later its clips, and `cast.json`."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from ..state.checklist import Status
from ..state.values import Document, FrameHash, FrozenMap, Value

RecordName = Annotated[str, Field(pattern=r"^shot-[0-9a-f]{32}\.json$")]
"""The name of a `Record`'s file in the story's folder."""


class Panel(Value):
    """One shot of a storyboard."""

    written: str
    """Its line in the script, by which it is recognised after the script is edited."""
    prompt: str
    """The prompt that was used, which a direction may have replaced."""
    cut: bool
    seed: int
    ends_on: str = ""
    """The end picture in words."""
    edit_instruction: str = ""
    """What the editor is told."""
    video_prompt: str = ""
    """What the renderer is told."""
    keyframes: tuple[FrameHash, ...]
    """The first frame, any frames in between, and the end frame."""
    pinned: bool = False
    """Whether the user approved or supplied any of its keyframes."""
    first_references: FrozenMap[FrameHash] = Field(default_factory=dict)
    """The pictures that the editor was given for the first frame, by entity."""
    end_references: FrozenMap[FrameHash] = Field(default_factory=dict)
    """The pictures that the editor was given for the end frame, by entity."""
    records: tuple[RecordName, ...]
    """One for each step from a keyframe to the next."""
    clips: tuple[FrameHash, ...] = ()
    """One for each step, once the shot is rendered."""
    status: Status = "unscored"
    flags: tuple[str, ...] = ()

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of every frame that must be saved with it."""
        yield from self.keyframes
        yield from self.first_references.values()
        yield from self.end_references.values()


class Storyboard(Document):
    """A whole story, with a panel for each shot."""

    format: Literal["worldstate/story@1"] = "worldstate/story@1"
    title: str = ""
    width: int
    height: int
    """The size of the keyframes."""
    draft: bool = False
    """Whether a draft editor made the keyframes."""
    first_clip: FrameHash | None = None
    """A clip of the user's own that the film begins with."""
    shots: tuple[Panel, ...] = ()
    notes: tuple[str, ...] = ()

    def clips(self) -> Iterator[str]:
        """Yields the hash of every clip of the film, in order."""
        if self.first_clip:
            yield self.first_clip
        for shot in self.shots:
            yield from shot.clips


class Cast(Document):
    """The user's own pictures of characters and props."""

    format: Literal["worldstate/cast@1"] = "worldstate/cast@1"
    pictures: FrozenMap[FrameHash]
    """By name, or by 'name: look'."""

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of every picture."""
        yield from self.pictures.values()
