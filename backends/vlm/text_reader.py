"""Feeds a transformers model one run of text at a time, so that what it has read can be reused."""

import copy
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from ...errors import ModelError
from ..prompts import Message
from ..protocols import Monitor


@dataclass
class Cursor:
    """How far the model has read."""

    cache: Any = None
    position: int = 0
    can_rewind: bool = False

    def fork(self) -> "Cursor":
        # A copy, because recurrent layers (Qwen3.5) cannot be cropped back.
        return Cursor(copy.deepcopy(self.cache), self.position, self.can_rewind)

    def share_between_forks(self) -> None:
        """Makes forking cheap, for a caller that finishes with each fork before it takes the next."""
        # Imported late, so that starting ComfyUI does not load transformers.
        from .attention_cache import share_between_copies

        self.can_rewind = share_between_copies(self.cache)

    def rewind(self, tokens: int) -> None:
        if tokens:
            self.cache.crop(-tokens)
            self.position -= tokens


class TextReader:
    """A language model's tokenizer and chat template."""

    def __init__(self, tokenizer: Any, template: Any = None) -> None:
        """`template` is whatever applies the chat template, if that is not the tokenizer."""
        self.tokenizer = tokenizer
        self._template = template or tokenizer
        if not self._template.chat_template:
            raise ModelError("This model has no chat template. Choose its instruction-tuned version.")
        # A model that thinks first would put no answer in the next token's logits.
        self._switches = {"enable_thinking": False} if "enable_thinking" in str(self._template.chat_template) else {}
        self._control_tokens = re.compile("|".join(map(re.escape, tokenizer.get_added_vocab())))

    @cached_property
    def grammar_vocabulary(self) -> Any:
        import llguidance.hf

        return llguidance.hf.from_tokenizer(self.tokenizer)

    def chat(self, messages: Sequence[Message]) -> str:
        """The conversation in the model's own format, up to where its answer begins."""
        return self._formatted([{"role": role, "content": self._content(text)} for role, text in messages])

    def _content(self, text: str) -> Any:
        return self._plain(text)

    def _formatted(self, messages: list[dict[str, Any]]) -> str:
        options = {"add_generation_prompt": True, "tokenize": False, **self._switches}
        return str(self._template.apply_chat_template(messages, **options))

    def _plain(self, text: str) -> str:
        """Breaks up anything in a user's text that would be read as a control token."""
        return self._control_tokens.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False)

    def odds(self, logits: torch.Tensor, labels: Sequence[str]) -> list[float]:
        """Each label's share of the next token's probability."""
        scores = [logits[self._spellings(label)].logsumexp(0) for label in labels]
        return torch.stack(scores).softmax(0).tolist()

    def _spellings(self, label: str) -> list[int]:
        encoded = [self.tokens(space + word) for word in (label, label.capitalize()) for space in ("", " ")]
        tokens = sorted({tokens[0] for tokens in encoded if len(tokens) == 1})
        if not tokens:
            raise ModelError(f"This model has no single token for '{label}', so it cannot choose among options.")
        return tokens


def advance(
    model: Any, cursor: Cursor, tokens: list[int], keep: int = 1, grid: torch.Tensor | None = None, **inputs: Any
) -> torch.Tensor:
    """Reads the tokens, and returns the logits that follow each of the last `keep`."""
    ids = torch.tensor([tokens])
    positions = positions_of(model, ids, grid) + cursor.position
    output = model(
        input_ids=ids.to(model.device),
        position_ids=positions.to(model.device),
        cache=cursor.cache,
        use_cache=True,
        logits_to_keep=keep,
        **inputs,
    )
    cursor.cache, cursor.position = output.cache, int(positions.max()) + 1
    return checked(output.logits[0])


def checked(logits: torch.Tensor) -> torch.Tensor:
    if logits.isnan().any():
        raise ModelError("The model gave NaN logits. Load it without quantisation, or on another device.")
    return logits.float().cpu()


def positions_of(model: Any, ids: torch.Tensor, grid: torch.Tensor | None) -> torch.Tensor:
    """From 0. Qwen's are on three axes, and a picture advances them by its side, not by its number of tokens."""
    if not hasattr(model.model, "get_rope_index"):
        return torch.arange(ids.shape[1])[None]
    if grid is None:
        return torch.arange(ids.shape[1]).expand(3, 1, -1)
    kinds = (ids == model.config.image_token_id).int()
    return model.model.get_rope_index(ids, mm_token_type_ids=kinds, image_grid_thw=grid)[0]


@contextmanager
def cancellable(model: torch.nn.Module, monitor: Monitor) -> Iterator[None]:
    """Looks for a cancel before every layer, of the vision tower and the language model alike."""
    layers = [layer for stack in model.modules() if isinstance(stack, torch.nn.ModuleList) for layer in stack]
    hooks = [layer.register_forward_pre_hook(lambda *_: monitor.check_cancel()) for layer in layers]
    try:
        yield
    finally:
        for hook in hooks:
            hook.remove()
