"""The four things that the loop asks of models."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar

from pydantic import BaseModel

from ..media.images import Picture
from ..media.sound import Sound
from ..state.scene import Staging
from .catalogue import Canvas
from .prompts import Prompt

LONGEST_SIDE = 640
"""Of any picture that a VLM is shown."""

DEFAULT_THRESHOLD = 0.5
"""The threshold of a VLM that has no `threshold` attribute from a calibration."""

ANSWER_TOKENS = 600
"""The most that a reasoner may write in one answer."""

TEMPERATURE = 0.7
"""For asking again. A first answer is always the likeliest one."""

Part = str | Picture
Purpose = Literal["change", "scene", "portrait"]
Reply = TypeVar("Reply", bound=BaseModel)


@dataclass(frozen=True)
class Monitor:
    """Progress and cancel callbacks. `check_cancel` raises to stop the work; nothing catches what it raises."""

    progress: Callable[[str, int, int], None] = lambda text, done, total: None
    check_cancel: Callable[[], None] = lambda: None

    def report(self, text: str, done: int = 0, total: int = 0) -> None:
        self.check_cancel()
        self.progress(text, done, total)


SILENT = Monitor()


class View(Protocol):
    """Pictures and text that a VLM has read once. Each question is answered apart from the others."""

    def choose(self, question: Sequence[Part], options: Sequence[str]) -> list[float]:
        """The probability of each option."""

    def reply(self, question: Sequence[Part], schema: type[Reply], max_tokens: int) -> Reply:
        """An answer that fits the schema, or ModelError."""


class VLM(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str:
        """Changes whenever the answers might."""

    @property
    def small(self) -> bool:
        """Whether it needs a task split into small questions."""

    def view(self, context: Sequence[Part], monitor: Monitor) -> View: ...


class Reasoner(Protocol):
    """A language model. It reads every sentence that a user writes, and writes for the other models."""

    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str:
        """Changes whenever the answers might."""

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        """An answer, held to the regular expression `form` where the model can be. The caller still checks it.

        Attempt 0 is the likeliest answer, and each later one is a sample.
        """

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        """The probability of each option. They are whole answers that differ in one word or phrase."""


Choice = tuple[Sequence[Part], Sequence[str]]
"""A question and its options."""


def choose_all(view: View, choices: Sequence[Choice]) -> list[list[float]]:
    """Together, where the view has a `choose_many` that can."""
    if choices and (together := getattr(view, "choose_many", None)):
        return list(together(choices))
    return [view.choose(*choice) for choice in choices]


def p_yes(view: View, *question: Part) -> float:
    return view.choose(question, ("yes", "no"))[0]


@dataclass(frozen=True)
class EditRequest:
    frame: Picture
    references: tuple[Picture, ...]
    instruction: str
    caption: str
    """The change in a few words, for a storyboard."""
    seed: int
    purpose: Purpose = "change"
    """For a draft, which cannot follow the instruction."""


class Editor(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str: ...

    @property
    def max_references(self) -> int:
        """Not counting the frame being edited."""

    @property
    def draft(self) -> bool: ...

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        """The edited frame, at the size that it came in."""


@dataclass(frozen=True)
class RenderRequest:
    first: Picture
    last: Picture | None
    """Both keyframes have the size of the clip."""
    prompt: str
    length: int
    seed: int
    staging: Staging | None = None
    """Given only to a renderer that takes control."""


@dataclass(frozen=True)
class Rendering:
    frames: Iterable[Picture]
    carry: Picture | None = None
    """The clean frame that the next shot starts from, where the last of `frames` bears draft marks."""
    sound: Sound | None = None


class Renderer(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str: ...

    @property
    def canvas(self) -> Canvas: ...

    @property
    def draft(self) -> bool: ...

    @property
    def takes_control(self) -> bool:
        """Whether it can follow a 3D staging."""

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering: ...


# The name that this was released under.
EVEN = DEFAULT_THRESHOLD
