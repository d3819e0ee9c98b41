"""The default VLM: any SmolVLM or Qwen-VL family model, through transformers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError

from ..errors import InputError, ModelError
from ..media.files import digest
from ..state.values import explain
from .catalogue import Quantization, catalogue
from .choices import WORDING, pose
from .faults import model_faults
from .hub import fingerprint, locate, require_folder
from .protocols import LONGEST_SIDE, SILENT, Monitor, Part, Reply, View
from .vlm_reader import Cursor, Reader, cancellable
from .vlm_weights import Weights, best_device

SMALL_BELOW = 3e9
"""Models with fewer parameters get small questions."""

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
        names = catalogue().names("vlm")
        if isinstance(model, str) and model in names:
            self.name, folder = model, locate(model, "vlm", monitor)
        elif Path(model).is_dir():
            self.name, folder = Path(model).resolve().name, require_folder(Path(model))
        else:
            raise InputError(f"There is no VLM '{model}'. Give a model's folder, or one of: {', '.join(names)}.")
        self.weights = Weights(folder, device or best_device(), quantization)
        self.identity = digest(fingerprint(folder), quantization, LONGEST_SIDE, WORDING)
        self._claim = claim
        with self._faults(monitor):
            self.small = self.weights.parameters < SMALL_BELOW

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


class _View:
    def __init__(self, vlm: TransformersVLM, context: tuple[Part, ...], monitor: Monitor) -> None:
        self._vlm = vlm
        self._context = context
        self._monitor = monitor
        self._cursor: Cursor | None = None

    def _ask(self, model: Any, question: Sequence[Part]) -> tuple[Cursor, torch.Tensor]:
        """Reads the context up to its last picture once, and the rest afresh for each question."""
        reader = self._vlm.reader
        parts = (*self._context, *question)
        texts = reader.layout(parts)
        pictures = [part for part in parts if not isinstance(part, str)]
        shared = sum(not isinstance(part, str) for part in self._context)
        if self._cursor is None:
            cursor = Cursor()
            for index in range(shared):
                if shared > 1:
                    self._monitor.report("Reading frames", index, shared)
                reader.read(model, cursor, reader.tokens(texts[index]), pictures[index])
            self._cursor = cursor
        cursor = self._cursor.fork()
        for index in range(shared, len(pictures)):
            reader.read(model, cursor, reader.tokens(texts[index]), pictures[index])
        return cursor, reader.read(model, cursor, reader.tokens(texts[-1]))

    def choose(self, question: Sequence[Part], options: Sequence[str]) -> list[float]:
        ending, labels = pose(options)
        spellings = [(label, label.capitalize()) for label in labels]
        with self._vlm.running(self._monitor) as model:
            _, logits = self._ask(model, (*question, ending))
            scores = [logits[self._single_tokens(words)].logsumexp(0) for words in spellings]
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
