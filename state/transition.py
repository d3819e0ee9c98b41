"""What happens next, whoever decided it, in the form that painting and checking need."""

from collections.abc import Iterator
from typing import Literal

from .checklist import Checklist, Question, Scope
from .state import State
from .values import Document, FrameHash, Value


class Sight(Value):
    """Something that could be seen: as a phrase for people, and as a yes-or-no question for a judge."""

    phrase: str
    question: str
    scope: Scope = "end"
    entity: str | None = None
    references: tuple[FrameHash, ...] = ()

    def held_frames(self) -> Iterator[str]:
        yield from self.references


class Cue(Value):
    """A reference frame for the editor, and what to take from it."""

    entity: str
    label: str
    frame: FrameHash
    stale: bool = False

    def held_frames(self) -> Iterator[str]:
        yield self.frame


class Transition(Document):
    format: Literal["worldstate/transition@1"] = "worldstate/transition@1"
    before: State
    after: State
    action: str
    exposure: str = ""
    """Asks whether the action took place at all."""
    must_see: tuple[Sight, ...] = ()
    never_see: tuple[Sight, ...] = ()
    references: tuple[Cue, ...] = ()
    """Most needed first."""
    edit_instruction: str
    video_prompt: str
    camera_moves: bool = False

    def checklist(self, still: bool = False) -> Checklist:
        """The questions for a clip, or those that one end frame can answer."""
        questions = [Question(text=self.exposure, group="exposure")] if self.exposure and not still else []
        for sights, group, expected in ((self.must_see, "state", "yes"), (self.never_see, "violation", "no")):
            for sight in sights:
                fields = sight.model_dump(include={"scope", "entity", "references"})
                questions.append(Question(text=sight.question, group=group, expected=expected, **fields))
        return Checklist(questions=tuple(q.but(scope="end") if still else q for q in questions))

    def edit_brief(self, max_references: int) -> tuple[str, list[str]]:
        """The instruction and reference frames for an editor that takes so many.

        Picture 1 is the frame being edited. Entities that share a frame share its slot.
        """
        wanted = dict.fromkeys(cue.frame for cue in self.references if cue.frame != self.before.last_frame)
        frames = list(wanted)[:max_references]
        legend = [
            f"Picture {frames.index(cue.frame) + 2} shows {cue.label} "
            + ("before it changed: keep its identity, but follow the description." if cue.stale else "to copy exactly.")
            for cue in self.references
            if cue.frame in frames
        ]
        return " ".join([self.edit_instruction, *legend]), frames

    def describe(self) -> str:
        lines = [f"Action: {self.action}"]
        lines += [f"Must be seen: {sight.phrase}" for sight in self.must_see]
        lines += [f"Must not be seen: {sight.phrase}" for sight in self.never_see]
        if not self.must_see and not self.never_see:
            lines.append("No visible change of state is expected.")
        return "\n".join(lines)
