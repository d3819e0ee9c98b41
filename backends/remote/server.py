"""A VLM on an OpenAI-compatible server, such as vLLM, Ollama, LM Studio or llama.cpp."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from http import HTTPStatus

from ...errors import ModelError, ServiceFault, Unavailable
from ...media.files import digest
from ...media.images import data_url, shrink
from ..prompts import Prompt
from ..protocols import LONGEST_SIDE, TEMPERATURE, Monitor, Part
from ..vlm.choices import WORDING
from ..vlm.request_count import RequestCount
from .chat import ChatModel, Completion
from .dialect import DEFAULT_THINKING_TOKENS, Dialect
from .profiles import Profile
from .replies import READING_VERSION
from .responses import Fault, Json, ServerReply, lacks_vision, read_fault, read_reply
from .transport import Response, Transport
from .truncation import RequestSize, TruncationCheck, filled_the_context

_UNSUPPORTED_STATUSES = (400, 422, 501)
"""The request is sent again in a plainer form."""
_BAD_KEY_STATUSES = (401, 403)
_OVERLOADED_STATUSES = (429, 502, 503, 504, 529)
_REDIRECT_STATUSES = range(300, 400)
_QUOTED_IN_ERROR = 300
"""How many characters of a faulty response the user is shown."""
_SHORTEST_KEY_IN_ANSWER = 12
"""A shorter key may be an ordinary word, such as "none" or "empty", which an answer must keep."""
_JPEG_QUALITY = 92
_CONTEXT_REMEDY = (
    "Use fewer frames, or give it a longer context: start Ollama with OLLAMA_CONTEXT_LENGTH=32768, llama.cpp with "
    "-c 32768 or vLLM with --max-model-len 32768, or raise Context Length in LM Studio."
)


@dataclass(frozen=True)
class _Request:
    """What is asked, apart from the form that a server needs it in."""

    role: str
    """What it is counted as."""
    messages: list[Json]
    size: RequestSize
    max_tokens: int
    temperature: float = 0
    schema: Json | None = None
    want_logprobs: bool = False


class RemoteVLM(ChatModel):
    """The model that a profile names. It may be used from several threads."""

    remote = True

    def __init__(self, profile: Profile) -> None:
        self.name = f"{profile.model} (profile {profile.name})"
        self.small = profile.small
        settings = (repr(profile.extra), profile.thinking_tokens)
        self.identity = digest(profile.url, profile.model, *settings, LONGEST_SIDE, WORDING, READING_VERSION)
        more_tokens = 2 * max(profile.thinking_tokens, DEFAULT_THINKING_TOKENS)
        self.cut_off_remedy = (
            f"Turn thinking off on its server, or give it room with this line in [{profile.name}]: "
            f"thinking_tokens = {more_tokens}"
        )
        self._profile = profile
        self._transport = Transport(profile, self.name)
        self._truncation = TruncationCheck()
        self._is_vision_checked = False
        self._dialect = Dialect(profile.thinking_tokens)
        if "max_completion_tokens" in profile.extra:
            self._dialect = replace(self._dialect, limit_field="max_completion_tokens")

    def complete(self, parts: Sequence[Part], max_tokens: int, schema: Json | None, monitor: Monitor) -> Completion:
        """Sends the text and pictures as one user message."""
        parts = [part if isinstance(part, str) else shrink(part.convert("RGB"), LONGEST_SIDE) for part in parts]
        message = {"role": "user", "content": [_message_part(part) for part in parts]}
        request = _Request("vlm", [message], _size_of(parts), max_tokens, schema=schema, want_logprobs=not schema)
        return self._ask(request, monitor)

    def converse(
        self, prompt: Prompt, question: str, max_tokens: int, attempt: int, want_logprobs: bool, monitor: Monitor
    ) -> Completion:
        """Sends the prompt's examples as earlier turns of a chat, and then the question."""
        messages = [{"role": role, "content": text} for role, text in prompt.messages(question)]
        size = _size_of([message["content"] for message in messages])
        temperature = TEMPERATURE if attempt else 0
        request = _Request("reasoner", messages, size, max_tokens, temperature, want_logprobs=want_logprobs)
        return self._ask(request, monitor)

    def _ask(self, request: _Request, monitor: Monitor) -> Completion:
        """Returns the model's completion, or raises ModelError if it gave none or was not shown the whole request."""
        reply = self._reply_past_thinking(request, monitor)
        if reply.refusal:
            raise ModelError(f"{self.name} refused to answer: {self._excerpt(reply.refusal)}")
        if reply.is_from_ollama and request.size.pictures and not self._is_vision_checked:
            self._check_vision(monitor)

        def count_tokens(messages: list[Json], size: RequestSize) -> int:
            probe = _Request(request.role, messages, size, max_tokens=1)
            probe_reply, _ = self._send(probe, replace(self._dialect, thinking_tokens=0), monitor)
            return probe_reply.prompt_tokens

        is_full = filled_the_context(reply, request.max_tokens + self._dialect.thinking_tokens)
        if is_full or self._truncation.was_truncated(request.messages, request.size, reply, count_tokens):
            raise ModelError(
                f"The context of {self.name} is too small for this request and its reply, so the server left part "
                f"out. It read {reply.prompt_tokens:,} tokens. {_CONTEXT_REMEDY}"
            )
        if reply.was_all_thinking:
            raise ModelError(f"{self.name} spent its whole answer on thinking. {self.cut_off_remedy}")
        return reply.completion

    def _check_vision(self, monitor: Monitor) -> None:
        """Ollama drops the pictures for a model that cannot see, and the model then guesses."""
        description = ""
        with suppress(Unavailable):  # A gateway need not pass Ollama's own API.
            description = self._transport.post_outside_v1("/api/show", {"model": self._profile.model}, monitor).text
        if lacks_vision(description):
            raise Unavailable(f"{self.name} cannot see pictures, says Ollama. Name a vision model in the profile.")
        self._is_vision_checked = True

    def _reply_past_thinking(self, request: _Request, monitor: Monitor) -> ServerReply:
        """Asks again while the reply is cut off and there is another way to stop that. Remembers the dialect."""
        first_dialect = self._dialect
        reply, dialect = self._send(request, first_dialect, monitor)
        while reply.was_all_thinking or reply.completion.cut_off:
            next_dialect = dialect.after_cut_off(reply.was_all_thinking, self._profile.extra)
            if next_dialect is None:
                break
            reply, dialect = self._send(request, next_dialect, monitor)
        # A thread that learned nothing must not undo what another has learned meanwhile.
        if dialect != first_dialect:
            self._dialect = dialect
        return reply

    def _send(self, request: _Request, dialect: Dialect, monitor: Monitor) -> tuple[ServerReply, Dialect]:
        """Makes the request plainer until the server takes it, and returns the reply with the dialect that it took."""
        extra = self._profile.extra
        count = partial(monitor.count_request, request.role)
        while True:
            fields = dialect.fields(request.max_tokens, request.temperature, request.schema, request.want_logprobs)
            own_fields = {name: value for name, value in fields.items() if name not in extra}
            body = {"model": self._profile.model, "messages": request.messages, **own_fields, **extra}
            response = self._transport.post(body, monitor, lambda: count(RequestCount.sent(request.size.pictures)))
            if response.status == HTTPStatus.OK:
                reply = self._read(response)
                count(reply.token_count)
                return reply, dialect

            fault = read_fault(response.text)
            if fault.was_all_thinking:
                return ServerReply(Completion("", cut_off=True), was_all_thinking=True), dialect
            plainer_dialect = None
            if _is_about_the_form(response, fault):
                plainer_dialect = dialect.after_refusal(own_fields, fault)
            if plainer_dialect is None:
                raise self._failure(response, fault)
            dialect = plainer_dialect

    def _read(self, response: Response) -> ServerReply:
        reply = read_reply(response.text)
        if reply is None:
            excerpt = self._excerpt(response.text)
            raise ModelError(f"{self.name} did not answer with a chat completion: {excerpt} Check its url.")
        text = self._transport.address.hide_secrets(reply.completion.text, _SHORTEST_KEY_IN_ANSWER)
        return replace(reply, completion=replace(reply.completion, text=text))

    def _failure(self, response: Response, fault: Fault) -> ModelError:
        failure = f"{self.name} answered with status {response.status}"
        excerpt = self._excerpt(fault.message or response.text)
        if fault.is_about_the_bill or response.status == HTTPStatus.PAYMENT_REQUIRED:
            return Unavailable(f"{failure}: {excerpt} Check the account's bill and quota.")
        if response.status in _BAD_KEY_STATUSES:
            return Unavailable(f"{failure}. Check its key.")
        if response.status == HTTPStatus.NOT_FOUND or response.status in _REDIRECT_STATUSES:
            # An error with codes is the API's own, such as a model that was never pulled, and not a proxy's page.
            if fault.codes:
                failure += f" ({excerpt})"
            return Unavailable(f"{failure}. Check its url, which usually ends in /v1, and model.")
        if fault.is_full_context:
            return ModelError(f"The context of {self.name} is too small for this request: {excerpt}. {_CONTEXT_REMEDY}")
        for name in self._profile.extra:
            if fault.names(name):
                return ModelError(f"{failure}: {excerpt} Remove {name} from the profile's extra, or change it.")
        if response.status in _OVERLOADED_STATUSES:
            return ServiceFault(f"{failure}: {excerpt}")
        return ModelError(f"{failure}: {excerpt}")

    def _excerpt(self, text: str) -> str:
        """Returns the start of a server's text on one line, with the key hidden."""
        text = self._transport.address.hide_secrets(text)
        return " ".join(text.split())[:_QUOTED_IN_ERROR].encode(errors="replace").decode()


def _is_about_the_form(response: Response, fault: Fault) -> bool:
    """Returns whether a plainer request might be taken. OpenAI refuses log-probabilities as if the key were wrong."""
    if fault.is_about_the_bill:
        return False
    if response.status == HTTPStatus.FORBIDDEN:
        return fault.names("logprobs")
    return response.status in _UNSUPPORTED_STATUSES and not fault.is_full_context


def _size_of(parts: Sequence[Part]) -> RequestSize:
    text = "".join(part for part in parts if isinstance(part, str))
    areas = [part.width * part.height for part in parts if not isinstance(part, str)]
    return RequestSize(len(text.encode(errors="replace")), len(areas), sum(areas))


def _message_part(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image_url", "image_url": {"url": data_url(part, "jpeg", quality=_JPEG_QUALITY)}}
