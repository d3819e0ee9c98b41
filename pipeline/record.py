"""The record of one shot: what was asked, every attempt, and how it ended. It is saved as `record.json`."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import Field

from ..agent.parse import MAX_FRAMES
from ..judge.checklist import DEFAULT_JUDGE_FRAMES
from ..state.checklist import Verdict
from ..state.state import State, Tail
from ..state.transition import Transition
from ..state.values import Document, FrameHash, FrozenMap, Value
from .capabilities import capabilities_of

MAX_SEED = 2**64 - 1
MAX_ATTEMPTS = 10
MAX_SIDE = 4096
MAX_LENGTH = 1001
MAX_CONTROL_STRENGTH = 2.0

Stage = Literal["edit", "check", "render", "judge", "admit"]
OnFailure = Literal["keep", "stop"]
"""What to do when every attempt fails: keep the best one and flag it, or stop with an error."""


class Settings(Value):
    """How a shot is made. A width, height or length of 0 leaves that to the renderer."""

    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    width: int = Field(default=0, ge=0, le=MAX_SIDE)
    height: int = Field(default=0, ge=0, le=MAX_SIDE)
    length: int = Field(default=0, ge=0, le=MAX_LENGTH)
    trim_to: int = Field(default=0, ge=0, le=MAX_LENGTH)
    """How many of the rendered frames are kept, from the first. 0 keeps them all."""
    future_frame: bool = True
    """Whether to paint the frame that the clip must end on, before rendering."""
    edit_attempts: int = Field(default=3, ge=1, le=MAX_ATTEMPTS)
    render_attempts: int = Field(default=2, ge=1, le=MAX_ATTEMPTS)
    on_failure: OnFailure = "keep"
    judge_frames: int = Field(default=DEFAULT_JUDGE_FRAMES, ge=1, le=MAX_FRAMES)
    hold_colour: bool = False
    control_strength: float = Field(default=1.0, ge=0, le=MAX_CONTROL_STRENGTH)
    """How closely a renderer that takes control follows the depth of the 3D scene. At 0 it is given none."""

    def seed_for(self, attempt: int) -> int:
        """Returns the seed of an attempt, counted from 0."""
        return (self.seed + attempt) % (MAX_SEED + 1)


def _verdict_merit(verdict: Verdict | None) -> tuple[int, float]:
    if verdict is None:
        return 0, 0.0
    return verdict.merit


class Still(Value):
    """One attempt at the future frame."""

    frame: FrameHash
    seed: int
    draft: bool = False
    fault: str = ""
    """What is wrong with it, going by a comparison with the boundary frame."""
    remedy: str = ""
    """What to tell the editor so as to avoid that fault."""
    instruction: str = ""
    """The instruction as it was sent to the editor."""
    verdict: Verdict | None = None
    rewrite: str = ""
    """The VLM's new description of the right picture, for the attempt after this failed one."""
    rewrite_problem: str = ""
    """Why the VLM's description could not be used, if it was asked for one."""

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of every frame that must be saved with it."""
        yield from super().held_frames()
        yield self.frame

    @property
    def failures(self) -> list[str]:
        """Its fault, or else the questions that it failed."""
        if self.fault:
            return [self.fault]
        if self.verdict:
            return self.verdict.failures
        return []

    @property
    def merit(self) -> tuple[bool, bool, tuple[int, float]]:
        """A sort key by which the best attempt is the greatest."""
        return not self.failures, not self.fault, _verdict_merit(self.verdict)


class Seam(Value):
    """How well a clip joins what came before it. Colour is in 8-bit levels; the `_left` figures are once corrected."""

    step: float
    """The difference between the frame that the clip was to start on and its real first frame."""
    step_left: float | None = None
    drift: float | None = None
    """How far its last frame's colour is from the scene's first. None where the two cannot be compared."""
    drift_left: float | None = None
    meant: bool = False
    """Whether the shot asks for a change of colour, which is then kept."""
    motion: float | None = None
    """The jump in motion, from 0 if it runs on to 1 if it stops. None if no frames before the clip are known."""

    def uncorrected(self) -> "Seam":
        """Returns the figures for a clip whose colour is measured, but left as it is."""
        return self.but(step_left=None, drift_left=None)


class Take(Value):
    """One attempt at the clip."""

    clip: FrameHash
    last_frame: FrameHash
    """The frame that the next shot starts from. It is lossless, and free of draft marks."""
    seed: int
    width: int
    height: int
    length: int
    fps: float
    draft: bool = False
    cuts: tuple[int, ...] = ()
    """The frames at which it jumps to another view."""
    seam: Seam | None = None
    lead_in: int = 1
    """How many frames of the clip before it the renderer was given."""
    tail: Tail | None = None
    prompt: str = ""
    """The prompt as it was sent to the renderer."""
    verdict: Verdict | None = None

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of every frame that must be saved with it."""
        yield from super().held_frames()
        yield self.last_frame

    @property
    def failures(self) -> list[str]:
        """The questions that it failed."""
        return self.verdict.failures if self.verdict else []

    @property
    def merit(self) -> tuple[bool, tuple[int, float]]:
        """A sort key by which the best attempt is the greatest."""
        return not self.failures, _verdict_merit(self.verdict)


class Record(Document):
    """One shot at any point of the loop. What it holds so far decides its next stage."""

    format: Literal["worldstate/record@1"] = "worldstate/record@1"
    transition: Transition
    settings: Settings = Settings()
    models: FrozenMap[str] = Field(default_factory=dict)
    """The name of each model that was used, by its role."""
    stills: tuple[Still, ...] = ()
    takes: tuple[Take, ...] = ()
    state: State | None = None
    """The next state, once a take is admitted."""

    def clips(self) -> Iterator[str]:
        """Yields the hash of every take's clip, and of every tail and voice."""
        for take in self.takes:
            yield take.clip
        yield from self.held_clips()

    @property
    def still(self) -> Still:
        """The best still so far. There must be one."""
        return max(self.stills, key=lambda still: still.merit)

    @property
    def take(self) -> Take:
        """The best take so far. There must be one."""
        return max(self.takes, key=lambda take: take.merit)

    @property
    def verdict(self) -> Verdict | None:
        """The verdict on the best take, once there is one."""
        return self.take.verdict if self.takes else None

    @property
    def end_frame(self) -> str:
        """The hash of the future frame or, without one, of the frame that the clip ended on."""
        return self.still.frame if self.stills else self.take.last_frame

    @property
    def prompts(self) -> dict[str, str]:
        """The end picture in words, and what the editor and the renderer were told for their best attempts."""
        sent_instruction = self.still.instruction if self.stills else ""
        sent_prompt = self.take.prompt if self.takes else ""
        return {
            "ends_on": self.transition.ends_on,
            "edit_instruction": sent_instruction or self.transition.edit_instruction,
            "video_prompt": sent_prompt or self.transition.video_prompt,
        }

    @property
    def draft(self) -> bool:
        """Whether a draft back end made any of its attempts."""
        return any(still.draft for still in self.stills) or any(take.draft for take in self.takes)

    @property
    def flags(self) -> list[str]:
        """What is wrong with the best still and the best take, a sentence for each."""
        flags = []
        if self.stills and self.still.failures:
            picture = "first frame" if self.transition.opens_scene else "future frame"
            flags.append(f"The {picture} failed: {' '.join(self.still.failures)}")
        if self.takes and self.take.failures:
            flags.append(f"The clip failed: {' '.join(self.take.failures)}")
        return flags

    def describe(self) -> str:
        """Returns the flags and the verdict as text. Until a take is judged, the verdict is the still's."""
        verdict = self.verdict
        if verdict is None and self.stills:
            verdict = self.still.verdict
        verdict_text = verdict.describe() if verdict else "Not judged yet."
        return "\n".join([*self.flags, verdict_text])

    @property
    def stopped(self) -> bool:
        """Whether the shot has ended without a take being admitted."""
        return self.state is None and self.next_stage is None

    @property
    def next_stage(self) -> Stage | None:
        """The stage to do next. It is None when the shot is admitted, or has failed and the settings say to stop."""
        if self.state is not None:
            return None
        stops_on_failure = self.settings.on_failure == "stop"

        if self.settings.future_frame:
            if _needs_attempt(self.stills, self.settings.edit_attempts):
                return "edit"
            if self.stills[-1].verdict is None:
                return "check"
            if self.stills[-1].failures and stops_on_failure:
                return None

        if _needs_attempt(self.takes, self.settings.render_attempts):
            return "render"
        if self.takes[-1].verdict is None:
            return "judge"
        if self.takes[-1].failures and stops_on_failure:
            return None
        return "admit"


def _needs_attempt(attempts: Sequence[Still | Take], limit: int) -> bool:
    """Returns whether there is no attempt yet, or the latest one failed and another could do better."""
    if not attempts:
        return True
    latest = attempts[-1]
    return bool(latest.failures) and len(attempts) < limit and capabilities_of(latest).can_retry
