"""Counts the paid calls of a story, once its states are planned and before anything is painted.

A dry run of the painting and of the filming shows what the folder and the cache have already.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..backends.canvas import canvas_of
from ..backends.catalogue import Canvas
from ..backends.protocols import SILENT
from ..errors import CheckFailed
from ..pipeline.capabilities import capabilities_of
from ..pipeline.loop import Backends
from ..pipeline.paid.calls import PaidCalls
from ..pipeline.paid.dry_run import WouldCall, for_dry_run, never_called
from ..pipeline.record import Settings
from ..pipeline.scheduling.jobs import run_job
from ..state.words import describe_entity
from .board import Panel, Storyboard
from .filming import ShotOrder, StoryFilmer, scenes_of
from .keyframes.first_frames import MAX_PASSES
from .keyframes.painting import OnPainted
from .planning import DEFAULT_STEPS, Story
from .script import Script, ScriptShot
from .shot_states import ShotPlan
from .timing import fewest_clips

PaintBoard = Callable[[Backends, OnPainted], Storyboard]
"""Paints the story's storyboard with these models."""


def add_script(calls: PaidCalls, script: Script, settings: Settings, backends: Backends) -> None:
    """Counts the keyframes and clips of a script that is not planned yet, and has no directions."""
    for shot in script.shots:
        fewest, most = _step_range(shot, canvas_of(backends.renderer), settings, DEFAULT_STEPS)
        repaints = 0 if all(other.end_frame for other in script.shots) else most
        most_pictures = MAX_PASSES + most + repaints  # The reasoner may make any shot a cut.
        calls.add(backends.editor, shot.cut + shot.end_frame, most_pictures * settings.edit_attempts)
        calls.add(backends.renderer, fewest, most * settings.render_attempts)


def _step_range(shot: ScriptShot, canvas: Canvas, settings: Settings, max_steps: int) -> tuple[int, int]:
    """Returns the fewest and the most clips that one take of a shot can have."""
    fewest = fewest_clips(shot.seconds, shot.cut, canvas, settings.length)
    return fewest, max(fewest, max_steps)


@dataclass(frozen=True)
class StoryCallCounter:
    """Counts for one story."""

    story: Story
    plans: Sequence[ShotPlan]
    orders: Sequence[ShotOrder]
    filmer: StoryFilmer
    earlier_board: Storyboard | None
    """The folder's storyboard. With one, shots after a changed one may be finished already."""

    @property
    def _has_real_pictures(self) -> bool:
        return self.earlier_board is not None and capabilities_of(self.earlier_board).can_carry_on

    @property
    def _has_real_clips(self) -> bool:
        panels = self.earlier_board.shots if self.earlier_board else ()
        has_take = any(capabilities_of(take).can_carry_on for panel in panels for take in panel.takes)
        return has_take or any(panel.pending_clips for panel in panels)

    def count(self, paint_board: PaintBoard) -> PaidCalls:
        """Returns the calls that are still to be made. If no model is paid, it does no work."""
        backends = self.filmer.backends
        calls = PaidCalls(backends.editor, *(order.renderer.model for order in self.orders))
        if not calls.has_paid_model:
            return calls
        painted: set[int] = set()
        with suppress(CheckFailed):  # The run will stop at the same place, before it pays for anything.
            try:
                board = paint_board(for_dry_run(backends), lambda index, keyframes: painted.add(index))
            except WouldCall as call:
                self._add_unfinished_board(calls, len(painted), call)
            else:
                for scene in scenes_of(board):
                    self._add_scene(calls, board, scene)
        return calls

    def _add_unfinished_board(self, calls: PaidCalls, first_unpainted: int, call: WouldCall) -> None:
        editor = self.filmer.backends.editor
        settings = self.story.settings
        may_repaint = False
        for index, (plan, order) in enumerate(zip(self.plans, self.orders, strict=True)):
            shot = plan.shot
            pins = order.pins
            max_steps = max(self.story.max_steps, len(pins.between) + 1)
            fewest, most = _step_range(shot, order.renderer.canvas, settings, max_steps)
            first_frames = int(shot.cut and pins.first is None)
            end_frames = int(shot.end_frame and pins.end is None)
            if index < first_unpainted:
                first_frames = end_frames = 0
            # After a shot with no end frame, keyframes are painted again on the frame that it really ends on.
            may_repaint = may_repaint and not shot.cut
            most_pictures = MAX_PASSES * first_frames + end_frames + (most - 1) + most * may_repaint
            may_repaint = may_repaint or not shot.end_frame
            if order.choice is not None:
                continue
            is_certain = index > first_unpainted and not self._has_real_pictures
            calls.add(editor, is_certain * (first_frames + end_frames), most_pictures * settings.edit_attempts)
            takes = order.take_count
            least_clips = 0 if self._has_real_clips else takes * fewest
            calls.add(order.renderer.model, least_clips, takes * most * settings.render_attempts)

        is_editors_call = editor is not None and call.model_name == editor.name
        calls.add(editor, int(is_editors_call), _most_reference_pictures(self.plans[first_unpainted:]))
        calls.leave_out_if_submitted(call)

    def _add_scene(self, calls: PaidCalls, board: Storyboard, scene: range) -> None:
        """Counts what it takes to film one scene of a finished storyboard."""
        finished_takes, call = self._dry_run_scene(board, scene)
        if call is None:
            return
        settings = self.story.settings
        editor = self.filmer.backends.editor
        follows_new_clip = False
        for index in scene:
            order = self.orders[index]
            panel = board.shots[index]
            takes = order.take_count - finished_takes.get(index, 0)
            if order.choice is not None or takes == 0:
                follows_new_clip = False
                continue
            renderer = order.renderer.model
            steps = len(panel.records)
            stops_here = renderer is not None and call is not None and call.model_name == renderer.name
            least = takes * steps if follows_new_clip else takes * stops_here
            calls.add(renderer, least, takes * steps * settings.render_attempts)
            if panel.end_frame_waits:
                repaints_here = editor is not None and call is not None and call.model_name == editor.name
                calls.add(editor, int(follows_new_clip or repaints_here), steps * settings.edit_attempts)
            calls.leave_out_if_submitted(call)
            # A take that is finished already may stay the best, and the next shot then stays as it is.
            follows_new_clip = (follows_new_clip or call is not None) and takes == order.take_count
            call = None

    def _dry_run_scene(self, board: Storyboard, scene: range) -> tuple[dict[int, int], WouldCall | None]:
        """Returns how many takes each shot has finished, by index, and the first call that the scene would make."""
        filmer = replace(self.filmer, backends=for_dry_run(self.filmer.backends), monitor=SILENT)
        orders = [
            order._replace(renderer=order.renderer._replace(model=never_called(order.renderer.model)))
            for order in self.orders
        ]
        finished_takes: dict[int, int] = {}

        def note_takes(index: int, panel: Panel) -> None:
            finished_takes[index] = len(panel.takes)

        try:
            run_job(filmer.film_scene(board, scene, orders, note_takes))
        except WouldCall as call:
            return finished_takes, call
        except CheckFailed:
            pass  # The run will stop there too.
        return finished_takes, None


def _most_reference_pictures(plans: Sequence[ShotPlan]) -> int:
    """Returns how many portraits and pictures of places these shots can need: one for each look and time of day."""
    pictures: set[tuple[str, str]] = set()
    for plan in plans:
        for setting in (plan.setting, plan.end_setting):
            pictures.add((setting.place.id, setting.time_of_day))
        for entity in plan.before.entities:
            if entity.visible:
                pictures.add((entity.id, describe_entity(entity)))
        for entity in plan.after.entities:
            if entity.visible:
                as_it_was = (plan.before.get(entity.id) or entity).but(type=entity.type)
                pictures.add((entity.id, describe_entity(as_it_was)))
    return len(pictures)
