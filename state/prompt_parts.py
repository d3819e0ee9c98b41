"""Defines what a video model is to be told of one clip, in parts, so that each model can word it in its own way."""

from collections.abc import Iterator

from .values import FrameHash, Value


class Subject(Value):
    """A person or a thing that a clip shows, or someone who is only heard in it."""

    name: str
    """What a sentence calls it, such as 'Mara' or 'the key'."""
    description: str = ""
    """Its name with its present look, such as 'Mara, red coat'."""
    picture: FrameHash | None = None
    voice: FrameHash | None = None
    """The hash of a clip that has only sound: a sample of how it speaks."""

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of its picture, if it has one."""
        if self.picture:
            yield self.picture

    def held_clips(self) -> Iterator[str]:
        """Yields the hash of its voice, if it has one."""
        if self.voice:
            yield self.voice


class Speech(Value):
    """One line that is spoken in a clip."""

    text: str
    speaker: str = ""
    """The name of one of the clip's subjects. It is empty if the speaker is not known."""
    manner: str = ""
    """How it is said, such as 'whispering'."""
    off_screen: bool = False
    speaker_in_view: bool = False


class PromptParts(Value):
    """The parts of a clip's prompt. A prompt that is one plain text has it all in `action`."""

    action: str
    """Sentences on what the camera does and what happens."""
    dialogue: tuple[Speech, ...] = ()
    ending: str = ""
    """Sentences on how the clip ends."""
    setting: str = ""
    sound: str = ""
    style: str = ""
    music: str = ""
    """The music of the whole film, which the characters do not hear."""
    subjects: tuple[Subject, ...] = ()
    """The most needed first."""

    @property
    def pictures(self) -> list[str]:
        """The hashes of the subjects' pictures, in order. Subjects that share a picture share its place."""
        return list(dict.fromkeys(subject.picture for subject in self.subjects if subject.picture))

    @property
    def voices(self) -> list[str]:
        """The hashes of the subjects' voices, in the same way."""
        return list(dict.fromkeys(subject.voice for subject in self.subjects if subject.voice))

    def within_limits(self, max_pictures: int, max_voices: int) -> "PromptParts":
        """Returns the parts without the pictures and voices that a model has no room for."""
        pictures = self.pictures[:max_pictures]
        voices = self.voices[:max_voices]
        subjects = []
        for subject in self.subjects:
            picture = subject.picture if subject.picture in pictures else None
            voice = subject.voice if subject.voice in voices else None
            subjects.append(subject.but(picture=picture, voice=voice))
        return self.but(subjects=tuple(subjects))
