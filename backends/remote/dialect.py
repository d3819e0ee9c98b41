"""Which fields a server's requests have. Servers differ, so this is learned from what they refuse or cut off."""

from dataclasses import dataclass, replace
from typing import Any

from .responses import Fault, Json

DEFAULT_THINKING_TOKENS = 8192
"""The room for a model whose thinking cannot be turned off."""

_TOP_LOGPROBS = 5
"""The most that every server allows."""
_THINKING_SWITCHES: dict[str, Any] = {
    "reasoning_effort": "none",  # Ollama, LM Studio and OpenAI.
    "chat_template_kwargs": {"enable_thinking": False},  # vLLM and llama.cpp.
}
_OPTIONAL_FIELDS = ("logprobs", "response_format", *_THINKING_SWITCHES)
"""What is given up, in this order, if a server refuses a request and does not say why."""


@dataclass(frozen=True)
class Dialect:
    """The form of request that one server takes. It starts as the fullest form that most servers do."""

    thinking_tokens: int = 0
    limit_field: str = "max_tokens"
    switches: tuple[str, ...] = ()
    """The switches for turning thinking off that have been tried."""
    refused: frozenset[str] = frozenset()
    """The fields, and the types of `response_format`, that the server has turned down."""

    def fields(self, max_tokens: int, temperature: float, schema: Json | None, want_logprobs: bool) -> Json:
        """Returns all of a request's fields but the model and the messages."""
        fields: Json = {self.limit_field: max_tokens + self.thinking_tokens, "temperature": temperature}
        for switch in self.switches:
            fields[switch] = _THINKING_SWITCHES[switch]
        if want_logprobs and "logprobs" not in self.refused:
            fields.update(logprobs=True, top_logprobs=_TOP_LOGPROBS)
        if schema and "json_schema" not in self.refused:
            fields["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        elif schema and "json_object" not in self.refused:
            fields["response_format"] = {"type": "json_object"}
        return {name: value for name, value in fields.items() if name not in self.refused}

    def after_refusal(self, fields: Json, fault: Fault) -> "Dialect | None":
        """Returns a plainer dialect for a request whose `fields` were turned down, or None if there is none."""
        if "max_tokens" in fields and "max_completion_tokens" in fault.message:
            return replace(self, limit_field="max_completion_tokens")
        optional = [name for name in _OPTIONAL_FIELDS if name in fields]
        blamed = [name for name in (*optional, "temperature") if name in fields and fault.names(name)]
        # A switch is the newest field of a request that the server took before, so it is the likeliest cause.
        switches = [name for name in reversed(self.switches) if name in fields]
        suspects = [*blamed, *switches, *optional]
        if not suspects:
            return None
        name = suspects[0]
        if name == "response_format":
            name = fields[name]["type"]
        return replace(self, refused=self.refused | {name})

    def after_cut_off(self, was_all_thinking: bool, extra: Json) -> "Dialect | None":
        """Returns the next way to get past a model's thinking, or None if there is none.

        Thinking is not always marked, so the switches are tried after any reply that was cut off. One that the profile
        sets in `extra` is left alone.
        """
        if self.thinking_tokens:
            return None
        for switch in _THINKING_SWITCHES:
            if switch not in self.switches and switch not in extra:
                return replace(self, switches=(*self.switches, switch))
        if was_all_thinking:
            return replace(self, thinking_tokens=DEFAULT_THINKING_TOKENS)
        return None
