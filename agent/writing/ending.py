"""Describes a shot's end picture in words.

The reasoner writes the description. If that is not faithful to the state, code writes a plain one in its place.
"""

import re
from collections import Counter
from collections.abc import Sequence

from ...backends.prompts import Prompt
from ...backends.protocols import SILENT, Monitor, Reasoner
from ...state.state import State, name_words, visible_entities
from ...state.words import as_sentence, join_with_and, noun_phrase
from ..reading.clauses import split_sentences
from ..reading.phrases import side_of
from ..reading.session import prompt_named
from .differences import Difference
from .facts import SHORT_WORD_LENGTH, background_of, facts_of, normal_words
from .faithfulness import MAX_WORDS, is_faithful, names_hidden_entity

_ANSWER_FORM = r"[A-Z][^\n()\[\]{}<>]{1,360}\."
"""Matches one line of prose with no brackets, such as 'Four coins gleam inside the open tin.'"""
_BRACKET = re.compile(r"[()\[\]{}]")
"""Matches a bracket, as an entity's name may have one."""


def write_ending(reasoner: Reasoner, before: State, after: State, action: str, monitor: Monitor = SILENT) -> str:
    """Returns the reasoner's description of the end picture, or a plain one if that is not faithful."""
    difference = Difference.between(before, after)
    question = _ending_question(difference, action)
    if question is None:
        return plain_ending(difference)
    prompt = prompt_named("ending")
    answer = reasoner.write(prompt, question, _ANSWER_FORM, monitor)
    text = _without_camera_directions(answer, after)
    if is_faithful(text, difference) and not _borrows_from_examples(text, prompt, question):
        return text
    return plain_ending(difference)


def plain_ending(difference: Difference) -> str:
    """Returns one plain sentence for each fact and one for the rest, as far as they fit, or '' if nothing is known."""
    sentences = [as_sentence(f"we see {phrase}") for phrase in _fact_phrases(difference)]
    background = background_of(difference)
    if background:
        lead = "we also see" if sentences else "we see"
        sentences.append(as_sentence(f"{lead} {join_with_and(background)}"))
    if sentences:
        return _BRACKET.sub("", _join_within_limit(sentences))
    if difference.after.entities:
        return "Nothing that was seen before is in view."
    return ""


def _fact_phrases(difference: Difference) -> list[str]:
    """Returns the facts' phrases. Those that are only a name are joined into one, where the first of them was."""
    facts = facts_of(difference)
    bare_names = [fact.phrase for fact in facts if fact.phrase == noun_phrase(fact.entities[0])]
    phrases = []
    for fact in facts:
        if fact.phrase in bare_names:
            phrases.append(join_with_and(bare_names))
        else:
            phrases.append(fact.phrase)
    return list(dict.fromkeys(phrases))


def _join_within_limit(sentences: Sequence[str]) -> str:
    """Joins the sentences, but skips any that would pass the limit. If none fits, the first is cut short."""
    text = ""
    for addition in sentences:
        longer = f"{text} {addition}".strip()
        if len(longer.split()) <= MAX_WORDS:
            text = longer
    if text:
        return text
    first_words = sentences[0].split()[:MAX_WORDS]
    return as_sentence(" ".join(first_words))


def _ending_question(difference: Difference, action: str) -> str | None:
    """Returns what the reasoner is told, or None if there is nothing to describe but names and sides."""
    facts = facts_of(difference)
    background = background_of(difference)
    # A small model repeats whatever it is told, so it is not told an action that names a hidden thing.
    may_quote_action = not names_hidden_entity(difference.after, action)
    has_sides = any(side_of(entity) for entity in visible_entities(difference.after))
    if not facts and (has_sides or not background or not may_quote_action):
        return None
    lines = []
    if may_quote_action:
        lines.append(f"Shot: {action}")
    if facts:
        lines.append(f"Must show: {'; '.join(fact.phrase for fact in facts)}")
    if background:
        lines.append(f"Also in view: {', '.join(background)}")
    return "\n".join(lines)


def _without_camera_directions(text: str, state: State) -> str:
    """Drops the sentences about the camera, unless a camera is in the story.

    A small model copies the shot's camera directions, and an image model that reads of a camera may paint one.
    """
    if state.named("camera"):
        return text.strip()
    return " ".join(part for part in split_sentences(text) if "camera" not in name_words(part))


def _borrows_from_examples(text: str, prompt: Prompt, question: str) -> bool:
    """Returns whether the text has a word that belongs to just one of the prompt's examples, and not to this shot."""
    example_counts: Counter[str] = Counter()
    for example_question, _ in prompt.examples:
        example_counts.update(set(normal_words(example_question)))
    added_words = set(normal_words(text)).difference(normal_words(question))
    return any(example_counts[word] == 1 and len(word) > SHORT_WORD_LENGTH for word in added_words)
