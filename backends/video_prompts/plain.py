"""Words a prompt as plain sentences, for any video model that has no format of its own."""

from ...state.prompt_parts import PromptParts, Speech
from ...state.words import as_sentence, capitalised


def plain_prompt(parts: PromptParts, silent: bool) -> str:
    """Returns the prompt as one paragraph.

    A `silent` model is told only who speaks. It would paint the words as a caption, or whomever they name.
    """
    if silent:
        dialogue = _who_speaks(parts)
        labelled = {"Setting": parts.setting, "Style": parts.style}
    else:
        dialogue = [_spoken_sentence(line) for line in parts.dialogue]
        labelled = {"Setting": parts.setting, "Sound": parts.sound, "Music": parts.music, "Style": parts.style}
    surroundings = [as_sentence(f"{label}: {text}") for label, text in labelled.items() if text]
    sentences = [parts.action, *dialogue, parts.ending, *surroundings]
    return " ".join(sentence for sentence in sentences if sentence)


def _who_speaks(parts: PromptParts) -> list[str]:
    speakers = dict.fromkeys(line.speaker for line in parts.dialogue if line.speaker_in_view)
    sentences = [f"{capitalised(speaker)} speaks." for speaker in speakers]
    return [sentence for sentence in sentences if sentence not in parts.action]


def _spoken_sentence(line: Speech) -> str:
    words = [f"{capitalised(line.speaker) or 'A voice'} says"]
    if line.off_screen:
        words.append("off screen")
    if line.manner:
        words.append(line.manner)
    return f'{", ".join(words)}: "{as_sentence(line.text)}"'
