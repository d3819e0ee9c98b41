"""Words a story's shot for the editor and the renderer, with its camera, setting, dialogue, sound and style."""

from dataclasses import dataclass

from ..agent.writing.differences import Difference
from ..agent.writing.transition import build_transition, ending_for_renderer
from ..backends.video_prompts.plain import plain_prompt
from ..state.prompt_parts import PromptParts
from ..state.state import State
from ..state.transition import FrameContents, Transition
from ..state.words import as_sentence
from .dialogue import as_speech, lines_of_step
from .shot_states import ShotPlan, directed_action
from .subjects import CastSamples

_LINGERING = "The moment goes on, with small and natural movements."


@dataclass(frozen=True)
class ShotPrompts:
    """The prompts of one shot, whether it is one clip or several."""

    plan: ShotPlan
    style: str
    silent: bool
    """Whether the renderer makes no sound."""
    first_contents: FrameContents
    end_contents: FrameContents
    music: str
    cast: CastSamples

    def transition(self, before: State, after: State) -> Transition:
        """Returns the whole shot's transition. The states are the plan's, with their pictures attached."""
        plan = self.plan
        shot = plan.shot
        # The editor is told of the camera only if it moves. Otherwise the frame that it edits shows the view.
        action = directed_action(shot) if plan.camera_moves else shot.prompt
        transition = build_transition(
            before, after, action, plan.camera_moves, plan.relights, plan.ends_on, plan.setting.place.name
        )
        return self.for_step(transition, shot.prompt, index=0, count=1).but(
            cut=shot.cut,
            edit_instruction=_sentences(transition.edit_instruction, _labelled("Setting", plan.end_setting.phrase)),
            contents=self.end_contents,
        )

    def for_step(self, step: Transition, action: str, index: int, count: int) -> Transition:
        """Returns a step with the renderer's prompt for one of the shot's `count` clips. The last has its ending."""
        ending = self._ending() if index == count - 1 else ""
        return self._with_prompt(step, _sentences(self.plan.shot.camera, action), ending, index, count)

    def for_action_first(self, step: Transition, index: int, count: int) -> Transition:
        """Does the same for a shot whose first clip has the whole action. The others stay on its end."""
        shot = self.plan.shot
        if index == 0:
            return self._with_prompt(step, _sentences(shot.camera, shot.prompt), self._ending(), index, count)
        return self._with_prompt(step, _sentences(_LINGERING, self.plan.ends_on), "", index, count)

    def _with_prompt(self, step: Transition, lead: str, ending: str, index: int, count: int) -> Transition:
        lines = lines_of_step(self.plan.shot.dialogue, index, count)
        parts = PromptParts(
            action=lead,
            dialogue=tuple(as_speech(line, self.plan.after) for line in lines),
            ending=ending,
            setting=self._setting(),
            sound=self.plan.shot.sound,
            style=self.style,
            music=self.music,
            subjects=self.cast.subjects_of(step, lines, in_flashback=bool(self.plan.shot.flashback)),
        )
        return step.but(video_prompt=plain_prompt(parts, self.silent), prompt_parts=parts)

    def _ending(self) -> str:
        return ending_for_renderer(Difference.between(self.plan.before, self.plan.after), self.plan.ends_on)

    def _setting(self) -> str:
        plan = self.plan
        setting = plan.setting.phrase
        if plan.changes_place:
            setting = ", and then ".join(phrase for phrase in (setting, plan.end_setting.phrase) if phrase)
        elif plan.end_setting.time_of_day != plan.setting.time_of_day:
            setting = f"{setting} turning to {plan.end_setting.time_of_day}".strip()
        return setting


def _labelled(label: str, text: str) -> str:
    return f"{label}: {text}" if text else ""


def _sentences(*parts: str) -> str:
    return " ".join(as_sentence(part) for part in parts if part)
