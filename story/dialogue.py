"""Settles a shot's dialogue with the reasoner's help, and divides it among the shot's clips."""

import re
from collections.abc import Sequence

from ..agent.reading.phrases import has_all_words
from ..agent.reading.session import ReadingSession
from ..agent.scenes.speech import find_speaker, is_written
from ..state.prompt_parts import Speech
from ..state.state import State, name_words, visible_entities
from ..state.words import capitalised, noun_phrase
from .script.notation.words import UNSPACED, is_word
from .script.shots import Quotation, ScriptShot, SpokenLine

_MAX_WORDS_IN_TAG = 2
"""What is left of 'He says, "Wait."' is no sentence. Anything longer has an action in it, and stays."""


def with_writing_restored(session: ReadingSession, shot: ScriptShot) -> ScriptShot:
    """Returns the shot with each quotation that is only written on something, as on a sign, back in its prompt."""
    for quotation in shot.quotations:
        if is_written(session, quotation.sentence):
            shot = shot.but(
                prompt=shot.prompt.replace(quotation.remainder, quotation.sentence, 1),
                dialogue=tuple(line for line in shot.dialogue if line.text != quotation.text),
                quotations=tuple(other for other in shot.quotations if other != quotation),
            )
    return shot


def only_speaks(shot: ScriptShot) -> bool:
    """Returns whether nothing happens in the shot but its dialogue, as in 'Mara speaks.'"""
    tags = [quotation.remainder for quotation in shot.quotations if _has_only_a_tag(quotation)]
    tags += [f"{line.speaker} speaks." for line in shot.dialogue]
    speakers = dict.fromkeys(line.speaker for line in shot.dialogue if not line.off_screen)
    tags.append(f"{' and '.join(speakers)} speak.")
    return shot.prompt in tags and not shot.camera


def _has_only_a_tag(quotation: Quotation) -> bool:
    """A short sentence of its own beside the quotation, as in 'She leaves. "Bye."', is an action and no tag."""
    remainder, sentence = quotation.remainder, quotation.sentence
    follows_full_stop = sentence.endswith(remainder) and sentence.removesuffix(remainder).rstrip()[-2:-1] == "."
    if sentence.startswith(remainder) or follows_full_stop:
        return False
    is_spaced = re.search(UNSPACED, remainder) is None
    return is_spaced and len(name_words(remainder)) <= _MAX_WORDS_IN_TAG


def _has_plain_tag(quotation: Quotation) -> bool:
    """Any tag but 'He says' tells how the line is spoken, as 'He whispers' does, so the renderer needs it."""
    return _has_only_a_tag(quotation) and any(is_word(word, "says") for word in name_words(quotation.remainder))


def with_speakers(session: ReadingSession, shot: ScriptShot) -> ScriptShot:
    """Returns the shot with a speaker for each line that has none, from among the people in view."""
    quotations = {quotation.text: quotation for quotation in shot.quotations}
    prompt = shot.prompt
    lines = []
    for line in shot.dialogue:
        quotation = quotations.get(line.text)
        if line.speaker or line.off_screen:
            lines.append(line)
            continue
        if quotation:
            as_written = shot.prompt.replace(quotation.remainder, quotation.sentence, 1)
            speaker = find_speaker(session, as_written, quotation.remainder)
        else:
            speaker = find_speaker(session, f'{shot.prompt} "{line.text}"', remainder="")
        if speaker is None:
            lines.append(line)
            continue
        name = capitalised(noun_phrase(speaker))
        lines.append(line.but(speaker=name))
        if quotation and _has_plain_tag(quotation):
            prompt = prompt.replace(quotation.remainder, f"{name} speaks.", 1)
    return shot.but(prompt=prompt, dialogue=tuple(lines))


def lines_of_step(lines: Sequence[SpokenLine], index: int, count: int) -> Sequence[SpokenLine]:
    """Returns one clip's share of the lines of a shot that has `count` clips. The last clip has the last line."""
    return lines[index * len(lines) // count : (index + 1) * len(lines) // count]


def as_speech(line: SpokenLine, state: State) -> Speech:
    """Returns a line as a part of a video model's prompt."""
    return Speech(
        text=line.text,
        speaker=line.speaker,
        manner=line.manner,
        off_screen=line.off_screen,
        speaker_in_view=_is_in_view(line, state),
    )


def _is_in_view(line: SpokenLine, state: State) -> bool:
    if line.off_screen or not line.speaker:
        return False
    return any(has_all_words(noun_phrase(entity), line.speaker) for entity in visible_entities(state))
