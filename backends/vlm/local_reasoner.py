"""A reasoner that runs a language model, or the language half of a VLM, through transformers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from ..catalogue import Quantization
from ..prompts import Prompt
from ..protocols import ANSWER_TOKENS, SILENT, Monitor
from .choices import common_prefix
from .decoding import Decoder, attempts_for
from .files import find_reasoner
from .local_model import LocalModel, MakeRoom
from .request_count import RequestCount
from .text_reader import Cursor, advance

MAX_CACHED_PROMPTS = 48
"""Room for every prompt file and a few games. Past that, the one that was used longest ago is read again if needed."""

_QUESTION_PLACEHOLDER = "\ue000"
"""A private-use character. It stands for the question, to find where the prompt ends in the chat's text."""


class TransformersReasoner:
    """A `Reasoner` whose answers are constrained to their form. It reads each prompt's examples only once."""

    def __init__(self, model: LocalModel) -> None:
        self.name = model.name
        self.identity = model.identity
        self.model = model

    @classmethod
    def open(
        cls,
        model: str | Path,
        quantization: Quantization = "none",
        device: torch.device | None = None,
        make_room: MakeRoom | None = None,
        monitor: Monitor = SILENT,
    ) -> "TransformersReasoner":
        """Returns a reasoner by its catalogue name or its folder. The weights load on first use."""
        files = find_reasoner(model, quantization, monitor)
        return cls(LocalModel(files, quantization, device, make_room))

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        """Returns an answer that is constrained to the regex `form`. Each attempt after 0 is a seeded sample.

        If a Qwen's answer never ends, it has gone round in a loop, and the next attempt is returned instead.
        """
        from llguidance import LLMatcher

        with self.model.running(monitor) as model:
            reader = self.model.reader
            example_tokens = reader.tokens("\n".join(answer for _, answer in prompt.examples))
            for current_attempt in attempts_for(model, first=attempt):
                cursor, question_tokens = self._start_question(model, prompt, question, monitor)
                matcher = LLMatcher(reader.grammar_vocabulary, LLMatcher.grammar_from_regex(form), log_level=0)
                decoder = Decoder(model, cursor, matcher, example_tokens + question_tokens, current_attempt)
                prompt_tokens = cursor.token_count + len(question_tokens)
                answer_tokens = decoder.write(question_tokens, ANSWER_TOKENS)
                _count_request(monitor, prompt_tokens, len(answer_tokens))
                if matcher.is_stopped():
                    break
            return reader.decode(answer_tokens)

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        """Returns the probability of each option, which is that of the first token in which the options differ."""
        with self.model.running(monitor) as model:
            cursor, question_tokens = self._start_question(model, prompt, question, monitor)
            option_tokens = [self.model.reader.tokens(option) for option in options]
            # Leaving out the last token keeps one of its own for each option.
            shared_tokens = common_prefix([tokens[:-1] for tokens in option_tokens])
            logits = advance(model, cursor, question_tokens + shared_tokens)[-1]
        _count_request(monitor, cursor.token_count, completion_tokens=1)
        next_tokens = [tokens[len(shared_tokens)] for tokens in option_tokens]
        # Options that go on with the same token share its probability.
        share_counts = torch.tensor([next_tokens.count(token) for token in next_tokens])
        scores = logits[next_tokens] - share_counts.log()
        return scores.softmax(0).tolist()

    def _start_question(self, model: Any, prompt: Prompt, question: str, monitor: Monitor) -> tuple[Cursor, list[int]]:
        """Returns a cursor that has read the prompt, and the tokens of the rest of the chat."""
        reader = self.model.reader
        chat_with_placeholder = reader.chat(prompt.messages(_QUESTION_PLACEHOLDER))
        prompt_text = chat_with_placeholder.rpartition(_QUESTION_PLACEHOLDER)[0]
        cursor = self._cursor_after(model, prompt_text, monitor)
        question_text = reader.chat(prompt.messages(question)).removeprefix(prompt_text)
        return cursor.fork(), reader.tokens(question_text)

    def _cursor_after(self, model: Any, prompt_text: str, monitor: Monitor) -> Cursor:
        cursors = self.model.weights.prompts_read
        cursor = cursors.pop(prompt_text, None)
        if cursor is None:
            monitor.report(f"{self.name} reads its examples")
            cursor = Cursor()
            advance(model, cursor, self.model.reader.tokens(prompt_text))
            cursor.share_between_forks()
        # Inserting it anew keeps the dictionary in order of last use.
        cursors[prompt_text] = cursor
        if len(cursors) > MAX_CACHED_PROMPTS:
            least_recent = next(iter(cursors))
            del cursors[least_recent]
        return cursor


def _count_request(monitor: Monitor, prompt_tokens: int, completion_tokens: int) -> None:
    monitor.count_request("reasoner", RequestCount.sent() + RequestCount.replied(prompt_tokens, completion_tokens))
