"""Adapters for reasoners: one makes a reasoner of any VLM, and one puts off loading a reasoner until it is used."""

from collections.abc import Callable, Sequence
from functools import cached_property

from pydantic import Field

from ..state.values import Value
from .prompts import Prompt
from .protocols import ANSWER_TOKENS, VLM, Monitor, Reasoner

_CHARACTERS_PER_TOKEN = 4
_JSON_REPLY_TOKENS = 2 * ANSWER_TOKENS
"""Leaves room for the JSON around an answer, and for its escapes."""


def own_reasoner(vlm: VLM) -> Reasoner:
    """Returns the VLM itself as a reasoner, through its `as_reasoner` method if it has one."""
    as_reasoner: Callable[[], Reasoner] | None = getattr(vlm, "as_reasoner", None)
    if as_reasoner:
        return as_reasoner()
    return _ViewReasoner(vlm)


def discard_answers(reasoner: Reasoner, prompt: Prompt, question: str, form: str, attempts: int = 1) -> None:
    """Tells a reasoner that caches its answers that these were of no use, so that a later run asks again."""
    forget = getattr(reasoner, "forget", None)
    if forget is None:
        return
    for attempt in range(attempts):
        forget(prompt, question, form, attempt)


class LazyReasoner:
    """A reasoner that is found, downloaded and loaded only when it is first needed."""

    def __init__(self, name: str, identify: Callable[[], str], load: Callable[[], Reasoner]) -> None:
        self.name = name
        self._identify = identify
        self._load = load

    @cached_property
    def identity(self) -> str:
        """The reasoner's part of a cache key. It needs the model's files, but does not load them."""
        return self._identify()

    @cached_property
    def _reasoner(self) -> Reasoner:
        return self._load()

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        """Returns the loaded reasoner's answer."""
        return self._reasoner.write(prompt, question, form, monitor, attempt)

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        """Returns the loaded reasoner's probability for each option."""
        return self._reasoner.choose(prompt, question, options, monitor)


# The VLM is sent this class's JSON schema, which includes its name and would include a docstring.
class _Answer(Value):
    answer: str = Field(max_length=_CHARACTERS_PER_TOKEN * ANSWER_TOKENS)


class _ViewReasoner:
    """A reasoner on a VLM that offers only the `VLM` protocol. It asks its questions of a view without pictures."""

    def __init__(self, vlm: VLM) -> None:
        self.name = vlm.name
        self.identity = vlm.identity
        self._vlm = vlm

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        text = prompt.as_text(question)
        if attempt:
            # The protocol has no temperature, so only other words can bring another answer.
            text = f"This is attempt {attempt + 1}. The earlier answers could not be used.\n{text}"
        view = self._vlm.view([], monitor)
        reply = view.reply([text, 'Give it in JSON, as "answer".'], _Answer, _JSON_REPLY_TOKENS)
        return reply.answer

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        view = self._vlm.view([], monitor)
        return view.choose([prompt.as_text(question)], options)
