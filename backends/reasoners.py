"""Makes a reasoner of any VLM, and puts off opening one until it is needed."""

from collections.abc import Callable, Sequence
from functools import cached_property

from pydantic import Field

from ..state.values import Value
from .prompts import Prompt
from .protocols import ANSWER_TOKENS, VLM, Monitor, Reasoner


def own_reasoner(vlm: VLM) -> Reasoner:
    """The VLM itself, as a reasoner."""
    as_reasoner: Callable[[], Reasoner] | None = getattr(vlm, "as_reasoner", None)
    return as_reasoner() if as_reasoner else _ViewReasoner(vlm)


def discard(reasoner: Reasoner, prompt: Prompt, question: str, form: str, attempts: int = 1) -> None:
    """Tells a reasoner that keeps its answers that these were of no use, so that a later run asks again."""
    if forget := getattr(reasoner, "forget", None):
        for attempt in range(attempts):
            forget(prompt, question, form, attempt)


class LateReasoner:
    """Is found, downloaded and opened only when it is first needed."""

    def __init__(self, name: str, identify: Callable[[], str], make: Callable[[], Reasoner]) -> None:
        self.name, self._identify, self._make = name, identify, make

    @cached_property
    def identity(self) -> str:
        return self._identify()

    @cached_property
    def opened(self) -> Reasoner:
        return self._make()

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        return self.opened.write(prompt, question, form, monitor, attempt)

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        return self.opened.choose(prompt, question, options, monitor)


class _Answer(Value):
    answer: str = Field(max_length=4 * ANSWER_TOKENS)


class _ViewReasoner:
    """For a VLM that offers only the `VLM` protocol."""

    def __init__(self, vlm: VLM) -> None:
        self.name, self.identity, self._vlm = vlm.name, vlm.identity, vlm

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        # The protocol has no temperature, so only other words can bring another answer.
        again = f"This is attempt {attempt + 1}. The earlier answers could not be used.\n" if attempt else ""
        task = [again + prompt.as_text(question), 'Give it in JSON, as "answer".']
        return self._vlm.view([], monitor).reply(task, _Answer, 2 * ANSWER_TOKENS).answer

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        return self._vlm.view([], monitor).choose([prompt.as_text(question)], options)
