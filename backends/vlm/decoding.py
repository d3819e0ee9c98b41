"""Writes a model's answer under a grammar, in as few forward passes as it can."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ...errors import ModelError
from ..protocols import TEMPERATURE
from .text_reader import Cursor, advance

GUESSED_TOKENS = 7
"""Checking this many more tokens in a pass costs little, since reading the weights takes most of the time."""
_LONGEST_MATCH = 4


@dataclass
class Decoder:
    """One answer in progress. Tokens that the grammar forces, or that copy the question, need no pass of their own."""

    model: Any
    cursor: Cursor
    matcher: Any
    source: Sequence[int] = ()
    """Tokens that the answer is likely to copy from."""
    sampler: torch.Generator | None = None
    """Without one, the likeliest token is taken."""

    def write(self, unread: list[int], max_tokens: int) -> list[int]:
        """Reads the last of the question and answers it. The matcher has stopped unless the answer ran out of room."""
        written = self._forced()
        unread = unread + written
        while not self.matcher.is_stopped() and len(written) < max_tokens:
            guess = self._guess(written)
            rows = advance(self.model, self.cursor, unread + guess, keep=len(guess) + 1)
            right = 0
            for row in rows:
                token = self._choose(row)
                self.matcher.consume_token(token)
                written.append(token)
                if self.matcher.is_stopped() or guess[right : right + 1] != [token]:
                    break
                right += 1
            self.cursor.rewind(len(guess) - right)
            forced = self._forced()
            written += forced
            unread = [token, *forced]
        if self.matcher.is_error():
            raise ModelError(f"The reply could not be constrained: {self.matcher.get_error()}")
        return written

    def _forced(self) -> list[int]:
        tokens = list(self.matcher.compute_ff_tokens())
        self.matcher.consume_tokens(tokens)
        return tokens

    def _choose(self, logits: torch.Tensor) -> int:
        allowed = torch.frombuffer(bytearray(self.matcher.compute_logit_bias()), dtype=torch.uint8)[: len(logits)]
        logits = logits[: len(allowed)].masked_fill(allowed == 0, -torch.inf)
        if self.sampler is None:
            return int(logits.argmax())
        return int(torch.multinomial((logits / TEMPERATURE).softmax(0), 1, generator=self.sampler))

    def _guess(self, written: list[int]) -> list[int]:
        """What followed the answer's last few tokens where they stood before, as far as the grammar allows."""
        if not self.cursor.can_rewind:
            return []
        text = [*self.source, *written]
        for length in range(min(_LONGEST_MATCH, len(written)), 0, -1):
            for start in range(len(text) - length - 1, -1, -1):
                if text[start : start + length] == written[-length:]:
                    guess = text[start + length : start + length + GUESSED_TOKENS]
                    return guess[: self.matcher.validate_tokens(guess)]
        return []
