"""The default VLM back end, which runs any model of the SmolVLM or Qwen-VL families through transformers."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError

from ...errors import ModelError
from ...media.images import Picture
from ...state.values import explain_validation_error
from ..catalogue import Quantization
from ..protocols import SILENT, Choice, Monitor, Part, Reasoner, Reply, View
from .choices import format_options
from .decoding import Decoder, attempts_for
from .files import find_vlm
from .image_reader import ImageReader
from .local_model import LocalModel, MakeRoom
from .local_reasoner import TransformersReasoner
from .request_count import RequestCount
from .text_reader import Cursor, advance

BATCH_SIZE = 6
"""The most questions in one forward pass. Each takes a copy of the attention cache."""

_JSON_STYLE: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class TransformersVLM(LocalModel):
    """A `VLM` that gives real probabilities, and whose replies are constrained to their schema."""

    ROLE = "The VLM"
    OUT_OF_MEMORY_REMEDY = "Use fewer frames, 4-bit loading or a smaller VLM."

    def __init__(
        self,
        model: str | Path,
        quantization: Quantization = "none",
        device: torch.device | None = None,
        make_room: MakeRoom | None = None,
        monitor: Monitor = SILENT,
    ) -> None:
        """Finds the model by its catalogue name or its folder. The weights load on first use."""
        files = find_vlm(model, quantization, monitor)
        super().__init__(files, quantization, device, make_room)
        self.small = files.small

    def view(self, context: Sequence[Part], monitor: Monitor) -> View:
        """Returns a view that reads the context once, on its first question."""
        return _View(self, tuple(context), monitor)

    def as_reasoner(self) -> Reasoner:
        """Returns a reasoner that shares this model's weights."""
        return TransformersReasoner(self)

    @cached_property
    def reader(self) -> ImageReader:
        """The model's processor and chat template."""
        return ImageReader(self.weights.folder)

    def matcher(self, schema: dict[str, Any]) -> Any:
        """Returns an llguidance matcher that allows only JSON that fits the schema."""
        from llguidance import LLMatcher

        grammar = LLMatcher.grammar_from_json_schema(schema, overrides=_JSON_STYLE)
        return LLMatcher(self.reader.grammar_vocabulary, grammar, log_level=0)


def _pictures_in(parts: Sequence[Part]) -> list[Picture]:
    return [part for part in parts if not isinstance(part, str)]


class _View:
    """Reads the context once, and answers each question from its own copy of the attention cache."""

    def __init__(self, vlm: TransformersVLM, context: tuple[Part, ...], monitor: Monitor) -> None:
        self._vlm = vlm
        self._context = context
        self._monitor = monitor
        self._context_cursor: Cursor | None = None

    def choose(self, question: Sequence[Part], options: Sequence[str]) -> list[float]:
        ending, labels = format_options(options)
        with self._vlm.running(self._monitor) as model:
            cursor, tokens = self._start_question(model, (*question, ending))
            logits = advance(model, cursor, tokens)[-1]
            self._count_request(question, cursor.token_count, completion_tokens=1)
            return self._vlm.reader.label_probabilities(logits, labels)

    def choose_many(self, choices: Sequence[Choice]) -> list[list[float]]:
        """Answers several questions. Those without pictures of their own share forward passes."""
        text_only = [index for index, (question, _) in enumerate(choices) if not _pictures_in(question)]
        answers: dict[int, list[float]] = {}
        for start in range(0, len(text_only), BATCH_SIZE):
            indices = text_only[start : start + BATCH_SIZE]
            batch_answers = self._choose_batch([choices[index] for index in indices])
            answers.update(zip(indices, batch_answers, strict=True))
        for index, (question, options) in enumerate(choices):
            if index not in answers:
                answers[index] = self.choose(question, options)
        return [answers[index] for index in range(len(choices))]

    def _choose_batch(self, choices: Sequence[Choice]) -> list[list[float]]:
        with self._vlm.running(self._monitor) as model:
            reader = self._vlm.reader
            layouts = []
            label_sets = []
            for question, options in choices:
                ending, labels = format_options(options)
                layouts.append(reader.layout((*self._context, *question, ending)))
                label_sets.append(labels)
            # The layouts differ only in their last text, which follows the context's last picture.
            cursor = self._read_context(model, layouts[0])
            sequences = [reader.tokens(texts[-1]) for texts in layouts]
            batch_logits = reader.read_batch(model, cursor, sequences)
            for sequence in sequences:
                self._count_request((), cursor.token_count + len(sequence), completion_tokens=1)
            return [
                reader.label_probabilities(logits, labels)
                for logits, labels in zip(batch_logits, label_sets, strict=True)
            ]

    def reply(self, question: Sequence[Part], schema: type[Reply], max_tokens: int) -> Reply:
        """Returns the likeliest reply. If a Qwen's never ends or breaks the schema's rules, it is sampled instead."""
        with self._vlm.running(self._monitor) as model:
            for attempt in attempts_for(model):
                matcher = self._vlm.matcher(schema.model_json_schema())
                cursor, tokens = self._start_question(model, question)
                prompt_tokens = cursor.token_count + len(tokens)
                reply_tokens = Decoder(model, cursor, matcher, attempt=attempt).write(tokens, max_tokens)
                self._count_request(question, prompt_tokens, len(reply_tokens))
                if not matcher.is_stopped():
                    problem = f"did not finish its reply within {max_tokens} tokens."
                    continue
                try:
                    return schema.model_validate_json(self._vlm.reader.decode(reply_tokens))
                except ValidationError as error:
                    problem = f"gave a reply that cannot be used: {explain_validation_error(error)}"
        raise ModelError(f"{self._vlm.name} {problem}")

    def _count_request(self, question: Sequence[Part], prompt_tokens: int, completion_tokens: int) -> None:
        """Counts a question with all of its context, as a server would, although the context was read only once."""
        images = len(_pictures_in((*self._context, *question)))
        count = RequestCount.sent(images) + RequestCount.replied(prompt_tokens, completion_tokens)
        self._monitor.count_request("vlm", count)

    def _read_context(self, model: Any, texts: Sequence[str]) -> Cursor:
        """Returns the cursor after the context's last picture. `texts` has the chat's text before each picture."""
        if self._context_cursor is None:
            cursor = Cursor()
            pictures = _pictures_in(self._context)
            for index, picture in enumerate(pictures):
                if len(pictures) > 1:
                    self._monitor.report("Reading frames", index, len(pictures))
                self._vlm.reader.read_picture(model, cursor, texts[index], picture)
            self._context_cursor = cursor
        return self._context_cursor

    def _start_question(self, model: Any, question: Sequence[Part]) -> tuple[Cursor, list[int]]:
        """Returns a cursor that has read every picture, the question's included, and the tokens after the last."""
        reader = self._vlm.reader
        texts = reader.layout((*self._context, *question))
        cursor = self._read_context(model, texts).fork()
        context_picture_count = len(_pictures_in(self._context))
        for index, picture in enumerate(_pictures_in(question), start=context_picture_count):
            reader.read_picture(model, cursor, texts[index], picture)
        return cursor, reader.tokens(texts[-1])
