"""Paints the keyframes of a story's shots in order, and makes a storyboard panel of each shot.

A cut gets a new first frame, and any other shot starts where the one before it ends.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...agent.reading.queries import is_part_of_wearer
from ...agent.scenes.places import Setting
from ...agent.writing.first_frame import frame_contents
from ...agent.writing.transition import build_transition
from ...backends.catalogue import Canvas
from ...backends.protocols import Editor, Monitor
from ...media.images import Picture, Size
from ...pipeline.capabilities import capabilities_of
from ...pipeline.joins.seams import asks_for_colour_change
from ...pipeline.loop import Backends
from ...pipeline.record import Record, Settings
from ...pipeline.stages import paint
from ...state.state import State
from ...state.transition import FrameContents, ReferenceImage, Transition
from ..board import Panel
from ..prompts import ShotPrompts
from ..shot_states import ShotPlan
from ..subjects import CastSamples
from .first_frames import FirstFrame, FirstFramePainter, Step
from .imported import ImportedFrame, import_picture
from .pins import Pins
from .place_pictures import PlacePictures
from .portraits import Portraits
from .rounds import PaintingRounds
from .steps import StepPainter

OnPainted = Callable[[int, Sequence[str]], None]
"""Is told, in every round, of each shot's index and the keyframes that it has so far. They are in the cache."""


class _Start(NamedTuple):
    """What a shot starts on."""

    frame: str
    colour_anchor: str
    """The hash of the frame whose colour the shot is held to."""
    is_provisional: bool = False
    """Whether the frame only stands in for one that a clip with no end frame has yet to give."""


@dataclass(frozen=True)
class KeyframePainter:
    """Goes through one story once, for one round of its painting."""

    backends: Backends
    editor: Editor
    portraits: Portraits
    place_pictures: PlacePictures
    rounds: PaintingRounds
    settings: Settings
    style: str
    max_steps: int
    size: Size
    monitor: Monitor
    music: str
    cast: CastSamples
    on_painted: OnPainted

    def paint_panels(
        self, plans: Sequence[ShotPlan], pins: Sequence[Pins], canvases: Sequence[Canvas], start_frame: Picture | None
    ) -> list[Panel]:
        """Returns a panel for each shot. Without `start_frame`, the first shot must be a cut."""
        self._date_user_pictures(plans)
        frame = ""
        if start_frame:
            frame = import_picture(self.backends.cache, start_frame, self.size).frame
            self.place_pictures.seen_in(plans[0].setting, frame, plans[0].before)
        start = _Start(frame, colour_anchor=frame)
        panels = []
        for number, (plan, shot_pins, canvas) in enumerate(zip(plans, pins, canvases, strict=True), 1):
            self.monitor.report(f"Keyframes of shot {number} of {len(plans)}")
            panel, start = self._paint_panel(plan, shot_pins, canvas, start)
            panels.append(panel)
            self.on_painted(number - 1, self.rounds.painted_so_far(panel.keyframes))
        return panels

    def _date_user_pictures(self, plans: Sequence[ShotPlan]) -> None:
        """Takes the user's picture of 'Nadia' for her present look, though a flashback first shows 'Young Nadia'."""
        for entity_id in self.portraits.user_pictures:
            sightings = [(plan, plan.after.get(entity_id)) for plan in plans]
            seen = [(plan, entity) for plan, entity in sightings if entity and entity.visible]
            in_present = [entity for plan, entity in seen if not plan.shot.flashback]
            if in_present and in_present[0].name != seen[0][1].name:
                self.portraits.user_picture_shows(in_present[0])

    def _paint_panel(self, plan: ShotPlan, pins: Pins, canvas: Canvas, start: _Start) -> tuple[Panel, _Start]:
        """Returns one shot's panel, and what the next shot goes on from."""
        prompts = ShotPrompts(
            plan=plan,
            style=self.style,
            silent=canvas.silent,
            first_contents=self._contents(plan.before, plan.setting, plan.elsewhere),
            end_contents=self._contents(plan.after, plan.end_setting, plan.end_elsewhere),
            music=self.music,
            cast=self.cast,
        )
        settings = self.settings.but(seed=plan.seed)
        for entity_id, frame in pins.references.items():
            entity = plan.before.get(entity_id) or plan.after.get(entity_id)
            if entity:
                self.portraits.keep(entity, frame)
            elif plan.changes_place and entity_id == plan.end_setting.place.id:
                self.place_pictures.keep(plan.end_setting, self._import(frame).frame)
        first = FirstFrame(start.frame, plan.before, references={}, passes=())
        if plan.shot.cut:
            first = self._first_frame(prompts, settings, pins)
            start = _Start(first.frame, colour_anchor=first.frame)

        has_end_frame = plan.shot.end_frame or pins.end is not None
        before = first.state.but(last_frame=start.frame, anchor=start.colour_anchor)
        transition = self._transition(prompts, before, needs_references=has_end_frame and not pins.filmed)
        step_painter = StepPainter(self.backends.cache, self.rounds, canvas, self.max_steps, self._import)
        steps = step_painter.paint(prompts, transition, settings.but(future_frame=has_end_frame), pins)

        waits = start.is_provisional and has_end_frame and pins.end is None
        panel = _panel(prompts, first, transition, steps, pins).but(end_frame_waits=waits)
        next_start = self._next_start(start, steps[-1].record, is_provisional=waits or not has_end_frame)
        self.place_pictures.seen_in(plan.end_setting, next_start.frame, plan.after)
        return panel, next_start

    def _contents(self, state: State, setting: Setting, elsewhere: Mapping[str, str]) -> FrameContents:
        return frame_contents(state, setting.phrase, self.portraits.user_pictures, elsewhere)

    def _import(self, frame: str) -> ImportedFrame:
        cache = self.backends.cache
        return import_picture(cache, cache.get(frame), self.size)

    def _first_frame(self, prompts: ShotPrompts, settings: Settings, pins: Pins) -> FirstFrame:
        """Returns a cut's first frame, which is painted unless it is pinned."""
        plan = prompts.plan
        if pins.first is None:
            painter = FirstFramePainter(self.portraits, self.place_pictures, self.style, self.size, self.rounds.paint)
            first = painter.paint(plan, settings, prompts.first_contents)
        else:
            first = FirstFrame(self._import(pins.first).frame, plan.before, references={}, passes=())
            if pins.place:
                self.place_pictures.keep(plan.setting, self._import(pins.place).frame)
                first.references[plan.setting.place.id] = pins.place
                self.portraits.seen_in(pins.place, plan.setting.place.fixture_ids)
            self.portraits.seen_in(first.frame, [entity.id for entity in plan.before.entities if entity.visible])
        self.place_pictures.seen_in(plan.setting, first.frame, plan.before)
        return first

    def _transition(self, prompts: ShotPrompts, before: State, needs_references: bool) -> Transition:
        """Returns the shot's transition, with portraits of what its end frame must show as the references."""
        after = prompts.plan.after
        expectations = build_transition(before, after, "").must_see if needs_references else ()
        shown_ids = dict.fromkeys(expectation.entity for expectation in expectations if expectation.entity)

        def comes_in(entity_id: str) -> bool:
            earlier = before.get(entity_id)
            return after.entity(entity_id).type == "person" and not (earlier and earlier.visible)

        def rank(entity_id: str) -> tuple[bool, bool]:
            """Puts first whoever comes in, and then what was put away earlier, since it has a look to keep."""
            return not comes_in(entity_id), before.get(entity_id) is None

        separate_ids = [entity_id for entity_id in shown_ids if not is_part_of_wearer(after, after.entity(entity_id))]
        slots = self.editor.max_references
        has_spare_slot = needs_references and sum(map(comes_in, separate_ids)) < slots
        destination = self._destination(prompts.plan) if has_spare_slot else []
        pictured_ids = sorted(separate_ids, key=rank)[: slots - len(destination)]
        after = self.portraits.attach_references(after, pictured_ids, earlier=before)
        transition = prompts.transition(before, after)
        references = []
        for entity_id in pictured_ids:
            references += [reference for reference in transition.references if reference.entity == entity_id]
        return transition.but(references=(*references, *destination))

    def _destination(self, plan: ShotPlan) -> list[ReferenceImage]:
        """Returns the picture of the place that the shot goes on into, if it does, as a reference for its end frame."""
        picture = self.place_pictures.picture_of(plan.end_setting) if plan.changes_place else None
        if picture is None:
            return []
        place = plan.end_setting.place
        self.portraits.seen_in(picture, place.fixture_ids)
        return [ReferenceImage(entity=place.id, label=f"the look of the place ({place.name})", frame=picture)]

    def _next_start(self, start: _Start, last_step: Record, is_provisional: bool) -> _Start:
        """Returns what the next shot goes on from."""
        transition = last_step.transition
        frame = start.frame
        if last_step.stills and capabilities_of(last_step.still).can_carry_on:
            frame = last_step.still.frame
        elif not capabilities_of(self.editor).can_carry_on:
            # A storyboard has a caption on it, so the same state is drawn once more without one.
            cache = self.backends.cache
            frame = paint(
                self.editor,
                cache,
                cache.get(frame),
                references=[],
                instruction="",
                caption="",
                seed=0,
                monitor=self.monitor,
                purpose="scene",
                contents=transition.contents,
            )
        colour_anchor = frame if asks_for_colour_change(transition) else start.colour_anchor
        return _Start(frame, colour_anchor, is_provisional)


def _panel(prompts: ShotPrompts, first: FirstFrame, transition: Transition, steps: Sequence[Step], pins: Pins) -> Panel:
    plan = prompts.plan
    shot = plan.shot
    end_frames = [step.record.still.frame for step in steps if step.record.stills]
    flags = first.passes[-1].record.flags if first.passes else []
    for step in steps:
        flags += step.record.flags
    return Panel(
        written=plan.script_prompt,
        prompt=shot.prompt,
        cut=shot.cut,
        seed=plan.seed,
        seconds=shot.seconds,
        place=plan.setting.place.id,
        time_of_day=plan.setting.time_of_day,
        flashback=bool(shot.flashback),
        camera=shot.camera,
        dialogue=shot.dialogue,
        sound=shot.sound,
        entrance=shot.entrance,
        fades_out=shot.fades_out,
        first_contents=prompts.first_contents,
        end_contents=prompts.end_contents,
        keyframes=(first.frame, *end_frames),
        pinned=bool(pins.first or pins.end),
        first_references=first.references,
        end_references={reference.entity: reference.frame for reference in transition.references},
        first_records=tuple(step.name for step in first.passes),
        records=tuple(step.name for step in steps),
        flags=tuple(flags),
        **steps[-1].record.prompts,
    )
