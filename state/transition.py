"""Defines a transition: what happens in the next shot, in the form that the editor, renderer and judge need.

The reasoner, a world's rules and a story all produce transitions, and the generation loop takes any of them.
"""

from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import Field

from .checklist import YES_NO, Checklist, FrameCheck, Group, Question, Scope
from .editor_dialect import DEFAULT_DIALECT, EditorDialect
from .prompt_parts import PromptParts, Subject
from .scene import Scene, Staging
from .state import LedgerValue, Observation, State
from .values import Document, FrameHash, FrozenMap, Value

LAYOUT = "(layout)"
"""What a reference image has in place of an entity's id, if it is a render of the 3D scene."""
GOAL = "(goal)"
"""The same, if it is the end frame of a shot whose middle is being painted."""
MAX_EXPECTATIONS = 12
"""The most things painted and checked in one shot."""

_EXPOSURE_REMEDY = "The action happens in full, in plain view of the camera."


class Expectation(Value):
    """Something that a clip must show or must not show, as a phrase for people and as a question for a judge."""

    phrase: str
    question: str
    remedy: str = ""
    """What to add to the prompt of the next attempt, if the check of it fails."""
    scope: Scope = "end"
    rivals: tuple[str, ...] = ()
    """What would be seen instead. With any, the judge is asked which of them is so, and not yes or no."""
    narration: bool = False
    """Whether it exists only in words, so that a 3D preview has no way to show it."""
    entity: str | None = None
    """The id of the entity that it is about."""
    references: tuple[FrameHash, ...] = ()
    glances: tuple[FrameCheck, ...] = ()
    """The question broken into frame checks, for a small VLM."""

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of each reference."""
        yield from self.references


class ReferenceImage(Value):
    """A reference frame for the editor, and what to take from it."""

    entity: str
    label: str
    frame: FrameHash
    stale: bool = False

    @property
    def advice(self) -> str:
        """Returns what the editor is told of this image, as the end of a sentence that begins 'Picture 2 shows'."""
        if self.entity == LAYOUT:
            return "a plain 3D layout of the result: take positions and camera from it, but not its look."
        if self.entity == GOAL:
            return "how the shot ends: paint a moment on the way there, with the same people and things."
        if self.stale:
            return f"{self.label} before it changed: keep its identity, but follow the description."
        return f"{self.label} to copy exactly."

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of the frame."""
        yield self.frame


def reference_slots(max_references: int, from_text: bool) -> int:
    """Returns how many references an editor can be given. With no frame to edit, it has room for one more."""
    return max_references + 1 if from_text else max_references


def build_edit_prompt(
    instruction: str,
    references: Iterable[ReferenceImage],
    max_references: int,
    edited: str | None = None,
    dialect: EditorDialect = DEFAULT_DIALECT,
    from_text: bool = False,
) -> tuple[str, list[str]]:
    """Returns an editor's instruction with a sentence added for each reference, and the hashes of their frames.

    `edited` is the hash of the frame being edited, which is not sent twice. Entities that share a frame share its slot.
    The references are numbered after the frame or, in a picture that is made `from_text`, from 1.
    """
    references = [reference for reference in references if reference.frame != edited]
    distinct_frames = list(dict.fromkeys(reference.frame for reference in references))
    frames = distinct_frames[: reference_slots(max_references, from_text)]
    first_number = 1 if from_text else 2
    sentences = [instruction]
    for reference in references:
        if reference.frame in frames:
            picture = dialect.picture(first_number + frames.index(reference.frame))
            sentences.append(f"{picture} shows {reference.advice}")
    return " ".join(sentences), frames


class FrameContents(Value):
    """Who and what one frame of a story shows, and what is hidden where, in words for people."""

    setting: str = ""
    """The place and the time, such as 'watch shop, night'."""
    in_view: tuple[str, ...] = ()
    """Phrases such as 'the key held by Mara'."""
    hidden: tuple[str, ...] = ()
    """Phrases such as 'the ring inside the box'."""
    pictures: FrozenMap[FrameHash] = Field(default_factory=dict)
    """The user's own pictures of those in view, by their phrases."""

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of each picture."""
        yield from self.pictures.values()


class Opening(Value):
    """What a first frame is made from, at the start of a film or after a cut."""

    description: str
    image: str | None = None
    """The path of an image file."""
    image_is_current: bool = True
    """Whether the image still shows the state. If not, an editor brings it up to date."""
    scene: Scene | None = None
    references: tuple[ReferenceImage, ...] = ()


class Watch(Value):
    """A ledger variable that can be read from a frame: by its options' phrases, or else as a number."""

    path: str
    question: str
    observed: bool
    """Whether what a clip shows may change the variable. If not, only rules do."""
    options: FrozenMap[LedgerValue] = Field(default_factory=dict)
    limits: tuple[int, int] = (0, 0)
    """The lowest and the highest value of a number."""

    def rule_on(self, value: LedgerValue) -> Observation:
        """Returns the observation of this value, with the reason if it may not be written to the ledger."""
        if not self.observed:
            return Observation(path=self.path, value=value, rejected="only rules change it")
        if not self._allows(value):
            return Observation(path=self.path, value=value, rejected="outside its type")
        return Observation(path=self.path, value=value, rejected="")

    def _allows(self, value: LedgerValue) -> bool:
        # Types are compared exactly, since True == 1 in Python.
        if self.options:
            return any(type(value) is type(option) and value == option for option in self.options.values())
        lowest, highest = self.limits
        return type(value) is int and lowest <= value <= highest


class Transition(Document):
    """One shot's change of state, with the prompts that produce it and the checks that confirm it."""

    format: Literal["worldstate/transition@1"] = "worldstate/transition@1"
    before: State
    after: State
    action: str
    exposure: str = ""
    """The question of whether the action took place at all."""
    exposed_by: tuple[FrameCheck, ...] = ()
    """For a small VLM: the action took place if the clip moves and its last frame shows any of these."""
    must_see: tuple[Expectation, ...] = ()
    never_see: tuple[Expectation, ...] = ()
    references: tuple[ReferenceImage, ...] = ()
    """The reference images for the editor, most needed first."""
    ends_on: str = ""
    """The end picture in words. It names only what is visible, with what was hidden or changed first."""
    edit_instruction: str
    """It names the frame only in its opening words, which `edit_brief` puts into the editor's own dialect."""
    video_prompt: str
    prompt_parts: PromptParts | None = None
    """In a story, the parts that `video_prompt` is the plain wording of."""
    camera_moves: bool = False
    relights: bool = False
    """Whether the light, or the colour of the whole picture, is meant to change."""
    cut: bool = False
    """Whether it starts on a new frame, and not on the last shot's."""
    opens_scene: bool = False
    """Whether it only paints the first frame after a cut, on the picture of a place. It is never rendered."""
    contents: FrameContents | None = None
    """In a story, what its end frame has in it. A draft editor draws this."""
    staging: Staging | None = None
    watch: tuple[Watch, ...] = ()
    from_text: bool = False
    """Whether it opens a scene with no picture to paint on. The frame before it then gives only the size."""

    def checklist(self, still: bool = False, draft: bool = False) -> Checklist:
        """Returns the questions for the clip.

        With `still`, it has only those that one end frame can answer, and with `draft` those that a 3D preview can.
        """
        must_see = self.must_see
        never_see = self.never_see
        if draft and self.staging is not None:
            must_see = tuple(expectation for expectation in must_see if not expectation.narration)
            never_see = tuple(expectation for expectation in never_see if not expectation.narration)

        questions = []
        if self.exposure and not still:
            exposure = Question(text=self.exposure, group="exposure", glances=self.exposed_by, remedy=_EXPOSURE_REMEDY)
            questions.append(exposure)
        questions += [_as_question(expectation, group="state", expected="yes") for expectation in must_see]
        questions += [_as_question(expectation, group="violation", expected="no") for expectation in never_see]
        if still:
            questions = [question.but(scope="end") for question in questions]
        return Checklist(questions=tuple(questions))

    def edit_brief(
        self, max_references: int, layout: str | None = None, dialect: EditorDialect = DEFAULT_DIALECT
    ) -> tuple[str, list[str]]:
        """Returns the editor's whole instruction, and the hashes of the reference frames that go with it.

        `layout` is a render of the 3D scene at the end of the shot, which takes the first slot.
        """
        references = list(self.references)
        if layout:
            references.insert(0, ReferenceImage(entity=LAYOUT, label="", frame=layout))
        instruction = dialect.reword(self.edit_instruction)
        edited = self.before.last_frame
        return build_edit_prompt(instruction, references, max_references, edited, dialect, self.from_text)

    def video_brief(self) -> PromptParts:
        """Returns what the renderer is to be told. Outside a story, its subjects are those of the reference images."""
        if self.prompt_parts is not None:
            return self.prompt_parts
        pictured = [reference for reference in self.references if self.after.get(reference.entity)]
        subjects = tuple(Subject(name=reference.label, picture=reference.frame) for reference in pictured)
        return PromptParts(action=self.video_prompt, subjects=subjects)

    def describe(self) -> str:
        """Returns the action, what must and must not be seen, and any new notes, as text."""
        lines = [f"Action: {self.action}"]
        if self.ends_on:
            lines.append(f"Ends on: {self.ends_on}")
        lines += [f"Must be seen: {expectation.phrase}" for expectation in self.must_see]
        lines += [f"Must not be seen: {expectation.phrase}" for expectation in self.never_see]
        if not self.must_see and not self.never_see:
            lines.append("No visible change of state is expected.")
        lines += [f"Note: {note}" for note in self.after.notes if note not in self.before.notes]
        return "\n".join(lines)


def _as_question(expectation: Expectation, group: Group, expected: str) -> Question:
    """Returns a yes-or-no question that expects this answer, or else a choice among the phrase and its rivals."""
    options: tuple[str, ...] = YES_NO
    if expectation.rivals:
        # Sorted, so that an option's position says nothing of whether it is the right one.
        options = tuple(sorted({expectation.phrase, *expectation.rivals}))
        expected = expectation.phrase
    return Question(
        text=expectation.question,
        group=group,
        scope=expectation.scope,
        options=options,
        expected=expected,
        references=expectation.references,
        entity=expectation.entity,
        glances=expectation.glances,
        remedy=expectation.remedy,
    )


# The names that these were released under.
Sight = Expectation
Cue = ReferenceImage
