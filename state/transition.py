"""What happens next, whoever decided it, in the form that painting and checking need."""

from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import Field

from .checklist import Checklist, FrameCheck, Question, Scope
from .scene import Scene, Staging
from .state import LedgerValue, Observation, State
from .values import Document, FrameHash, FrozenMap, Value

LAYOUT = "(layout)"
MAX_EXPECTATIONS = 12
"""The most things painted and checked in one shot."""


class Expectation(Value):
    """Something that could be seen: as a phrase for people, and as a yes-or-no question for a judge."""

    phrase: str
    question: str
    remedy: str = ""
    """What to add to the prompt of the next attempt, if the check of it fails."""
    scope: Scope = "end"
    rivals: tuple[str, ...] = ()
    """What would be seen instead. With any, the judge is asked which of them is so, and not yes or no."""
    narration: bool = False
    """Told in words alone, so a 3D preview has no way to show it."""
    entity: str | None = None
    references: tuple[FrameHash, ...] = ()
    glances: tuple[FrameCheck, ...] = ()

    def held_frames(self) -> Iterator[str]:
        yield from self.references


class ReferenceImage(Value):
    """A reference frame for the editor, and what to take from it."""

    entity: str
    label: str
    frame: FrameHash
    stale: bool = False

    @property
    def advice(self) -> str:
        if self.entity == LAYOUT:
            return "a plain 3D layout of the result: take positions and camera from it, but not its look."
        use = "before it changed: keep its identity, but follow the description." if self.stale else "to copy exactly."
        return f"{self.label} {use}"

    def held_frames(self) -> Iterator[str]:
        yield self.frame


def brief(
    instruction: str, cues: Iterable[ReferenceImage], max_references: int, edited: str | None = None
) -> tuple[str, list[str]]:
    """The instruction and reference frames for an editor that takes so many.

    Picture 1 is the frame being edited. Entities that share a frame share its slot.
    """
    cues = [cue for cue in cues if cue.frame != edited]
    frames = list(dict.fromkeys(cue.frame for cue in cues))[:max_references]
    legend = [f"Picture {frames.index(cue.frame) + 2} shows {cue.advice}" for cue in cues if cue.frame in frames]
    return " ".join([instruction, *legend]), frames


class Opening(Value):
    """What a first frame is made from, at the start of a film or after a cut."""

    description: str
    image: str | None = None
    """A file."""
    image_is_current: bool = True
    scene: Scene | None = None
    references: tuple[ReferenceImage, ...] = ()


class Watch(Value):
    """A ledger variable that can be read from a frame: by its options' phrases, or else as a number."""

    path: str
    question: str
    observed: bool
    options: FrozenMap[LedgerValue] = Field(default_factory=dict)
    limits: tuple[int, int] = (0, 0)

    def rule_on(self, value: LedgerValue) -> Observation:
        if self.options:
            fits = any(type(value) is type(option) and value == option for option in self.options.values())
        else:
            fits = type(value) is int and self.limits[0] <= value <= self.limits[1]
        rejected = "only rules change it" if not self.observed else "" if fits else "outside its type"
        return Observation(path=self.path, value=value, rejected=rejected)


class Transition(Document):
    format: Literal["worldstate/transition@1"] = "worldstate/transition@1"
    before: State
    after: State
    action: str
    exposure: str = ""
    """Asks whether the action took place at all."""
    exposed_by: tuple[FrameCheck, ...] = ()
    """For a small VLM: the action took place if the clip moves and its last frame shows any of these."""
    must_see: tuple[Expectation, ...] = ()
    never_see: tuple[Expectation, ...] = ()
    references: tuple[ReferenceImage, ...] = ()
    """Most needed first."""
    ends_on: str = ""
    """The end picture in words. It names only what is visible, with what was hidden or changed first."""
    edit_instruction: str
    video_prompt: str
    camera_moves: bool = False
    relights: bool = False
    """Whether the light, or the colour of the whole picture, is meant to change."""
    cut: bool = False
    """Whether it starts on a new frame, and not on the last shot's."""
    staging: Staging | None = None
    watch: tuple[Watch, ...] = ()

    def checklist(self, still: bool = False, draft: bool = False) -> Checklist:
        """The questions for a clip, or those that one end frame or a draft of the scene can answer."""
        preview = draft and self.staging is not None
        questions = []
        if self.exposure and not still:
            remedy = "The action happens in full, in plain view of the camera."
            questions.append(Question(text=self.exposure, group="exposure", glances=self.exposed_by, remedy=remedy))
        for sights, group, expected in ((self.must_see, "state", "yes"), (self.never_see, "violation", "no")):
            for sight in (sight for sight in sights if not (preview and sight.narration)):
                fields = sight.model_dump(include={"remedy", "scope", "entity", "references", "glances"})
                # Sorted, so that an option's position says nothing of whether it is the right one.
                either = {"options": sorted({sight.phrase, *sight.rivals}), "expected": sight.phrase}
                fields |= either if sight.rivals else {"expected": expected}
                questions.append(Question(text=sight.question, group=group, **fields))
        return Checklist(questions=tuple(q.but(scope="end") if still else q for q in questions))

    def edit_brief(self, max_references: int, layout: str | None = None) -> tuple[str, list[str]]:
        """`layout` is a frame of the scene at the end, which takes the first slot."""
        cues = [ReferenceImage(entity=LAYOUT, label="", frame=layout)] if layout else []
        return brief(self.edit_instruction, [*cues, *self.references], max_references, self.before.last_frame)

    def describe(self) -> str:
        lines = [f"Action: {self.action}"]
        lines += [f"Ends on: {self.ends_on}"] if self.ends_on else []
        lines += [f"Must be seen: {sight.phrase}" for sight in self.must_see]
        lines += [f"Must not be seen: {sight.phrase}" for sight in self.never_see]
        if not self.must_see and not self.never_see:
            lines.append("No visible change of state is expected.")
        lines += [f"Note: {note}" for note in self.after.notes if note not in self.before.notes]
        return "\n".join(lines)


# The names that these were released under.
Sight = Expectation
Cue = ReferenceImage
