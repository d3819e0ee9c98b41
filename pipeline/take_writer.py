"""Turns what a renderer returns into a take: trimmed, corrected for colour, and then compressed once.

The frames are a stream. They are spooled only if their colour is corrected, since that needs the last frame first.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from ..backends.protocols import Renderer, Rendering, RenderRequest
from ..errors import ModelError
from ..judge.cuts import CutFinder
from ..media.codec.spool import spooled
from ..media.colour import apply_grade
from ..media.endings import Ending
from ..media.images import Picture
from ..media.sound import Sound, excerpt, samples_in
from ..state.state import Tail
from .cache import Cache
from .capabilities import capabilities_of
from .joins.motion import FRAMES_EACH_SIDE, motion_jump
from .joins.seams import ColourTarget, colour_grades, ramp_grade
from .joins.tails import last_lasting_cut, store_tail, tail_length
from .record import Seam, Take


@dataclass
class TakeWriter:
    """Stores the result of one request. The take begins on the one frame that it shares with the clip before."""

    renderer: Renderer
    request: RenderRequest
    trim_to: int
    """How many frames the take has. 0 keeps all that were rendered from its first."""
    before: Ending | None
    """The end of the clip before, if it is known."""
    colour_target: ColourTarget | None
    corrects_colour: bool
    cache: Cache

    def __post_init__(self) -> None:
        self._fps = self.renderer.canvas.fps
        self._can_measure = capabilities_of(self.renderer).can_measure
        self._repeated_count = len(self.request.opening_frames) - 1
        self._length = self.trim_to or self.request.length - self._repeated_count
        self._cut_finder = CutFinder()
        self._first_frames: list[Picture] = []
        self._last_frame = self.request.first
        # A clip that is shorter than a tail makes up the rest from the clip before.
        earlier_frames = self.before.frames[:-1] if self.before else ()
        self._tail_frames = deque(earlier_frames, maxlen=tail_length(self.renderer.canvas))

    def write(self, rendering: Rendering) -> Take:
        """Returns the take, whose files are in the cache. A clip of the wrong size or length raises ModelError."""
        sound = self._kept_sound(rendering.sound)
        frames = self._kept_frames(rendering.frames)
        grades = None
        with ExitStack() as scratch:
            if self.colour_target and self.corrects_colour:
                frames = scratch.enter_context(spooled(frames, self.cache.root / "clips"))
                grades = colour_grades(self.cache, self._first_frames[0], self._end(rendering), self.colour_target)
                frames = ramp_grade(frames, self._length, grades.opening, grades.closing)
            blocks = None if sound is None else [sound]
            clip, _ = self.cache.put_clip(self._noting_tail(frames), self._fps, self.renderer.draft, blocks)

        if grades is None:
            last_frame = self.cache.put(self._end(rendering))
            seam = self._uncorrected_seam(rendering)
        else:
            last_frame = self.cache.put(apply_grade(self._end(rendering), grades.closing))
            seam = grades.seam
        if seam and self.before and self._can_measure:
            seam = seam.but(motion=motion_jump(self.before.frames, self._first_frames))
        return Take(
            clip=clip,
            last_frame=last_frame,
            seed=self.request.seed,
            width=self.request.first.width,
            height=self.request.first.height,
            length=self._length,
            fps=self._fps,
            draft=self.renderer.draft,
            cuts=self._cut_finder.cuts,
            seam=seam,
            lead_in=self._repeated_count + 1,
            tail=self._store_tail(sound, last_frame) if self._can_measure else None,
        )

    def _kept_sound(self, sound: Sound | None) -> np.ndarray | None:
        """Returns exactly the samples of the kept frames, since a model may make a few too many."""
        if sound is None:
            return None
        blocks = excerpt(sound, samples_in(self._repeated_count, self._fps), samples_in(self._length, self._fps))
        return np.concatenate(list(blocks), axis=1)

    def _kept_frames(self, frames: Iterable[Picture]) -> Iterator[Picture]:
        """Yields the frames of the take, and notes its first ones, its last one and its cuts."""
        count = 0
        size = self.request.first.size
        for count, frame in enumerate(frames, 1):
            if frame.size != self.request.first.size:
                size = frame.size
            elif self._repeated_count < count <= self._repeated_count + self._length:
                yield self._noted(frame)
        if count != self.request.length or size != self.request.first.size:
            raise ModelError(
                f"{self.renderer.name} gave {count} frames of {size} where {self.request.length} of "
                f"{self.request.first.size} were asked for. Check that its model and VAE belong together."
            )

    def _noted(self, frame: Picture) -> Picture:
        if frame.mode != "RGB":
            frame = frame.convert("RGB")
        if len(self._first_frames) < FRAMES_EACH_SIDE:
            self._first_frames.append(frame)
        self._last_frame = frame
        if self._can_measure:
            self._cut_finder.add_frame(frame)
        return frame

    def _noting_tail(self, frames: Iterable[Picture]) -> Iterator[Picture]:
        for frame in frames:
            self._tail_frames.append(frame)
            yield frame

    def _end(self, rendering: Rendering) -> Picture:
        """Returns the frame that the next shot starts from, before any correction."""
        return rendering.carry or self._last_frame

    def _uncorrected_seam(self, rendering: Rendering) -> Seam | None:
        if self.colour_target is None:
            return None
        seam = colour_grades(self.cache, self._first_frames[0], self._end(rendering), self.colour_target).seam
        return seam.uncorrected()

    def _store_tail(self, sound: np.ndarray | None, last_frame: str) -> Tail:
        frames = list(self._tail_frames)
        last_cut = last_lasting_cut(self._cut_finder.cuts)
        if last_cut:
            # A lead-in that holds a cut would show the next clip that it may cut too.
            frames_since_cut = self._length - last_cut
            frames = frames[-frames_since_cut:]
        if sound is not None:
            sample_count = samples_in(len(frames), self._fps)
            silence = np.zeros((len(sound), sample_count), sound.dtype)
            sound = np.concatenate([silence, *self._earlier_sound(), sound], axis=1)[:, -sample_count:]
        return store_tail(self.cache, Ending(frames, self._fps, sound), last_frame)

    def _earlier_sound(self) -> Sound:
        """Returns what is known of the sound up to the take's first frame."""
        if self.before is None or self.before.sound is None:
            return []
        return [self.before.sound[:, : samples_in(len(self.before.frames) - 1, self._fps)]]
