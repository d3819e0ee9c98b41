"""A story's saved form: its keyframes, and once it is rendered, its clips."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from ..state.checklist import Status
from ..state.values import Document, FrameHash, FrozenMap, Value

RecordName = Annotated[str, Field(pattern=r"^shot-[0-9a-f]{32}\.json$")]


class Panel(Value):
    """One shot."""

    written: str
    """Its line in the script, by which it is recognised after an edit."""
    prompt: str
    cut: bool
    seed: int
    ends_on: str = ""
    edit_instruction: str = ""
    video_prompt: str = ""
    """The end picture in words, and what the editor and the renderer are told for it."""
    keyframes: tuple[FrameHash, ...]
    """The first, any anchors, and the end."""
    pinned: bool = False
    first_references: FrozenMap[FrameHash] = Field(default_factory=dict)
    end_references: FrozenMap[FrameHash] = Field(default_factory=dict)
    """The pictures that the editor was given, by entity."""
    records: tuple[RecordName, ...]
    """One for each step from a keyframe to the next."""
    clips: tuple[FrameHash, ...] = ()
    status: Status = "unscored"
    flags: tuple[str, ...] = ()

    def held_frames(self) -> Iterator[str]:
        yield from (*self.keyframes, *self.first_references.values(), *self.end_references.values())


class Storyboard(Document):
    format: Literal["worldstate/story@1"] = "worldstate/story@1"
    title: str = ""
    width: int
    height: int
    draft: bool = False
    """Whether its keyframes are."""
    first_clip: FrameHash | None = None
    shots: tuple[Panel, ...] = ()
    notes: tuple[str, ...] = ()

    def clips(self) -> Iterator[str]:
        yield from filter(None, [self.first_clip])
        yield from (clip for shot in self.shots for clip in shot.clips)


class Cast(Document):
    format: Literal["worldstate/cast@1"] = "worldstate/cast@1"
    pictures: FrozenMap[FrameHash]
    """The user's own, by name."""

    def held_frames(self) -> Iterator[str]:
        yield from self.pictures.values()
