"""Paints a story's keyframes in rounds, so that the editor and the VLM change places once a round and not per picture.

A round goes through the whole story in order with the editor, and then checks all the new pictures with the VLM. So
that it need not wait, it paints on pictures that are not checked yet. If one of those is then rejected, the next round
finds other inputs for whatever was painted from it, and paints that again. The last round finds everything painted and
checked, so it gives exactly the pictures of painting and checking one at a time.

A hosted editor takes no room from the VLM, and is paid for every picture. So each of its pictures is checked at once.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from PIL import Image

from ...agent.scenes.dividing import divide_action
from ...backends.protocols import Editor, EditRequest, Monitor, Reasoner
from ...errors import CheckFailed
from ...media.images import Picture
from ...pipeline.loop import Backends
from ...pipeline.paid.calls import is_paid
from ...pipeline.record import Record, Still
from ...pipeline.results import FilmShot
from ...pipeline.scheduling.jobs import Job
from ...pipeline.scheduling.needs import painter_key, reader_key
from ...pipeline.scheduling.scheduler import Need
from ...pipeline.scheduling.usage import UsageMeter
from .first_frames import MAX_PASSES, Step

MAX_UNCHECKED = MAX_PASSES + 2
"""The most unchecked pictures in a row, each painted on the last, which limits the work that one rejection can waste.

It is enough for any first frame and the ends of two shots.
"""
_PASSES_FOR_EACH_REJECTION = 2
"""With fewer passes than this, painting on an unchecked picture is too likely to be wasted, and is given up."""

_PLACEHOLDER = Image.frombytes("RGB", (8, 8), bytes(range(192)))
"""Stands for a picture that must wait for a later round. Whatever is painted from it must wait too."""
_NO_FILE = f"shot-{'0' * 32}.json"

_Result = TypeVar("_Result")


class _Division(NamedTuple):
    """A request to divide an action into steps."""

    action: str
    step_count: int


class _PlaceholderEditor:
    """An editor that gives the placeholder back, without troubling the real one, and is otherwise that editor."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._editor, name)

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        if request.frame.size == _PLACEHOLDER.size and request.frame.tobytes() == _PLACEHOLDER.tobytes():
            return _PLACEHOLDER
        return self._editor.edit(request, monitor)


class PaintingRounds:
    """The rounds of one story. The painters give it each record and each question, and it says what must wait."""

    def __init__(
        self, backends: Backends, editor: Editor, reasoner: Reasoner, folder: Path, monitor: Monitor, meter: UsageMeter
    ) -> None:
        self.editor = cast(Editor, _PlaceholderEditor(editor))
        """The editor for pictures that are not checked, such as portraits."""
        self._backends = backends
        self._reasoner = reasoner
        self._folder = folder
        self._monitor = monitor
        self._meter = meter
        self._placeholder = ""
        self._unchecked: dict[str, FilmShot] = {}
        self._unchecked_in_a_row: dict[str, int] = {}
        self._divisions: dict[_Division, list[str] | None] = {}
        self._pass_count = 0
        self._rejection_count = 0

    def repeat(self, paint_story: Callable[[], _Result]) -> Job[_Result]:
        """Calls `paint_story` for each round, and returns what it gives in the last. Each call must start afresh."""
        while True:
            yield Need("edit", painter_key(self.editor))
            self._placeholder = self._backends.cache.put(_PLACEHOLDER)
            try:
                result = paint_story()
                if not self._has_open_questions:
                    return result
            except CheckFailed:
                # The picture may yet be painted from other inputs, or an earlier one may fail too.
                if not self._has_open_questions:
                    raise
            yield from self._check_pictures()
            yield from self._divide_actions()

    def paint(self, record: Record) -> Step:
        """Returns the record with its picture, which may be unchecked or the placeholder."""
        if self._placeholder in record.held_frames():
            return self._put_off(record)
        shot = FilmShot(record, self._backends, self._folder, self._monitor, until="render")
        with self._meter.timing("edit"):
            for need in shot.job():
                if need.stage == "check" and need.model and not is_paid(self.editor):
                    return self._leave_unchecked(shot)
                self._meter.begin(need.stage)
        return Step(shot.name, shot.record)

    def is_put_off(self, step: Step) -> bool:
        """Returns whether the step is left for a later round, so that nothing can be told from its pictures."""
        return step.name == _NO_FILE

    def painted_so_far(self, keyframes: Sequence[str]) -> tuple[str, ...]:
        """Returns a shot's keyframes up to the first that must wait. Some may be unchecked."""
        return tuple(takewhile(lambda frame: frame != self._placeholder, keyframes))

    def divide_action(self, action: str, step_count: int) -> list[str] | None:
        """Returns the action as steps, or None if the reasoner will be asked at the end of this round."""
        return self._divisions.setdefault(_Division(action, step_count), None)

    @property
    def _has_open_questions(self) -> bool:
        return bool(self._unchecked) or None in self._divisions.values()

    def _leave_unchecked(self, shot: FilmShot) -> Step:
        """Lists a picture for checking. The round goes on from it only if it is likely to be kept."""
        record = shot.record
        self._unchecked[shot.name] = shot
        in_a_row = 1 + self._unchecked_in_a_row.get(str(record.transition.before.last_frame), 0)
        most_pass = self._pass_count >= _PASSES_FOR_EACH_REJECTION * self._rejection_count
        is_retry = len(record.stills) > 1
        if is_retry or not most_pass or in_a_row >= MAX_UNCHECKED:
            return self._put_off(record.but(stills=()))
        self._unchecked_in_a_row[record.still.frame] = in_a_row
        return Step(shot.name, record)

    def _put_off(self, record: Record) -> Step:
        if record.next_stage == "edit":
            record = record.but(stills=(Still(frame=self._placeholder, seed=0),))
        return Step(_NO_FILE, record)

    def _check_pictures(self) -> Job[None]:
        """Checks the round's pictures in order, except those that were painted on a rejected one."""
        outdated_frames = set()
        picture_count = len(self._unchecked)
        for number, name in enumerate(list(self._unchecked), 1):
            shot = self._unchecked.pop(name)
            record = shot.record
            frame = record.stills[-1].frame
            if record.transition.before.last_frame in outdated_frames:
                outdated_frames.add(frame)
                continue
            with suppress(CheckFailed):  # The next round comes to it in the story's order.
                for need in shot.job():
                    if need.stage != "check":
                        break
                    yield need
                    self._monitor.report(f"Checking picture {number} of {picture_count}")
            if shot.record.next_stage == "render":
                self._pass_count += 1
            else:
                self._rejection_count += 1
                outdated_frames.add(frame)
        self._unchecked_in_a_row.clear()

    def _divide_actions(self) -> Job[None]:
        for division, steps in self._divisions.items():
            if steps is None:
                yield Need("update", reader_key(self._reasoner))
                self._divisions[division] = divide_action(self._reasoner, *division, self._monitor)
