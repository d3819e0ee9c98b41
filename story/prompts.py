"""Words a story's shot for the editor and the renderer, with its camera, setting, dialogue, sound and style."""

from dataclasses import dataclass

from ..agent.writing.differences import Difference
from ..agent.writing.transition import build_transition, ending_for_renderer
from ..state.state import State
from ..state.transition import FrameContents, Transition
from ..state.words import as_sentence
from .dialogue import dialogue_for_renderer, lines_of_step
from .shot_states import ShotPlan, directed_action


@dataclass(frozen=True)
class ShotPrompts:
    """The prompts of one shot, whether it is one clip or several."""

    plan: ShotPlan
    style: str
    silent: bool
    """Whether the renderer makes no sound."""
    first_contents: FrameContents
    end_contents: FrameContents

    def transition(self, before: State, after: State) -> Transition:
        """Returns the whole shot's transition. The states are the plan's, with their pictures attached."""
        plan = self.plan
        shot = plan.shot
        # The editor is told of the camera only if it moves. Otherwise the frame that it edits shows the view.
        action = directed_action(shot) if plan.camera_moves else shot.prompt
        transition = build_transition(before, after, action, plan.camera_moves, plan.relights, plan.ends_on)
        return transition.but(
            cut=shot.cut,
            edit_instruction=_sentences(transition.edit_instruction, _labelled("Setting", plan.end_setting.phrase)),
            video_prompt=self.for_step(shot.prompt, index=0, count=1),
            contents=self.end_contents,
        )

    def for_step(self, action: str, index: int, count: int) -> str:
        """Returns the renderer's prompt for one of the shot's `count` clips. Only the last has its ending."""
        plan = self.plan
        lines = lines_of_step(plan.shot.dialogue, index, count)
        dialogue = dialogue_for_renderer(lines, action, plan.after, self.silent)
        ending = ""
        if index == count - 1:
            ending = ending_for_renderer(Difference.between(plan.before, plan.after), plan.ends_on)
        lead = _sentences(plan.shot.camera, action)
        return " ".join(part for part in (lead, dialogue, ending, self._surroundings()) if part)

    def _surroundings(self) -> str:
        plan = self.plan
        setting = plan.setting.phrase
        if plan.end_setting.phrase != setting:
            setting = ", and then ".join(phrase for phrase in (setting, plan.end_setting.phrase) if phrase)
        sound = "" if self.silent else plan.shot.sound
        return _sentences(_labelled("Setting", setting), _labelled("Sound", sound), _labelled("Style", self.style))


def _labelled(label: str, text: str) -> str:
    return f"{label}: {text}" if text else ""


def _sentences(*parts: str) -> str:
    return " ".join(as_sentence(part) for part in parts if part)
