"""The default VLM: any SmolVLM or Qwen-VL family model, through transformers."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError

from ...errors import ModelError
from ...media.images import Picture
from ...state.values import explain
from ..catalogue import Quantization
from ..protocols import SILENT, Choice, Monitor, Part, Reasoner, Reply, View
from .choices import pose
from .decoding import Decoder
from .files import find_vlm
from .image_reader import Reader
from .local_model import Claim, LocalModel
from .local_reasoner import TransformersReasoner
from .text_reader import Cursor, advance

BATCH = 6
"""Questions in one pass. Each takes a copy of what the model has read."""

_JSON_STYLE: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class TransformersVLM(LocalModel):
    ROLE = "The VLM"
    REMEDY = "Use fewer frames, 4-bit loading or a smaller VLM."

    def __init__(
        self,
        model: str | Path,
        quantization: Quantization = "none",
        device: torch.device | None = None,
        claim: Claim | None = None,
        monitor: Monitor = SILENT,
    ) -> None:
        """`model` is a catalogue name or a folder."""
        found = find_vlm(model, quantization, monitor)
        super().__init__(found, quantization, device, claim)
        self.small = found.small

    def view(self, context: Sequence[Part], monitor: Monitor) -> View:
        return _View(self, tuple(context), monitor)

    def as_reasoner(self) -> Reasoner:
        return TransformersReasoner(self)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.weights.folder)

    def matcher(self, schema: dict[str, Any]) -> Any:
        from llguidance import LLMatcher

        grammar = LLMatcher.grammar_from_json_schema(schema, overrides=_JSON_STYLE)
        return LLMatcher(self.reader.grammar_vocabulary, grammar, log_level=0)


def _pictures(parts: Sequence[Part]) -> list[Picture]:
    return [part for part in parts if not isinstance(part, str)]


class _View:
    def __init__(self, vlm: TransformersVLM, context: tuple[Part, ...], monitor: Monitor) -> None:
        self._vlm = vlm
        self._context = context
        self._monitor = monitor
        self._cursor: Cursor | None = None

    def _shared(self, model: Any, texts: Sequence[str]) -> Cursor:
        """The context up to its last picture, read once."""
        if self._cursor is None:
            reader, cursor, pictures = self._vlm.reader, Cursor(), _pictures(self._context)
            for index, picture in enumerate(pictures):
                if pictures[1:]:
                    self._monitor.report("Reading frames", index, len(pictures))
                reader.read_picture(model, cursor, texts[index], picture)
            self._cursor = cursor
        return self._cursor

    def _ask(self, model: Any, question: Sequence[Part]) -> tuple[Cursor, list[int]]:
        """A cursor that has read every picture, and the tokens that follow the last."""
        reader, own = self._vlm.reader, _pictures(question)
        texts = reader.layout((*self._context, *question))
        cursor = self._shared(model, texts).fork()
        for text, picture in zip(texts[-len(own) - 1 :], own, strict=False):
            reader.read_picture(model, cursor, text, picture)
        return cursor, reader.tokens(texts[-1])

    def choose(self, question: Sequence[Part], options: Sequence[str]) -> list[float]:
        with self._vlm.running(self._monitor) as model:
            cursor, tokens = self._ask(model, (*question, pose(options)[0]))
            return self._odds(advance(model, cursor, tokens)[-1], options)

    def choose_many(self, choices: Sequence[Choice]) -> list[list[float]]:
        """Questions without pictures of their own share a forward pass."""
        reader, found = self._vlm.reader, dict[int, list[float]]()
        plain = [index for index, (question, _) in enumerate(choices) if not _pictures(question)]
        for batch in (plain[start : start + BATCH] for start in range(0, len(plain), BATCH)):
            with self._vlm.running(self._monitor) as model:
                texts = [reader.layout((*self._context, *choices[i][0], pose(choices[i][1])[0])) for i in batch]
                runs = [reader.tokens(each[-1]) for each in texts]
                rows = reader.read_each(model, self._shared(model, texts[0]), runs)
                found |= {index: self._odds(row, choices[index][1]) for index, row in zip(batch, rows, strict=True)}
        return [found.get(index) or self.choose(*choice) for index, choice in enumerate(choices)]

    def _odds(self, logits: torch.Tensor, options: Sequence[str]) -> list[float]:
        return self._vlm.reader.odds(logits, pose(options)[1])

    def reply(self, question: Sequence[Part], schema: type[Reply], max_tokens: int) -> Reply:
        with self._vlm.running(self._monitor) as model:
            reader, matcher = self._vlm.reader, self._vlm.matcher(schema.model_json_schema())
            cursor, tokens = self._ask(model, question)
            written = Decoder(model, cursor, matcher).write(tokens, max_tokens)
            if not matcher.is_stopped():
                raise ModelError(f"{self._vlm.name} did not finish its reply within {max_tokens} tokens.")
            text = reader.tokenizer.decode(written, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        try:
            return schema.model_validate_json(text)
        except ValidationError as error:
            raise ModelError(f"{self._vlm.name} gave a reply that cannot be used: {explain(error)}") from error
