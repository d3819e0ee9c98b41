"""Puts questions to the reasoner, and applies its answers to a state.

There are two kinds of question. `ask` gets a written answer, which is read a sentence at a time so that one mistake
costs only one sentence. `weigh` gets a probability for each of a few fixed answers.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from ...backends.prompts import Prompt, literal, load_prompt
from ...backends.protocols import SILENT, Monitor, Reasoner
from ...backends.reasoners import discard_answers
from ...errors import InputError, UnreadableAnswer
from ...state.apply import apply_changes
from ...state.changes import Change
from ...state.state import Entity, State
from ...state.values import explain_validation_error
from ...state.words import as_sentence
from .answer_forms import CLAUSE
from .labels import Labels
from .phrases import has_all_words

ATTEMPTS = 3
MAX_NOTED = 4
"""The most lines of one answer that are quoted in notes."""
MAX_ASKED = 4
"""For one shot, the most people, hiding places or returning things that each get a question of their own."""
EVEN_CHANCE = 0.5
PROMPTS_FOLDER = Path(__file__).parents[1] / "prompts"

Readers = Mapping[str, Callable[..., None]]
"""For each kind of sentence, its regular expression and the function that is called with that expression's groups.

The first expression that matches a whole sentence, ignoring case, is used.
"""
Probabilities = Mapping[str, float]
"""The probability of each fixed answer to a question."""

_MAX_QUOTE_LENGTH = 80
_ANY_SENTENCE = "(.+)"
_NOTHING = re.compile(r"nothing(?: \w+)?", re.IGNORECASE)
"""Matches an answer with nothing to report, such as 'Nothing' or 'Nothing changes'."""
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bMrs)\. (?=[A-Z])")
"""Matches the full stop between two sentences on a line, but not one after an initial or a title, as in 'Mr. Lee'."""


class ReadingSession:
    """A state while the reasoner's answers about one shot are being applied to it.

    Each `prompt_name` is the name of a file in the prompts folder, without its ending.
    """

    def __init__(self, reasoner: Reasoner, state: State, monitor: Monitor = SILENT) -> None:
        self.reasoner = reasoner
        self.monitor = monitor
        self.before = state
        """The state before the shot."""
        self.state = state
        """The state with the answers so far."""
        self.setting = ""
        """Where the shot is set, such as 'kitchen', once the reasoner has said."""
        self.location = ""
        """In a story, the name of the shot's place. Unlike the setting, that may also be a thing, such as a bridge."""
        self.latecomer_ids: list[str] = []
        """The new things that cannot be seen when the shot begins."""
        self.stated_looks: dict[str, str] = {}
        """By id, the clothes that the reasoner's list of people gave with a name, such as 'in a green raincoat'."""

    @property
    def labels(self) -> Labels:
        """Returns the entities' labels as they are now. Moving or adding an entity may change them."""
        return Labels(self.state)

    def apply(self, *changes: Change) -> None:
        """Applies all of the changes, or none of them if one is impossible, which raises InputError."""
        self.state = apply_changes(self.state, changes, "inferred")

    def set_entity(self, entity: Entity) -> None:
        """Adds or replaces an entity as it is given, for what no change can express."""
        self.state = self.state.with_entity(entity)

    def forget(self, entity_id: str) -> None:
        """Removes an entity, as if it had never been known."""
        self.state = self.state.without(entity_id)

    def note(self, text: str, *entity_ids: str) -> None:
        """Adds a note about this shot for the user. Correcting one of these entities removes it."""
        self.state = self.state.doubting(f"Turn {self.state.turn + 1}: {text}", *entity_ids)

    def ask(self, prompt_name: str, question: str, form: str, readers: Readers) -> None:
        """Asks for a written answer, and gives each of its sentences to the reader whose expression it matches.

        A reader refuses a sentence by raising InputError, and a refused sentence becomes a note. If every sentence is
        refused, the reasoner is asked again, with sampling.
        """
        prompt = prompt_named(prompt_name)
        for attempt in range(ATTEMPTS):
            answer = self.reasoner.write(prompt, question, form, self.monitor, attempt)
            lines = _split_answer(answer, readers)
            problems = _read_lines(lines, readers)
            was_any_used = any(line not in problems for line in lines)
            if was_any_used:
                break
        else:
            discard_answers(self.reasoner, prompt, question, form, ATTEMPTS)
        for line, problem in list(problems.items())[:MAX_NOTED]:
            subject_ids = self._ids_named_in(line)
            if not subject_ids:
                subject_ids = self._ids_named_in(question)
            self.note(f'the reasoner\'s "{shortened(line)}" was left out. {problem}', *subject_ids)

    def ask_for_text(self, prompt_name: str, question: str, form: str, pattern: str) -> str:
        """Returns what the one group of `pattern` captures in the first sentence of the answer that matches, or ''."""
        texts: list[str] = []
        self.ask(prompt_name, question, form, {pattern: texts.append})
        return texts[0] if texts else ""

    def retell(self, prompt_name: str, question: str, subject: str) -> str:
        """Returns one sentence that begins with `subject`, or '' if the reasoner gives none.

        A small model judges a short sentence of its own better than a whole shot.
        """
        form = rf"{literal(subject)} {CLAUSE}\."
        return as_sentence(self.ask_for_text(prompt_name, question, form, _ANY_SENTENCE))

    def weigh(self, prompt_name: str, question: str, lead: str, endings: Sequence[str]) -> Probabilities:
        """Returns the probability of each way to end the sentence that `lead` begins.

        If the answer is none of them, all are 0 and a note says so. A small model spreads its belief over words that
        mean the same, so callers add those up.
        """
        options = [f"{lead} {ending}." for ending in endings]
        try:
            probabilities = self.reasoner.choose(prompt_named(prompt_name), question, options, self.monitor)
        except UnreadableAnswer as error:
            self.note(str(error), *self._ids_named_in(lead))
            return dict.fromkeys(endings, 0.0)
        return dict(zip(endings, probabilities, strict=True))

    def choose_person(self, prompt_name: str, people: Sequence[Entity], question: str, lead: str) -> Entity | None:
        """Returns the person whose name best ends the sentence that `lead` begins. The first few are offered.

        One person alone is chosen unasked. It returns None if there is nobody, or if the answer is unreadable.
        """
        if len(people) <= 1:
            return people[0] if people else None
        labels = self.labels
        by_name = {labels.phrase(person): person for person in people[:MAX_ASKED]}
        probabilities = self.weigh(prompt_name, f"People: {', '.join(by_name)}\n{question}", lead, list(by_name))
        if not any(probabilities.values()):
            return None
        return by_name[likeliest(probabilities, by_name)]

    def _ids_named_in(self, text: str) -> list[str]:
        return [entity.id for entity in self.state.entities if has_all_words(text, entity.name)]


def prompt_named(name: str) -> Prompt:
    """Returns the instructions and examples in the prompt file with this name."""
    return load_prompt(PROMPTS_FOLDER / f"{name}.txt")


def shortened(text: str) -> str:
    """Returns the text, cut to a length that can be quoted in a note."""
    if len(text) <= _MAX_QUOTE_LENGTH:
        return text
    return f"{text[:_MAX_QUOTE_LENGTH]}..."


def ignore() -> None:
    """Does nothing. It is the reader for a sentence that is understood and changes nothing."""


def likeliest(probabilities: Probabilities, answers: Iterable[str]) -> str:
    """Returns the most probable of these answers, or the first of them if there is a tie."""
    return max(answers, key=lambda answer: probabilities[answer])


def probability_of_any(probabilities: Probabilities, answers: Iterable[str]) -> float:
    """Returns the summed probability of these answers."""
    return sum(probabilities[answer] for answer in answers)


def _split_answer(answer: str, readers: Readers) -> list[str]:
    """Returns the lines of an answer. A line is cut into its sentences if any of those has a reader of its own."""
    lines = []
    for line in answer.splitlines():
        line = line.strip(". \t")
        sentences = _SENTENCE_END.split(line)
        if any(_has_reader(part, readers) for part in sentences):
            lines += sentences
        else:
            lines.append(line)
    return [line for line in lines if line]


def _has_reader(line: str, readers: Readers) -> bool:
    return any(re.fullmatch(pattern, line, re.IGNORECASE) for pattern in readers)


def _read_lines(lines: Sequence[str], readers: Readers) -> dict[str, str]:
    """Gives each line to its reader. Returns the lines that were refused, each with the reason."""
    if not lines:
        return {"": "The answer was empty."}
    problems = {}
    for line in lines:
        try:
            _read_line(line, readers)
        except InputError as error:
            problems[line] = str(error)
        except ValidationError as error:
            problems[line] = explain_validation_error(error)
    return problems


def _read_line(line: str, readers: Readers) -> None:
    if _NOTHING.fullmatch(line):
        return
    for pattern, reader in readers.items():
        match = re.fullmatch(pattern, line, re.IGNORECASE)
        if match:
            reader(*match.groups())
            return
    raise InputError("It is not in the form that was asked for.")
