"""A story's saved form: `story.json`, with its keyframes and later its clips, and `cast.json`."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from ..state.checklist import Status
from ..state.transition import FrameContents
from ..state.values import Document, FrameHash, FrozenMap, Value
from .script.shots import Entrance, SpokenLine

RecordName = Annotated[str, Field(pattern=r"^shot-[0-9a-f]{32}\.json$")]
"""The name of a `Record`'s file in the story's folder."""


class ShotTake(Value):
    """One version of a whole shot, which the user can choose for the film."""

    number: int
    """Counted from 1 within its shot. It never changes."""
    seed: int | None
    """It is None for a clip of the user's own."""
    clips: tuple[FrameHash, ...]
    """One for each step, at the size and frame rate that the film had when it was made."""
    cut: bool
    """Whether its first frame is in the film. If not, that frame repeats the last one of the shot before."""
    records: tuple[RecordName, ...] = ()
    status: Status = "unscored"
    flags: tuple[str, ...] = ()
    in_film: bool = False
    prompt: str = ""
    draft: bool = False
    keyframes: tuple[FrameHash, ...] = ()
    """Those that it was filmed between."""
    place_picture: FrameHash | None = None
    """The picture of the place that its first frame was built on."""
    references: FrozenMap[FrameHash] = Field(default_factory=dict)
    """The pictures that its keyframes were painted from, by entity."""
    last_frame: FrameHash | None = None
    """The frame that the next shot starts on."""
    follows: FrameHash | None = None
    """The `last_frame` of the take that it was filmed after, or the clip that the film began with."""
    source: FrameHash | None = None
    """For a clip of the user's own, the file as it was given."""


class Panel(Value):
    """One shot of a storyboard."""

    written: str
    """Its prompt as the script has it."""
    identity: str = ""
    """The text by which it is recognised after the script is edited. Earlier releases saved none."""
    prompt: str
    """The prompt that was used, which a direction may have replaced."""
    cut: bool
    seed: int
    seconds: float | None = None
    """The length that the script gives it."""
    renderer: str = ""
    """The name of its own renderer, if a direction gives it one."""
    place: str = ""
    """The id of the place where it begins. That is a key of `first_references` if the place's picture was used."""
    time_of_day: str = ""
    flashback: bool = False
    camera: str = ""
    dialogue: tuple[SpokenLine, ...] = ()
    sound: str = ""
    entrance: Entrance = ""
    fades_out: bool = False
    first_contents: FrameContents = FrameContents()
    end_contents: FrameContents = FrameContents()
    ends_on: str = ""
    """The end picture in words."""
    edit_instruction: str = ""
    """What the editor is told."""
    video_prompt: str = ""
    """What the renderer is told."""
    keyframes: tuple[FrameHash, ...]
    """The first frame, any frames in between, and the end frame. A shot with no end frame has only the first.

    Until the shot is painted, these are the ones that it has so far or had in an earlier run. There may be none.
    """
    end_frame_waits: bool = False
    """Whether its end frame is painted again when it is filmed, since the frame that it starts on is not known yet."""
    pinned: bool = False
    """Whether the user approved or supplied any of its keyframes."""
    originals: FrozenMap[FrameHash] = Field(default_factory=dict)
    """For each pinned keyframe that was fitted to the storyboard's size, the picture that it was made from."""
    first_references: FrozenMap[FrameHash] = Field(default_factory=dict)
    """The pictures that the editor was given for the first frame, by entity."""
    end_references: FrozenMap[FrameHash] = Field(default_factory=dict)
    """The pictures that the editor was given for the end frame, by entity."""
    first_records: tuple[RecordName, ...] = ()
    """The painting and checking of a cut's first frame, with one record for each pass."""
    records: tuple[RecordName, ...]
    """One for each step from a keyframe to the next. There are none until the shot is painted."""
    clips: tuple[FrameHash, ...] = ()
    """One for each step, once the shot is rendered."""
    status: Status = "unscored"
    flags: tuple[str, ...] = ()
    takes: tuple[ShotTake, ...] = ()
    """Every version of it that has been filmed."""
    pending_clips: tuple[FrameHash, ...] = ()
    """The clips that have been rendered for takes that are not finished yet."""
    chosen: int | None = None
    """The number of the take that the user chose for it."""
    accepted: bool = False
    """Whether the state after it was read from that take."""
    draft: bool = False
    """Whether it was removed from a board that a draft editor made. Otherwise, see the board's own flag."""

    @property
    def is_painted(self) -> bool:
        """Whether the latest run has finished its keyframes."""
        return bool(self.records)

    @property
    def references(self) -> dict[str, str]:
        """The pictures that its keyframes were painted from, by entity."""
        return {**self.end_references, **self.first_references}

    @property
    def take_in_film(self) -> ShotTake | None:
        """The take that the folder's film has, once there is one."""
        return next((take for take in self.takes if take.in_film), None)

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of every frame that must be saved with it."""
        yield from self.keyframes
        yield from self.originals.values()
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
    removed_shots: tuple[Panel, ...] = ()
    """Filmed or approved shots that the script no longer has. One that is put back gets its takes and keyframes."""

    @property
    def is_filmed(self) -> bool:
        """Whether every shot has its clips."""
        return bool(self.shots) and all(shot.clips for shot in self.shots)

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of every frame that must be saved with it."""
        for shot in self.shots:
            yield from shot.held_frames()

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
