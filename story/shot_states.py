"""Follows the state of a story's world from shot to shot. This needs only the reasoner, and paints nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..agent.continuity import Continuity
from ..agent.writing.ending import write_ending
from ..backends.protocols import Monitor, Reasoner
from ..state.corrections import correct
from ..state.state import State
from .directions import Direction
from .script import Script, ScriptShot


@dataclass(frozen=True)
class ShotPlan:
    """A shot that is decided but not yet painted."""

    shot: ScriptShot
    """The shot with its directions applied."""
    script_prompt: str
    """Its prompt as the script has it."""
    seed: int
    before: State
    after: State
    camera_moves: bool
    relights: bool
    ends_on: str
    """The end picture in words."""
    notes: tuple[str, ...]
    """What the reasoner did not understand of it."""


@dataclass(frozen=True)
class StateTracker:
    """Plans a story's shots in order, each from the state that the one before leaves."""

    continuity: Continuity
    reasoner: Reasoner
    monitor: Monitor
    default_seed: int
    has_history: bool
    """Whether the user gave a first image or clip, which the first shot then goes on from."""

    def plan_shots(self, script: Script, directions: Sequence[Direction]) -> list[ShotPlan]:
        """Returns a plan for each shot of the script."""
        plans = []
        for index, (script_shot, direction) in enumerate(zip(script.shots, directions, strict=True)):
            self.monitor.report("Following the state", index, len(directions))
            plans.append(self._plan_shot(index, script_shot, direction))
        return plans

    def _directed_shot(self, index: int, shot: ScriptShot, direction: Direction) -> ScriptShot:
        """Returns the shot with the user's prompt, if there is one, and with its cut decided."""
        if direction.prompt:
            shot = shot.but(prompt=direction.prompt, opening="")
        if direction.first:
            return shot.but(cut=True)
        if index == 0:
            return shot.but(cut=not self.has_history)
        return shot

    def _plan_shot(self, index: int, script_shot: ScriptShot, direction: Direction) -> ShotPlan:
        continuity = self.continuity
        shot = self._directed_shot(index, script_shot, direction)
        origin = f"Shot {index + 1}'s corrections, in the story's directions"
        continuity.accept(continuity.state.but(turn=index))
        earlier_notes = continuity.state.notes

        before = continuity.state
        if shot.cut:
            before = continuity.cut_to(shot.prompt, shot.opening)
        before = correct(before, "\n".join(direction.before), origin, conceal=True)
        before = continuity.accept(before)

        outcome = continuity.play(shot.prompt)
        after = correct(outcome.state, "\n".join(direction.after), origin, conceal=True)
        ends_on = write_ending(self.reasoner, before, after, shot.prompt, self.monitor)
        continuity.accept(after)

        return ShotPlan(
            shot=shot,
            script_prompt=script_shot.prompt,
            seed=direction.seed_or(self.default_seed),
            # With the earlier prompts in its states, a shot would be filmed again whenever one of them is edited.
            before=before.but(prompts=()),
            after=after.but(prompts=()),
            camera_moves=outcome.camera_moves,
            relights=outcome.relights,
            ends_on=ends_on,
            notes=tuple(note for note in after.notes if note not in earlier_notes),
        )
