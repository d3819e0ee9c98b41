"""Words a prompt in MiniMax-H3's format for reference pictures and voices.

The six sections, the tags and the markers such as `fully_preserved` are fixed by MiniMax's prompt guide, `ref-en.txt`.
The model is shown the first frame, then the end frame if there is one, and then the subjects' pictures.
"""

from typing import NamedTuple

from ...state.prompt_parts import Speech, Subject
from ...state.words import as_sentence, join_with_and
from .minimax_h3 import KeyframePrompt, paragraph

_FIRST_TAG = "<Picture 1>"


class _Reference(NamedTuple):
    """One tag's line in each of the two sections that list them all."""

    definition: str
    retention: str


class ReferencePrompt(KeyframePrompt):
    """The prompt of one request."""

    def sections(self) -> list[str]:
        """Returns each of the six sections, under its name."""
        references = [*self._subjects(), *self._keyframes(), *self._voices()]
        fields = {
            "subject_definitions": "\n".join(paragraph(reference.definition) for reference in references),
            "summary": self._summary(),
            "retention_analysis": "\n".join(reference.retention for reference in references),
            "detailed_description": self._description(),
            **self.sound_fields(),
        }
        return [f"{name}:\n{text}" for name, text in fields.items()]

    def delivery(self, line: Speech) -> list[str]:
        """Also names the sample of the speaker's voice, if there is one."""
        phrases = super().delivery(line)
        if line.speaker in self._voice_tags:
            phrases.append(f"with the voice timbre of {self._voice_tags[line.speaker]}")
        return phrases

    @property
    def _last_tag(self) -> str:
        return "" if self.request.last is None else "<Picture 2>"

    @property
    def _pictured(self) -> dict[str, Subject]:
        """The subjects that have a picture, by their tags."""
        subjects = [subject for subject in self.parts.subjects if subject.picture]
        return {f"<Subject {number}>": subject for number, subject in enumerate(subjects, 1)}

    @property
    def _labels(self) -> dict[str, str]:
        """The same tags by the subjects' names. Of two with one name, the first has it."""
        return {subject.name: tag for tag, subject in reversed(self._pictured.items())}

    @property
    def _voice_tags(self) -> dict[str, str]:
        """The tag of each speaker's voice, by the speaker's name."""
        speakers = {line.speaker for line in self.parts.dialogue}
        tags = {}
        for subject in self.parts.subjects:
            if subject.voice and subject.name in speakers:
                tags[subject.name] = f"<Audio {self.parts.voices.index(subject.voice) + 1}>"
        return tags

    def _subjects(self) -> list[_Reference]:
        first_number = 3 if self._last_tag else 2
        references = []
        for label, subject in self._pictured.items():
            picture = f"<Picture {first_number + self.parts.pictures.index(str(subject.picture))}>"
            # Only the identity is claimed, since clothes and condition may have changed since the picture.
            definition = f"{label} is {subject.description or subject.name}, whose identity comes from {picture}."
            retention = f"{label} (appears in [Shot 1]): fully_preserved - the identity in {picture} is kept."
            references.append(_Reference(definition, retention))
        return references

    def _keyframes(self) -> list[_Reference]:
        references = []
        for tag, which in ((_FIRST_TAG, "first"), (self._last_tag, "last")):
            if tag:
                retention = f"{tag} ([Shot 1] {which} frame): fully_preserved - that frame matches it exactly."
                references.append(_Reference(f"{tag} is the {which} frame of [Shot 1].", retention))
        return references

    def _voices(self) -> list[_Reference]:
        references = []
        for name, tag in self._voice_tags.items():
            definition = f"{tag} is the voice-timbre reference for {self.speaker_tag(name, self._labels)}."
            retention = f"{tag}: reference - the speaker has its timbre, and says none of its words."
            references.append(_Reference(definition, retention))
        return references

    def _summary(self) -> str:
        tasks = ["keyframe completion"]
        summary = f"The target video is one unbroken shot from {_FIRST_TAG}"
        if self._last_tag:
            summary += f" to {self._last_tag}"
        if self._pictured:
            tasks.append("reference generation")
            summary += f", with {join_with_and(list(self._pictured))}"
        if self._voice_tags:
            tasks.append("audio reference")
            summary += f", and its speech takes its timbre from {join_with_and(list(self._voice_tags.values()))}"
        return f"[{' + '.join(tasks)}] {summary}."

    def _description(self) -> str:
        namings = [f"{subject.name} is {label}" for label, subject in self._pictured.items()]
        naming = f"In it, {join_with_and(namings)}." if namings else ""
        shot = paragraph(
            f"[Shot 1] The shot begins from {_FIRST_TAG}.", naming, self.events(self._labels, self._last_tag)
        )
        if not self.parts.style:
            return shot
        style = paragraph(as_sentence(f"the target video has this style: {self.parts.style}"))
        return f"{style}\n{shot}"
