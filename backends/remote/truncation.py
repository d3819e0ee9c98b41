"""Notices a server that drops the start of a request to fit its context, and does not say so.

Ollama does that. It makes a message of each text and picture, and leaves out the earliest, which are a clip's frames.
Its count of tokens is of what remains, so it does not show the loss. But if the request is sent again with padding in
front, the count grows by the padding only if everything was read.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .responses import Json, ServerReply

_SMALLEST_CONTEXT = 1024
_MOST_BYTES_PER_TOKEN = 5
_FEWEST_TOKENS_PER_PICTURE = 64
_CONTEXT_SLACK = 8
"""A request that was cut to the context, or to half of it, is within so many tokens of a power of two."""
_CONTEXT_STEP = 256
"""llama.cpp rounds a context's size to a multiple of this."""
_LEAST_PADDING = 32
_SHORT_TEXT = "Hello."


class RequestSize(NamedTuple):
    """How much a request and its reply hold."""

    text_bytes: int
    pictures: int = 0
    pixels: int = 0
    reply_tokens: int = 0

    def is_within(self, other: "RequestSize") -> bool:
        """Returns whether this is no larger than the other in any respect."""
        return all(mine <= theirs for mine, theirs in zip(self, other, strict=True))


CountTokens = Callable[[list[Json], RequestSize], int]
"""Sends messages of this size to the server, and returns how many tokens it says that it read."""


class TruncationCheck:
    """Checks one server's replies. It remembers the sizes that fit, so that few requests are sent twice."""

    def __init__(self) -> None:
        self._fitting: list[RequestSize] = []
        self._has_fixed_count = False

    def was_truncated(
        self, messages: Sequence[Json], size: RequestSize, reply: ServerReply, count_tokens: CountTokens
    ) -> bool:
        """Returns whether the request and its reply did not fit."""
        if self._has_fixed_count or not _is_suspect(size, reply):
            return False
        padding_tokens = max(_LEAST_PADDING, reply.reply_tokens)
        size = size._replace(reply_tokens=padding_tokens)
        if any(size.is_within(known) for known in self._fitting):
            return False
        padded_tokens = count_tokens(_with_padding(messages, padding_tokens), size)
        # Half of the padding is enough, since a server's own way to count may be rough.
        if padded_tokens < reply.prompt_tokens + padding_tokens // 2:
            return not self._finds_fixed_count(reply, count_tokens)
        self._fitting.append(size)
        return False

    def _finds_fixed_count(self, reply: ServerReply, count_tokens: CountTokens) -> bool:
        """Returns whether a single word gets the same count. The number is then a placeholder, and shows nothing."""
        if not reply.is_from_ollama:
            message = {"role": "user", "content": [{"type": "text", "text": _SHORT_TEXT}]}
            self._has_fixed_count = count_tokens([message], RequestSize(len(_SHORT_TEXT))) == reply.prompt_tokens
        return self._has_fixed_count


def filled_the_context(reply: ServerReply, token_limit: int) -> bool:
    """Returns whether a reply was cut off short of its limit, at a total that a context's size could be."""
    total = reply.prompt_tokens + reply.reply_tokens
    stopped_early = reply.completion.cut_off and 0 < reply.reply_tokens < token_limit
    is_round = (total + _CONTEXT_SLACK) % _CONTEXT_STEP <= 2 * _CONTEXT_SLACK
    return stopped_early and is_round and total > _SMALLEST_CONTEXT - _CONTEXT_SLACK


def _is_suspect(size: RequestSize, reply: ServerReply) -> bool:
    """Any reply from Ollama is suspect. Another server's is if its count is too low, or looks like a context's size."""
    count = reply.prompt_tokens
    if count <= 0:
        return False
    if reply.is_from_ollama:
        return True
    fewest_tokens = size.text_bytes // _MOST_BYTES_PER_TOKEN + size.pictures * _FEWEST_TOKENS_PER_PICTURE
    if fewest_tokens > max(count, _SMALLEST_CONTEXT):
        return True
    power_of_two = 2 ** round(math.log2(count))
    return power_of_two >= _SMALLEST_CONTEXT and abs(count - power_of_two) <= _CONTEXT_SLACK


def _with_padding(messages: Sequence[Json], tokens: int) -> list[Json]:
    """Returns the messages with padding at the start of the first user's one. Ollama never drops a system message."""
    padded = list(messages)
    index = [message["role"] for message in messages].index("user")
    content = messages[index]["content"]
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    padded[index] = {"role": "user", "content": [{"type": "text", "text": "pad " * tokens}, *content]}
    return padded
