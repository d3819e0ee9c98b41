"""Makes a VLM of one of ComfyUI's text encoders that can generate text, such as Qwen3.5 or Qwen3-VL."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from PIL import ImageOps

from ...backends.model_errors import reporting_model_errors
from ...backends.prompts import Prompt
from ...backends.protocols import LONGEST_SIDE, TEMPERATURE, Monitor, Part
from ...backends.remote.chat import ChatModel, Completion
from ...backends.vlm.decoding import PRESENCE_PENALTY
from ...backends.vlm.request_count import RequestCount
from ...media.images import Picture, shrink
from .host import as_own_node
from .pictures import to_images

_RETRY_SAMPLING = {"temperature": TEMPERATURE, "presence_penalty": PRESENCE_PENALTY}


@dataclass
class ClipVLM(ChatModel):
    """A VLM on a ComfyUI `CLIP` object. It gives no probabilities, and cannot be constrained to a schema."""

    clip: Any
    identity: str
    small: bool
    name: str = "ComfyUI text encoder"

    def complete(
        self, parts: Sequence[Part], max_tokens: int, schema: dict[str, Any] | None, monitor: Monitor
    ) -> Completion:
        """Returns the likeliest reply to a message of text and pictures, or a sample if that JSON never ends."""
        completion = self._generate(parts, max_tokens, monitor, attempt=0)
        if schema and completion.cut_off:
            return self._generate(parts, max_tokens, monitor, attempt=1)
        return completion

    def converse(
        self, prompt: Prompt, question: str, max_tokens: int, attempt: int, want_logprobs: bool, monitor: Monitor
    ) -> Completion:
        """Returns the reply to a reasoner's prompt and question, which are sent as one message."""
        return self._generate([prompt.as_text(question)], max_tokens, monitor.counting_as("reasoner"), attempt)

    def _generate(self, parts: Sequence[Part], max_tokens: int, monitor: Monitor, attempt: int) -> Completion:
        text, pictures = _separate_pictures(parts)
        images = _as_one_batch(pictures) if pictures else None
        sampling: dict[str, Any] = {"do_sample": False}
        if attempt > 0:
            sampling = {"do_sample": True, "seed": attempt, **_RETRY_SAMPLING}

        monitor.check_cancel()
        monitor.count_request("vlm", RequestCount.sent(len(pictures)))
        with reporting_model_errors("The text encoder", "Use fewer frames or a smaller one.", monitor):
            tokens = self.clip.tokenize(text, image=images, min_length=1, thinking=False)
            with as_own_node():
                reply_tokens = self.clip.generate(tokens, max_length=max_tokens, **sampling)
            # ComfyUI does not say how many tokens the pictures become.
            monitor.count_request("vlm", RequestCount.replied(None, len(reply_tokens)))
            return Completion(self.clip.decode(reply_tokens), cut_off=len(reply_tokens) >= max_tokens)


def _separate_pictures(parts: Sequence[Part]) -> tuple[str, list[Picture]]:
    """Returns the text and the pictures. ComfyUI puts all pictures before the text, so it cites them by number."""
    text = ""
    pictures = []
    for part in parts:
        if isinstance(part, str):
            text += part.replace("<|", "< |")  # A user's text must not be read as a control token.
        else:
            pictures.append(shrink(part, LONGEST_SIDE))
            text += f" (picture {len(pictures)}) "
    return text, pictures


def _as_one_batch(pictures: Sequence[Picture]) -> torch.Tensor:
    size = pictures[0].size
    return to_images([ImageOps.pad(picture, size) for picture in pictures])
