"""Joins the shots' own sound, and mixes music with it. Sound is streamed in blocks, as frames are."""

import itertools
from collections.abc import Iterator, Sequence

import av
import numpy as np

from ...media.sound import SAMPLE_RATE, Sound, excerpt
from .edit import Edit, PlacedShot

_BLOCK = 4800
_SAMPLE_FORMAT = "fltp"

Filter = tuple[str, str]
"""The name of one of FFmpeg's filters, and its options."""


def has_own_sound(placed: PlacedShot) -> bool:
    """Returns whether a shot was filmed with sound."""
    return placed.shot.footage.sound() is not None


def own_sound(edit: Edit) -> Iterator[np.ndarray]:
    """Yields the shots' sound for the whole film. It fades where the picture does."""
    for placed in edit.shots:
        length = edit.samples_in(placed.start + placed.length) - edit.samples_in(placed.start)
        sound = placed.shot.footage.sound() or ()
        yield from faded(sound, length, edit.samples_in(placed.fade_in), edit.samples_in(placed.fade_out))


def sound_with_handles(edit: Edit, placed: PlacedShot) -> Sound | None:
    """Returns a shot's sound, if it has any, after silence for the handle at its start."""
    sound = placed.shot.footage.sound()
    if sound is None:
        return None
    silence = excerpt((), 0, edit.samples_in(placed.dissolve_in))
    return itertools.chain(silence, sound)


def faded(sound: Sound, length: int, fade_in: int, fade_out: int) -> Iterator[np.ndarray]:
    """Yields exactly `length` samples of a sound, with a fade of this many samples at each end."""
    start = 0
    for block in excerpt(sound, 0, length):
        positions = np.arange(start, start + block.shape[1])
        start += block.shape[1]
        gain = np.ones(len(positions))
        if fade_in:
            gain = np.minimum(gain, positions / fade_in)
        if fade_out:
            gain = np.minimum(gain, (length - positions) / fade_out)
        yield block * gain.astype(np.float32)


def ducked(music: Sound, sound: Sound, length: int) -> Iterator[np.ndarray]:
    """Yields the music, turned down while the other sound is heard."""
    compressor = ("sidechaincompress", "threshold=0.015:ratio=4:attack=30:release=600")
    return _filtered([music, sound], [compressor], length)


def mixed(sound: Sound, music: Sound, length: int) -> Iterator[np.ndarray]:
    """Yields the sum of two sounds, with any peak that would clip turned down."""
    filters = [("amix", "inputs=2:normalize=0"), ("alimiter", "limit=0.95:level=0:latency=1")]
    return _filtered([sound, music], filters, length)


def _filtered(sounds: Sequence[Sound], filters: Sequence[Filter], length: int) -> Iterator[np.ndarray]:
    """Yields `length` samples from a chain of filters, the first of which takes all the sounds."""
    graph = av.filter.Graph()
    sources = [graph.add_abuffer(sample_rate=SAMPLE_RATE, format=_SAMPLE_FORMAT, layout="stereo") for _ in sounds]
    chain = [graph.add(name, options) for name, options in filters]
    for index, source in enumerate(sources):
        source.link_to(chain[0], 0, index)
    graph.link_nodes(*chain, graph.add("aformat", _SAMPLE_FORMAT), graph.add("abuffersink"))
    graph.configure()

    def output() -> Iterator[np.ndarray]:
        # Silence follows each sound, to push out what the filters hold back.
        streams = [_audio_frames(excerpt(sound, 0, length + SAMPLE_RATE)) for sound in sounds]
        for frames in zip(*streams, strict=True):
            for source, frame in zip(sources, frames, strict=True):
                source.push(frame)
            yield from _ready_blocks(graph)

    return excerpt(output(), 0, length)


def _audio_frames(sound: Sound) -> Iterator[av.AudioFrame]:
    """Yields a sound in frames of one size, so that several sounds keep in step."""
    queue = av.AudioFifo()
    start = 0
    for block in sound:
        samples = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), _SAMPLE_FORMAT, "stereo")
        samples.sample_rate = SAMPLE_RATE
        queue.write(samples)
        for frame in queue.read_many(_BLOCK):
            frame.pts = start
            start += _BLOCK
            yield frame


def _ready_blocks(graph: av.filter.Graph) -> Iterator[np.ndarray]:
    while True:
        try:
            yield graph.pull().to_ndarray()
        except av.BlockingIOError:
            return
