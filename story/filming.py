"""Films a storyboard, shot by shot. Only the shot in hand is in memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..backends.catalogue import Canvas
from ..backends.protocols import Monitor
from ..errors import CheckFailed
from ..media.store import Store
from ..pipeline.capabilities import capabilities_of
from ..pipeline.joins.splice import Segment
from ..pipeline.joins.tails import with_ending_of
from ..pipeline.loop import Backends
from ..pipeline.record import Record
from ..pipeline.results import run_film_shot
from ..state.state import State
from .board import Panel, ShotTake, Storyboard
from .directions import take_seeds
from .keyframes.pins import Pins
from .takes.choices import Choice
from .takes.fitting import FilmFormat, conformed
from .takes.history import add_take, take_of_records, verdict_of_steps, with_take_in_film
from .takes.playing import FilmedShot, play_choice
from .timing import ClipLength, clip_lengths

OnTakes = Callable[[tuple[ShotTake, ...]], None]
"""Is told of all a shot's takes whenever one is added, so that none is forgotten if the run is stopped."""


class ShotOrder(NamedTuple):
    """What the user has asked for one shot."""

    pins: Pins
    take_count: int
    choice: Choice | None


@dataclass(frozen=True)
class StoryFilmer:
    """Films the shots of one story, and saves a record for each step in its folder."""

    backends: Backends
    canvas: Canvas
    film: FilmFormat
    folder: Path
    monitor: Monitor

    def film_storyboard(
        self, board: Storyboard, orders: Sequence[ShotOrder], save: Callable[[Storyboard], None]
    ) -> tuple[Storyboard, State]:
        """Returns the board with what is in the film, and the state at its end.

        `save` is given the storyboard again whenever it has a new take.
        """
        planned_panels = list(board.shots)
        panels: list[Panel] = []
        notes = list(board.notes)

        def on_takes(takes: tuple[ShotTake, ...]) -> None:
            index = len(panels)
            if takes != planned_panels[index].takes:
                planned_panels[index] = planned_panels[index].but(takes=takes)
                save(board.but(shots=tuple(planned_panels)))

        previous: FilmedShot | None = None
        for number, (panel, order) in enumerate(zip(board.shots, orders, strict=True), 1):
            self.monitor.report(f"Shot {number} of {len(board.shots)}")
            follows = previous.state.last_frame if previous else board.first_clip
            if order.choice:
                shot = play_choice(
                    number, panel, order.choice, follows, self.film, self.backends, self.folder, self.monitor
                )
            else:
                shot = self._film_shot(number, panel, order, previous, follows, on_takes)
            panels.append(shot.panel)
            notes += shot.notes
            previous = shot
        assert previous is not None

        first_clip = None
        if board.first_clip:
            first_clip = conformed(self.backends.cache, board.first_clip, self.film)
        return board.but(shots=tuple(panels), first_clip=first_clip, notes=tuple(notes)), previous.state

    def _film_shot(
        self,
        number: int,
        panel: Panel,
        order: ShotOrder,
        previous: FilmedShot | None,
        follows: str | None,
        on_takes: OnTakes,
    ) -> FilmedShot:
        """Films a shot's takes, and puts the best in the film."""
        planned = [Record.load(self.folder / name, self.backends.cache) for name in panel.records]
        stops_on_failure = planned[0].settings.on_failure == "stop"
        start = None
        if previous is not None and previous.can_carry_on and not panel.cut:
            start = previous.state
        if previous is None and follows is not None and not panel.cut:
            planned[0] = self._after_first_clip(planned[0], follows)
        if start is not None and panel.end_frame_waits:
            planned = _without_unpinned_stills(planned, order.pins)
            panel = panel.but(keyframes=(str(start.last_frame), *panel.keyframes[1:]), end_frame_waits=False)

        takes = panel.takes
        candidates = []
        for seed in take_seeds(panel.seed, order.take_count):
            names, steps = self._film_take(panel, planned, start, seed)
            # Every take is filmed between the same keyframes, even where the first had to paint them.
            planned = [record.but(stills=step.stills) for record, step in zip(planned, steps, strict=True)]
            takes, take = add_take(takes, take_of_records(names, steps, panel, follows))
            on_takes(takes)
            candidates.append((take, steps))

        best, best_steps = max(candidates, key=lambda candidate: _merit(*candidate))
        if best.flags and stops_on_failure:
            raise CheckFailed(
                f"Stopped at shot {number}, after every attempt failed. {' '.join(best.flags)} "
                f"To keep it even so, choose it with '{number}: take = {best.number}'."
            )
        state = best_steps[-1].state
        assert state is not None
        filmed = panel.but(
            keyframes=best.keyframes,
            records=best.records,
            clips=best.clips,
            status=best.status,
            flags=(*self._first_frame_flags(panel), *best.flags),
            takes=with_take_in_film(takes, best.number),
            **best_steps[-1].prompts,
        )
        return FilmedShot(filmed, state, capabilities_of(best).can_carry_on)

    def _after_first_clip(self, record: Record, first_clip: str) -> Record:
        """Returns the film's first step with the end of the user's opening clip as its tail."""
        cache = self.backends.cache
        return _starting_from(record, with_ending_of(record.transition.before, cache, cache.get_clip(first_clip)))

    def _film_take(
        self, panel: Panel, planned: Sequence[Record], start: State | None, seed: int
    ) -> tuple[list[str], list[Record]]:
        """Films each step once, and returns the names of their files and their records. Two may be the same.

        `start` has the real frame to begin on, in place of the planned one.
        """
        lengths = clip_lengths(panel.seconds, panel.cut, self.canvas, planned[0].settings.length, len(planned))
        names = []
        records = []
        for record, length in zip(planned, lengths, strict=True):
            record = self._ready_to_film(_starting_from(record, start), length, seed)
            name, record = run_film_shot(record, self.backends, self.folder, self.monitor)
            names.append(name)
            records.append(record)
            start = record.state if capabilities_of(record.take).can_carry_on else None
        return names, records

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
