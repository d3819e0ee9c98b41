"""The interfaces of the four kinds of model that the loop uses: `VLM`, `Reasoner`, `Editor` and `Renderer`.

To bring your own model, write a class with the members of one of them. It need not inherit from anything.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Protocol, TypeVar

import numpy as np
from pydantic import BaseModel

from ..media.images import Picture
from ..media.sound import Sound
from ..state.editor_dialect import DEFAULT_DIALECT, EditorDialect
from ..state.prompt_parts import PromptParts
from ..state.scene import Staging
from .catalogue import Canvas
from .prompts import Prompt
from .vlm.request_count import RequestCount

LONGEST_SIDE = 640
"""The most pixels on the longer side of any picture that a VLM is shown."""

DEFAULT_THRESHOLD = 0.5
"""The threshold of a VLM that has no `threshold` attribute from a calibration."""

ANSWER_TOKENS = 600
"""The most that a reasoner may write in one answer."""

TEMPERATURE = 0.7
"""The sampling temperature for asking again. A first answer is always the likeliest one."""

Part = str | Picture
"""One piece of a message to a VLM."""

Choice = tuple[Sequence[Part], Sequence[str]]
"""A question and its options."""

Purpose = Literal["change", "scene", "portrait", "place"]
"""What an edit makes: the end of a shot, the first frame of a new view, one entity's portrait, or an empty place."""

Reply = TypeVar("Reply", bound=BaseModel)


@dataclass(frozen=True)
class Monitor:
    """The callbacks by which long work reports its progress and can be cancelled.

    `check_cancel` raises to stop the work, and nothing catches what it raises.
    """

    progress: Callable[[str, int, int], None] = lambda text, done, total: None
    check_cancel: Callable[[], None] = lambda: None
    show_clip: Callable[[str, Path], None] = lambda title, path: None
    """It is given each clip of a film as soon as it can be watched, which is before it is judged."""
    count_request: Callable[[str, RequestCount], None] = lambda role, count: None
    """A VLM or a reasoner calls it with its role when it is sent a request, and again with the reply's tokens."""

    def report(self, text: str, done: int = 0, total: int = 0) -> None:
        """Stops if the work was cancelled, and otherwise reports that `done` of `total` steps are finished."""
        self.check_cancel()
        self.progress(text, done, total)

    def counting_as(self, role: str) -> "Monitor":
        """Returns a copy that counts every request under this role, whichever model it goes to."""
        return replace(self, count_request=lambda _, count: self.count_request(role, count))


SILENT = Monitor()
"""A monitor that reports nothing and never cancels."""


class Announcement(str):
    """A report that the user must be able to read afterwards, so later reports of progress do not replace it."""


class View(Protocol):
    """Pictures and text that a VLM has read once. Each question about them is answered apart from the others."""

    def choose(self, question: Sequence[Part], options: Sequence[str]) -> list[float]:
        """Returns the probability of each option."""

    def reply(self, question: Sequence[Part], schema: type[Reply], max_tokens: int) -> Reply:
        """Returns an answer that fits the schema, or raises ModelError."""


class VLM(Protocol):
    """A vision-language model. It says what is in a frame, and whether something happened in a clip."""

    @property
    def name(self) -> str:
        """The name that reports show."""

    @property
    def identity(self) -> str:
        """A text for cache keys, which changes whenever the answers might."""

    @property
    def small(self) -> bool:
        """Whether it needs a task split into small questions."""

    def view(self, context: Sequence[Part], monitor: Monitor) -> View:
        """Returns a view of these pictures and texts, which can be asked many questions."""


class Reasoner(Protocol):
    """A language model. It reads every sentence that a user writes, and writes for the other models."""

    @property
    def name(self) -> str:
        """The name that reports show."""

    @property
    def identity(self) -> str:
        """A text for cache keys, which changes whenever the answers might."""

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        """Returns an answer, held to the regular expression `form` where the model can be. The caller still checks it.

        Attempt 0 is the likeliest answer, and each later one is a sample.
        """

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        """Returns the probability of each option. They are whole answers that differ in one word or phrase."""


def choose_all(view: View, choices: Sequence[Choice]) -> list[list[float]]:
    """Returns the probabilities for each question, asked in one batch if the view has a `choose_many` method."""
    choose_many = getattr(view, "choose_many", None)
    if choices and choose_many:
        return list(choose_many(choices))
    return [view.choose(question, options) for question, options in choices]


def json_reply(view: View, question: Sequence[Part], schema: type[BaseModel], max_tokens: int) -> str:
    """Returns a reply that was asked to fit the schema, as text, for a caller that can use a part of a faulty one.

    The question must show the form that is wanted. A view with a `reply_text` method is asked once, and its text is
    returned unchecked.
    """
    reply_text = getattr(view, "reply_text", None)
    if reply_text:
        return str(reply_text(question, schema, max_tokens))
    return view.reply(question, schema, max_tokens).model_dump_json()


def discard_json_reply(view: View, question: Sequence[Part], schema: type[BaseModel]) -> None:
    """Tells a view that caches its replies that one from `json_reply` was faulty, so that a later run asks again."""
    forget_text = getattr(view, "forget_text", None)
    if forget_text:
        forget_text(question, schema)


def p_yes(view: View, *question: Part) -> float:
    """Returns the probability that the answer to a yes-or-no question is yes."""
    return view.choose(question, ("yes", "no"))[0]


def threshold_of(vlm: VLM | None) -> float:
    """Returns how sure this VLM must be of an expected answer for it to pass."""
    return getattr(vlm, "threshold", DEFAULT_THRESHOLD)


@dataclass(frozen=True)
class Sketch:
    """What a story's keyframe has in it, for an editor that draws stand-ins."""

    setting: str
    in_view: tuple[tuple[str, Picture | None], ...]
    """A phrase for each entity, with the user's picture of it if there is one."""
    hidden: tuple[str, ...]


@dataclass(frozen=True)
class EditRequest:
    """Everything that an editor is given to paint one picture."""

    frame: Picture
    """The picture to edit, which the instruction counts as the first."""
    references: tuple[Picture, ...]
    """The pictures that it counts after that one."""
    instruction: str
    caption: str
    """The change in a few words, for a storyboard."""
    seed: int
    purpose: Purpose = "change"
    """What the picture is for. A draft editor goes by this, since it cannot follow the instruction."""
    sketch: Sketch | None = None
    from_text: bool = False
    """Whether there is nothing to edit. `frame` then gives only the size, and the references are counted from 1."""


class Editor(Protocol):
    """An image model. It paints the frame that a shot must end on. It may also have a `dialect`; see `dialect_of`."""

    @property
    def name(self) -> str:
        """The name that reports show."""

    @property
    def identity(self) -> str:
        """A text for cache keys, which changes whenever the pictures might."""

    @property
    def max_references(self) -> int:
        """How many reference pictures it takes, not counting the frame being edited."""

    @property
    def draft(self) -> bool:
        """Whether it draws storyboards instead of real pictures. `pipeline.capabilities` says what follows."""

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        """Returns the edited frame, at the size that it came in."""


def dialect_of(editor: Editor) -> EditorDialect:
    """Returns how this editor must be spoken to. Only one whose dialect says so is asked to paint from text."""
    return getattr(editor, "dialect", DEFAULT_DIALECT)


@dataclass(frozen=True)
class RenderRequest:
    """Everything that a renderer is given to make one clip. Both keyframes have the size of the clip."""

    first: Picture
    last: Picture | None
    """The frame to end on, if there is one."""
    prompt: str
    """The text to send to the model, as it is."""
    length: int
    """In frames, counting those of the lead-in."""
    seed: int
    staging: Staging | None = None
    """The 3D scene to follow. It is given only to a renderer that takes control."""
    lead_in: tuple[Picture, ...] = ()
    """The last `canvas.lead_in` frames of the clip before, oldest first and ending with `first`, or else nothing.

    The new clip begins with them, and the loop drops the repeated ones afterwards.
    """
    lead_in_sound: np.ndarray | None = None
    """The sound that goes with the lead-in, if there is any: two rows of samples at 48 kHz."""
    control_strength: float = 1.0
    """How closely to follow `staging`."""
    parts: PromptParts | None = None
    """What the prompt is worded from."""
    references: tuple[Picture, ...] = ()
    """The pictures that `parts.pictures` lists, for a renderer that has `max_references`."""
    voices: tuple[np.ndarray, ...] = ()
    """The samples that `parts.voices` lists, for a renderer that has `max_voices`."""

    @property
    def opening_frames(self) -> tuple[Picture, ...]:
        """The frames that the clip must begin with: the lead-in, or else `first` alone."""
        return self.lead_in or (self.first,)

    @property
    def followed_staging(self) -> Staging | None:
        """The staging, unless a strength of 0 has turned the control off."""
        return None if self.control_strength == 0 else self.staging


@dataclass(frozen=True)
class Rendering:
    """A clip as a renderer returns it. The frames may be a stream, which is read once."""

    frames: Iterable[Picture]
    carry: Picture | None = None
    """The clean frame that the next shot starts from, where the last of `frames` bears draft marks."""
    sound: Sound | None = None


class Renderer(Protocol):
    """A video model. It renders a clip from a first frame and, optionally, towards a last one.

    It may also have `max_references` and `max_voices`, if it takes pictures and voices of the clip's subjects, and a
    method `word_prompt(request)`, which returns the prompt in the model's own format.
    """

    @property
    def name(self) -> str:
        """The name that reports show."""

    @property
    def identity(self) -> str:
        """A text for cache keys, which changes whenever the clips might."""

    @property
    def canvas(self) -> Canvas:
        """Its rules and defaults for size, length and frame rate."""

    @property
    def draft(self) -> bool:
        """Whether it makes animatics instead of real clips. `pipeline.capabilities` says what follows."""

    @property
    def takes_control(self) -> bool:
        """Whether it can follow a 3D staging."""

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        """Returns exactly `request.length` frames, at the size of the keyframes."""


# The name that this was released under.
EVEN = DEFAULT_THRESHOLD
