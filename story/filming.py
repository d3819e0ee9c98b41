"""Films a storyboard. Each scene is a job, so the scheduler renders a clip of every scene and then judges them all.

Within a scene each clip starts on the one before it, which must be judged first. No pictures are held in memory.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ..backends.protocols import Monitor
from ..errors import CheckFailed
from ..media.store import Store
from ..pipeline.capabilities import capabilities_of
from ..pipeline.joins.splice import Segment
from ..pipeline.joins.tails import with_ending_of
from ..pipeline.loop import Backends
from ..pipeline.record import Record
from ..pipeline.results import FilmShot
from ..pipeline.scheduling.jobs import Job, announced, together
from ..pipeline.scheduling.needs import reader_key
from ..pipeline.scheduling.scheduler import Need
from ..state.state import State
from .board import Panel, ShotTake, Storyboard
from .directions import take_seeds
from .keyframes.pins import Pins
from .renderers import ShotRenderer
from .takes.choices import Choice
from .takes.fitting import FilmFormat, conformed, fit_take, frames_in_film
from .takes.history import take_of_records, verdict_of_steps, with_take_in_film
from .takes.playing import FilmedShot, play_choice
from .takes.progress import ShotProgress
from .timing import ClipLength, clip_lengths


class ShotOrder(NamedTuple):
    """What the user has asked for one shot."""

    pins: Pins
    take_count: int
    choice: Choice | None
    renderer: ShotRenderer


@dataclass(frozen=True)
class StoryFilmer:
    """Films the shots of one story, and saves a record for each step in its folder."""

    backends: Backends
    film: FilmFormat
    folder: Path
    monitor: Monitor

    def film_storyboard(
        self, board: Storyboard, orders: Sequence[ShotOrder], save: Callable[[Storyboard], None]
    ) -> Job[tuple[Storyboard, State]]:
        """Returns the job that gives the board with what is in the film, and the state at its end.

        `save` is given the storyboard again whenever it has a new clip or a new take.
        """
        saved_panels = list(board.shots)

        def save_panel(index: int, panel: Panel) -> None:
            saved_panels[index] = panel
            save(board.but(shots=tuple(saved_panels)))

        scenes = yield from together([self._film_scene(board, scene, orders, save_panel) for scene in _scenes(board)])
        shots = [shot for scene in scenes for shot in scene]
        notes = [note for shot in shots for note in shot.notes]

        # The last scene may have been finished long before the others, and pruned from the cache since.
        state = shots[-1].state
        self.backends.cache.take_from(Store(self.folder), state.held_frames(), state.held_clips())

        first_clip = None
        if board.first_clip:
            self.backends.cache.take_from(Store(self.folder), frames=(), clips=[board.first_clip])
            first_clip = conformed(self.backends.cache, board.first_clip, self.film)
        panels = tuple(shot.panel for shot in shots)
        return board.but(shots=panels, first_clip=first_clip, notes=(*board.notes, *notes)), state

    def _film_scene(
        self, board: Storyboard, scene: range, orders: Sequence[ShotOrder], save_panel: Callable[[int, Panel], None]
    ) -> Job[list[FilmedShot]]:
        """Films the shots with these indices in order, each from the state that the one before it leaves."""
        shots: list[FilmedShot] = []
        follows = board.first_clip if scene.start == 0 else None
        for index in scene:
            number = index + 1
            panel = board.shots[index]
            order = orders[index]
            if order.choice:
                job = self._play_choice(number, panel, order.choice, follows)
            else:
                progress = ShotProgress(panel, partial(save_panel, index))
                job = self._film_shot(number, panel, order, shots[-1] if shots else None, follows, progress)
            shot = yield from announced(job, partial(self.monitor.report, f"Shot {number} of {len(board.shots)}"))
            clips = [*shot.panel.clips, *shot.state.held_clips()]
            Store(self.folder).take_from(self.backends.cache, shot.state.held_frames(), clips)
            shots.append(shot)
            follows = shot.state.last_frame
        return shots

    def _play_choice(self, number: int, panel: Panel, choice: Choice, follows: str | None) -> Job[FilmedShot]:
        is_judged = choice.take.source is not None
        yield Need("judge", reader_key(self.backends.vlm) if is_judged else None)
        return play_choice(number, panel, choice, follows, self.film, self.backends, self.folder, self.monitor)

    def _film_shot(
        self,
        number: int,
        panel: Panel,
        order: ShotOrder,
        previous: FilmedShot | None,
        follows: str | None,
        progress: ShotProgress,
    ) -> Job[FilmedShot]:
        """Films a shot's takes, and puts the best in the film."""
        planned = [Record.load(self.folder / name, self.backends.cache) for name in panel.records]
        stops_on_failure = planned[0].settings.on_failure == "stop"
        start = None
        if previous is not None and previous.can_carry_on:
            start = previous.state
        if previous is None and follows is not None and not panel.cut:
            planned[0] = self._after_first_clip(planned[0], follows)
        if start is not None and panel.end_frame_waits:
            planned = _without_unpinned_stills(planned, order.pins)
            panel = panel.but(keyframes=(str(start.last_frame), *panel.keyframes[1:]), end_frame_waits=False)

        def film_take(take_index: int, seed: int, records: Sequence[Record]) -> Job[list[Record]]:
            on_clip = partial(progress.add_clip, take_index)
            names, steps = yield from self._film_take(panel, records, start, seed, order.renderer, on_clip)
            progress.finish_take(take_index, take_of_records(names, steps, panel, follows))
            return steps

        seeds = list(enumerate(take_seeds(panel.seed, order.take_count)))
        steps_of_takes = []
        if any(record.next_stage == "edit" for record in planned):
            # Every take is filmed between the same keyframes, even where the first has to paint them.
            first_steps = yield from film_take(*seeds.pop(0), planned)
            planned = [record.but(stills=step.stills) for record, step in zip(planned, first_steps, strict=True)]
            steps_of_takes.append(first_steps)
        steps_of_takes += yield from together([film_take(take_index, seed, planned) for take_index, seed in seeds])

        candidates = zip(progress.new_takes, steps_of_takes, strict=True)
        best, best_steps = max(candidates, key=lambda candidate: _merit(*candidate))
        if best.flags and stops_on_failure:
            raise CheckFailed(
                f"Stopped at shot {number}, after every attempt failed. {' '.join(best.flags)} "
                f"To keep it even so, choose it with '{number}: take = {best.number}'."
            )
        state = best_steps[-1].state
        assert state is not None
        self.backends.cache.take_from(Store(self.folder), state.held_frames(), [*best.clips, *state.held_clips()])
        filmed = panel.but(
            keyframes=best.keyframes,
            records=best.records,
            clips=self._in_film_format(best, panel),
            status=best.status,
            flags=(*self._first_frame_flags(panel), *best.flags),
            takes=with_take_in_film(progress.panel.takes, best.number),
            **best_steps[-1].prompts,
        )
        return FilmedShot(filmed, state, capabilities_of(best).can_carry_on)

    def _after_first_clip(self, record: Record, first_clip: str) -> Record:
        """Returns the film's first step with the end of the user's opening clip as its tail."""
        cache = self.backends.cache
        return _starting_from(record, with_ending_of(record.transition.before, cache, cache.get_clip(first_clip)))

    def _film_take(
        self,
        panel: Panel,
        planned: Sequence[Record],
        start: State | None,
        seed: int,
        renderer: ShotRenderer,
        on_clip: Callable[[str], None],
    ) -> Job[tuple[list[str], list[Record]]]:
        """Films each step once, and returns the names of their files and their records. Two may be the same.

        `start` has the real frame to begin on, in place of the planned one. `on_clip` is given each clip that has to
        wait for the VLM.
        """
        backends = replace(self.backends, renderer=renderer.model)
        lengths = clip_lengths(panel.seconds, panel.cut, renderer.canvas, planned[0].settings.length, len(planned))
        names = []
        records = []
        for record, length in zip(planned, lengths, strict=True):
            record = self._ready_to_film(_starting_from(record, start), length, seed)
            shot = FilmShot(record, backends, self.folder, self.monitor)
            for need in shot.job():
                if need.stage == "judge" and need.model:
                    on_clip(shot.record.takes[-1].clip)
                yield need
            names.append(shot.name)
            records.append(shot.record)
            start = shot.record.state if capabilities_of(shot.record.take).can_carry_on else None
        return names, records

    def _in_film_format(self, take: ShotTake, panel: Panel) -> tuple[str, ...]:
        """Returns a take's clips at the film's size and rate, which a shot's own renderer may not have."""
        if not panel.renderer:
            return take.clips
        wanted_frames = frames_in_film(panel.seconds, self.film)
        return fit_take(self.backends.cache, take.clips, self.film, wanted_frames, panel.cut, skip_first=False).clips

    def _ready_to_film(self, record: Record, length: ClipLength, seed: int) -> Record:
        """A take that fails is finished and listed even so. Whether to stop is decided once all are filmed."""
        width, height = self.film.size
        settings = record.settings.but(
            seed=seed, width=width, height=height, length=length.rendered, trim_to=length.kept, on_failure="keep"
        )
        return record.but(settings=settings)

    def _first_frame_flags(self, panel: Panel) -> list[str]:
        """Returns the planned flags that are not about an end frame, which the take has for itself."""
        end_flags = {flag for name in panel.records for flag in Record.read(self.folder / name).flags}
        return [flag for flag in panel.flags if flag not in end_flags]


def _scenes(board: Storyboard) -> list[range]:
    """Returns the indices of the shots from each cut to the next. No scene needs any clip of another."""
    starts = [index for index, panel in enumerate(board.shots) if panel.cut or index == 0]
    return [range(start, stop) for start, stop in pairwise([*starts, len(board.shots)])]


def _starting_from(record: Record, state: State | None) -> Record:
    if state is None:
        return record
    transition = record.transition
    return record.but(transition=transition.but(before=transition.before.ending_as(state)))


def _without_unpinned_stills(records: Sequence[Record], pins: Pins) -> list[Record]:
    """Returns the steps with their keyframes left to be painted again, on the frames that they really start on."""
    *early_steps, last_step = records
    steps = []
    for index, step in enumerate(early_steps):
        is_pinned = index < len(pins.between)
        steps.append(step if is_pinned else step.but(stills=()))
    steps.append(last_step if pins.end else last_step.but(stills=()))
    return steps


def _merit(take: ShotTake, steps: Sequence[Record]) -> tuple[bool, tuple[int, float]]:
    """Returns a sort key by which the best take is the greatest."""
    return take.status != "fail", verdict_of_steps(steps).merit


def segments(board: Storyboard, store: Store) -> Iterator[Segment]:
    """Yields the clips of a filmed storyboard, in order, for splicing. A damaged one raises InputError."""
    if board.first_clip:
        yield Segment(store.get_clip(board.first_clip), cut=True)
    for panel in board.shots:
        for step_index, clip in enumerate(panel.clips):
            yield Segment(store.get_clip(clip), cut=panel.cut and step_index == 0)
