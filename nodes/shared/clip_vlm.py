"""A VLM from one of core's text encoders that can generate, such as Qwen3.5 or Qwen3-VL."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PIL import ImageOps

from ...backends.model_errors import model_faults
from ...backends.prompts import Prompt
from ...backends.protocols import LONGEST_SIDE, TEMPERATURE, Monitor, Part, Reasoner, View
from ...backends.remote.chat import ChatReasoner, ChatView, Completion
from ...media.images import shrink
from .pictures import to_images


@dataclass
class ClipVLM:
    clip: Any
    identity: str
    small: bool
    name: str = "ComfyUI text encoder"

    def view(self, context: Sequence[Part], monitor: Monitor) -> View:
        return ChatView(self.name, partial(self._complete, monitor), context)

    def as_reasoner(self) -> Reasoner:
        return ChatReasoner(self.name, self.identity, self._converse)

    def _converse(
        self, prompt: Prompt, question: str, max_tokens: int, attempt: int, scored: bool, monitor: Monitor
    ) -> Completion:
        return self._complete(monitor, [prompt.as_text(question)], max_tokens, None, attempt)

    def _complete(
        self, monitor: Monitor, parts: Sequence[Part], max_tokens: int, schema: Any, attempt: int = 0
    ) -> Completion:
        """Core takes pictures as one batch before the text, so they are padded to one size and cited by number."""
        pictures, words = [], []
        for part in parts:
            if not isinstance(part, str):
                pictures.append(shrink(part, LONGEST_SIDE))
            words.append(part.replace("<|", "< |") if isinstance(part, str) else f" (picture {len(pictures)}) ")
        batch = to_images([ImageOps.pad(picture, pictures[0].size) for picture in pictures]) if pictures else None
        monitor.check_cancel()
        with model_faults("The text encoder", "Use fewer frames or a smaller one.", monitor):
            tokens = self.clip.tokenize("".join(words), image=batch, min_length=1, thinking=False)
            sampling = {"temperature": TEMPERATURE, "seed": attempt} if attempt else {}
            written = self.clip.generate(tokens, do_sample=attempt > 0, max_length=max_tokens, **sampling)
            return Completion(self.clip.decode(written))
