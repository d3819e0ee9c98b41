"""Turns a story into a storyboard: first every shot's state, then every keyframe, and no video."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..agent.continuity import Continuity
from ..agent.parse import DEFAULT_FRAME_COUNT, Shot, parse
from ..agent.scenes.cast import declare
from ..backends.canvas import DEFAULT_SIZE
from ..backends.catalogue import Canvas
from ..backends.protocols import SILENT, Monitor, Renderer
from ..errors import InputError
from ..media.images import Picture, Size
from ..media.moments import sample_moments
from ..media.store import Store
from ..media.video import sample_frames
from ..media.voices import put_voice
from ..pipeline.cache import CachedReasoner
from ..pipeline.loop import Backends
from ..pipeline.record import Settings
from ..pipeline.scheduling.usage import UsageMeter
from ..state.state import State
from .board import Panel, Storyboard
from .directions import Direction
from .keyframes.painting import KeyframePainter, OnPainted
from .keyframes.pins import Pins
from .keyframes.place_pictures import PlacePictures
from .keyframes.portraits import Portraits
from .keyframes.rounds import PaintingRounds
from .script import Script
from .shot_states import ShotPlan, StateTracker
from .subjects import CastSamples

MAX_STEPS = 4
DEFAULT_STEPS = 3
MAX_CAST = 50


@dataclass(frozen=True)
class Story:
    """Everything that the user gives for one film."""

    script: Script
    directions: Sequence[Direction]
    """One for each shot."""
    settings: Settings
    image: Picture | None = None
    """The film's first frame."""
    clip: str | None = None
    """The hash of a clip in the cache, which the film begins with."""
    cast: Mapping[str, Picture] = field(default_factory=dict)
    """Pictures of characters and props, by name or by 'name: look'."""
    max_steps: int = DEFAULT_STEPS
    """The most clips that a shot is split into when its keyframes are far apart."""
    voices: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Samples of speakers' voices by name, as `media.voices.voice_sample` gives them."""

    def __post_init__(self) -> None:
        if self.image and self.clip:
            raise InputError("A story starts from a first image or from a first clip. Give one of them.")
        if len(self.cast) > MAX_CAST:
            raise InputError(f"There are {len(self.cast)} reference pictures, and the limit is {MAX_CAST}.")
        if len(self.voices) > MAX_CAST:
            raise InputError(f"There are {len(self.voices)} voices, and the limit is {MAX_CAST}.")

    def shape(self, store: Store) -> Size:
        """Returns a size with the film's proportions: that of its first image or clip, or else the default."""
        if self.clip:
            return sample_frames(store.clip_path(self.clip), 1)[-1].size
        if self.image:
            return self.image.size
        return DEFAULT_SIZE


class StoryPlan(NamedTuple):
    """A story whose states are worked out, and of which nothing is painted yet."""

    shots: Sequence[ShotPlan]
    cast_pictures: dict[str, str]
    """The hashes of the user's pictures, by entity."""
    start_frame: Picture | None
    """The user's first image, or the last frame of their first clip."""


def plan_story(story: Story, backends: Backends, pins: Sequence[Pins], monitor: Monitor = SILENT) -> StoryPlan:
    """Follows the state through every shot."""
    if backends.editor is None:
        raise InputError("A story needs an editor, to paint its keyframes.")
    cache = backends.cache
    reasoner = CachedReasoner(backends.language_model, cache)
    history = _history_frames(story, cache)
    cast_state, cast_pictures = _cast_as_state(story, cache)
    continuity = Continuity(cast_state, reasoner, monitor)
    if history and backends.vlm:
        # The first prompt only names the things to look for, since it has not happened yet.
        shots = [Shot(history, story.script.shots[0].prompt)]
        continuity.accept(parse(backends.vlm, cache, shots, continuity.state, False, monitor, reasoner))
    tracker = StateTracker(continuity, default_seed=story.settings.seed, has_history=bool(history))
    plans = tracker.plan_shots(story.script, story.directions, [shot_pins.as_filmed for shot_pins in pins])
    return StoryPlan(plans, cast_pictures, start_frame=history[-1] if history else None)


def paint_storyboard(
    story: Story,
    story_plan: StoryPlan,
    backends: Backends,
    folder: Path,
    pins: Sequence[Pins],
    canvases: Sequence[Canvas],
    size: Size,
    meter: UsageMeter,
    monitor: Monitor = SILENT,
    on_painted: OnPainted = lambda index, keyframes: None,
) -> Storyboard:
    """Returns a storyboard with keyframes of this size, and saves each shot's records in `folder`.

    `canvases` has that of the renderer that will film each shot.
    """
    editor = backends.editor
    assert editor is not None
    cache = backends.cache
    settings = story.settings
    reasoner = CachedReasoner(backends.language_model, cache)
    plans, cast_pictures, start_frame = story_plan
    style = story.script.style
    cast = CastSamples(cast_pictures, {name: put_voice(cache, voice) for name, voice in story.voices.items()})
    rounds = PaintingRounds(backends, editor, reasoner, folder, monitor, meter)

    def paint_story() -> list[Panel]:
        painter = KeyframePainter(
            backends=backends,
            editor=rounds.editor,
            portraits=Portraits(rounds.editor, cache, style, settings.seed, monitor, cast_pictures),
            place_pictures=PlacePictures(rounds.editor, cache, style, settings.seed, size, monitor, cast_pictures),
            rounds=rounds,
            settings=settings,
            style=style,
            max_steps=story.max_steps,
            size=size,
            monitor=monitor,
            music=story.script.music,
            cast=cast,
            on_painted=on_painted,
        )
        return painter.paint_panels(plans, pins, canvases, start_frame)

    panels = meter.run(rounds.repeat(paint_story))

    notes = _unused_picture_notes(cast_pictures, plans)
    notes += cast.unused_voice_notes(plans)
    notes += _renderer_notes(backends.renderer, story)
    for plan in plans:
        notes += plan.notes
    width, height = size
    return Storyboard(
        title=story.script.title,
        width=width,
        height=height,
        draft=editor.draft,
        first_clip=story.clip,
        shots=tuple(panels),
        notes=tuple(notes),
    )


def _history_frames(story: Story, store: Store) -> list[Picture]:
    """Returns the frames of what the film begins with: a clip, an image or nothing."""
    if story.clip:
        return sample_moments(store.clip_path(story.clip), DEFAULT_FRAME_COUNT)
    if story.image:
        return [story.image]
    return []


def _cast_as_state(story: Story, store: Store) -> tuple[State, dict[str, str]]:
    """Returns a state with a hidden entity for each of the cast, and the hashes of the user's pictures by their ids."""
    state = State()
    for member in story.script.cast:
        state, _ = declare(state, member.name, member.look)
    pictures: dict[str, str] = {}
    for label, picture in story.cast.items():
        name, _, look = (part.strip() for part in label.partition(":"))
        state, entity = declare(state, name, look, distinct_ids=pictures)
        pictures[entity.id] = store.put(picture)
    return state, pictures


def _renderer_notes(renderer: Renderer | None, story: Story) -> list[str]:
    """Returns the renderer's own notes, and one if the story has voices that it cannot take."""
    if renderer is None:
        return []
    notes = list(getattr(renderer, "notes", ()))
    if story.voices and not getattr(renderer, "max_voices", 0):
        notes.append(f"{renderer.name} takes no voices, so its shots have none of yours. MiniMax-H3 Reference does.")
    return notes


def _unused_picture_notes(cast_ids: Iterable[str], plans: Sequence[ShotPlan]) -> list[str]:
    """Returns a note for each of the cast that no shot shows or puts anywhere, which suggests a misspelt name."""
    used_ids: set[str] = set()
    for plan in plans:
        used_ids.update((plan.setting.place.cast_id, plan.end_setting.place.cast_id))
        used_ids.update(entity.id for entity in (*plan.before.entities, *plan.after.entities) if entity.visible)
        used_ids.update(relation.subject for relation in plan.after.relations)
    unused_ids = [entity_id for entity_id in cast_ids if entity_id not in used_ids]
    return [f"No shot shows '{entity_id}', so its reference picture is not used." for entity_id in unused_ids]
