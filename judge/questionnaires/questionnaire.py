"""What every questionnaire has, and the function that puts one to a VLM."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, Field, create_model

from ...backends.prompts import load_prompt
from ...backends.protocols import VLM, Monitor, Part, discard_json_reply, json_reply
from ...errors import UnreadableAnswer
from ...media.files import digest
from ...media.images import Picture
from ...media.marks import is_storyboard
from ...state.checklist import Answer, Checklist, Question, Verdict
from ...state.values import Value
from ..checklist import STORYBOARD
from .reading import OMITTED, JsonObject, excerpt, read_json_objects

MAX_REASON_CHARACTERS = 240
TOKENS_PER_REASON = MAX_REASON_CHARACTERS + 20
"""Leaves room for a reason in a script that takes a token for each character, and for the JSON around it."""

Reason = Annotated[str, Field(max_length=MAX_REASON_CHARACTERS)]

_LAYOUT_VERSION = 1
"""Raising it has clips judged again, after a change to how a message is laid out or a reply is read."""
_PROMPTS = Path(__file__).parent.parent / "prompts"


@dataclass(frozen=True)
class LabelledFrame:
    """A frame of the history that questions cite by its label."""

    label: str
    purpose: str
    picture: Picture


@dataclass(frozen=True)
class EarlierShot:
    """A clip of the history, as its prompt and frames."""

    prompt: str
    frames: Sequence[Picture]


@dataclass(frozen=True)
class Questionnaire(ABC):
    """One clip's questions, with all that a judge may be told. A subclass says what is shown, and in what form."""

    prompt_file: ClassVar[str]
    """The file in `judge/prompts` that has its instructions."""

    questions: Sequence[Question]
    frames: Sequence[Picture]
    prompt: str = ""
    expected: str = ""
    references: Sequence[LabelledFrame] = ()
    citations: Sequence[Sequence[str]] = ()
    """For each question, the labels of the references that it cites."""
    history: Sequence[EarlierShot] = ()

    @classmethod
    def instructions(cls) -> str:
        """Returns the text that opens the message."""
        return load_prompt(_PROMPTS / cls.prompt_file).instructions

    @classmethod
    def identity(cls) -> str:
        """Returns a hash that changes with the wording."""
        return digest(cls.instructions(), _LAYOUT_VERSION)

    @property
    def subject(self) -> str:
        """Returns all the text about the clip. A reason for one answer may speak of anything in it."""
        return " ".join([self.prompt, self.expected, *(question.text for question in self.questions)])

    @abstractmethod
    def message(self) -> list[Part]:
        """Returns the whole request, as texts and pictures."""

    @abstractmethod
    def schema(self) -> type[BaseModel]:
        """Returns the form of the reply, for a judge that can be held to one."""

    @abstractmethod
    def max_tokens(self) -> int:
        """Returns the most tokens that a reply of that form can need."""

    @abstractmethod
    def read(self, reply: JsonObject) -> list[Answer]:
        """Returns an answer for each question, in order. One that the reply does not plainly give is unscored."""


def choice_type(options: Iterable[str]) -> Any:
    """Returns the type of a schema's field that holds one of these options."""
    return Literal[tuple(options)]


def closed_object(name: str, **fields: Any) -> type[BaseModel]:
    """Returns the type of an object with these fields and no others. A small model would add keys without end."""
    return create_model(name, __base__=Value, **fields)


def ask_questionnaire(vlm: VLM, questionnaire: Questionnaire, monitor: Monitor) -> Verdict:
    """Asks every question in one request, and returns the verdict. A storyboard is unscored, and costs no request.

    A faulty reply is not asked for again, and is not cached. If it answers nothing, this raises UnreadableAnswer.
    """
    if is_storyboard(questionnaire.frames[-1]):
        return Verdict.unscored(Checklist(questions=tuple(questionnaire.questions)), STORYBOARD, draft=True)
    monitor.report("Judging")
    view = vlm.view(questionnaire.message(), monitor)
    schema = questionnaire.schema()
    text = json_reply(view, (), schema, questionnaire.max_tokens())
    answers = questionnaire.read(read_json_objects(text))

    unscored = [answer for answer in answers if answer.status == "unscored"]
    if unscored:
        discard_json_reply(view, (), schema)
    if len(unscored) == len(answers):
        faults = [answer.reason for answer in unscored if answer.reason != OMITTED]
        fault = faults[0] if faults else "none is in the JSON form that was asked for"
        raise UnreadableAnswer(
            f"No answer of {vlm.name} can be used: {fault}. Its reply began '{excerpt(text)}'. "
            "Repeat the command to ask again, or use another judge."
        )
    return Verdict.of(tuple(answers), judge=vlm.name)
