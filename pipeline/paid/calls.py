"""Adds up the least and the most paid calls of a run, and words them for the user.

The least is what the run takes if every first attempt passes, and the most if every attempt is used.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ...backends.protocols import SILENT, Announcement, Editor, Monitor, Renderer
from ...state.words import join_with_and
from ..loop import Backends, step
from ..record import Record, Settings
from .dry_run import WouldCall, for_dry_run, never_called

_Unit = Literal["picture", "clip"]


def is_paid(model: Editor | Renderer | None) -> bool:
    """Returns whether each call of a model costs money."""
    return bool(getattr(model, "paid", False))


@dataclass
class _Range:
    unit: _Unit
    least: int = 0
    most: int = 0

    def describe(self) -> str:
        if self.most == 0:
            return f"no {self.unit}s"
        unit = self.unit if self.most == 1 else f"{self.unit}s"
        if self.least == self.most:
            return f"{self.most:,} {unit}"
        return f"{self.least:,} to {self.most:,} {unit}"


class PaidCalls:
    """The paid calls that a run has yet to make, by model. Calls of any other model are left out."""

    def __init__(self, editor: Editor | None, *renderers: Renderer | None) -> None:
        self._ranges: dict[str, _Range] = {}
        self._submitted_count = 0
        if editor is not None and is_paid(editor):
            self._ranges[editor.name] = _Range("picture")
        for renderer in renderers:
            if renderer is not None and is_paid(renderer):
                self._ranges[renderer.name] = _Range("clip")

    @property
    def has_paid_model(self) -> bool:
        """Whether there is anything to count."""
        return bool(self._ranges)

    def add(self, model: Editor | Renderer | None, least: int, most: int) -> None:
        """Counts more calls of a model."""
        if model is not None and model.name in self._ranges:
            self._ranges[model.name].least += least
            self._ranges[model.name].most += most

    def leave_out_if_submitted(self, call: WouldCall | None) -> None:
        """Takes back a call that was counted among both the least and the most, if an earlier run has paid for it."""
        if call is not None and call.is_submitted:
            self._ranges[call.model_name].least -= 1
            self._ranges[call.model_name].most -= 1
            self._submitted_count += 1

    def add_call(self, model: Editor | Renderer | None, call: WouldCall) -> None:
        """Counts the one call that a dry run has come to, unless an earlier run has paid for it."""
        self.add(model, least=1, most=1)
        self.leave_out_if_submitted(call)

    def add_new_shot(self, settings: Settings, backends: Backends, is_certain: bool = True) -> None:
        """Counts a shot that is not planned yet. Unless `is_certain`, it may turn out to need no call."""
        least = int(is_certain)
        if settings.future_frame:
            self.add(backends.editor, least, settings.edit_attempts)
        self.add(backends.renderer, least, settings.render_attempts)

    def add_shot(self, record: Record, backends: Backends) -> WouldCall | None:
        """Counts what a shot still needs. Returns the first call of any model that it would make, if that is known."""
        reached, call = _dry_run(record, backends)
        stage = reached.next_stage
        settings = reached.settings
        # The cache had a stage, and may have those that the dry run could not get to.
        is_certain = call is not None or reached is record
        if stage in ("edit", "check"):
            least = int(is_certain and stage == "edit")
            self.add(backends.editor, least, settings.edit_attempts - len(reached.stills))
        if stage in ("edit", "check", "render", "judge"):
            least = int(is_certain and stage != "judge")
            self.add(backends.renderer, least, settings.render_attempts - len(reached.takes))
        self.leave_out_if_submitted(call)
        return call

    def announce(self, monitor: Monitor, remark: str = "") -> None:
        """Tells the user the count, if any model is paid."""
        if not self.has_paid_model:
            return
        counts = [f"{calls.describe()} from {name}" for name, calls in self._ranges.items()]
        sentences = [f"Paid calls to come: {join_with_and(counts)}."]
        if self._submitted_count:
            sentences.append(f"Submitted earlier, and not paid for again: {self._submitted_count:,}.")
        monitor.report(Announcement(" ".join([*sentences, remark]).strip()))


def announce_shot(record: Record, backends: Backends, monitor: Monitor) -> None:
    """Tells the user how many paid calls a single shot will make, if any of its models is paid."""
    calls = PaidCalls(backends.editor, backends.renderer)
    if calls.has_paid_model:
        calls.add_shot(record, backends)
        calls.announce(monitor)


def announce_clip(renderer: Renderer, render: Callable[[Renderer], object], monitor: Monitor) -> None:
    """Tells the user whether one call of `render` will be paid for, if the renderer is a paid one."""
    calls = PaidCalls(None, renderer)
    if not calls.has_paid_model:
        return
    try:
        render(never_called(renderer))
    except WouldCall as call:
        calls.add_call(renderer, call)
    calls.announce(monitor)


def _dry_run(record: Record, backends: Backends) -> tuple[Record, WouldCall | None]:
    """Steps a record while the cache answers. It stops too at a stage whose model is not among `backends`."""
    models = {"edit": backends.editor, "check": backends.vlm, "render": backends.renderer, "judge": backends.vlm}
    dry_backends = for_dry_run(backends)
    try:
        while models.get(record.next_stage or "") is not None:
            record = step(record, dry_backends, SILENT)
    except WouldCall as call:
        return record, call
    return record, None
