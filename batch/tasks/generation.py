"""The making of one case's clip. A job holds no id, question or expected state, so none can reach a model."""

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
from ...media.video import measure, sample_frames
from ...pipeline.loop import Backends, step
from ...pipeline.model_loader import Role
from ...pipeline.record import Record, Settings
from ...state.state import State
from ...state.transition import Transition
from ...state.values import FrameHash, Value
from ...state.words import sentence
from ..cases import Inputs, Rules
from .task import Task

Planner = Literal["agent", "rules", "prompt"]
"""Who decides what happens next: a VLM, the case's rule, or nobody."""


class HistoryClip(Value):
    clip: FrameHash
    prompt: str


def store_history(inputs: Inputs, store: Store) -> tuple[HistoryClip, ...]:
    """By hash, since a clip's path has the case's id in it."""
    for path, _ in inputs.history:
        measure(path)  # So that an error names the dataset's file.
    return tuple(HistoryClip(clip=store.put_file(path), prompt=prompt) for path, prompt in inputs.history)


def run_rules(rules: Rules) -> tuple[Play, TurnResult]:
    play = Play.new(read_world(rules.world, "The case's rule", Path()), start=rules.start)
    return play, play.settle(rules.action)


class GenerationTask(Task):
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
    """Identifies the workflow or function that makes the clip, where the loop does not."""
    parsed: State | None = None
    record: Record | None = None
    delivered: FrameHash | None = None
    end_frame: FrameHash | None = None
    """The clip and future frame from outside."""

    @classmethod
    def of(cls, inputs: Inputs, planner: Planner, store: Store, **fields: object) -> "GenerationTask":
        image = store.put(read_image(inputs.image)) if inputs.image else None
        given = {"prompt": inputs.prompt, "history": store_history(inputs, store), "image": image}
        rules = inputs.rules if planner == "rules" else None
        return cls.model_validate({"planner": planner, "rules": rules, **given, **fields})

    def held_frames(self) -> Iterator[str]:
        yield from super().held_frames()
        yield from filter(None, (self.image, self.end_frame))

    def clips(self) -> Iterator[str]:
        yield from (past.clip for past in self.history)
        yield from self.record.clips() if self.record else ()
        yield from filter(None, [self.delivered])

    def needed_clips(self) -> list[str]:
        if self.record and self.stage == "judge" and self.role:
            return [self.record.takes[-1].clip]
        reads_history = self.stage == "generate" or (self.parsed is None and self.record is None)
        return [past.clip for past in self.history] if reads_history else []

    @property
    def clip(self) -> str | None:
        return self.record.take.clip if self.record and self.record.state else self.delivered

    @property
    def future_frame(self) -> str | None:
        return self.record.still.frame if self.record and self.record.stills else self.end_frame

    @property
    def stage(self) -> str | None:
        if self.record is None and (self.history or self.image):
            return "parse" if self.planner == "agent" and self.parsed is None else "update"
        if self.outside or self.record is None:
            return None if self.delivered else "generate"
        return self.record.next_stage

    @property
    def role(self) -> Role | None:
        if self.record is None:
            return "vlm" if self.planner == "agent" else None
        if self.stage in ("check", "judge"):
            # A check that no further attempt could follow would change nothing.
            attempts = self.settings.edit_attempts if self.stage == "check" else self.settings.render_attempts
            asks = self.record.transition.checklist(still=self.stage == "check").questions
            return "vlm" if self.self_check and attempts > 1 and asks else None
        return "editor" if self.stage == "edit" else "renderer" if self.stage == "render" else None

    def advance(self, backends: Backends, monitor: Monitor) -> "GenerationTask":
        cache = backends.cache
        if self.record:
            return self.but(
                record=step(self.record.but(models={**self.record.models, **backends.names}), backends, monitor)
            )
        if self.stage == "parse":
            shots = [
                Shot(sample_moments(cache.clip_path(past.clip), self.settings.judge_frames), past.prompt)
                for past in self.history
            ]
            return self.but(
                parsed=parse(backends.reader, cache, shots, None, self.trust_history, monitor, backends.reasoner)
            )
        transition = (
            update(backends.reader, cache, self.parsed, self.prompt, monitor, backends.reasoner)
            if self.parsed
            else self.plan(cache)
        )
        return self.but(record=Record(transition=transition, settings=self.settings))

    def plan(self, store: Store) -> Transition:
        """What happens next, where no model decides it."""
        frame = self.image or store.put(sample_frames(store.clip_path(self.history[-1].clip), 1)[-1])
        if self.rules:
            play, turn_result = run_rules(self.rules)
            return play.transition(turn_result, play.state.but(last_frame=frame))
        state = State(last_frame=frame)
        edit = f"Edit Picture 1 to be the moment right after this: {sentence(self.prompt)}"
        return Transition(
            before=state, after=state, action=self.prompt, edit_instruction=edit, video_prompt=self.prompt
        )
