"""Builds a VLM and a reasoner on any model that answers in text. A reply that cannot be used is asked for again."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from ...errors import ModelError, UnreadableAnswer
from ...state.values import explain_validation_error
from ..prompts import Prompt
from ..protocols import ANSWER_TOKENS, Monitor, Part, Reasoner, Reply, View
from ..vlm.choices import format_options
from . import replies

ATTEMPTS = 3
_LABEL_TOKENS = 24
_SENTENCE_TOKENS = 120
_QUOTED_IN_ERROR = 80
"""How many characters of a useless reply the user is shown."""
_QUOTED_IN_RETRY = 2000
"""How many characters of a refused reply the model is shown."""


@dataclass(frozen=True)
class Completion:
    """What a chat model returned for one request."""

    text: str
    first_token: Mapping[str, float] = field(default_factory=dict)
    """The log-probabilities of the likeliest first tokens, where the model gives them."""


class ChatModel(ABC):
    """A `VLM` that answers in text. A subclass says how one request is sent."""

    name: str
    identity: str
    small: bool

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
        return ChatReasoner(self.name, self.identity, self.converse)


@dataclass(frozen=True)
class ChatView:
    """A `View` on a chat model."""

    model: ChatModel
    context: Sequence[Part]
    monitor: Monitor

    def choose(self, question: Sequence[Part], options: Sequence[str]) -> list[float]:
        """Returns the probability of each option. Without log-probabilities, the one that was named gets all of it."""
        ending, labels = format_options(options)
        for _ in range(ATTEMPTS):
            message = [*self.context, *question, ending]
            completion = self.model.complete(message, _LABEL_TOKENS, None, self.monitor)
            probabilities = replies.choice_from_logprobs(completion.first_token, labels)
            if not probabilities:
                probabilities = replies.choice_from_label(completion.text, labels, options)
            if probabilities:
                return probabilities
            ending += f" Write only one of: {', '.join(labels)}."
        excerpt = completion.text[:_QUOTED_IN_ERROR]
        raise ModelError(f"{self.model.name} answered '{excerpt}', which is none of: {', '.join(options)}.")

    def reply(self, question: Sequence[Part], schema: type[Reply], max_tokens: int) -> Reply:
        """Returns an answer that fits the schema. The model is told why each refused reply did not."""
        json_schema = schema.model_json_schema()
        instruction = f"\nReply with one JSON object that fits this schema: {json.dumps(json_schema)}"
        for _ in range(ATTEMPTS):
            message = [*self.context, *question, instruction]
            completion = self.model.complete(message, max_tokens, json_schema, self.monitor)
            text = replies.without_thinking(completion.text)
            try:
                return schema.model_validate_json(replies.json_object_in(text))
            except ValidationError as error:
                problem = explain_validation_error(error)
                excerpt = text[:_QUOTED_IN_RETRY]
                instruction += f"\nThis reply was refused: {excerpt}\nReason: {problem} Give a whole, corrected one."
        raise ModelError(f"{self.model.name} gave {ATTEMPTS} replies that cannot be used. The last one: {problem}")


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

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        """Returns the model's answer, without what a chat model puts around it."""
        want_logprobs = False
        completion = self.converse(prompt, question, ANSWER_TOKENS, attempt, want_logprobs, monitor)
        if replies.is_unfinished_thinking(completion.text):
            raise ModelError(f"{self.name} spent its whole answer on thinking. Turn thinking off on its server.")
        return replies.bare_answer(completion.text, form)

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        """Returns the probability of each option, from the log-probabilities or else from the reply's words."""
        want_logprobs = True
        for attempt in range(ATTEMPTS):
            completion = self.converse(prompt, question, _SENTENCE_TOKENS, attempt, want_logprobs, monitor)
            probabilities = replies.choice_from_logprobs(completion.first_token, options)
            if not probabilities:
                probabilities = replies.choice_from_sentences(completion.text, options)
            if probabilities:
                return probabilities
        excerpt = completion.text[:_QUOTED_IN_ERROR]
        raise UnreadableAnswer(f"{self.name} answered '{excerpt}', which is none of the options.")
