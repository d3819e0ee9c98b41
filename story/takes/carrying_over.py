"""Keeps the takes of a film that an earlier release made, for as long as their shots are unchanged.

A shot is normally found again by a hash of all that its models are told. This release words that differently, so the
hash would have the whole film made again. Here a shot is compared with what the user asked for instead.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...agent.writing.first_frame import frame_contents
from ...backends.catalogue import Canvas
from ...errors import InputError
from ...media.images import Size
from ...pipeline.capabilities import capabilities_of
from ...pipeline.loop import Backends
from ...pipeline.record import Record
from ...state.state import State
from ...state.words import as_sentence
from ..board import Panel, ShotTake, Storyboard
from ..directions import Direction, take_seeds
from ..keyframes.imported import import_picture
from ..keyframes.pins import Pins
from ..planning import Story, StoryPlan
from ..shot_states import ShotPlan
from ..timing import clip_lengths
from .choices import Choice, TakeFinder

_SHOT_FIELDS = ("prompt", "cut", "seconds", "camera", "dialogue", "sound")
_SETTING_FIELDS = ("edit_attempts", "render_attempts", "judge_frames", "hold_colour")


class CarriedShot(NamedTuple):
    """A shot that keeps the take of an earlier release."""

    choice: Choice
    filmed: Panel
    """Its panel in the board that the film was made from."""


@dataclass(frozen=True)
class EarlierFilm:
    """The film that a story's folder has, and the run that may keep some of it."""

    board: Storyboard
    story: Story
    plan: StoryPlan
    backends: Backends
    canvas: Canvas
    keyframe_size: Size
    finder: TakeFinder

    def unchanged_shots(
        self, panels: Mapping[int, Panel], pins: Sequence[Pins], choices: Sequence[Choice | None]
    ) -> dict[int, CarriedShot]:
        """Returns, by index, the shots to keep. `panels` are the latest saved ones, and `choices` the user's own."""
        filmed_panels = {panel.take_in_film.clips: panel for panel in self.board.shots if panel.take_in_film}
        carried = {}
        follows = None
        for index, choice in enumerate(choices):
            panel = panels.get(index)
            take = panel.take_in_film if panel else None
            if choice is None and panel and take and take.clips in filmed_panels:
                filmed = filmed_panels[take.clips]
                is_led_into = filmed.cut or (take.follows == follows if index else self._starts_film(filmed))
                choice = self._choice_of(index, panel, filmed, pins[index]) if is_led_into else None
                if choice:
                    carried[index] = CarriedShot(choice, filmed)
            follows = choice.last_frame if choice else ""
        return carried

    def _starts_film(self, filmed: Panel) -> bool:
        """Returns whether a shot was filmed from the image, or the end of the clip, that the film now begins with."""
        start_frame = self.plan.start_frame
        if start_frame is None:
            return False
        return import_picture(self.backends.cache, start_frame, self.keyframe_size).frame == filmed.keyframes[0]

    def _choice_of(self, index: int, panel: Panel, filmed: Panel, pins: Pins) -> Choice | None:
        """Returns the shot's take as a choice, or None if it is to be filmed again. So is one whose files are lost."""
        take = panel.take_in_film
        assert take is not None
        plan = self.plan.shots[index]
        direction = self.story.directions[index]
        if filmed.chosen is not None or take.source or not take.records or not capabilities_of(take).can_carry_on:
            return None
        try:
            steps = _steps_of_earlier_release(take, self.finder.folder)
            is_unchanged = (
                bool(steps)
                and _has_same_takes(panel, take, plan, direction)
                and _has_same_pins(filmed, plan, pins)
                and self._has_same_words(filmed, plan, steps)
                and self._has_same_world(filmed, plan, steps)
                and self._has_same_settings(plan, steps)
            )
            if not is_unchanged:
                return None
            return self.finder.find(index + 1, Direction(take=take.number), panel, plan.shot.seconds)
        except InputError:
            return None

    def _has_same_words(self, filmed: Panel, plan: ShotPlan, steps: Sequence[Record]) -> bool:
        script = self.story.script
        has_new_sound = not self.canvas.silent and (script.music or self.story.voices)
        if has_new_sound or any(getattr(filmed, name) != getattr(plan.shot, name) for name in _SHOT_FIELDS):
            return False
        # The style was saved nowhere but at the end of the prompt.
        prompt = steps[-1].transition.video_prompt
        return prompt.endswith(as_sentence(f"Style: {script.style}")) if script.style else "Style: " not in prompt

    def _has_same_world(self, filmed: Panel, plan: ShotPlan, steps: Sequence[Record]) -> bool:
        pictures = self.plan.cast_pictures
        return (
            filmed.first_contents == frame_contents(plan.before, plan.setting.phrase, pictures, plan.elsewhere)
            and filmed.end_contents == frame_contents(plan.after, plan.end_setting.phrase, pictures, plan.end_elsewhere)
            and _closures(steps[0].transition.before) == _closures(plan.before)
            and _closures(steps[-1].transition.after) == _closures(plan.after)
        )

    def _has_same_settings(self, plan: ShotPlan, steps: Sequence[Record]) -> bool:
        settings = self.story.settings
        earlier = steps[0].settings
        if plan.shot.seconds is None:
            lengths = clip_lengths(None, plan.shot.cut, self.canvas, settings.length, len(steps))
            if [length.rendered for length in lengths] != [step.settings.length for step in steps]:
                return False
        return (
            (earlier.width, earlier.height) == self.finder.film.size
            and all(getattr(earlier, name) == getattr(settings, name) for name in _SETTING_FIELDS)
            and all(steps[0].models.get(role, name) == name for role, name in self.backends.names.items())
        )


def _steps_of_earlier_release(take: ShotTake, folder: Path) -> list[Record]:
    """Returns a take's records, or none if it was filmed by a release that saves its prompts in parts."""
    if Record.read(folder / take.records[0]).transition.prompt_parts is not None:
        return []
    return [Record.read(folder / name) for name in take.records]


def _has_same_takes(panel: Panel, take: ShotTake, plan: ShotPlan, direction: Direction) -> bool:
    seeds = take_seeds(plan.seed, direction.take_count)
    filmed_seeds = {other.seed for other in panel.takes}
    return not direction.renderer and take.seed in seeds and filmed_seeds.issuperset(seeds)


def _has_same_pins(filmed: Panel, plan: ShotPlan, pins: Pins) -> bool:
    has_end_frame = plan.shot.end_frame or pins.end is not None
    if has_end_frame != (len(filmed.keyframes) > 1):
        return False
    if not pins.first and not pins.end:
        return not filmed.pinned
    first, end = (filmed.originals.get(frame, frame) for frame in (filmed.keyframes[0], filmed.keyframes[-1]))
    return pins.first in (None, first) and pins.end in (None, end)


def _closures(state: State) -> dict[str, str]:
    return {entity.id: entity.closure for entity in state.entities if entity.visible and entity.closure}


def as_carried_over(panel: Panel, filmed: Panel) -> Panel:
    """Returns a panel that was planned as a chosen take, as what it is: the shot as it was painted, and no choice."""
    return panel.but(
        chosen=None,
        pinned=filmed.pinned,
        originals=filmed.originals,
        first_records=filmed.first_records,
        first_references=filmed.first_references,
        end_references=filmed.end_references,
    )
