"""Renders a storyboard, shot by shot. Only the shot in hand is in memory."""

from collections.abc import Iterator
from pathlib import Path

from ..backends.protocols import SILENT, Monitor
from ..errors import InputError
from ..media.files import digest
from ..media.images import Size, cover
from ..media.sound import sound_if_any
from ..media.store import Store
from ..media.video import read_frames_at_rate
from ..pipeline.cache import Cache
from ..pipeline.joins.splice import Segment
from ..pipeline.loop import Backends
from ..pipeline.record import Record
from ..pipeline.results import run_film_shot
from ..state.checklist import Answer, Verdict
from ..state.state import State
from .board import Panel, Storyboard
from .timing import ClipLength, clip_lengths


def film_storyboard(
    board: Storyboard, backends: Backends, folder: Path, size: Size, monitor: Monitor = SILENT
) -> tuple[Storyboard, State]:
    """Renders every shot at this size, and returns the board with its clips and the state at the end of the film."""
    if backends.renderer is None:
        raise InputError("Rendering a story needs a renderer.")
    canvas = backends.renderer.canvas
    state: State | None = None
    panels = []
    for number, panel in enumerate(board.shots, 1):
        monitor.report(f"Shot {number} of {len(board.shots)}")
        filmed: dict[str, Record] = {}
        for step_index, planned_name in enumerate(panel.records):
            record = Record.load(folder / planned_name, backends.cache)
            record = _starting_from(record, state)
            step_lengths = clip_lengths(panel.seconds, panel.cut, canvas, record.settings.length, len(panel.records))
            record = _with_shape(record, size, step_lengths[step_index])
            filmed_name, record = run_film_shot(record, backends, folder, monitor)
            filmed[filmed_name] = record
            state = record.state
        panels.append(_filmed_panel(panel, filmed, last_step=record))
    assert state is not None

    first_clip = None
    if board.first_clip:
        first_clip = _conformed(backends.cache, board.first_clip, size, canvas.fps)
    return board.but(shots=tuple(panels), first_clip=first_clip), state


def _starting_from(record: Record, state: State | None) -> Record:
    """Makes a step that is no cut start on the frame that was really rendered, and not on the one that was planned."""
    transition = record.transition
    if state is None or transition.cut:
        return record
    before = transition.before.but(last_frame=state.last_frame, anchor=state.anchor)
    return record.but(transition=transition.but(before=before))


def _with_shape(record: Record, size: Size, length: ClipLength) -> Record:
    width, height = size
    settings = record.settings.but(width=width, height=height, length=length.rendered, trim_to=length.kept)
    return record.but(settings=settings)


def _filmed_panel(panel: Panel, records: dict[str, Record], last_step: Record) -> Panel:
    answers: list[Answer] = []
    flags = []
    for record in records.values():
        flags += record.flags
        if record.verdict:
            answers += record.verdict.answers
    return panel.but(
        records=tuple(records),
        clips=tuple(record.take.clip for record in records.values()),
        status=Verdict.of(tuple(answers)).status,
        flags=tuple(flags),
        **last_step.prompts,
    )


def _conformed(cache: Cache, clip: str, size: Size, fps: float) -> str:
    """Returns the hash of a copy of the clip at the film's size and frame rate."""

    def conform() -> str:
        path = cache.clip_path(clip)
        frames = (cover(frame, size) for frame in read_frames_at_rate(path, fps))
        new_clip, _ = cache.put_clip(frames, fps, sound=sound_if_any(path))
        return new_clip

    key = digest("conform", clip, size, fps)
    return str(cache.get_or_compute(key, conform, files=lambda new_clip: [cache.clip_path(new_clip)]))


def segments(board: Storyboard, store: Store) -> Iterator[Segment]:
    """Yields the clips of a rendered storyboard, in order, for splicing."""
    if board.first_clip:
        yield Segment(store.clip_path(board.first_clip), cut=True)
    for panel in board.shots:
        for step_index, clip in enumerate(panel.clips):
            yield Segment(store.clip_path(clip), cut=panel.cut and step_index == 0)
