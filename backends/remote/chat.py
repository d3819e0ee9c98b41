"""Builds a VLM and a reasoner on any model that answers in text. A reply that cannot be used is asked for again."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from ...errors import ModelError, UnreadableAnswer
from ...state.state import name_words
from ...state.values import explain_validation_error
from ..prompts import Prompt
from ..protocols import ANSWER_TOKENS, Monitor, Part, Reasoner, Reply, View
from ..vlm.choices import format_options
from . import replies
from .non_answers import declines

ATTEMPTS = 3
_CHOICE_TOKENS = 120
"""Leaves room for a sentence after the answer's word, which may show that it was no answer."""
_CUT_OFF_REMEDY = "Turn thinking off, or use a model that answers briefly."
_QUOTED_IN_ERROR = 120
"""How many characters of a useless reply the user is shown."""
_QUOTED_IN_RETRY = 2000
"""How many characters of a refused reply the model is shown."""


@dataclass(frozen=True)
class Completion:
    """What a chat model returned for one request."""

    text: str
    first_token: Mapping[str, float] = field(default_factory=dict)
    """The log-probabilities of the likeliest first tokens, where the model gives them."""
    cut_off: bool = False
    """Whether the reply reached its limit of tokens."""


class ChatModel(ABC):
    """A `VLM` that answers in text. A subclass says how one request is sent."""

    name: str
    identity: str
    small: bool
    cut_off_remedy = _CUT_OFF_REMEDY
    """What the user can do about replies that run out of tokens."""
    remote = False
    """Whether it runs on a server, and so never has to change places with another model."""

    @abstractmethod
    def complete(
        self, parts: Sequence[Part], max_tokens: int, schema: dict[str, Any] | None, monitor: Monitor
    ) -> Completion:
        """Sends one message of text and pictures. `schema` asks for a JSON reply, and None for a one-word answer."""

    @abstractmethod
    def converse(
        self, prompt: Prompt, question: str, max_tokens: int, attempt: int, want_logprobs: bool, monitor: Monitor
    ) -> Completion:
        """Sends a reasoner's prompt and question. Attempt 0 asks for the likeliest answer, and later ones sample."""

    def view(self, context: Sequence[Part], monitor: Monitor) -> View:
        """Returns a view that sends the context again with each question."""
        return ChatView(self, context, monitor)

    def as_reasoner(self) -> Reasoner:
        """Returns the same model as a reasoner."""
        return ChatReasoner(self.name, self.identity, self.converse, self.cut_off_remedy, self.remote)


@dataclass(frozen=True)
class ChatView:
    """A `View` on a chat model."""

    model: ChatModel
    context: Sequence[Part]
    monitor: Monitor

    def choose(self, question: Sequence[Part], options: Sequence[str]) -> list[float]:
        """Returns the probability of each option. Without log-probabilities, the one that was named gets all of it."""
        ending, labels = format_options(options)
        asked = _words_of(question)
        for _ in range(ATTEMPTS):
            message = [*self.context, *question, ending]
            completion = self.model.complete(message, _CHOICE_TOKENS, None, self.monitor)
            text = _after_thinking(completion, self.model.name, self.model.cut_off_remedy)
            _check_not_declined(text, self.model.name, asked, options)
            named = replies.choice_from_label(text, labels, options, asked)
            if named is None and not completion.cut_off:
                named = replies.choice_from_conclusion(text, labels, asked)
            if named and _may_hold_a_choice(completion):
                return _with_probabilities(named, completion, labels)
            ending += f" Write only one of: {', '.join(labels)}. If you cannot answer, say why instead."
        if completion.cut_off:
            raise _cut_off_error(text, self.model.name, self.model.cut_off_remedy)
        raise ModelError(f"{self.model.name} answered '{_excerpt(text)}', which is none of: {', '.join(options)}.")

    def reply(self, question: Sequence[Part], schema: type[Reply], max_tokens: int) -> Reply:
        """Returns an answer that fits the schema. The model is told why each refused reply did not."""
        json_schema = schema.model_json_schema()
        instruction = f"\nReply with one JSON object that fits this schema: {json.dumps(json_schema)}"
        for _ in range(ATTEMPTS):
            message = [*self.context, *question, instruction]
            completion = self.model.complete(message, max_tokens, json_schema, self.monitor)
            text = _after_thinking(completion, self.model.name, self.model.cut_off_remedy)
            json_text = replies.json_object_in(text)
            _check_not_declined(text.replace(json_text, ""), self.model.name, _words_of(question))
            # An object in the midst of a reply that was cut off may be only a draft.
            if completion.cut_off and text != json_text:
                problem = "It was cut off before its end."
            else:
                try:
                    return schema.model_validate_json(json_text)
                except ValidationError as error:
                    problem = explain_validation_error(error)
            excerpt = text[:_QUOTED_IN_RETRY]
            instruction += f"\nThis reply was refused: {excerpt}\nReason: {problem} Give a whole, corrected one."
        if completion.cut_off:
            raise _cut_off_error(text, self.model.name, self.model.cut_off_remedy)
        raise ModelError(f"{self.model.name} gave {ATTEMPTS} replies that cannot be used. The last one: {problem}")

    def reply_text(self, question: Sequence[Part], schema: type[BaseModel], max_tokens: int) -> str:
        """Asks once for JSON, and returns the reply unchecked. Raises ModelError if it declines or is cut off."""
        message = [*self.context, *question]
        completion = self.model.complete(message, max_tokens, schema.model_json_schema(), self.monitor)
        text = _after_thinking(completion, self.model.name, self.model.cut_off_remedy)
        if completion.cut_off and not replies.is_json(text):
            raise _cut_off_error(text, self.model.name, self.model.cut_off_remedy)
        _check_not_declined(text.replace(replies.json_object_in(text), ""), self.model.name, _words_of(message))
        return text


Converse = Callable[[Prompt, str, int, int, bool, Monitor], Completion]
"""A function like `ChatModel.converse`."""


@dataclass(frozen=True)
class ChatReasoner:
    """A `Reasoner` on a chat model.

    Its answers cannot be constrained to a form, so it relies on the worked examples and on the caller's checks.
    """

    name: str
    identity: str
    converse: Converse
    cut_off_remedy: str = _CUT_OFF_REMEDY
    remote: bool = False

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        """Returns the model's answer, without what a chat model puts around it."""
        want_logprobs = False
        for retry in range(ATTEMPTS):
            completion = self.converse(prompt, question, ANSWER_TOKENS, attempt + retry, want_logprobs, monitor)
            text = _after_thinking(completion, self.name, self.cut_off_remedy)
            # An answer may retell a story in which someone refuses, or in which there is no picture.
            if not declines(question):
                _check_not_declined(text, self.name, question)
            if not completion.cut_off:
                return replies.bare_answer(text, form)
        raise _cut_off_error(text, self.name, self.cut_off_remedy)

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        """Returns the probability of each option, from the log-probabilities or else from the reply's words."""
        want_logprobs = True
        for attempt in range(ATTEMPTS):
            completion = self.converse(prompt, question, _CHOICE_TOKENS, attempt, want_logprobs, monitor)
            text = _after_thinking(completion, self.name, self.cut_off_remedy)
            _check_not_declined(text, self.name, question, options)
            named = replies.choice_from_sentences(text, options, completion.cut_off, question)
            if named and _may_hold_a_choice(completion):
                return _with_probabilities(named, completion, options)
        if completion.cut_off:
            raise _cut_off_error(text, self.name, self.cut_off_remedy)
        raise UnreadableAnswer(f"{self.name} answered '{_excerpt(text)}', which is none of the options.")


def _after_thinking(completion: Completion, name: str, remedy: str) -> str:
    """Returns the reply without its thinking, or raises ModelError if the thinking never ended."""
    if replies.is_unfinished_thinking(completion.text):
        raise ModelError(f"{name} spent its whole answer on thinking. {remedy}")
    return replies.without_thinking(completion.text).strip()


def _words_of(question: Sequence[Part]) -> str:
    return " ".join(part for part in question if isinstance(part, str))


def _check_not_declined(text: str, name: str, question: str, options: Sequence[str] = ()) -> None:
    """Raises ModelError for a refusal or a complaint that no picture came, unless those are an option's own words."""
    own_words = text
    for option in options:
        if declines(option):
            own_words = own_words.replace(option.strip("."), "")
    if declines(own_words, question):
        remedy = "If it got no picture, check that it is a vision model. If it refuses, use another model."
        raise ModelError(f"{name} did not answer the question. It said '{_excerpt(text)}'. {remedy}")


def _may_hold_a_choice(completion: Completion) -> bool:
    return not completion.cut_off or replies.has_whole_sentence(completion.text)


def _with_probabilities(named: list[float], completion: Completion, labels: Sequence[str]) -> list[float]:
    """Returns the first token's probabilities if that token was the reply's one answer, and otherwise `named`."""
    if 1.0 not in named:
        return named
    answer = labels[named.index(1.0)]
    if name_words(completion.text)[:1] != name_words(answer):
        return named
    return replies.choice_from_logprobs(completion.first_token, labels) or named


def _cut_off_error(text: str, name: str, remedy: str) -> ModelError:
    return ModelError(f"{name} was cut off before it had answered. It began '{_excerpt(text)}'. {remedy}")


def _excerpt(text: str) -> str:
    return " ".join(text.split())[:_QUOTED_IN_ERROR]
