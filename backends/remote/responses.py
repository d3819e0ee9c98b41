"""Reads the JSON in which an OpenAI-compatible server gives a completion or an error."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

from ..vlm.request_count import RequestCount
from . import replies
from .chat import Completion

Json = dict[str, Any]

BILLING_CODES = (
    "Arrearage",
    "AllocationQuota.FreeTierOnly",
    "BudgetLimitExceeded",
    "CommodityNotPurchased",
    "PostpaidBillOverdue",
    "PrepaidBillOverdue",
    "insufficient_quota",
)
"""DashScope's and OpenAI's codes for an account that is in arrears or out of quota."""

_OLLAMA_FINGERPRINT = "fp_ollama"
_CUT_OFF_REASONS = ("length", "max_tokens", "model_length")
_FAILED_REASONS = ("content_filter", "error", "abort")
_CONTEXT_CODES = ("context_length_exceeded", "exceed_context_size_error")
# LM Studio and vLLM give no code for a full context, and OpenAI gives none for a reply that was all thinking.
_CONTEXT_MESSAGE = re.compile(r"context (?:length|size|window)|maximum model length", re.IGNORECASE)
_ALL_THINKING_MESSAGE = "output limit was reached"


@dataclass(frozen=True)
class ServerReply:
    """A completion, and what the server says about it."""

    completion: Completion
    was_all_thinking: bool = False
    """Whether the model ran out of tokens before it began its answer."""
    refusal: str = ""
    """Why the model or the server's filter gave no answer."""
    prompt_tokens: int = 0
    """How many tokens of the request the model read, or 0 if the server does not say."""
    reply_tokens: int = 0
    is_from_ollama: bool = False

    @property
    def token_count(self) -> RequestCount:
        """The tokens that the server reports. Some write 0 for what they do not count, so that is unknown too."""
        return RequestCount.replied(self.prompt_tokens or None, self.reply_tokens or None)


@dataclass(frozen=True)
class Fault:
    """What a server says about a request that it turned down. Each field may be empty."""

    message: str = ""
    field: str = ""
    """The field of the request that is at fault."""
    codes: tuple[str, ...] = ()

    @property
    def is_full_context(self) -> bool:
        """Whether the request is too long for the model's context."""
        return any(code in _CONTEXT_CODES for code in self.codes) or bool(_CONTEXT_MESSAGE.search(self.message))

    @property
    def is_about_the_bill(self) -> bool:
        """Whether the account is in arrears or out of quota."""
        return any(code in BILLING_CODES for code in self.codes)

    @property
    def was_all_thinking(self) -> bool:
        """Whether the model ran out of tokens before it began its answer."""
        return _ALL_THINKING_MESSAGE in self.message

    def names(self, field: str) -> bool:
        """Returns whether the server blames this field of the request."""
        return field in (self.field or self.message)


def read_fault(text: str) -> Fault:
    """Reads an error response, which need not be JSON."""
    try:
        error = json.loads(text)
    except (ValueError, RecursionError):
        return Fault(text)
    if isinstance(error, dict):
        error = error.get("error") or error.get("detail") or error
    if isinstance(error, str):
        return Fault(error)
    if not isinstance(error, dict):
        return Fault()
    codes = (str(error.get("code")), str(error.get("type")))
    return Fault(str(error.get("message") or ""), str(error.get("param") or ""), codes)


def lacks_vision(text: str) -> bool:
    """Returns whether Ollama's description of a model lists its capabilities, and vision is not one of them."""
    try:
        return "vision" not in json.loads(text)["capabilities"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


def read_reply(text: str) -> ServerReply | None:
    """Reads a successful response, or returns None if it is not a chat completion."""
    try:
        return _read_document(json.loads(text))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _read_document(document: Json) -> ServerReply:
    choice = document["choices"][0]
    message = choice["message"]
    text = _content_of(message, "text")
    finish_reason = str(choice.get("finish_reason")).lower()
    cut_off = finish_reason in _CUT_OFF_REASONS

    refusal = str(message.get("refusal") or _content_of(message, "refusal"))
    if not refusal and finish_reason in _FAILED_REASONS:
        refusal = f"finish_reason is {finish_reason}"

    thinking = message.get("reasoning") or message.get("reasoning_content")
    is_empty = not replies.without_thinking(text).strip()
    was_all_thinking = replies.is_unfinished_thinking(text) or (is_empty and bool(cut_off or thinking))
    # After thinking, the first token is the thinking's, or else a foregone conclusion.
    first_token = {} if thinking else _first_token_logprobs(choice, text)

    usage = document.get("usage") or {}
    return ServerReply(
        Completion(text, first_token, cut_off),
        was_all_thinking,
        refusal,
        prompt_tokens=max(0, int(usage.get("prompt_tokens") or 0)),
        reply_tokens=max(0, int(usage.get("completion_tokens") or 0)),
        is_from_ollama=document.get("system_fingerprint") == _OLLAMA_FINGERPRINT,
    )


def _content_of(message: Json, kind: str) -> str:
    """Returns the parts of one kind in a message's content, which is a text or a list of typed parts."""
    content = message.get("content") or []
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    text = "".join(part[kind] for part in content if part.get("type", "text") == kind)
    # A server that stops in the middle of an emoji sends half a surrogate pair, which no file can hold.
    return text.encode(errors="replace").decode()


def _first_token_logprobs(choice: Json, text: str) -> dict[str, float]:
    """Returns the candidates for the first token of the text, or none if the server's list begins elsewhere."""
    logprobs = choice.get("logprobs") or {}
    tokens = logprobs.get("content")
    if not tokens:
        return {}
    first_token = str(tokens[0].get("token", "")).strip()
    if not text.lstrip().startswith(first_token):
        return {}
    candidates = {}
    for candidate in tokens[0].get("top_logprobs") or ():
        token = str(candidate["token"])
        logprob = candidate.get("logprob")
        if logprob is not None and not math.isnan(logprob):
            candidates[token] = min(0.0, float(logprob))
        elif token.strip() == first_token:
            return {}
    return candidates
