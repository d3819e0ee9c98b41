"""Keeps a sample of someone's voice in a store, as a clip that has only sound."""

from pathlib import Path

import av
import numpy as np

from ..errors import InputError
from .sound import SAMPLE_RATE, Sound, SoundWriter, read_sound
from .store import Store

MIN_SECONDS = 2
MAX_SECONDS = 15


def voice_sample(sound: Sound, name: str) -> np.ndarray:
    """Returns the first `MAX_SECONDS` of a sound. Raises InputError if there is too little to tell a voice by."""
    blocks = []
    length = 0
    for block in sound:
        blocks.append(block[:, : MAX_SECONDS * SAMPLE_RATE - length])
        length += blocks[-1].shape[1]
        if length == MAX_SECONDS * SAMPLE_RATE:
            break
    if length < MIN_SECONDS * SAMPLE_RATE:
        raise InputError(
            f"The voice of '{name}' lasts {length / SAMPLE_RATE:.2f} seconds. "
            f"Give {MIN_SECONDS} to {MAX_SECONDS} seconds of speech."
        )
    return np.concatenate(blocks, axis=1)


def put_voice(store: Store, samples: np.ndarray) -> str:
    """Stores a voice without loss, and returns its hash."""

    def write(path: Path) -> int:
        with av.open(str(path), "w", format="mp4") as container:
            writer = SoundWriter(container, [samples], lossless=True)
            writer.write_until(samples.shape[1] / SAMPLE_RATE)
            writer.finish()
        return 0

    key, _ = store.put_written(write)
    return key


def get_voice(store: Store, key: str) -> np.ndarray:
    """Returns the samples of the voice with this hash. Raises InputError if it is missing or damaged."""
    return np.concatenate(list(read_sound(store.get_clip(key))), axis=1)
