"""Films a storyboard. Each scene is a job, so the scheduler renders a clip of every scene and then judges them all.

Within a scene each clip starts on the one before it, which must be judged first. A job that waits holds only names
and hashes, so memory does not grow with the number of scenes.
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
from ..pipeline.record import Record, Still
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
from .timing import clip_lengths


class ShotOrder(NamedTuple):
    """What the user has asked for one shot."""

    pins: Pins
    take_count: int
    choice: Choice | None
    renderer: ShotRenderer


class _PlannedStep(NamedTuple):
    """One step of a shot, as the storyboard has it."""

    record_name: str
    stills: tuple[Still, ...] | None = None
    """These replace the record's. If there are none, its keyframe is painted again."""


class FilmedScene(NamedTuple):
    """The shots from one cut to the next."""

    panels: list[Panel]
    notes: list[str]
    state: State | None
    """The state at its end, if that is the end of the film."""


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

        scenes = yield from together([self.film_scene(board, scene, orders, save_panel) for scene in scenes_of(board)])
        panels = tuple(panel for scene in scenes for panel in scene.panels)
        notes = [note for scene in scenes for note in scene.notes]

        # The last scene may have been finished long before the others, and pruned from the cache since.
        state = scenes[-1].state
        assert state is not None
        self.backends.cache.take_from(Store(self.folder), state.held_frames(), state.held_clips())

        first_clip = None
        if board.first_clip:
            self.backends.cache.take_from(Store(self.folder), frames=(), clips=[board.first_clip])
            first_clip = conformed(self.backends.cache, board.first_clip, self.film)
        return board.but(shots=panels, first_clip=first_clip, notes=(*board.notes, *notes)), state

    def film_scene(
        self, board: Storyboard, scene: range, orders: Sequence[ShotOrder], save_panel: Callable[[int, Panel], None]
    ) -> Job[FilmedScene]:
        """Films the shots with these indices in order, each from the ending that the one before it leaves."""
        panels = []
        notes: list[str] = []
        final_state = None
        start = None
        follows = board.first_clip if scene.start == 0 else None
        for index in scene:
            number = index + 1
            panel = board.shots[index]
            order = orders[index]
            if order.choice:
                job = self._play_choice(number, panel, order.choice, follows)
            else:
                if index == 0 and board.first_clip and not panel.cut:
                    start = self._ending_of_first_clip(panel, board.first_clip)
                progress = ShotProgress(panel, partial(save_panel, index))
                job = self._film_shot(number, panel, order, start, follows, progress)
            shot = yield from announced(job, partial(self.monitor.report, f"Shot {number} of {len(board.shots)}"))

            clips = [*shot.panel.clips, *shot.state.held_clips()]
            Store(self.folder).take_from(self.backends.cache, shot.state.held_frames(), clips)
            panels.append(shot.panel)
            notes += shot.notes
            start = _ending_of(shot.state) if shot.can_carry_on else None
            follows = shot.state.last_frame
            if number == len(board.shots):
                final_state = shot.state
            del shot  # It has the whole state, and the next shot may wait long.
        return FilmedScene(panels, notes, final_state)

    def _ending_of_first_clip(self, panel: Panel, first_clip: str) -> State:
        """Returns what the film's first shot starts on, with the end of the user's opening clip as its tail."""
        cache = self.backends.cache
        before = Record.load(self.folder / panel.records[0], cache).transition.before
        return _ending_of(with_ending_of(before, cache, cache.get_clip(first_clip)))

    def _play_choice(self, number: int, panel: Panel, choice: Choice, follows: str | None) -> Job[FilmedShot]:
        is_judged = choice.take.source is not None
        yield Need("judge", reader_key(self.backends.vlm) if is_judged else None)
        return play_choice(number, panel, choice, follows, self.film, self.backends, self.folder, self.monitor)

    def _film_shot(
        self,
        number: int,
        panel: Panel,
        order: ShotOrder,
        start: State | None,
        follows: str | None,
        progress: ShotProgress,
    ) -> Job[FilmedShot]:
        """Films a shot's takes, and puts the best in the film. `start` is the real ending to begin on, if any."""
        planned = [_PlannedStep(name) for name in panel.records]
        repaints = start is not None and panel.end_frame_waits
        if start is not None and repaints:
            planned = _without_unpinned_stills(planned, order.pins)
            panel = panel.but(keyframes=(str(start.last_frame), *panel.keyframes[1:]), end_frame_waits=False)

        def film_take(take_index: int, seed: int) -> Job[list[str]]:
            on_clip = partial(progress.add_clip, take_index)
            title = f"Shot {number}, seed {seed}" if order.take_count > 1 else f"Shot {number}"
            names = yield from self._film_take(title, panel, planned, start, seed, order.renderer, on_clip)
            progress.finish_take(take_index, take_of_records(names, self._read(names), panel, follows))
            return names

        seeds = list(enumerate(take_seeds(panel.seed, order.take_count)))
        if repaints:
            # Every take is filmed between the same keyframes, even where the first has to paint them.
            names = yield from film_take(*seeds.pop(0))
            planned = [
                step._replace(stills=filmed.stills) for step, filmed in zip(planned, self._read(names), strict=True)
            ]
        yield from together([film_take(take_index, seed) for take_index, seed in seeds])
        return self._with_best_take(number, panel.but(takes=progress.panel.takes), progress.new_takes)

    def _with_best_take(self, number: int, panel: Panel, candidates: Sequence[ShotTake]) -> FilmedShot:
        best = max(candidates, key=lambda take: _merit(take, self._read(take.records)))
        planned = self._read(panel.records)
        if best.flags and planned[0].settings.on_failure == "stop":
            raise CheckFailed(
                f"Stopped at shot {number}, after every attempt failed. {' '.join(best.flags)} "
                f"To keep it even so, choose it with '{number}: take = {best.number}'."
            )
        self.backends.cache.take_from(Store(self.folder), frames=(), clips=best.clips)
        last_step = Record.load(self.folder / best.records[-1], self.backends.cache)
        assert last_step.state is not None
        filmed = panel.but(
            keyframes=best.keyframes,
            records=best.records,
            clips=self._in_film_format(best, panel),
            status=best.status,
            flags=(*_first_frame_flags(panel, planned), *best.flags),
            takes=with_take_in_film(panel.takes, best.number),
            **last_step.prompts,
        )
        return FilmedShot(filmed, last_step.state, capabilities_of(best).can_carry_on)

    def _film_take(
        self,
        title: str,
        panel: Panel,
        planned: Sequence[_PlannedStep],
        start: State | None,
        seed: int,
        renderer: ShotRenderer,
        on_clip: Callable[[str], None],
    ) -> Job[list[str]]:
        """Films each step once, and returns the names of their records' files. Two may be the same.

        `on_clip` is given each clip that has to wait for the VLM.
        """
        backends = replace(self.backends, renderer=renderer.model)
        names = []
        for index, step in enumerate(planned):
            shot = FilmShot(
                self._ready_to_film(panel, step, index, start, seed, renderer), backends, self.folder, self.monitor
            )
            step_title = f"{title}, step {index + 1} of {len(planned)}" if len(planned) > 1 else title
            yield from shot.job_showing_clips(step_title, on_clip)
            names.append(shot.name)
            start = _ending_after(shot.record)
        return names

    def _in_film_format(self, take: ShotTake, panel: Panel) -> tuple[str, ...]:
        """Returns a take's clips at the film's size and rate, which a shot's own renderer may not have."""
        if not panel.renderer:
            return take.clips
        wanted_frames = frames_in_film(panel.seconds, self.film)
        return fit_take(self.backends.cache, take.clips, self.film, wanted_frames, panel.cut, skip_first=False).clips

    def _ready_to_film(
        self, panel: Panel, step: _PlannedStep, index: int, start: State | None, seed: int, renderer: ShotRenderer
    ) -> Record:
        """A take that fails is finished and listed even so. Whether to stop is decided once all are filmed."""
        record = Record.load(self.folder / step.record_name, self.backends.cache)
        if step.stills is not None:
            record = record.but(stills=step.stills)
        lengths = clip_lengths(panel.seconds, panel.cut, renderer.canvas, record.settings.length, len(panel.records))
        length = lengths[index]
        width, height = self.film.size
        settings = record.settings.but(
            seed=seed, width=width, height=height, length=length.rendered, trim_to=length.kept, on_failure="keep"
        )
        return _starting_from(record, start).but(settings=settings)

    def _read(self, record_names: Sequence[str]) -> list[Record]:
        return [Record.read(self.folder / name) for name in record_names]


def _first_frame_flags(panel: Panel, planned: Sequence[Record]) -> list[str]:
    """Returns the planned flags that are not about an end frame, which the take has for itself."""
    end_flags = {flag for record in planned for flag in record.flags}
    return [flag for flag in panel.flags if flag not in end_flags]


def _ending_of(state: State) -> State:
    """Returns a state with only the footage that this one ends on, which is all that the next clip needs of it."""
    return State().ending_as(state)


def _ending_after(step: Record) -> State | None:
    """Returns the ending of a filmed step, unless nothing can go on from it."""
    if step.state is None or not capabilities_of(step.take).can_carry_on:
        return None
    return _ending_of(step.state)


def scenes_of(board: Storyboard) -> list[range]:
    """Returns the indices of the shots from each cut to the next. No scene needs any clip of another."""
    starts = [index for index, panel in enumerate(board.shots) if panel.cut or index == 0]
    return [range(start, stop) for start, stop in pairwise([*starts, len(board.shots)])]


def _starting_from(record: Record, state: State | None) -> Record:
    if state is None:
        return record
    transition = record.transition
    return record.but(transition=transition.but(before=transition.before.ending_as(state)))


def _without_unpinned_stills(planned: Sequence[_PlannedStep], pins: Pins) -> list[_PlannedStep]:
    """Returns the steps with their keyframes left to be painted again, on the frames that they really start on."""
    *early_steps, last_step = planned
    steps = []
    for index, step in enumerate(early_steps):
        is_pinned = index < len(pins.between)
        steps.append(step if is_pinned else step._replace(stills=()))
    steps.append(last_step if pins.end else last_step._replace(stills=()))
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
