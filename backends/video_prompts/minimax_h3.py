"""Words a prompt in MiniMax-H3's format for keyframes. ComfyUI's nodes add none of it.

The field names, the tags and the opening lines are fixed by MiniMax's prompt guide, `base-en.txt`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import regex

from ...state.prompt_parts import PromptParts, Speech
from ...state.typed_text import single_spaced
from ...state.words import as_sentence, capitalised
from ..protocols import RenderRequest

AUTO_LANGUAGE = "auto"
LANGUAGES = (
    *("English", "Arabic", "Chinese", "French", "German", "Italian"),
    *("Japanese", "Korean", "Portuguese", "Russian", "Spanish"),
)
"""Those that MiniMax calls stable for dialogue."""

_KANA = r"[\p{Hiragana}\p{Katakana}]"
_LANGUAGE_OF_LETTERS = {
    # Japanese is written with Chinese characters too, so it is looked for first.
    _KANA: "Japanese",
    r"\p{Hangul}": "Korean",
    r"\p{Han}": "Chinese",
    r"\p{Cyrillic}": "Russian",
    r"\p{Arabic}": "Arabic",
}
_FIRST_FIELD = re.compile("^(integrated_multimodal_description|subject_definitions):", re.MULTILINE)
_ALIGNMENT = "How the reference pictures align with the target video \u2014"
_RUNS_ON = "The shot is already under way, and its movement runs on with no cut."
_NATURAL_SOUND = "The place and the action make their natural sounds."
"""An empty soundscape is not allowed, and 'N/A' there asks for complete silence."""
_NO_MUSIC = "N/A"


def is_formatted(prompt: str) -> bool:
    """Returns whether a prompt is in one of H3's formats already, as a user may have written it."""
    return _FIRST_FIELD.search(prompt) is not None


@dataclass(frozen=True)
class KeyframePrompt:
    """The prompt of one request. The model is shown the end frame and, unless there is a lead-in, the first."""

    request: RenderRequest
    fps: float
    music: str = ""
    """For a film that names none of its own."""
    language: str = AUTO_LANGUAGE

    @property
    def parts(self) -> PromptParts:
        """What there is to say."""
        return self.request.parts or PromptParts(action=self.request.prompt)

    def text(self) -> str:
        """Returns the whole prompt."""
        if is_formatted(self.parts.action):
            return self.parts.action
        return "\n\n".join(self.sections())

    def sections(self) -> list[str]:
        """Returns the prompt's paragraphs: the line that times the pictures, if there are any, and each field."""
        first_tag, last_tag = self._keyframe_tags()
        opening = f"The shot begins from {first_tag}." if first_tag else _RUNS_ON
        description = paragraph(as_sentence(self.parts.style), opening, self.events(labels={}, last_tag=last_tag))
        fields = {"integrated_multimodal_description": f"[Shot 1] {description}", **self.sound_fields()}
        sections = [self._alignment(), *(f"{name}: {text}" for name, text in fields.items())]
        return [section for section in sections if section]

    def events(self, labels: Mapping[str, str], last_tag: str) -> str:
        """Returns the shot from its setting to its end. `labels` has the tags of subjects, by their names."""
        parts = self.parts
        setting = as_sentence(f"the setting is: {parts.setting}") if parts.setting else ""
        lines = [self._spoken(line, labels) for line in parts.dialogue]
        closing = f"Its last frame is {last_tag}." if last_tag else ""
        return paragraph(setting, as_sentence(parts.action), *lines, parts.ending, closing)

    def sound_fields(self) -> dict[str, str]:
        """Returns the two fields that end every format. Left unsaid, music would be invented anew for each clip."""
        music = as_sentence(self.parts.music or self.music)
        return {
            "overall_soundscape": paragraph(as_sentence(self.parts.sound)) or _NATURAL_SOUND,
            "non_diegetic_music": paragraph(music) or _NO_MUSIC,
        }

    def speaker_tag(self, name: str, labels: Mapping[str, str]) -> str:
        """Returns what identifies a speaker, and then its id, which counts the clip's speakers in order."""
        speakers = list(dict.fromkeys(line.speaker for line in self.parts.dialogue))
        speaker_id = f"(S{speakers.index(name) + 1})"
        if name in labels:
            return f"{labels[name]} {speaker_id}"
        # A name alone does not tell the model which of the people in the picture it is.
        descriptions = {subject.name: subject.description for subject in self.parts.subjects}
        return f"{capitalised(descriptions.get(name) or name or 'a voice')} {speaker_id}"

    def delivery(self, line: Speech) -> list[str]:
        """Returns phrases on how a line is said."""
        return [line.manner] if line.manner else []

    def _spoken(self, line: Speech, labels: Mapping[str, str]) -> str:
        verb = "says in an off-screen voiceover" if line.off_screen else "says"
        how = ", ".join([verb, *self.delivery(line)])
        # Angle brackets in the words would be read as tags.
        words = re.sub("[<>]", " ", line.text).strip()
        sentence = f"{self.speaker_tag(line.speaker, labels)} {how}: <d>[{self._language_of(words)}] {words}</d>"
        if line.off_screen:
            return f"{sentence} while the lips of anyone in view stay closed."
        return sentence

    def _language_of(self, words: str) -> str:
        if self.language != AUTO_LANGUAGE:
            return self.language
        for letters, language in _LANGUAGE_OF_LETTERS.items():
            if regex.search(letters, words):
                return "Japanese" if language == "Chinese" and self._is_in_japanese() else language
        return "English"

    def _is_in_japanese(self) -> bool:
        """Returns whether the shot has kana anywhere. A short Japanese line may have only Chinese characters."""
        texts = [self.parts.action, *(line.text for line in self.parts.dialogue)]
        return any(regex.search(_KANA, text) for text in texts)

    def _keyframe_tags(self) -> tuple[str, str]:
        """Returns the names of the first and the last frame. One that the model is not shown has none."""
        has_last = self.request.last is not None
        if self.request.lead_in:
            return "", "<Picture 1>" if has_last else ""
        if has_last:
            return "Picture 1", "Picture 2"
        return "<Picture 1>", ""

    def _alignment(self) -> str:
        first_tag, last_tag = self._keyframe_tags()
        # The time counts the lead-in, since the model does not know that it is dropped.
        at_end = f"aligns with the {self.request.length / self.fps:.2f}-second mark of the target video"
        if first_tag and last_tag:
            at_start = "aligns with the 0.00-second mark of the target video"
            return f"{_ALIGNMENT} {first_tag} (from Shot 1) {at_start}; {last_tag} (from Shot 1) {at_end}."
        if last_tag:
            return f"{_ALIGNMENT} {last_tag} (from [Shot 1]) {at_end}."
        if first_tag:
            at_start = "at 0.00 seconds into the target video"
            return f"For the target video, {at_start}, {first_tag} (from [Shot 1]) is fully referenced."
        return ""


def paragraph(*sentences: str) -> str:
    """Joins sentences on one line, so that no text of the user's can begin a field."""
    return single_spaced(" ".join(sentences))
