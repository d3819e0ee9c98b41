"""A reasoner on a language model, or on a VLM's language half, through transformers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from ..catalogue import Quantization
from ..prompts import Prompt
from ..protocols import ANSWER_TOKENS, SILENT, Monitor
from .decoding import Decoder
from .files import find_reasoner
from .local_model import Claim, LocalModel
from .text_reader import Cursor, advance

MAX_PROMPTS_KEPT = 36
"""Room for every prompt file and a few games. Past that, the one that was used longest ago is read again if needed."""

_QUESTION_MARK = "\ue000"
"""A private character. It stands for the question, to find where the prompt ends in the chat's text."""


def _shared_start(spellings: Sequence[list[int]]) -> list[int]:
    """The tokens that all begin with. Each is left at least one of its own."""
    shared = []
    for column in zip(*(spelling[:-1] for spelling in spellings), strict=False):
        if len(set(column)) > 1:
            break
        shared.append(column[0])
    return shared


class TransformersReasoner:
    def __init__(self, model: LocalModel) -> None:
        self.name, self.identity = model.name, model.identity
        self.model = model

    @classmethod
    def open(
        cls,
        model: str | Path,
        quantization: Quantization = "none",
        device: torch.device | None = None,
        claim: Claim | None = None,
        monitor: Monitor = SILENT,
    ) -> "TransformersReasoner":
        """`model` is a catalogue name or a folder."""
        return cls(LocalModel(find_reasoner(model, quantization, monitor), quantization, device, claim))

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        from llguidance import LLMatcher

        with self.model.running(monitor) as model:
            reader = self.model.reader
            cursor, tokens = self._after_examples(model, prompt, question, monitor)
            matcher = LLMatcher(reader.grammar_vocabulary, LLMatcher.grammar_from_regex(form), log_level=0)
            sampler = torch.Generator().manual_seed(attempt) if attempt else None
            examples = reader.tokens("\n".join(answer for _, answer in prompt.examples))
            written = Decoder(model, cursor, matcher, examples + tokens, sampler).write(tokens, ANSWER_TOKENS)
            return str(reader.tokenizer.decode(written, skip_special_tokens=True, clean_up_tokenization_spaces=False))

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        """One pass reads what the options begin with, and gives the odds of the token at which they part."""
        with self.model.running(monitor) as model:
            cursor, tokens = self._after_examples(model, prompt, question, monitor)
            spellings = [self.model.reader.tokens(option) for option in options]
            shared = _shared_start(spellings)
            logits = advance(model, cursor, tokens + shared)[-1]
        parting = [spelling[len(shared)] for spelling in spellings]
        # Options that go on with the same token share its probability.
        scores = logits[parting] - torch.tensor([parting.count(token) for token in parting]).log()
        return scores.softmax(0).tolist()

    def _after_examples(self, model: Any, prompt: Prompt, question: str, monitor: Monitor) -> tuple[Cursor, list[int]]:
        """A cursor that has read the prompt, and the tokens that it has still to read."""
        reader, read = self.model.reader, self.model.weights.prompts_read
        start = reader.chat(prompt.messages(_QUESTION_MARK)).rpartition(_QUESTION_MARK)[0]
        cursor = read.pop(start, None)
        if cursor is None:
            monitor.report(f"{self.name} reads its examples")
            cursor = Cursor()
            advance(model, cursor, reader.tokens(start))
            cursor.share_between_forks()
        read[start] = cursor
        if len(read) > MAX_PROMPTS_KEPT:
            del read[next(iter(read))]
        return cursor.fork(), reader.tokens(reader.chat(prompt.messages(question)).removeprefix(start))
