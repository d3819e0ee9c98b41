"""Paints a shot's end frame, and divides the shot into steps if one clip cannot hold it.

That is so when the shot is too long for the video model, or its keyframes are too far apart. There is then a keyframe
between each step and the next.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...agent.writing.transition import build_transition
from ...backends.catalogue import Canvas
from ...judge.cuts import layout_distance
from ...pipeline.cache import Cache
from ...pipeline.capabilities import capabilities_of
from ...pipeline.joins.seams import asks_for_colour_change
from ...pipeline.record import Record, Settings, Still
from ...state.checklist import Verdict
from ...state.state import CONCEALING
from ...state.transition import GOAL, ReferenceImage, Transition
from ..prompts import ShotPrompts
from ..script import ScriptShot
from ..timing import fewest_clips, most_clips
from .first_frames import Step
from .imported import ImportedFrame
from .pins import Pins
from .rounds import PaintingRounds

_MAX_DISTANCE_FOR_ONE_STEP = 0.45
"""As a share of the picture whose layout differs between a shot's first and end frames."""
_MAX_DISTANCE_FOR_TWO_STEPS = (1 + _MAX_DISTANCE_FOR_ONE_STEP) / 2
_MAX_ACTIONS = 4
"""The most parts that the reasoner divides an action into. In a shot of more steps, each part takes several."""

_PINNED = "the keyframe is pinned"


@dataclass(frozen=True)
class StepPainter:
    """Paints the keyframes that follow each shot's first."""

    cache: Cache
    rounds: PaintingRounds
    canvas: Canvas
    """Its rules for length say how many steps a shot needs, and how many fit in it."""
    max_steps: int
    import_frame: Callable[[str], ImportedFrame]

    def paint(self, prompts: ShotPrompts, transition: Transition, settings: Settings, pins: Pins) -> list[Step]:
        """Returns the steps of a shot, each with its end frame unless the settings turn that off.

        A shot stays whole until the round in which its end frame is checked and its action is divided.
        """
        shot = prompts.plan.shot
        whole_shot = self._paint_step(transition, settings, pins.end)
        if pins.filmed or self.rounds.is_put_off(whole_shot):
            return [whole_shot]
        wanted = len(pins.between) + 1 if pins.between else self._steps_for_distance(shot, whole_shot.record)
        step_count = max(wanted, fewest_clips(shot.seconds, shot.cut, self.canvas, settings.length))
        if step_count == 1:
            return [whole_shot]

        is_unchecked = whole_shot.record.next_stage == "check"
        only_too_long = wanted == 1 or set(pins.between) == {pins.end}
        if only_too_long and _handles_hidden_thing(transition):
            if is_unchecked:
                return [whole_shot]
            return self._with_action_first(prompts, whole_shot.record, step_count)

        actions = self.rounds.divide_action(shot.prompt, min(step_count, _MAX_ACTIONS))
        if actions is None or is_unchecked:
            return [whole_shot]
        if shot.seconds is not None or pins.between:
            # A timed or approved shot needs all its steps, though the reasoner may find fewer parts in it.
            actions = [actions[index * len(actions) // step_count] for index in range(step_count)]
        return self._split(prompts, whole_shot.record, actions, pins.between)

    def _paint_step(self, transition: Transition, settings: Settings, pinned_frame: str | None) -> Step:
        """Paints and checks the end frame of a transition, unless it is pinned."""
        record = Record(transition=transition, settings=settings)
        if pinned_frame:
            imported = self.import_frame(pinned_frame)
            verdict = Verdict.unscored(transition.checklist(still=True), _PINNED)
            still = Still(frame=imported.frame, seed=settings.seed, draft=imported.is_storyboard, verdict=verdict)
            record = record.but(stills=(still,))
        return self.rounds.paint(record)

    def _steps_for_distance(self, shot: ScriptShot, record: Record) -> int:
        """Returns how many clips the shot takes, going by how far apart its keyframes are.

        A shot with dialogue is not divided for that, since a line cannot be spoken across two clips.
        """
        if not record.stills or not capabilities_of(record.still).can_measure or shot.dialogue:
            return 1
        first = record.transition.before.boundary(self.cache)
        distance = layout_distance(first, self.cache.get(record.still.frame))
        if distance <= _MAX_DISTANCE_FOR_ONE_STEP:
            wanted = 1
        elif distance <= _MAX_DISTANCE_FOR_TWO_STEPS:
            wanted = 2
        else:
            wanted = 3
        return min(wanted, self.max_steps, most_clips(shot.seconds, shot.cut, self.canvas, record.settings.length))

    def _with_action_first(self, prompts: ShotPrompts, whole_shot: Record, step_count: int) -> list[Step]:
        """Returns a step that has the whole action, and then steps that stay on its end frame.

        A keyframe in the middle of such an action would show the box half open, with no word of what is in it.
        """
        transition = whole_shot.transition
        first = prompts.for_action_first(transition, 0, step_count)
        steps = [self.rounds.paint(whole_shot.but(transition=first))]

        end_frame = transition.before.last_frame
        if whole_shot.stills and capabilities_of(whole_shot.still).can_carry_on:
            end_frame = whole_shot.still.frame
        before = transition.after.but(last_frame=end_frame, anchor=transition.before.anchor)
        lingering = transition.but(before=before, cut=False, exposure="", exposed_by=())
        for index in range(1, step_count):
            later = prompts.for_action_first(lingering, index, step_count)
            steps.append(self.rounds.paint(whole_shot.but(transition=later)))
        return steps

    def _split(
        self, prompts: ShotPrompts, whole_shot: Record, actions: Sequence[str], pinned_frames: Sequence[str]
    ) -> list[Step]:
        """Paints each keyframe in between from the one before it, towards the end frame.

        The state changes only in the last step, which therefore has the shot's checks.
        """
        transition = whole_shot.transition
        *early_actions, last_action = actions
        relights = asks_for_colour_change(transition)
        place_name = prompts.plan.setting.place.name
        goals = []
        if whole_shot.stills:
            goals.append(ReferenceImage(entity=GOAL, label="", frame=whole_shot.still.frame))

        steps = []
        before = transition.before
        for index, action in enumerate(early_actions):
            partial = build_transition(
                before, before, action, transition.camera_moves, transition.relights, place=place_name
            )
            partial = partial.but(
                # The editor is told of the shot's own camera and light, but a step's picture is held to neither.
                camera_moves=True,
                relights=relights,
                references=tuple(goals),
                cut=transition.cut and index == 0,
                contents=prompts.first_contents,
            )
            partial = prompts.for_step(partial, action, index, len(actions))
            pinned_frame = pinned_frames[index] if index < len(pinned_frames) else None
            step = self._paint_step(partial, whole_shot.settings, pinned_frame)
            steps.append(step)
            if step.record.stills and capabilities_of(step.record.still).can_carry_on:
                before = before.but(last_frame=step.record.still.frame)

        final = transition.but(
            before=before,
            cut=transition.cut and not early_actions,
            action=last_action,
            exposure=build_transition(before, before, last_action).exposure,
            relights=relights,
        )
        final = prompts.for_step(final, last_action, len(early_actions), len(actions))
        steps.append(self.rounds.paint(whole_shot.but(transition=final)))
        return steps


def _handles_hidden_thing(transition: Transition) -> bool:
    """Returns whether the shot uncovers something, or takes it out of its hiding place."""
    for entity in transition.after.entities:
        earlier = transition.before.get(entity.id)
        if earlier is None or earlier.visibility != "hidden":
            continue
        hiding_places = [transition.before.placement(entity.id), transition.after.placement(entity.id)]
        is_concealed = any(placement and placement.predicate in CONCEALING for placement in hiding_places)
        has_moved = transition.before.hosts(entity.id)[:1] != transition.after.hosts(entity.id)[:1]
        if is_concealed and (entity.visible or has_moved):
            return True
    return False
