"""Paints the keyframes of a story's shots, and makes a storyboard panel of each shot.

A cut gets a new first frame, and every shot gets an end frame. Where the two are too far apart for one clip, the shot
is split into steps, with a keyframe between each step and the next.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...agent.continuity import Continuity
from ...agent.writing.transition import build_transition
from ...backends.catalogue import Canvas
from ...backends.protocols import Editor, Monitor
from ...judge.cuts import layout_distance
from ...media.images import Picture, Size, cover
from ...media.marks import is_storyboard
from ...pipeline.capabilities import capabilities_of
from ...pipeline.joins.seams import asks_for_colour_change
from ...pipeline.loop import Backends
from ...pipeline.opening import first_frame
from ...pipeline.record import Record, Settings, Still
from ...pipeline.results import run_film_shot
from ...state.checklist import Verdict
from ...state.state import Entity, State
from ...state.transition import MAX_EXPECTATIONS, Opening, ReferenceImage, Transition
from ...state.words import as_sentence, describe_with_place, noun_phrase
from ..board import Panel
from ..shot_states import ShotPlan
from .pins import Pins
from .portraits import Portraits

_MAX_DISTANCE_FOR_ONE_STEP = 0.45
"""As a share of the picture whose layout differs between a shot's first and end frames."""
_MAX_DISTANCE_FOR_TWO_STEPS = (1 + _MAX_DISTANCE_FOR_ONE_STEP) / 2

_PINNED = "the keyframe is pinned"


class _Step(NamedTuple):
    """A record that has its end frame and is ready to render, and the name of its file."""

    name: str
    record: Record


class _Start(NamedTuple):
    """The hashes of the frame that a shot starts on, and of the frame whose colour it is held to."""

    frame: str
    colour_anchor: str


class _Imported(NamedTuple):
    """A picture from outside, at the size of the keyframes."""

    frame: str
    is_storyboard: bool


@dataclass(frozen=True)
class KeyframePainter:
    """Paints the keyframes of one story, and saves a record for each step in its folder."""

    backends: Backends
    editor: Editor
    portraits: Portraits
    continuity: Continuity
    """It divides an action into steps."""
    settings: Settings
    style: str
    max_steps: int
    canvas: Canvas
    """Its rules for length say how many steps fit in a shot."""
    size: Size
    folder: Path
    monitor: Monitor

    def paint_panels(self, plans: Sequence[ShotPlan], pins: Sequence[Pins], start_frame: Picture | None) -> list[Panel]:
        """Returns a panel for each shot. Without `start_frame`, the first shot must be a cut."""
        frame = self._import(start_frame).frame if start_frame else ""
        start = _Start(frame, colour_anchor=frame)
        panels = []
        for number, (plan, shot_pins) in enumerate(zip(plans, pins, strict=True), 1):
            self.monitor.report(f"Keyframes of shot {number} of {len(plans)}")
            before = plan.before
            first_references: dict[str, str] = {}
            if plan.shot.cut:
                if shot_pins.first:
                    frame = self._import(self.backends.cache.get(shot_pins.first)).frame
                else:
                    before, frame, first_references = self._paint_first_frame(plan)
                start = _Start(frame, colour_anchor=frame)

            before = before.but(last_frame=start.frame, anchor=start.colour_anchor)
            transition = self._transition(plan, before)
            steps = self._paint_steps(transition, self.settings.but(seed=plan.seed), shot_pins)
            panels.append(_panel(plan, transition, steps, shot_pins, first_references))
            start = _next_start(start, transition, end=steps[-1].record.still)
        return panels

    def _import(self, picture: Picture) -> _Imported:
        """Fits a picture of unknown origin to the keyframes' size. Cropping would cut a storyboard's marks off."""
        cache = self.backends.cache
        if is_storyboard(picture):
            return _Imported(cache.put(picture.resize(self.size)), is_storyboard=True)
        return _Imported(cache.put(cover(picture, self.size)), is_storyboard=False)

    def _paint_first_frame(self, plan: ShotPlan) -> tuple[State, str, dict[str, str]]:
        """Paints a cut's first frame, which shows nothing that the shot has yet to reveal.

        Returns the shot's first state with the portraits attached, the frame, and the portraits by entity id.
        """
        in_view = self._most_important_in_view(plan.before)
        pictured_ids = [entity.id for entity in in_view[: self.editor.max_references]]
        state = self.portraits.attach_references(plan.before, pictured_ids)
        references = []
        for entity_id in pictured_ids:
            entity = state.entity(entity_id)
            references.append(
                ReferenceImage(entity=entity_id, label=noun_phrase(entity), frame=entity.references[0].frame)
            )

        parts = [plan.shot.opening or f"the moment just before this: {plan.shot.prompt}"]
        if in_view:
            parts.append(f"it shows {'; '.join(describe_with_place(state, entity) for entity in in_view)}")
        if self.style:
            parts.append(self.style)
        opening = Opening(description=" ".join(as_sentence(part) for part in parts), references=tuple(references))

        cache = self.backends.cache
        picture = first_frame(opening, cache, self.editor, plan.seed, self.monitor, self.size)
        return state, cache.put(picture), _frames_by_entity(references)

    def _most_important_in_view(self, state: State) -> list[Entity]:
        """Returns the visible entities: first those with a picture of the user's own, and people before things."""

        def rank(entity: Entity) -> tuple[bool, bool]:
            return entity.id not in self.portraits.user_pictures, entity.type != "person"

        visible = [entity for entity in state.entities if entity.visible]
        return sorted(visible, key=rank)[:MAX_EXPECTATIONS]

    def _transition(self, plan: ShotPlan, before: State) -> Transition:
        """Returns the shot's transition, with portraits of what its end frame must show as the references."""
        expectations = build_transition(before, plan.after, "").must_see
        shown_ids = dict.fromkeys(expectation.entity for expectation in expectations if expectation.entity)
        # What was put away earlier matters more than what is new, since it has a look to keep.
        known_first = sorted(shown_ids, key=lambda entity_id: before.get(entity_id) is None)
        pictured_ids = known_first[: self.editor.max_references]

        after = self.portraits.attach_references(plan.after, pictured_ids, earlier=before)
        transition = build_transition(before, after, plan.shot.prompt, plan.camera_moves, plan.relights, plan.ends_on)
        references = []
        for entity_id in pictured_ids:
            references += [reference for reference in transition.references if reference.entity == entity_id]
        return transition.but(cut=plan.shot.cut, references=tuple(references))

    def _paint_steps(self, transition: Transition, settings: Settings, pins: Pins) -> list[_Step]:
        """Paints a shot's end frame and then, if the shot needs more than one step, the keyframes in between."""
        whole_shot = self._paint_step(transition, settings, pins.end)
        if pins.between:
            return self._split_into_steps(whole_shot.record, len(pins.between) + 1, pins.between)
        step_count = self._steps_needed(whole_shot.record)
        if step_count == 1:
            return [whole_shot]
        return self._split_into_steps(whole_shot.record, step_count, pinned_frames=())

    def _paint_step(self, transition: Transition, settings: Settings, pinned_frame: str | None) -> _Step:
        """Paints and checks the end frame of a transition, unless it is pinned."""
        record = Record(transition=transition, settings=settings)
        if pinned_frame:
            imported = self._import(self.backends.cache.get(pinned_frame))
            verdict = Verdict.unscored(transition.checklist(still=True), _PINNED)
            still = Still(frame=imported.frame, seed=settings.seed, draft=imported.is_storyboard, verdict=verdict)
            record = record.but(stills=(still,))
        return self._run_until_render(record)

    def _run_until_render(self, record: Record) -> _Step:
        name, record = run_film_shot(record, self.backends, self.folder, self.monitor, until="render")
        return _Step(name, record)

    def _steps_needed(self, record: Record) -> int:
        """Returns how many clips the shot takes, going by how far apart its keyframes are and how long it is."""
        if not capabilities_of(record.still).can_measure:
            return 1
        cache = self.backends.cache
        distance = layout_distance(record.transition.before.boundary(cache), cache.get(record.still.frame))
        if distance <= _MAX_DISTANCE_FOR_ONE_STEP:
            wanted = 1
        elif distance <= _MAX_DISTANCE_FOR_TWO_STEPS:
            wanted = 2
        else:
            wanted = 3
        length = self.canvas.length_for(record.settings.length)
        shortest_clips_that_fit = (length - self.canvas.length_offset) // self.canvas.length_step
        return min(wanted, self.max_steps, shortest_clips_that_fit)

    def _split_into_steps(self, whole_shot: Record, step_count: int, pinned_frames: Sequence[str]) -> list[_Step]:
        """Paints each keyframe in between from the one before it, towards the end frame.

        The state changes only in the last step, which therefore has the shot's checks.
        """
        transition = whole_shot.transition
        *early_actions, last_action = self.continuity.steps(transition.action, step_count)
        relights = asks_for_colour_change(transition)
        goal = ReferenceImage(
            entity="(goal)", label="where this is heading, not yet reached:", frame=whole_shot.still.frame, stale=True
        )

        steps = []
        before = transition.before
        for index, action in enumerate(early_actions):
            partial = build_transition(before, before, action, camera_moves=True, relights=relights)
            partial = partial.but(references=(goal,), cut=transition.cut and index == 0)
            pinned_frame = pinned_frames[index] if index < len(pinned_frames) else None
            step = self._paint_step(partial, whole_shot.settings, pinned_frame)
            steps.append(step)
            before = before.but(last_frame=step.record.still.frame)

        ending_text = transition.video_prompt.removeprefix(as_sentence(transition.action))
        final = transition.but(
            before=before,
            cut=False,
            action=last_action,
            video_prompt=as_sentence(last_action) + ending_text,
            exposure=build_transition(before, before, last_action).exposure,
            relights=relights,
        )
        steps.append(self._run_until_render(whole_shot.but(transition=final)))
        return steps


def _frames_by_entity(references: Sequence[ReferenceImage]) -> dict[str, str]:
    return {reference.entity: reference.frame for reference in references}


def _panel(
    plan: ShotPlan, transition: Transition, steps: Sequence[_Step], pins: Pins, first_references: dict[str, str]
) -> Panel:
    end_frames = [step.record.still.frame for step in steps]
    flags = []
    for step in steps:
        flags += step.record.flags
    return Panel(
        written=plan.script_prompt,
        prompt=plan.shot.prompt,
        cut=plan.shot.cut,
        seed=plan.seed,
        seconds=plan.shot.seconds,
        camera=plan.shot.camera,
        dialogue=plan.shot.dialogue,
        sound=plan.shot.sound,
        entrance=plan.shot.entrance,
        fades_out=plan.shot.fades_out,
        keyframes=(str(transition.before.last_frame), *end_frames),
        pinned=bool(pins.first or pins.end),
        first_references=first_references,
        end_references=_frames_by_entity(transition.references),
        records=tuple(step.name for step in steps),
        flags=tuple(flags),
        **steps[-1].record.prompts,
    )


def _next_start(start: _Start, transition: Transition, end: Still) -> _Start:
    """Returns what the next shot goes on from. After a storyboard, that is the frame that this shot started on."""
    frame = end.frame if capabilities_of(end).can_carry_on else start.frame
    if asks_for_colour_change(transition):
        return _Start(frame, colour_anchor=frame)
    return _Start(frame, start.colour_anchor)
