"""Generates a model's answer under a grammar, in as few forward passes as it can."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch

from ...errors import ModelError
from ..protocols import TEMPERATURE
from .text_reader import Cursor, advance

PRESENCE_PENALTY = 1.5
"""What Qwen advises against endless repetition. It is taken off the logit of each token that the answer has used."""

GUESSED_TOKENS = 7
"""Checking this many more tokens in a pass costs little, since reading the weights takes most of the time."""
_LONGEST_MATCH = 4
"""The most tokens at the end of the answer that are looked for in earlier text."""


def attempts_for(model: Any, first: int = 0) -> range:
    """Returns the attempts to make at one answer. The second is for a model whose first went round in a loop."""
    count = 2 if _may_loop(model) else 1
    return range(first, first + count)


def _may_loop(model: Any) -> bool:
    """Returns whether the model is a Qwen, whose makers warn that it may repeat itself without end."""
    return str(model.config.model_type).startswith("qwen")


@dataclass
class Decoder:
    """Generates one answer.

    Tokens that the grammar forces need no pass of their own. Nor do tokens that copy earlier text: they are guessed
    ahead and checked together, which is known as prompt lookup decoding.
    """

    model: Any
    cursor: Cursor
    matcher: Any
    """The llguidance matcher that says which tokens the grammar allows next."""
    lookup_tokens: Sequence[int] = ()
    """Text that the answer is likely to copy from."""
    attempt: int = 0
    """Attempt 0 takes the likeliest token each time. Each later one is a sample, with this number as its seed."""
    _chosen_tokens: set[int] = field(default_factory=set, init=False)

    @cached_property
    def _generator(self) -> torch.Generator:
        return torch.Generator().manual_seed(self.attempt)

    def write(self, unread: list[int], max_tokens: int) -> list[int]:
        """Reads the rest of the question, and returns the answer's tokens.

        Afterwards the matcher has stopped, unless the answer ran into `max_tokens`.
        """
        answer = self._take_forced_tokens()
        unread = unread + answer
        while not self.matcher.is_stopped() and len(answer) < max_tokens:
            chosen = self._forward_pass(unread, guess=self._guess(answer))
            forced = self._take_forced_tokens()
            answer += chosen + forced
            # The model has already read the other chosen tokens, as the guess.
            unread = [chosen[-1], *forced]
        if self.matcher.is_error():
            raise ModelError(f"The reply could not be constrained: {self.matcher.get_error()}")
        return answer

    def _forward_pass(self, unread: list[int], guess: list[int]) -> list[int]:
        """Reads the tokens and the guess. Returns as much of the guess as was right, and one token more."""
        logits_by_position = advance(self.model, self.cursor, unread + guess, keep=len(guess) + 1)
        chosen = []
        for position, logits in enumerate(logits_by_position):
            token = self._choose_token(logits)
            self.matcher.consume_token(token)
            self._chosen_tokens.add(token)
            chosen.append(token)
            was_guessed = position < len(guess) and token == guess[position]
            if self.matcher.is_stopped() or not was_guessed:
                break
        accepted_count = len(chosen) - 1
        self.cursor.rewind(len(guess) - accepted_count)
        return chosen

    def _take_forced_tokens(self) -> list[int]:
        tokens = list(self.matcher.compute_ff_tokens())
        self.matcher.consume_tokens(tokens)
        return tokens

    def _choose_token(self, logits: torch.Tensor) -> int:
        allowed = torch.frombuffer(bytearray(self.matcher.compute_logit_bias()), dtype=torch.uint8)
        # The model's vocabulary and the tokenizer's may differ in their padding.
        size = min(len(allowed), len(logits))
        logits = logits[:size].masked_fill(allowed[:size] == 0, -torch.inf)
        if self.attempt == 0:
            return int(logits.argmax())
        if _may_loop(self.model):
            logits[list(self._chosen_tokens)] -= PRESENCE_PENALTY
        probabilities = (logits / TEMPERATURE).softmax(0)
        return int(torch.multinomial(probabilities, 1, generator=self._generator))

    def _guess(self, answer: list[int]) -> list[int]:
        """Returns what followed the answer's last few tokens where they last occurred, as far as the grammar allows."""
        if not self.cursor.can_rewind:
            return []
        history = [*self.lookup_tokens, *answer]
        for length in range(min(_LONGEST_MATCH, len(answer)), 0, -1):
            ending = answer[-length:]
            for end in range(len(history) - 1, length - 1, -1):
                if history[end - length : end] == ending:
                    guess = history[end : end + GUESSED_TOKENS]
                    allowed_count = self.matcher.validate_tokens(guess)
                    return guess[:allowed_count]
        return []
