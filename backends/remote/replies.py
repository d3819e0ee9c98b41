"""Reads the answer out of a chat model's reply, which may come with thinking, Markdown and pleasantries."""

import math
import re
from collections.abc import Mapping, Sequence

from ...state.state import name_words
from ..vlm.choices import common_prefix

_THINKING = re.compile(r"^.*</think>", re.DOTALL)
_QUOTED = re.compile(r'"([^"]*)"')
_LINE_PREFIX = re.compile(r"^(?:answer:\s*|[-\u2022] |[0-9]{1,2}[.)] )", re.IGNORECASE)
_ANSWER_PREFIX = re.compile(r"^\W*(?:(?:the )?(?:answer|option)(?: is)?\W+)?", re.IGNORECASE)
_SENTENCE_BREAK = re.compile(r"\n|(?<=\.) ")
_PADDING = " \n*."

_MIN_LABEL_PROBABILITY = 0.5
"""If all the labels together are less likely than this, the model was about to begin a sentence."""
_PROBABILITY_FLOOR = 1e-9
"""Stands for a label that is not among the few tokens that a server lists."""


def without_thinking(reply: str) -> str:
    """Returns what follows the model's `<think>` block, or the whole reply if it has none."""
    return _THINKING.sub("", reply)


def is_unfinished_thinking(reply: str) -> bool:
    """Returns whether the reply ran out while the model was still thinking."""
    return without_thinking(reply).lstrip().startswith("<think>")


def json_object_in(text: str) -> str:
    """Returns the text from its first opening brace to its last closing one."""
    start = max(0, text.find("{"))
    end = text.rfind("}") + 1
    return text[start:end]


def bare_answer(reply: str, form: str) -> str:
    """Strips thinking, Markdown and list marks. If just one paragraph fits the regex `form`, returns that alone."""
    text = without_thinking(reply).replace("*", "").replace("`", "").strip()
    quoted = _QUOTED.fullmatch(text)
    if quoted:
        text = quoted[1]
    lines = [_LINE_PREFIX.sub("", line.strip()) for line in text.splitlines()]
    text = "\n".join(lines).strip()

    fitting = [paragraph for paragraph in text.split("\n\n") if re.fullmatch(form, paragraph)]
    if len(fitting) == 1:
        return fitting[0]
    return text


def choice_from_logprobs(first_token: Mapping[str, float], labels: Sequence[str]) -> list[float] | None:
    """Returns each label's share of the first token's probability, or None if the model was not about to give one."""
    probabilities = [_label_probability(first_token, label) for label in labels]
    if sum(probabilities) < _MIN_LABEL_PROBABILITY:
        return None
    probabilities = [max(probability, _PROBABILITY_FLOOR) for probability in probabilities]
    total = sum(probabilities)
    return [probability / total for probability in probabilities]


def _label_probability(first_token: Mapping[str, float], label: str) -> float:
    return sum(math.exp(logprob) for token, logprob in first_token.items() if _is_just(token, label))


def _is_just(text: str, expected: str) -> bool:
    return text.strip(_PADDING).lower() == expected.lower()


def choice_from_label(reply: str, labels: Sequence[str], options: Sequence[str]) -> list[float] | None:
    """Returns 1 for the option whose label begins the reply, or which is the whole reply, and 0 for the others.

    Returns None unless exactly one option is named.
    """
    text = _ANSWER_PREFIX.sub("", without_thinking(reply))
    named = [_starts_with_label(text, label) for label in labels]
    if not any(named):
        named = [_is_just(text, option) for option in options]
    return _single_choice(named)


def _starts_with_label(text: str, label: str) -> bool:
    pattern = rf"{label}\b"
    if len(label) == 1:
        # A letter must stand alone, or "A red ball" would be option A.
        pattern += r"(?!\s\w)"
    return re.match(pattern, text, re.IGNORECASE) is not None


def choice_from_sentences(reply: str, options: Sequence[str]) -> list[float] | None:
    """Returns each option's share of the sentences that name one, or None if no sentence does.

    Asked about several things, a model may answer for each in a sentence of its own. Each is then one vote.
    """
    votes = []
    for sentence in _SENTENCE_BREAK.split(without_thinking(reply)):
        vote = _choice_from_sentence(sentence, options)
        if vote:
            votes.append(vote)
    if not votes:
        return None
    return [sum(option_votes) / len(votes) for option_votes in zip(*votes, strict=True)]


def _choice_from_sentence(sentence: str, options: Sequence[str]) -> list[float] | None:
    """Knows an option by the words after those that all options begin with, so a model may word the start freely."""
    option_words = [name_words(option) for option in options]
    shared_words = common_prefix(option_words)
    endings = [" ".join(words[len(shared_words) :]) for words in option_words]

    # The spaces on both sides make each search below match whole words.
    text = f" {' '.join(name_words(sentence))} "
    if shared_words:
        text = text.removeprefix(f" {' '.join(shared_words)}")
    if any(f" not {ending} " in text for ending in endings):
        return None
    return _single_choice([f" {ending} " in text for ending in endings])


def _single_choice(named: list[bool]) -> list[float] | None:
    if named.count(True) != 1:
        return None
    return [1.0 if is_named else 0.0 for is_named in named]
