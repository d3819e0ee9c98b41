"""Says whom and what a story's clip is about, for a renderer that takes their pictures and their voices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..agent.reading.labels import Labels
from ..state.prompt_parts import Subject
from ..state.state import Entity, State, name_words, visible_entities
from ..state.transition import Transition
from ..state.words import describe_entity, noun_phrase
from .script.notation.words import is_word
from .script.shots import SpokenLine
from .shot_states import ShotPlan


@dataclass(frozen=True)
class CastSamples:
    """The hashes of the user's own pictures and voices."""

    pictures: Mapping[str, str] = field(default_factory=dict)
    """By entity id."""
    voices: Mapping[str, str] = field(default_factory=dict)
    """By the name that the user gave."""

    def subjects_of(self, step: Transition, lines: Sequence[SpokenLine], in_flashback: bool) -> tuple[Subject, ...]:
        """Returns a clip's speakers in order, and then whatever else it shows that has a picture, people first.

        Nothing that stays out of view has its picture sent, since the model would put it in the clip.
        """
        in_view = {entity.id: entity for state in (step.before, step.after) for entity in visible_entities(state)}
        pictures = {**_portraits(step), **self.pictures}
        if in_flashback:
            # The user's picture shows someone as they are now, and a portrait as they were then.
            pictures.update(_portraits(step))

        subjects = []
        for speaker in dict.fromkeys(line.speaker for line in lines):
            voice_name = self.voice_name(speaker, step.after)
            subject = Subject(name=speaker, voice=self.voices[voice_name] if voice_name else None)
            entity = _entity_called(speaker, step.after)
            if entity and entity.id in in_view:
                subject = subject.but(description=describe_entity(entity), picture=pictures.get(entity.id))
                del in_view[entity.id]
            subjects.append(subject)

        others = [entity for entity in in_view.values() if entity.id in pictures]
        others.sort(key=lambda entity: (entity.type != "person", entity.id not in self.pictures))
        for entity in others:
            picture = pictures[entity.id]
            subjects.append(Subject(name=noun_phrase(entity), description=describe_entity(entity), picture=picture))
        return tuple(subjects)

    def voice_name(self, speaker: str, state: State) -> str | None:
        """Returns the name that a speaker's voice was given under, or None if it has none.

        That may be another form of the speaker's name. A line with no speaker takes the voice called 'Narrator'.
        """
        for name in self.voices:
            if name_words(name) == name_words(speaker):
                return name
        if not speaker:
            return next((name for name in self.voices if is_word(name, "voice_over")), None)
        entity = _entity_called(speaker, state)
        if entity is None:
            return None
        return next((name for name in self.voices if _entity_called(name, state) == entity), None)

    def unused_voice_notes(self, plans: Iterable[ShotPlan]) -> list[str]:
        """Returns a note for each voice that no line is spoken in, which suggests a misspelt name."""
        used = {self.voice_name(line.speaker, plan.after) for plan in plans for line in plan.shot.dialogue}
        return [
            f"No line is spoken by '{name}', so that voice is not used." for name in self.voices if name not in used
        ]


def _portraits(step: Transition) -> dict[str, str]:
    """Returns the pictures that a clip's keyframes were painted from, by entity id."""
    people = [entity for entity in step.before.entities if entity.type == "person" and entity.references]
    portraits = {person.id: person.references[0].frame for person in people}
    portraits.update({reference.entity: reference.frame for reference in step.references})
    return portraits


def _entity_called(name: str, state: State) -> Entity | None:
    if not name_words(name):
        return None
    matches = Labels(state).find_all(name)
    return matches[0] if len(matches) == 1 else None
