"""Renders a storyboard, shot by shot. Only the shot in hand is in memory."""

from collections.abc import Iterator
from pathlib import Path

from ..backends.protocols import SILENT, Monitor
from ..errors import InputError
from ..media.files import digest
from ..media.images import Size, cover
from ..media.sound import sound_if_any
from ..media.store import Store
from ..media.video import at_rate
from ..pipeline.cache import Cache
from ..pipeline.joins.splice import Segment
from ..pipeline.loop import Backends
from ..pipeline.record import Record
from ..pipeline.results import shoot
from ..state.checklist import Verdict
from ..state.state import State
from .board import Storyboard


def _conformed(cache: Cache, clip: str, size: Size, fps: float) -> str:
    def conform() -> str:
        path = cache.clip_path(clip)
        frames = (cover(frame, size) for frame in at_rate(path, fps))
        return cache.put_clip(frames, fps, sound=sound_if_any(path))[0]

    return str(cache.recall(digest("conform", clip, size, fps), conform, lambda kept: [cache.clip_path(kept)]))


def film(board: Storyboard, backends: Backends, folder: Path, monitor: Monitor = SILENT) -> tuple[Storyboard, State]:
    """The board with its clips, and the state at the end. A shot that is no cut starts on the frame really rendered."""
    if backends.renderer is None:
        raise InputError("Rendering a story needs a renderer.")
    cache, canvas = backends.cache, backends.renderer.canvas
    state, panels = None, []
    for number, panel in enumerate(board.shots, 1):
        monitor.report(f"Shot {number} of {len(board.shots)}")
        done: dict[str, Record] = {}
        for step, name in enumerate(panel.records):
            record = Record.load(folder / name, cache)
            transition, settings = record.transition, record.settings
            if state and not transition.cut:
                transition = transition.but(
                    before=transition.before.but(last_frame=state.last_frame, anchor=state.anchor)
                )
            size = canvas.size_for((board.width, board.height), settings.width, settings.height)
            length = canvas.lengths_for(settings.length, len(panel.records))[step]
            record = record.but(
                transition=transition, settings=settings.but(width=size[0], height=size[1], length=length)
            )
            name, record = shoot(record, backends, folder, monitor)
            done[name], state = record, record.state
        answers = tuple(answer for record in done.values() if record.verdict for answer in record.verdict.answers)
        facts = {
            "clips": [r.take.clip for r in done.values()],
            "flags": [flag for r in done.values() for flag in r.flags],
        }
        panels.append(panel.but(records=tuple(done), status=Verdict.of(answers).status, **facts, **record.prompts))
    assert state is not None
    first_clip = board.first_clip and _conformed(cache, board.first_clip, size, canvas.fps)
    return board.but(shots=tuple(panels), first_clip=first_clip), state


def segments(board: Storyboard, store: Store) -> Iterator[Segment]:
    if board.first_clip:
        yield Segment(store.clip_path(board.first_clip), cut=True)
    for panel in board.shots:
        yield from (Segment(store.clip_path(clip), panel.cut and not step) for step, clip in enumerate(panel.clips))
