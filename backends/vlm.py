"""The default VLM: any SmolVLM or Qwen-VL family model, through transformers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError

from ..errors import ModelError
from ..media.images import Picture
from ..state.values import explain
from .catalogue import Quantization
from .choices import pose
from .faults import model_faults
from .protocols import SILENT, Choice, Monitor, Part, Reply, View
from .vlm_files import find_vlm
from .vlm_reader import Cursor, Reader, cancellable
from .vlm_weights import Weights, best_device

BATCH = 6
"""Questions in one pass. Each takes a copy of what the model has read."""

_JSON_STYLE: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class TransformersVLM:
    def __init__(
        self,
        model: str | Path,
        quantization: Quantization = "none",
        device: torch.device | None = None,
        claim: Callable[[Weights], None] = lambda weights: None,
        monitor: Monitor = SILENT,
    ) -> None:
        """`model` is a catalogue name or a folder. `claim` makes room on the device before each call."""
        self.name, folder, self.identity, self.small = find_vlm(model, quantization, monitor)
        self.weights = Weights(folder, device or best_device(), quantization)
        self._claim = claim

    def view(self, context: Sequence[Part], monitor: Monitor) -> View:
        return _View(self, tuple(context), monitor)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.weights.folder)

    @cached_property
    def _grammar_vocabulary(self) -> Any:
        import llguidance.hf

        return llguidance.hf.from_tokenizer(self.reader.tokenizer)

    def matcher(self, schema: dict[str, Any]) -> Any:
        from llguidance import LLMatcher

        grammar = LLMatcher.grammar_from_json_schema(schema, overrides=_JSON_STYLE)
        return LLMatcher(self._grammar_vocabulary, grammar, log_level=0)

    def _faults(self, monitor: Monitor) -> Any:
        return model_faults(f"The VLM {self.name}", "Use fewer frames, 4-bit loading or a smaller VLM.", monitor)

    @contextmanager
    def running(self, monitor: Monitor) -> Iterator[Any]:
        monitor.check_cancel()
        with self._faults(monitor), torch.inference_mode():
            self._claim(self.weights)
            if not self.weights.loaded:
                monitor.report(f"Loading {self.name}")
            model = self.weights.ready()
            with cancellable(model, monitor):
                yield model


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
                reader.read(model, cursor, reader.tokens(texts[index]), picture)
            self._cursor = cursor
        return self._cursor

    def _ask(self, model: Any, question: Sequence[Part]) -> tuple[Cursor, torch.Tensor]:
        reader, own = self._vlm.reader, _pictures(question)
        texts = reader.layout((*self._context, *question))
        cursor = self._shared(model, texts).fork()
        for text, picture in zip(texts[-len(own) - 1 :], own, strict=False):
            reader.read(model, cursor, reader.tokens(text), picture)
        return cursor, reader.read(model, cursor, reader.tokens(texts[-1]))

    def choose(self, question: Sequence[Part], options: Sequence[str]) -> list[float]:
        with self._vlm.running(self._monitor) as model:
            return self._odds(self._ask(model, (*question, pose(options)[0]))[1], options)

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
        scores = [logits[self._single_tokens((label, label.capitalize()))].logsumexp(0) for label in pose(options)[1]]
        return torch.stack(scores).softmax(0).tolist()

    def _single_tokens(self, words: Sequence[str]) -> list[int]:
        encoded = [self._vlm.reader.tokens(space + word) for word in words for space in ("", " ")]
        tokens = sorted({tokens[0] for tokens in encoded if len(tokens) == 1})
        if not tokens:
            raise ModelError(f"{self._vlm.name} has no single token for '{words[0]}', so it cannot be a judge.")
        return tokens

    def reply(self, question: Sequence[Part], schema: type[Reply], max_tokens: int) -> Reply:
        with self._vlm.running(self._monitor) as model:
            reader, matcher = self._vlm.reader, self._vlm.matcher(schema.model_json_schema())
            cursor, logits = self._ask(model, question)
            written: list[int] = []
            while not matcher.is_stopped():
                if len(written) >= max_tokens:
                    raise ModelError(f"{self._vlm.name} did not finish its reply within {max_tokens} tokens.")
                allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)[: len(logits)]
                step = [int(logits[: len(allowed)].masked_fill(allowed == 0, -torch.inf).argmax())]
                matcher.consume_token(step[0])
                # Tokens that the schema leaves no choice about ride along in the same forward pass.
                step += matcher.compute_ff_tokens()
                matcher.consume_tokens(step[1:])
                written += step
                if not matcher.is_stopped():
                    logits = reader.read(model, cursor, step)
            if matcher.is_error():
                raise ModelError(f"The reply could not be constrained: {matcher.get_error()}")
            text = reader.tokenizer.decode(written, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        try:
            return schema.model_validate_json(text)
        except ValidationError as error:
            raise ModelError(f"{self._vlm.name} gave a reply that cannot be used: {explain(error)}") from error
