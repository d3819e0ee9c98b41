"""A View on any model that answers in text: replies are parsed, validated and asked for again."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from ..errors import ModelError
from ..state.values import explain
from .choices import pose
from .protocols import Part, Reply

ATTEMPTS = 3
_CHOICE_TOKENS = 24
_THOUGHTS = re.compile(r"^.*</think>", re.DOTALL)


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
