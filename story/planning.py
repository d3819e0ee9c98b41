"""The storyboard: every state, then every keyframe, and no video."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..agent.continuity import Continuity
from ..agent.parse import FRAMES, parse
from ..agent.parse import Shot as History
from ..agent.writing.ending import write_ending
from ..agent.writing.transition import ground
from ..backends.catalogue import catalogue
from ..backends.protocols import SILENT, Editor, Monitor
from ..errors import InputError
from ..judge.cuts import distance
from ..media.images import Picture, Size, cover
from ..media.marks import is_storyboard
from ..media.moments import sample_moments
from ..pipeline.cache import CachedReasoner
from ..pipeline.joins.seams import asks_for_colour
from ..pipeline.loop import Backends
from ..pipeline.opening import first_frame
from ..pipeline.record import Record, Settings, Still
from ..pipeline.results import shoot
from ..state.checklist import Verdict
from ..state.corrections import correct
from ..state.state import Entity, State, new_id
from ..state.transition import MAX_EXPECTATIONS, Opening, ReferenceImage, Transition
from ..state.words import called, portrait, sentence
from .board import Panel, Storyboard
from .directions import Direction
from .portraits import Portraits
from .script import Script, ScriptShot

MAX_STEPS = 4
MAX_CAST = 50
FAR = 0.45
"""Keyframes further apart than this get an anchor between them."""
_PINNED = "the keyframe is pinned"


@dataclass(frozen=True)
class Story:
    script: Script
    directions: Sequence[Direction]
    settings: Settings
    image: Picture | None = None
    clip: str | None = None
    """In the cache. The film begins with it."""
    cast: Mapping[str, Picture] = field(default_factory=dict)
    """By name, or by 'name: look'."""
    max_steps: int = 3

    def __post_init__(self) -> None:
        if self.image and self.clip:
            raise InputError("A story starts from a first image or from a first clip. Give one of them.")
        if len(self.cast) > MAX_CAST:
            raise InputError(f"There are {len(self.cast)} reference pictures, and the limit is {MAX_CAST}.")


@dataclass(frozen=True)
class Pins:
    first: str | None = None
    later: tuple[str, ...] = ()
    """Any anchors, and the end frame."""


@dataclass(frozen=True)
class _Beat:
    """A shot, decided but not yet painted."""

    shot: ScriptShot
    written: str
    seed: int
    before: State
    after: State
    camera_moves: bool
    relights: bool
    ends_on: str
    notes: tuple[str, ...]
    """What the reasoner did not understand of it."""


class Planner:
    def __init__(self, story: Story, backends: Backends, folder: Path, monitor: Monitor = SILENT) -> None:
        if backends.editor is None:
            raise InputError("A story needs an editor, to paint its keyframes.")
        self._story, self._backends, self._folder, self._monitor = story, backends, folder, monitor
        self._editor: Editor = backends.editor
        self._reasoner = CachedReasoner(backends.language_model, backends.cache)
        self._cache = cache = backends.cache
        self._history = (
            sample_moments(cache.clip_path(story.clip), FRAMES) if story.clip else [*filter(None, [story.image])]
        )
        canvas, settings = catalogue().model("draft-renderer").canvas, story.settings
        shape = self._history[-1].size if self._history else (canvas.width, canvas.height)
        self.size: Size = canvas.size_for(shape, settings.width, settings.height)
        state, given = self._named_cast()
        self._portraits = Portraits(self._editor, cache, story.script.style, settings.seed, monitor, given)
        self._continuity = Continuity(state, self._reasoner, monitor)

    def _named_cast(self) -> tuple[State, dict[str, str]]:
        state, given = State(), dict[str, str]()
        for label, picture in self._story.cast.items():
            name, _, look = (part.strip() for part in label.partition(":"))
            if not name:
                raise InputError("A reference picture has no name. Give the one that the script calls it by.")
            # Whether it is a person is settled when the reasoner first lists it.
            entity = Entity(id=new_id(name, given), name=name, visibility="hidden")
            state, given[entity.id] = (
                state.with_entity(entity.with_facts("user", appearance=look)),
                self._cache.put(picture),
            )
        return state, given

    def board(self, pins: Sequence[Pins]) -> Storyboard:
        beats = list(self._beats())
        frame = anchor = self._fitted(self._history[-1]) if self._history else ""
        panels = []
        for number, (beat, pin) in enumerate(zip(beats, pins, strict=True), 1):
            self._monitor.report(f"Keyframes of shot {number} of {len(beats)}")
            before, references = beat.before, dict[str, str]()
            if beat.shot.cut and pin.first:
                frame = anchor = self._fitted(self._cache.get(pin.first))
            elif beat.shot.cut:
                before, frame, references = self._open(beat)
                anchor = frame
            panel, frame, anchor = self._panel(beat, before.but(last_frame=frame, anchor=anchor), pin)
            panels.append(panel.but(first_references=references))
        shape = {"width": self.size[0], "height": self.size[1]}
        title, draft = self._story.script.title, self._editor.draft
        seen = {e.id for beat in beats for state in (beat.before, beat.after) for e in state.entities if e.visible}
        seen |= {relation.subject for beat in beats for relation in beat.after.relations}
        notes = tuple(
            f"No shot shows '{key}', so its reference picture is not used."
            for key in self._portraits.given
            if key not in seen
        )
        notes += tuple(note for beat in beats for note in beat.notes)
        return Storyboard(
            notes=notes, title=title, draft=draft, first_clip=self._story.clip, shots=tuple(panels), **shape
        )

    def _fitted(self, picture: Picture) -> str:
        return self._cache.put(picture.resize(self.size) if is_storyboard(picture) else cover(picture, self.size))

    def _beats(self) -> Iterator[_Beat]:
        story, continuity = self._story, self._continuity
        if self._history and self._backends.vlm:
            history = History(self._history, story.script.shots[0].prompt)
            vlm, earlier = self._backends.vlm, continuity.state
            continuity.accept(parse(vlm, self._cache, [history], earlier, False, self._monitor, self._reasoner))
        for index, (written, direction) in enumerate(zip(story.script.shots, story.directions, strict=True)):
            self._monitor.report("Following the state", index, len(story.directions))
            shot = written.but(prompt=direction.prompt, opening="") if direction.prompt else written
            shot = shot.but(cut=bool(direction.first) or (shot.cut if index else not self._history))
            origin = f"Shot {index + 1}'s corrections, in the story's directions"
            continuity.accept(continuity.state.but(turn=index))
            known = continuity.state.notes
            before = continuity.cut_to(shot.prompt, shot.opening) if shot.cut else continuity.state
            before = continuity.accept(correct(before, "\n".join(direction.before), origin, conceal=True))
            outcome = continuity.play(shot.prompt)
            after = correct(outcome.state, "\n".join(direction.after), origin, conceal=True)
            ends_on = write_ending(self._reasoner, before, after, shot.prompt, self._monitor)
            notes = tuple(note for note in after.notes if note not in known)
            continuity.accept(after)
            # With the earlier prompts in its states, a shot would be filmed again whenever one of them is edited.
            before, after = before.but(prompts=()), after.but(prompts=())
            seed = story.settings.seed if direction.seed is None else direction.seed
            yield _Beat(
                shot, written.prompt, seed, before, after, outcome.camera_moves, outcome.relights, ends_on, notes
            )

    def _open(self, beat: _Beat) -> tuple[State, str, dict[str, str]]:
        """A cut's first frame. What the shot has yet to reveal is kept out of it."""
        given, slots = self._portraits.given, self._editor.max_references
        cast = sorted(
            (entity for entity in beat.before.entities if entity.visible),
            key=lambda entity: (entity.id not in given, entity.type != "person"),
        )[:MAX_EXPECTATIONS]
        state = self._portraits.attach_references(beat.before, [entity.id for entity in cast[:slots]])
        references = {entity.id: state.entity(entity.id).references[0].frame for entity in cast[:slots]}
        cues = [
            ReferenceImage(entity=key, label=called(state.entity(key)), frame=frame)
            for key, frame in references.items()
        ]
        view = beat.shot.opening or f"the moment just before this: {beat.shot.prompt}"
        listed = f"it shows {'; '.join(portrait(state, entity) for entity in cast)}" if cast else ""
        description = " ".join(sentence(part) for part in (view, listed, self._story.script.style) if part)
        opening = Opening(description=description, references=tuple(cues))
        frame = first_frame(opening, self._cache, self._editor, beat.seed, self._monitor, self.size)
        return state, self._cache.put(frame), references

    def _panel(self, beat: _Beat, before: State, pin: Pins) -> tuple[Panel, str, str]:
        """With the frame and the colour that the next shot goes on from."""
        shown = [sight.entity for sight in ground(before, beat.after, "").must_see if sight.entity]
        # What was put away earlier matters more than what is new, since it has a look to keep.
        keys = sorted(dict.fromkeys(shown), key=lambda key: before.get(key) is None)[: self._editor.max_references]
        after = self._portraits.attach_references(beat.after, keys, before)
        transition = ground(before, after, beat.shot.prompt, beat.camera_moves, beat.relights, beat.ends_on)
        cues = tuple(cue for key in keys for cue in transition.references if cue.entity == key)
        transition = transition.but(cut=beat.shot.cut, references=cues)
        settings = self._story.settings.but(seed=beat.seed)
        records = [self._paint(transition, settings, pin.later[-1] if pin.later else None)]
        end = records[0][1]
        anchors = len(pin.later) - 1 if pin.later[1:] else self._anchors_needed(end)
        if anchors:
            records = self._in_steps(end, anchors + 1, pin.later[:-1])
        ends = [record.still.frame for _, record in records]
        panel = Panel(
            written=beat.written,
            prompt=beat.shot.prompt,
            cut=beat.shot.cut,
            seed=beat.seed,
            keyframes=(str(before.last_frame), *ends),
            **records[-1][1].prompts,
            pinned=bool(pin.later or pin.first),
            end_references={cue.entity: cue.frame for cue in cues},
            records=tuple(name for name, _ in records),
            flags=tuple(flag for _, record in records for flag in record.flags),
        )
        frame = str(before.last_frame) if end.still.draft else ends[-1]
        return panel, frame, frame if asks_for_colour(transition) else str(before.anchor)

    def _paint(self, transition: Transition, settings: Settings, pinned: str | None) -> tuple[str, Record]:
        record = Record(transition=transition, settings=settings)
        if pinned:
            picture, verdict = self._cache.get(pinned), Verdict.unscored(transition.checklist(still=True), _PINNED)
            still = Still(
                frame=self._fitted(picture), seed=settings.seed, draft=is_storyboard(picture), verdict=verdict
            )
            record = record.but(stills=(still,))
        return shoot(record, self._backends, self._folder, self._monitor, until="render")

    def _anchors_needed(self, record: Record) -> int:
        if record.still.draft:
            return 0
        apart = distance(record.transition.before.boundary(self._cache), self._cache.get(record.still.frame))
        canvas = catalogue().model("draft-renderer").canvas
        room = (canvas.length_for(record.settings.length) - 1) // canvas.length_step
        return min(self._story.max_steps - 1, room - 1, 0 if apart <= FAR else 1 if apart <= (1 + FAR) / 2 else 2)

    def _in_steps(self, whole: Record, count: int, pinned: Sequence[str]) -> list[tuple[str, Record]]:
        """Each anchor is painted from the keyframe before it, towards the end frame. The last step has the checks."""
        transition, records = whole.transition, []
        steps = self._continuity.steps(transition.action, count)
        goal = ReferenceImage(
            entity="(goal)", label="where this is heading, not yet reached:", frame=whole.still.frame, stale=True
        )
        before, cut = transition.before, transition.cut
        for index, action in enumerate(steps[:-1]):
            step = ground(before, before, action, camera_moves=True, relights=asks_for_colour(transition))
            step = step.but(references=(goal,), cut=cut)
            records.append(self._paint(step, whole.settings, pinned[index] if index < len(pinned) else None))
            before, cut = before.but(last_frame=records[-1][1].still.frame), False
        ending = transition.video_prompt.removeprefix(sentence(transition.action))
        last = transition.but(before=before, cut=False, action=steps[-1], video_prompt=sentence(steps[-1]) + ending)
        last = last.but(exposure=ground(before, before, steps[-1]).exposure, relights=asks_for_colour(transition))
        return [
            *records,
            shoot(whole.but(transition=last), self._backends, self._folder, self._monitor, until="render"),
        ]
