"""A View and a Reasoner on any model that answers in text: replies are parsed, validated and asked for again."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from pydantic import ValidationError

from ...errors import ModelError, UnreadableAnswer
from ...state.state import name_words
from ...state.values import explain
from ..prompts import Prompt
from ..protocols import ANSWER_TOKENS, Monitor, Part, Reply
from ..vlm.choices import pose

ATTEMPTS = 3
_CHOICE_TOKENS = 24
_SENTENCE_TOKENS = 120
_THOUGHTS = re.compile(r"^.*</think>", re.DOTALL)
_QUOTED = re.compile(r'"([^"]*)"')
_LINE_LEAD = re.compile(r"^(?:answer:\s*|[-\u2022] |[0-9]{1,2}[.)] )", re.IGNORECASE)


@dataclass(frozen=True)
class Completion:
    text: str
    first_token: Mapping[str, float] = field(default_factory=dict)
    """The log-probabilities of the likeliest first tokens, where the model gives them."""


Complete = Callable[[Sequence[Part], int, dict[str, Any] | None], Completion]
"""Takes the message, the most tokens, and a JSON schema or else None for a one-word answer."""


@dataclass(frozen=True)
class ChatView:
    name: str
    complete: Complete
    context: Sequence[Part]

    def choose(self, question: Sequence[Part], options: Sequence[str]) -> list[float]:
        ending, labels = pose(options)
        for attempt in range(ATTEMPTS):
            reminder = f" Write only one of: {', '.join(labels)}." * attempt
            completion = self.complete([*self.context, *question, ending + reminder], _CHOICE_TOKENS, None)
            if odds := _from_tokens(completion.first_token, labels) or _from_text(completion.text, labels, options):
                return odds
        raise ModelError(f"{self.name} answered '{completion.text[:80]}', which is none of: {', '.join(options)}.")

    def reply(self, question: Sequence[Part], schema: type[Reply], max_tokens: int) -> Reply:
        shape = schema.model_json_schema()
        task = f"\nReply with one JSON object that fits this schema: {json.dumps(shape)}"
        for _ in range(ATTEMPTS):
            text = _THOUGHTS.sub("", self.complete([*self.context, *question, task], max_tokens, shape).text)
            try:
                return schema.model_validate_json(text[max(0, text.find("{")) : text.rfind("}") + 1])
            except ValidationError as error:
                problem = explain(error)
                task += f"\nThis reply was refused: {text[:2000]}\nReason: {problem} Give a whole, corrected one."
        raise ModelError(f"{self.name} gave {ATTEMPTS} replies that cannot be used. The last one: {problem}")


Converse = Callable[[Prompt, str, int, int, bool, Monitor], Completion]
"""Takes the prompt, the question, the most tokens, the attempt, and whether log-probabilities are wanted."""


@dataclass(frozen=True)
class ChatReasoner:
    """Its answers cannot be held to a form, so it relies on the worked examples, and on the caller's checks."""

    name: str
    identity: str
    converse: Converse

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        reply = self.converse(prompt, question, ANSWER_TOKENS, attempt, False, monitor).text
        if _THOUGHTS.sub("", reply).lstrip().startswith("<think>"):
            raise ModelError(f"{self.name} spent its whole answer on thinking. Turn thinking off on its server.")
        return _bare_answer(reply, form)

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        for attempt in range(ATTEMPTS):
            completion = self.converse(prompt, question, _SENTENCE_TOKENS, attempt, True, monitor)
            if odds := _from_tokens(completion.first_token, options) or _from_lines(completion.text, options):
                return odds
        raise UnreadableAnswer(f"{self.name} answered '{completion.text[:80]}', which is none of the options.")


def _bare_answer(reply: str, form: str) -> str:
    """Without the thoughts, the Markdown and the greetings that a chat model puts around its answer."""
    text = _THOUGHTS.sub("", reply).replace("*", "").replace("`", "").strip()
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1]
    text = "\n".join(_LINE_LEAD.sub("", line.strip()) for line in text.splitlines()).strip()
    fitting = [paragraph for paragraph in text.split("\n\n") if re.fullmatch(form, paragraph)]
    return fitting[0] if len(fitting) == 1 else text


def _from_lines(text: str, options: Sequence[str]) -> list[float] | None:
    """Asked about several things, a model may answer for each on a line of its own. Each line is then one vote."""
    lines = re.split(r"\n|(?<=\.) ", _THOUGHTS.sub("", text))
    votes = [vote for line in lines if (vote := _from_sentence(line, options))]
    return [sum(column) / len(votes) for column in zip(*votes, strict=True)] or None


def _from_sentence(text: str, options: Sequence[str]) -> list[float] | None:
    """An option is known by the words in which it differs from the others, so a model may word the rest its own way."""
    spellings = [name_words(option) for option in options]
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, zip(*spellings, strict=False))))
    said = f" {' '.join(name_words(text))} "
    said = said.removeprefix(f" {' '.join(spellings[0][:shared])}") if shared else said
    found = [f" {' '.join(words[shared:])} " in said for words in spellings]
    denied = any(f" not {' '.join(words[shared:])} " in said for words in spellings)
    return [float(hit) for hit in found] if sum(found) == 1 and not denied else None


def _from_tokens(tokens: Mapping[str, float], labels: Sequence[str]) -> list[float] | None:
    """None unless the model was about to give a label, and not to begin a sentence."""
    masses = [
        sum(math.exp(score) for token, score in tokens.items() if token.strip(" \n*.").lower() == label.lower())
        for label in labels
    ]
    if sum(masses) < 0.5:
        return None
    masses = [max(mass, 1e-9) for mass in masses]
    return [mass / sum(masses) for mass in masses]


def _from_text(text: str, labels: Sequence[str], options: Sequence[str]) -> list[float] | None:
    text = re.sub(r"^\W*(?:(?:the )?(?:answer|option)(?: is)?\W+)?", "", _THOUGHTS.sub("", text), flags=re.IGNORECASE)
    # A letter must stand alone, or "A red ball" would be option A.
    named = [
        re.match(rf"{label}\b(?!\s\w)" if len(label) == 1 else rf"{label}\b", text, re.IGNORECASE) for label in labels
    ]
    found = [bool(match) for match in named]
    if not any(found):
        found = [text.strip(" \n.*").lower() == option.lower() for option in options]
    return [float(hit) for hit in found] if sum(found) == 1 else None
