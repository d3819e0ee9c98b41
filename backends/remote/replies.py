"""Reads the answer out of a chat model's reply, which may come with thinking, Markdown and pleasantries."""

import json
import math
import re
from collections.abc import Mapping, Sequence

from ...state.checklist import YES_NO
from ...state.state import name_words
from ..vlm.choices import common_prefix
from .non_answers import hesitates

READING_VERSION = 2
"""Part of a chat model's identity. Raising it drops the cached answers that were read by earlier rules."""

_THINKING = re.compile(
    r"^.*(?:</(?:think|thinking|thought|reasoning)>|\[/THINK\]|\u25c1/think\u25b7|<channel\|>|final<\|message\|>)",
    re.DOTALL,
)
_THINKING_START = re.compile(r"<(?:think|thinking|thought|reasoning)>|\[THINK\]|\u25c1think\u25b7|<\|channel\|?>")
_WRAPPING = re.compile(r"<[|\uff5c][\w\u2581]+[|\uff5c]>|</?answer>|</s>|<end_of_turn>")
_BOXED = re.compile(r"\\boxed\{(?:\\text\{)?([^{}]*)\}+")
_QUOTED = re.compile(r'"([^"]*)"')
_LINE_PREFIX = re.compile(r"^(?:answer:\s*|[-\u2022] |[0-9]{1,2}[.)] )", re.IGNORECASE)
_ANSWER_PREFIX = re.compile(
    r"^\W*(?:(?:the )?(?:correct |final )?(?:answer|option)(?: is)?\W+(?:option )?)?", re.IGNORECASE
)
_CONCLUSION = re.compile(
    r'(?:^|[\n.!{])\s*"?(?:(?:so|therefore|thus),? )?(?:the )?(?:correct |final )?'
    r'answer(?: is:?|"?:)\s+"?(\w+)[^\w?]*$',
    re.IGNORECASE,
)
"""An answer that ends a reply, after the reasons for it or in JSON."""
_SOURCE_PREFIX = re.compile(r"^(?:based on|looking at|judging (?:by|from)) [\w ]+, (?=(?:yes|no)[.,!])", re.IGNORECASE)
_EMPHASIS = re.compile(r"[*_`]")
_AFTER_LABEL = (
    r"""["'\u201d\]]*(?:[ \t]*(?:\n|$)|[.,;:!)]+["'\u201d]?(?:\s|$)|[\u3002\uff0c]| ?[\u2013\u2014]| - | \()"""
)
"""What sets an answer's word apart. Without it, the word only begins a sentence, as in "No box was mentioned"."""
_SENTENCE_BREAK = re.compile(r"\n|(?<=[.!?]) ")
_CLAUSE_BREAK = re.compile(r"[\n.,;:!()]| (?:and|or|but) ")
_NEGATION = re.compile(r"\b(?:not|never|cannot|neither|if|or)\b|n['\u2019]t\b", re.IGNORECASE)
_PADDING = " \t\r\n*.!"

_MIN_LABEL_PROBABILITY = 0.5
"""If all the labels together are less likely than this, the model was about to begin a sentence."""
_PROBABILITY_FLOOR = 1e-9
"""Stands for a label that is not among the few tokens that a server lists."""


def without_thinking(reply: str) -> str:
    """Returns what follows the model's thinking, without the tokens in which some models wrap their answer."""
    text = _THINKING.sub("", reply)
    return _WRAPPING.sub("", text)


def is_unfinished_thinking(reply: str) -> bool:
    """Returns whether the reply ran out while the model was still thinking."""
    return _THINKING_START.search(_THINKING.sub("", reply)) is not None


def json_object_in(text: str) -> str:
    """Returns the text from its first opening brace to its last closing one."""
    start = max(0, text.find("{"))
    end = text.rfind("}") + 1
    return text[start:end]


def is_json(text: str) -> bool:
    """Returns whether the text is one whole JSON value."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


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


def choice_from_label(
    reply: str, labels: Sequence[str], options: Sequence[str], question: str = ""
) -> list[float] | None:
    """Returns 1 for the option that the reply gives as its answer, and 0 for the others, or None if it gives none.

    The reply is an option's text alone, or it begins with a label that stands apart and is not taken back.
    """
    text = _BOXED.sub(r"\1", without_thinking(reply))
    text = _EMPHASIS.sub("", text).replace("\r", "").strip()
    text = _SOURCE_PREFIX.sub("", _ANSWER_PREFIX.sub("", text))
    for index, label in enumerate(labels):
        rest = _after_label(text, label)
        if rest is None:
            continue
        rivals = [*labels[:index], *labels[index + 1 :], *options[:index], *options[index + 1 :]]
        if _takes_back(rest.strip().removeprefix(options[index]), rivals, question):
            return None
        return _single_choice([other == label for other in labels])
    return _single_choice([_is_just(text, _EMPHASIS.sub("", option).strip(_PADDING)) for option in options])


def choice_from_conclusion(reply: str, labels: Sequence[str], question: str = "") -> list[float] | None:
    """Returns 1 for the label that ends a whole reply, as in "The box is empty. Answer: no", and 0 for the others."""
    text = _EMPHASIS.sub("", reply)
    conclusion = _CONCLUSION.search(text)
    if conclusion is None:
        return None
    rivals = [label for label in labels if not _is_just(conclusion[1], label)]
    if _takes_back(text[: conclusion.start()], rivals, question):
        return None
    return _single_choice([label not in rivals for label in labels])


def _after_label(text: str, label: str) -> str | None:
    """Returns the rest of a text that begins with this label as its answer, or else None."""
    ending = _AFTER_LABEL
    if label in YES_NO:
        ending = rf"(?:{_AFTER_LABEL}|(?= (?:it|there|the|he|she|they)\b))"  # Some models leave out the comma.
    if label.isdigit():
        # A number must have its line to itself, or the first step of a numbered list would be the answer 1.
        ending = r"[.)]?[ \t]*(?:\n|$)"
    match = re.match(re.escape(label) + ending, text, re.IGNORECASE)
    if match is None:
        return None
    return text[match.end() :]


def _takes_back(rest: str, rivals: Sequence[str], question: str) -> bool:
    """Returns whether the rest of a reply doubts its answer, or gives another answer as well."""
    if hesitates(rest, question):
        return True
    for clause in _CLAUSE_BREAK.split(f" {rest}"):
        answer = re.sub(r"^.*\b(?:answer is|rather) ", "", clause)
        if any(_is_just(answer, rival) for rival in rivals):
            return True
    return False


def has_whole_sentence(reply: str) -> bool:
    """Returns whether a reply that was cut off had finished its first sentence or line, or is a single word."""
    text = without_thinking(reply).strip()
    return len(text.split()) == 1 or _SENTENCE_BREAK.search(text) is not None


def choice_from_sentences(
    reply: str, options: Sequence[str], cut_off: bool = False, question: str = ""
) -> list[float] | None:
    """Returns each option's share of the sentences that state one, or None if no sentence does.

    Asked about several things, a model may answer for each in a sentence of its own. Each is then one vote. Of a reply
    that was cut off, only the first sentence counts.
    """
    text = without_thinking(reply).strip()
    own_words = text
    for option in options:
        own_words = re.sub(rf"\b{re.escape(option.strip('.'))}\b", "it", own_words, flags=re.IGNORECASE)
    if hesitates(own_words, question):
        return None
    sentences = _SENTENCE_BREAK.split(text)
    are_single_words = all(len(option.split()) == 1 for option in options)
    if are_single_words and choice_from_label(sentences[0], options, options, question):
        return choice_from_label(text, options, options, question)
    if cut_off:
        sentences = sentences[:1]
    votes = []
    for sentence in sentences:
        vote = choice_from_label(sentence, options, options, question) or _choice_from_sentence(sentence, options)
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
    unshared = text.removeprefix(f" {' '.join(shared_words)}".rstrip())
    named = [f" {ending} " in unshared for ending in endings]
    if named.count(True) != 1 or "?" in sentence:
        return None
    ending = endings[named.index(True)]

    negations_in_option = _NEGATION.findall(options[named.index(True)])
    if len(_NEGATION.findall(sentence)) > len(negations_in_option):
        return None
    ends_the_sentence = text.endswith(f" {ending} ")
    follows_its_verb = bool(shared_words) and f" {shared_words[-1]} {ending} " in text
    if ends_the_sentence or follows_its_verb:
        return _single_choice(named)
    return None


def _single_choice(named: list[bool]) -> list[float] | None:
    if named.count(True) != 1:
        return None
    return [1.0 if is_named else 0.0 for is_named in named]
