"""What a method is, and WorldState's own methods. A method is one way of making the clip for each case."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ..backends.external.functions import UserFunction
from ..media.store import Store
from .cases import Case
from .conditions import ACTION, HARNESS_PROMPT, Condition
from .exchange.clips import UnusedClips
from .exchange.labels import ExportLabel
from .tasks.camera import CameraTask
from .tasks.generation import STORY_GENERATOR, GenerationTask, Planner
from .workers.api_graph import Json

TwinPrompt = Literal["harness", "action", "rule-only", "rule+end"]
"""What an external model is told about a twin: the bare action, or the prompt of the method of that name."""


@dataclass(frozen=True)
class Submission:
    """A folder of finished clips, and what is known about how they were made."""

    folder: Path
    clips: Mapping[str, Path]
    """The clip of each case that has one, by the case's id."""
    unused: UnusedClips
    condition: Condition
    label: ExportLabel
    """What the clips' names and the command line say about their inputs."""
    naming: ExportLabel | None = None
    """The label as the clips' names have it, or None if they have none."""

    def expected_name(self, case: Case) -> str:
        """Returns the name that a case's clip would have among these, by which a missing one is asked for."""
        if self.naming is None:
            return case.clip_names[0]
        return f"{self.naming.folder_name(case.alias)}.mp4"


@dataclass(frozen=True)
class Method:
    """One way of making clips: by WorldState's loop, by a user's workflow or function, or from a folder."""

    name: str
    planner: Planner = "prompt"
    future_frame: bool = False
    """Whether an end frame is painted for the renderer to move towards."""
    aliases: tuple[str, ...] = ()

    probe: str = ""
    """The name of the published probe that is sent. A probe states the ending by design."""
    probe_prompt: Callable[[Case], str] | None = None
    """Returns the probe's text, which replaces the case's prompt."""
    official_folder: str = ""
    """What the folder of this method's clips is called in the benchmark's official layout."""

    workflow: Json | None = None
    function: UserFunction | None = None
    submission: Submission | None = None
    generator_id: str = ""
    """Identifies what makes the clip, where the loop does not. It changes with the workflow or the function's file."""

    @property
    def videos(self) -> Path | None:
        """Returns the folder of finished clips, or None if the clips are yet to be made."""
        return self.submission.folder if self.submission else None

    @property
    def condition(self) -> Condition:
        """Returns what the video model is, or was, told about each case."""
        if self.submission:
            return self.submission.condition
        if self.probe:
            return Condition(name=self.probe, states_ending=True)
        return HARNESS_PROMPT if self.planner == "rules" else ACTION

    @property
    def is_story(self) -> bool:
        """Returns whether each case's prompt is filmed as a whole script."""
        return self.generator_id == STORY_GENERATOR

    @property
    def is_external(self) -> bool:
        """Returns whether the clips come from a user's workflow, function or folder."""
        return bool(self.videos or self.generator_id) and not self.is_story

    def generation_task(self, case: Case, store: Store, **fields: object) -> GenerationTask:
        """Returns the task that makes this case's clip. `fields` are further fields of the task."""
        inputs = case.inputs
        if self.probe_prompt:
            inputs = replace(inputs, prompt=self.probe_prompt(case))
        task_type = CameraTask if inputs.camera else GenerationTask
        return task_type.of(inputs, self.planner, store, outside=self.generator_id, **fields)


def conditions_of(methods: Iterable[Method]) -> list[Condition]:
    """Returns each condition under which one of these methods works, once."""
    return list(dict.fromkeys(method.condition for method in methods))


STATEAGENT = Method("stateagent", planner="agent", future_frame=True)
STATE_PROMPT = Method("state-prompt", planner="agent")
DIRECT_EDIT = Method("direct-edit", future_frame=True)
LAST_FRAME = Method("last-frame")
HARNESS = Method("harness", planner="rules")
HARNESS_FUTURE_FRAME = Method("harness-future-frame", planner="rules", future_frame=True)
STORY = Method("story", future_frame=True, generator_id=STORY_GENERATOR)

GENERAL_METHODS = (STATEAGENT, STATE_PROMPT, DIRECT_EDIT, LAST_FRAME, HARNESS, HARNESS_FUTURE_FRAME, STORY)
"""Each benchmark says which of these apply to it, and may add methods of its own."""
