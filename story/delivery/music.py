"""Reads music, and fits it to a film: to its length, and under its own sound."""

import math
import wave
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...media.files import atomic_write, require_file
from ...media.sound import SAMPLE_RATE, Sound, has_sound, read_sound
from .edit import Edit
from .soundtrack import ducked, faded, has_own_sound, own_sound

_MIN_SECONDS = 0.25
_MEASURED_SECONDS = 3600
"""Music is measured by no more than its first hour."""
_FADE_OUT_SECONDS = 2
_LEVEL_UNDER_SOUND = 10 ** (-26 / 20)
"""The highest RMS level of music in a film that has its own sound: -26 dBFS."""
_FULL_SCALE = 32767


@dataclass(frozen=True)
class Music:
    """Music that has been read through once, and can be played again."""

    play: Callable[[], Sound]
    length: int
    """In samples."""
    level: float
    """Its RMS level, where 1 is full scale."""
    path: Path | None = None

    @classmethod
    def measure(cls, play: Callable[[], Sound], path: Path | None = None) -> "Music":
        """Plays the music through, so that a fault in it is found before any work."""
        name = path or "The music"
        length = 0
        energy = 0.0
        for block in play():
            length += block.shape[1]
            energy += float(np.square(block, dtype=np.float64).mean(axis=0).sum())
            if length > _MEASURED_SECONDS * SAMPLE_RATE:
                break
        if length < _MIN_SECONDS * SAMPLE_RATE:
            raise InputError(f"{name} has under {_MIN_SECONDS} seconds of sound. Give a longer piece of music.")
        return cls(play, length, math.sqrt(energy / length), path)

    def notes(self, edit: Edit) -> list[str]:
        """Returns what is done to make the music fit the film."""
        seconds = self.length / SAMPLE_RATE
        spare_seconds = seconds - edit.length / edit.rate
        if self.level == 0:
            return ["The music is silent."]
        if spare_seconds < -_MIN_SECONDS:
            return [f"The music lasts only {seconds:.1f} s, so it is repeated."]
        if spare_seconds > _MIN_SECONDS:
            return ["The music is longer than the film, so it fades out before its end."]
        return []


def read_music(path: Path) -> Music:
    """Returns the music in any file that has sound."""
    require_file(path, "music")
    if not has_sound(path):
        raise InputError(f"{path}: this file has no sound. Give a music file, such as an MP3 or a WAV.")
    return Music.measure(partial(read_sound, path), path)


def write_music(path: Path, music: Music, edit: Edit) -> None:
    """Writes the music as it is heard in the film, as a WAV file."""
    with atomic_write(path) as scratch, wave.open(str(scratch), "wb") as file:
        file.setparams((2, 2, SAMPLE_RATE, 0, "NONE", ""))
        for block in _fitted(music, edit):
            samples = np.round(np.clip(block, -1, 1) * _FULL_SCALE).astype(np.int16)
            file.writeframes(samples.T.tobytes())


def _fitted(music: Music, edit: Edit) -> Sound:
    length = edit.samples_in(edit.length)
    plays = (music.play() for _ in range(math.ceil(length / music.length)))
    fade_in = edit.samples_in(edit.shots[0].fade_in)
    fade_out = min(_FADE_OUT_SECONDS * SAMPLE_RATE, length // 4)
    sound = faded(chain.from_iterable(plays), length, fade_in, fade_out)
    if not any(has_own_sound(placed) for placed in edit.shots):
        return sound
    gain = _LEVEL_UNDER_SOUND / max(music.level, _LEVEL_UNDER_SOUND)
    return ducked((block * gain for block in sound), own_sound(edit), length)
