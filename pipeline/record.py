"""The record of one shot: what was asked, every attempt, and how it ended."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from ..agent.parse import MAX_FRAMES
from ..judge.checklist import FRAMES
from ..state.checklist import Verdict
from ..state.state import State
from ..state.transition import Transition
from ..state.values import Document, FrameHash, FrozenMap, Value

MAX_SEED = 2**64 - 1
MAX_ATTEMPTS = 10
MAX_SIDE = 4096
MAX_LENGTH = 1001

Stage = Literal["edit", "check", "render", "judge", "admit"]
OnFailure = Literal["keep", "stop"]


class Settings(Value):
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    width: int = Field(default=0, ge=0, le=MAX_SIDE)
    height: int = Field(default=0, ge=0, le=MAX_SIDE)
    length: int = Field(default=0, ge=0, le=MAX_LENGTH)
    """For all three, 0 leaves it to the model."""
    future_frame: bool = True
    edit_attempts: int = Field(default=3, ge=1, le=MAX_ATTEMPTS)
    render_attempts: int = Field(default=2, ge=1, le=MAX_ATTEMPTS)
    on_failure: OnFailure = "keep"
    judge_frames: int = Field(default=FRAMES, ge=1, le=MAX_FRAMES)
    hold_colour: bool = False

    def seed_for(self, attempt: int) -> int:
        return (self.seed + attempt) % (MAX_SEED + 1)


class Still(Value):
    """One attempt at the future frame."""

    frame: FrameHash
    seed: int
    draft: bool = False
    fault: str = ""
    """What comparing it with the boundary frame found."""
    remedy: str = ""
    """What to tell the editor so as to avoid that fault."""
    instruction: str = ""
    """As it was sent."""
    verdict: Verdict | None = None

    def held_frames(self) -> Iterator[str]:
        yield from super().held_frames()
        yield self.frame

    @property
    def failures(self) -> list[str]:
        return [self.fault] if self.fault else self.verdict.failures if self.verdict else []

    @property
    def merit(self) -> tuple[bool, bool, tuple[int, float]]:
        return not self.failures, not self.fault, self.verdict.merit if self.verdict else (0, 0.0)


class Seam(Value):
    """In 8-bit levels, as rendered and as left after correction."""

    step: float
    """From the frame that the clip was to start on, to its first."""
    step_left: float | None = None
    drift: float | None = None
    """Of its last frame's colour from the scene's first. None where the two cannot be compared."""
    drift_left: float | None = None
    meant: bool = False
    """Whether the shot asks for a change of colour, which is then kept."""


class Take(Value):
    """One attempt at the clip."""

    clip: FrameHash
    last_frame: FrameHash
    """Lossless, and free of draft marks."""
    seed: int
    width: int
    height: int
    length: int
    fps: float
    draft: bool = False
    cuts: tuple[int, ...] = ()
    """The frames at which it jumps to another view."""
    seam: Seam | None = None
    prompt: str = ""
    """As it was sent."""
    verdict: Verdict | None = None

    def held_frames(self) -> Iterator[str]:
        yield from super().held_frames()
        yield self.last_frame

    @property
    def failures(self) -> list[str]:
        return self.verdict.failures if self.verdict else []

    @property
    def merit(self) -> tuple[bool, tuple[int, float]]:
        return not self.failures, self.verdict.merit if self.verdict else (0, 0.0)


class Record(Document):
    format: Literal["worldstate/record@1"] = "worldstate/record@1"
    transition: Transition
    settings: Settings = Settings()
    models: FrozenMap[str] = Field(default_factory=dict)
    stills: tuple[Still, ...] = ()
    takes: tuple[Take, ...] = ()
    state: State | None = None
    """The next state, once a take is admitted."""

    def clips(self) -> Iterator[str]:
        return (take.clip for take in self.takes)

    @property
    def still(self) -> Still:
        """The best so far. There must be one."""
        return max(self.stills, key=lambda still: still.merit)

    @property
    def take(self) -> Take:
        """The best so far. There must be one."""
        return max(self.takes, key=lambda take: take.merit)

    @property
    def verdict(self) -> Verdict | None:
        return self.take.verdict if self.takes else None

    @property
    def end_frame(self) -> str:
        """The future frame, or without one the frame that the clip ended on."""
        return self.still.frame if self.stills else self.take.last_frame

    @property
    def prompts(self) -> dict[str, str]:
        """The end picture in words, and what the editor and the renderer were told for their best attempts."""
        transition = self.transition
        return {
            "ends_on": transition.ends_on,
            "edit_instruction": (self.stills and self.still.instruction) or transition.edit_instruction,
            "video_prompt": (self.takes and self.take.prompt) or transition.video_prompt,
        }

    @property
    def draft(self) -> bool:
        return any(still.draft for still in self.stills) or any(take.draft for take in self.takes)

    @property
    def flags(self) -> list[str]:
        """What is wrong with the best still and the best clip."""
        found = {
            "future frame": self.still.failures if self.stills else [],
            "clip": self.take.failures if self.takes else [],
        }
        return [f"The {name} failed: {' '.join(failures)}" for name, failures in found.items() if failures]

    def describe(self) -> str:
        verdict = self.verdict or (self.still.verdict if self.stills else None)
        return "\n".join([*self.flags, verdict.describe() if verdict else "Not judged yet."])

    @property
    def stopped(self) -> bool:
        return self.state is None and self.next_stage is None

    @property
    def next_stage(self) -> Stage | None:
        """None when the shot is admitted, or has failed and the settings say to stop."""
        if self.state is not None:
            return None
        settings = self.settings
        rounds: list[tuple[tuple[Still, ...] | tuple[Take, ...], int, Stage, Stage]] = [
            (self.stills, settings.edit_attempts, "edit", "check"),
            (self.takes, settings.render_attempts, "render", "judge"),
        ]
        for attempts, limit, make, check in rounds[0 if settings.future_frame else 1 :]:
            # A draft comes out the same for every seed.
            if not attempts or (attempts[-1].failures and len(attempts) < limit and not attempts[-1].draft):
                return make
            if attempts[-1].verdict is None:
                return check
            if attempts[-1].failures and settings.on_failure == "stop":
                return None
        return "admit"
