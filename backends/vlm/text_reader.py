"""Feeds a transformers model its text piece by piece, so that what it has already read can be reused."""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from ...errors import ModelError
from ..prompts import Message

_QWEN_POSITION_AXES = 3


@dataclass
class Cursor:
    """How far a model has read: its attention cache, and the position of the next token."""

    cache: Any = None
    position: int = 0
    can_rewind: bool = False
    token_count: int = 0
    """How many tokens it has read. A picture may have more of them than it has positions."""

    def fork(self) -> "Cursor":
        """Returns a cursor that can read on without changing this one."""
        # A copy, because recurrent layers (Qwen3.5) cannot be cropped back.
        return Cursor(copy.deepcopy(self.cache), self.position, self.can_rewind, self.token_count)

    def share_between_forks(self) -> None:
        """Makes forking cheap, for a caller that finishes with each fork before it takes the next."""
        # Imported late, so that starting ComfyUI does not load transformers.
        from .attention_cache import share_between_copies

        self.can_rewind = share_between_copies(self.cache)

    def rewind(self, token_count: int) -> None:
        """Forgets the last tokens that were read."""
        if token_count:
            self.cache.crop(-token_count)
            self.position -= token_count
            self.token_count -= token_count


class TextReader:
    """A language model's tokenizer and chat template."""

    def __init__(self, tokenizer: Any, templater: Any = None) -> None:
        """`templater` is whatever applies the chat template, if that is not the tokenizer."""
        self.tokenizer = tokenizer
        self._templater = templater or tokenizer
        if not self._templater.chat_template:
            raise ModelError("This model has no chat template. Choose its instruction-tuned version.")

        self._template_options = {"add_generation_prompt": True, "tokenize": False}
        if "enable_thinking" in str(self._templater.chat_template):
            # A model that thinks first would put no answer in the next token's logits.
            self._template_options["enable_thinking"] = False

        control_tokens = [re.escape(token) for token in tokenizer.get_added_vocab()]
        self._control_token_pattern = re.compile("|".join(control_tokens))

    @cached_property
    def grammar_vocabulary(self) -> Any:
        """The tokenizer, in the form that llguidance needs."""
        import llguidance.hf

        return llguidance.hf.from_tokenizer(self.tokenizer)

    def chat(self, messages: Sequence[Message]) -> str:
        """Returns the conversation in the model's own format, up to where its answer begins."""
        return self._apply_template([{"role": role, "content": self._message_content(text)} for role, text in messages])

    def _message_content(self, text: str) -> Any:
        return self._escape_control_tokens(text)

    def _apply_template(self, messages: list[dict[str, Any]]) -> str:
        return str(self._templater.apply_chat_template(messages, **self._template_options))

    def _escape_control_tokens(self, text: str) -> str:
        """Puts a space into anything in a user's text that would be read as a control token."""

        def break_up(match: re.Match[str]) -> str:
            token = match[0]
            return f"{token[0]} {token[1:]}"

        return self._control_token_pattern.sub(break_up, text)

    def tokens(self, text: str) -> list[int]:
        """Returns the text's tokens, with no special ones added."""
        return self.tokenizer.encode(text, add_special_tokens=False)

    def decode(self, tokens: list[int]) -> str:
        """Returns the text of generated tokens, without the special ones."""
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False))

    def label_probabilities(self, logits: torch.Tensor, labels: Sequence[str]) -> list[float]:
        """Returns each label's share of the probability that the next token is one of the labels."""
        scores = [logits[self._label_tokens(label)].logsumexp(0) for label in labels]
        return torch.stack(scores).softmax(0).tolist()

    def _label_tokens(self, label: str) -> list[int]:
        """Returns the single tokens that spell a label, with or without a capital or a space before it."""
        capitalized = label.capitalize()
        label_tokens = set()
        for variant in (label, f" {label}", capitalized, f" {capitalized}"):
            tokens = self.tokens(variant)
            if len(tokens) == 1:
                label_tokens.add(tokens[0])
        if not label_tokens:
            raise ModelError(f"This model has no single token for '{label}', so it cannot choose among options.")
        return sorted(label_tokens)


def advance(
    model: Any, cursor: Cursor, tokens: list[int], keep: int = 1, grid: torch.Tensor | None = None, **inputs: Any
) -> torch.Tensor:
    """Reads the tokens in one forward pass, and returns the logits that follow each of the last `keep` of them.

    Where the tokens include a picture, `grid` is its size in patches and `inputs` has its features.
    """
    ids = torch.tensor([tokens])
    positions = position_ids(model, ids, grid) + cursor.position
    output = model(
        input_ids=ids.to(model.device),
        position_ids=positions.to(model.device),
        cache=cursor.cache,
        use_cache=True,
        logits_to_keep=keep,
        **inputs,
    )
    cursor.cache = output.cache
    cursor.position = int(positions.max()) + 1
    cursor.token_count += len(tokens)
    return checked_logits(output.logits[0])


def checked_logits(logits: torch.Tensor) -> torch.Tensor:
    """Returns the logits as float32 on the CPU, or raises an error if any is NaN."""
    if logits.isnan().any():
        raise ModelError("The model gave NaN logits. Load it without quantisation, or on another device.")
    return logits.float().cpu()


def position_ids(model: Any, ids: torch.Tensor, grid: torch.Tensor | None) -> torch.Tensor:
    """Returns the tokens' positions, counted from 0.

    Qwen's positions are on three axes, and a picture advances them by its side, not by its number of tokens.
    """
    in_order = torch.arange(ids.shape[1])
    if not hasattr(model.model, "get_rope_index"):
        return in_order.unsqueeze(0)
    if grid is None:
        return in_order.expand(_QWEN_POSITION_AXES, 1, -1)
    is_image_token = ids == model.config.image_token_id
    return model.model.get_rope_index(ids, mm_token_type_ids=is_image_token.int(), image_grid_thw=grid)[0]
