"""The task that makes one case's clip. It holds no id, question or expected state, so none can reach a model."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from ...agent.parse import Shot, parse
from ...agent.update import update
from ...backends.protocols import Monitor
from ...harness.game import Play
from ...harness.loading import read_world
from ...harness.turns import TurnResult
from ...media.images import read_image
from ...media.moments import sample_moments
from ...media.store import Store
from ...media.video import sample_frames
from ...pipeline.loop import Backends, step
from ...pipeline.model_selection import Role
from ...pipeline.record import Record, Settings
from ...state.state import State
from ...state.transition import Transition
from ...state.values import FrameHash, Value
from ...state.words import as_sentence
from ...story.directions import read_directions
from ...story.folder import make_story
from ...story.planning import Story
from ...story.script import read_script
from ..cases import Inputs, Rules
from .task import Task

Planner = Literal["agent", "rules", "prompt"]
"""Who decides what happens next: StateAgent, the case's rule, or nobody, so that the prompt is used as it is."""

STORY_GENERATOR = "story"
"""The value of `GenerationTask.outside` that has the prompt filmed as a script."""


class HistoryClip(Value):
    """One of the clips that come before the one to be generated, with the prompt that it was made from."""

    clip: FrameHash
    prompt: str


def store_history(inputs: Inputs, store: Store) -> tuple[HistoryClip, ...]:
    """Copies a case's history into the store. Clips then go by hash, since a clip's path has the case's id in it."""
    for path, _prompt in inputs.history:
        sample_frames(path, 1)  # A bad clip is found before any model runs, and under its own name.
    return tuple(HistoryClip(clip=store.put_file(path), prompt=prompt) for path, prompt in inputs.history)


def run_rules(rules: Rules) -> tuple[Play, TurnResult]:
    """Starts a game in a case's world, and returns it with the result of the case's action."""
    world = read_world(rules.world, "The case's rule", Path())
    play = Play.new(world, start=rules.start)
    return play, play.settle(rules.action)


class GenerationTask(Task):
    """The making of one clip: by the stages of WorldState's loop, or in one 'generate' stage by something else."""

    format: Literal["worldstate/job@1"] = "worldstate/job@1"
    planner: Planner
    prompt: str
    history: tuple[HistoryClip, ...] = ()
    image: FrameHash | None = None
    rules: Rules | None = None
    settings: Settings = Settings()
    trust_history: bool = True
    self_check: bool = True
    outside: str = ""
    """Identifies what makes the clip where the loop does not: a workflow, a function, or `STORY_GENERATOR`."""
    parsed: State | None = None
    """The state at the end of the history."""
    record: Record | None = None
    """The planned transition, and the loop's attempts at it."""
    delivered: FrameHash | None = None
    """The clip, where the loop did not make it."""
    end_frame: FrameHash | None = None
    """The future frame that came with the delivered clip."""

    @classmethod
    def of(cls, inputs: Inputs, planner: Planner, store: Store, **fields: object) -> "GenerationTask":
        """Returns a new task for these inputs, whose files it copies into the store."""
        image = store.put(read_image(inputs.image)) if inputs.image else None
        return cls.model_validate(
            {
                "planner": planner,
                "prompt": inputs.prompt,
                "history": store_history(inputs, store),
                "image": image,
                "rules": inputs.rules if planner == "rules" else None,
                **fields,
            }
        )

    def held_frames(self) -> Iterator[str]:
        """Yields the hash of every picture that the task refers to."""
        yield from super().held_frames()
        if self.image:
            yield self.image
        if self.end_frame:
            yield self.end_frame

    def clips(self) -> Iterator[str]:
        """Yields the hash of every clip that the task refers to."""
        for earlier in self.history:
            yield earlier.clip
        if self.record:
            yield from self.record.clips()
        if self.delivered:
            yield self.delivered

    def needed_clips(self) -> list[str]:
        """Returns the latest take if it is to be judged, or the history if that is yet to be read."""
        if self.record and self.stage == "judge" and self.role:
            return [self.record.takes[-1].clip]
        is_unstarted = self.parsed is None and self.record is None
        if is_unstarted or self.stage == "generate":
            return [earlier.clip for earlier in self.history]
        return []

    @property
    def is_story(self) -> bool:
        """Returns whether the prompt is a script, which is filmed whole."""
        return self.outside == STORY_GENERATOR

    @property
    def has_first_frame(self) -> bool:
        """Returns whether the clip starts from a picture, or from the end of a history."""
        return bool(self.history or self.image)

    @property
    def clip(self) -> str | None:
        """Returns the hash of the finished clip, or None if there is none yet."""
        if self.record and self.record.state:
            return self.record.take.clip
        return self.delivered

    @property
    def future_frame(self) -> str | None:
        """Returns the hash of the end frame that the clip was rendered towards, or None."""
        if self.record and self.record.stills:
            return self.record.still.frame
        return self.end_frame

    @property
    def stage(self) -> str | None:
        """Returns the stage that comes next: planning first, and then the loop's stages or 'generate'."""
        if self.record is None and self.has_first_frame:
            needs_parsing = self.planner == "agent" and self.parsed is None
            return "parse" if needs_parsing else "update"
        if self.record is None or self.outside:
            return None if self.delivered else "generate"
        return self.record.next_stage

    @property
    def role(self) -> Role | None:
        """Returns the role of the model that the next stage needs, or None if it needs none."""
        if self.record is None:
            return "vlm" if self.planner == "agent" else None
        if self.stage == "edit":
            return "editor"
        if self.stage == "render":
            return "renderer"
        if self.stage in ("check", "judge") and self._is_worth_checking(self.record):
            return "vlm"
        return None

    def _is_worth_checking(self, record: Record) -> bool:
        """Returns whether the VLM should look at an attempt. If no other could follow, that would change nothing."""
        is_still = self.stage == "check"
        attempts = self.settings.edit_attempts if is_still else self.settings.render_attempts
        questions = record.transition.checklist(still=is_still).questions
        return self.self_check and attempts > 1 and bool(questions)

    def advance(self, backends: Backends, monitor: Monitor) -> "GenerationTask":
        """Parses the history, plans the transition, or takes one step of the loop."""
        if self.record:
            record = self.record.but(models={**self.record.models, **backends.names})
            return self.but(record=step(record, backends, monitor))
        if self.stage == "parse":
            return self.but(parsed=self._parse_history(backends, monitor))
        if self.parsed:
            transition = update(backends.reader, backends.cache, self.parsed, self.prompt, monitor, backends.reasoner)
        else:
            transition = self.plan(backends.cache)
        return self.but(record=Record(transition=transition, settings=self.settings))

    def _parse_history(self, backends: Backends, monitor: Monitor) -> State:
        shots = []
        for earlier in self.history:
            frames = sample_moments(backends.cache.clip_path(earlier.clip), self.settings.judge_frames)
            shots.append(Shot(frames, earlier.prompt))
        return parse(
            backends.reader,
            backends.cache,
            shots,
            prompt_is_evidence=self.trust_history,
            monitor=monitor,
            reasoner=backends.reasoner,
        )

    def plan(self, store: Store) -> Transition:
        """Returns what happens next where no model decides it: what the rule gives, or just what the prompt says."""
        first_frame = self._first_frame(store)
        if self.rules:
            play, turn_result = run_rules(self.rules)
            return play.transition(turn_result, play.state.but(last_frame=first_frame))
        state = State(last_frame=first_frame)
        return Transition(
            before=state,
            after=state,
            action=self.prompt,
            edit_instruction=f"Edit Picture 1 to be the moment right after this: {as_sentence(self.prompt)}",
            video_prompt=self.prompt,
        )

    def _first_frame(self, store: Store) -> str:
        if self.image:
            return self.image
        last_clip = store.clip_path(self.history[-1].clip)
        return store.put(sample_frames(last_clip, 1)[-1])

    def film_story(self, backends: Backends, monitor: Monitor) -> "GenerationTask":
        """Films the prompt as a script. The story's folder is a scratch one, since the cache keeps each shot."""
        script = read_script(self.prompt)
        no_directions = read_directions("", len(script.shots))
        story = Story(script, no_directions, self.settings.but(future_frame=True, hold_colour=True))
        with tempfile.TemporaryDirectory() as scratch:
            film = make_story(story, backends, Path(scratch), monitor).files["film"]
            return self.but(delivered=backends.cache.put_file(film), models=backends.names)
