"""Puts a question to the reasoner and reads its answer a sentence at a time, so that one slip costs one sentence."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from ...backends.prompts import Prompt, literal, load_prompt
from ...backends.protocols import SILENT, Monitor, Reasoner
from ...backends.reasoners import discard
from ...errors import InputError, UnreadableAnswer
from ...state.apply import apply_changes
from ...state.changes import Change
from ...state.state import State, name_words
from ...state.values import explain
from ...state.words import sentence
from .answer_forms import CLAUSE

ATTEMPTS = 3
MAX_NOTED = 4
"""The most lines of one answer that are quoted in notes."""
PROMPTS = Path(__file__).parents[1] / "prompts"

Readers = Mapping[str, Callable[..., None]]
"""For each kind of sentence, its pattern and the function that takes the pattern's groups."""

_QUOTED_CHARACTERS = 80
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bMrs)\. (?=[A-Z])")
"""The stop after an initial or a title ends no sentence."""


def prompt_named(name: str) -> Prompt:
    return load_prompt(PROMPTS / f"{name}.txt")


def shortened(text: str) -> str:
    return text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}..."


@dataclass
class ReadingSession:
    """A state while the reasoner's answers are being applied to it."""

    reasoner: Reasoner
    state: State
    monitor: Monitor = SILENT
    place: str = ""
    """Where the shot is set, once the reasoner has said."""
    found: list[str] = field(default_factory=list)
    """The ids of new things that cannot be seen when the shot begins."""

    def apply(self, *changes: Change) -> None:
        """All or none of them. An impossible one raises InputError."""
        self.state = apply_changes(self.state, changes, "inferred")

    def ask(self, prompt: str, question: str, form: str, readers: Readers) -> None:
        """Gives each line of the answer to the reader whose pattern it fits. A reader refuses one with InputError.

        A refused line becomes a note. If every line is refused, the reasoner is asked again, with sampling.
        """
        for attempt in range(ATTEMPTS):
            answer = self.reasoner.write(prompt_named(prompt), question, form, self.monitor, attempt)
            lines = [each for line in answer.splitlines() for each in _sentences(line, readers)]
            slips = {line: problem for line in lines if (problem := _read(line, readers))}
            if not lines:
                slips = {"": "The answer was empty."}
            elif len(slips) < len(set(lines)):
                break
        else:
            discard(self.reasoner, prompt_named(prompt), question, form, ATTEMPTS)
        for line, problem in list(slips.items())[:MAX_NOTED]:
            note = f'Turn {self.state.turn + 1}: the reasoner\'s "{shortened(line)}" was left out. {problem}'
            self.state = self.state.doubting(note, *(self._named_in(line) or self._named_in(question)))

    def weigh(self, prompt: str, question: str, lead: str, endings: Sequence[str]) -> dict[str, float]:
        """The probability of each way to end the sentence that `lead` begins. All are 0 if the answer is none of them.

        A small model spreads its belief over words that mean the same, so callers add those up.
        """
        options = [f"{lead} {ending}." for ending in endings]
        try:
            odds = self.reasoner.choose(prompt_named(prompt), question, options, self.monitor)
        except UnreadableAnswer as error:
            self.state = self.state.doubting(f"Turn {self.state.turn + 1}: {error}", *self._named_in(lead))
            odds = [0.0] * len(endings)
        return dict(zip(endings, odds, strict=True))

    def retell(self, prompt: str, question: str, subject: str) -> str:
        """One sentence about `subject`. A small model judges a short sentence of its own better than a whole shot."""
        answers: list[str] = []
        self.ask(prompt, question, rf"{literal(subject)} {CLAUSE}\.", {"(.+)": answers.append})
        return sentence(answers[0]) if answers else ""

    def _named_in(self, line: str) -> list[str]:
        said = set(name_words(line))
        return [entity.id for entity in self.state.entities if said.issuperset(name_words(entity.name))]


def _sentences(line: str, readers: Readers) -> list[str]:
    """The line, or its sentences if any of them has a reader of its own."""
    line = line.strip(". \t")
    parts = _SENTENCE_END.split(line)
    if any(re.fullmatch(pattern, part, re.IGNORECASE) for pattern in readers for part in parts):
        return [part for part in parts if part]
    return [line] if line else []


def _read(line: str, readers: Readers) -> str:
    """Returns what is wrong with the line, or nothing if it was used."""
    if line.lower() == "nothing":
        return ""
    for pattern, reader in readers.items():
        if match := re.fullmatch(pattern, line, re.IGNORECASE):
            try:
                reader(*match.groups())
            except InputError as error:
                return str(error)
            except ValidationError as error:
                return explain(error)
            return ""
    return "It is not in the form that was asked for."
