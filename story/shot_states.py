"""Follows the state of a story's world from shot to shot. This needs only the reasoner, and paints nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ..agent.continuity import Continuity
from ..agent.reading.session import ReadingSession
from ..agent.scenes.cast import declare, with_identities_of, with_later_self
from ..agent.scenes.places import Setting
from ..agent.scenes.setting import Heading, goes_back_in_time
from ..agent.writing.ending import write_ending
from ..errors import InputError
from ..state.corrections import correct
from ..state.state import State, visible_entities
from ..state.words import noun_phrase
from .dialogue import only_speaks, with_speakers, with_writing_restored
from .directions import HELP, Direction
from .script import Script, ScriptShot, read_script

AsFilmed = Callable[[State, State], State]
"""Takes the states before and after a shot, and corrects the second to what its clip shows."""

_DIRECTED_FIELDS = ("prompt", "seconds", "camera", "sound", "dialogue", "quotations", "introduces")
"""What a direction's prompt can change of a shot."""


@dataclass(frozen=True)
class ShotPlan:
    """A shot that is decided but not yet painted."""

    shot: ScriptShot
    """The shot with its directions applied, and with its cut, its timeline and its speakers decided."""
    script_prompt: str
    """Its prompt as the script has it."""
    seed: int
    before: State
    after: State
    setting: Setting
    """Where and when it begins."""
    end_setting: Setting
    scenery_ids: tuple[str, ...]
    """The things in a cut's first frame that the shot does not name. They were left in its place."""
    cropped_ids: tuple[str, ...]
    """Those that are in view but outside a cut's first frame, which is a close one."""
    missing_fixtures: tuple[str, ...]
    """Phrases for the things that the picture of its place has, and that are no longer there."""
    elsewhere: Mapping[str, str]
    """By id, the name of the place of each thing that is in another one as the shot begins."""
    end_elsewhere: Mapping[str, str]
    camera_moves: bool
    relights: bool
    ends_on: str
    """The end picture in words."""
    notes: tuple[str, ...]
    """What the reasoner did not understand of it, or decided without the script's saying so."""

    @property
    def changes_place(self) -> bool:
        """Whether the camera goes on into another place."""
        return self.end_setting.place != self.setting.place


def directed_action(shot: ScriptShot) -> str:
    """Returns the shot's prompt, after its camera direction if it has one."""
    if not shot.camera:
        return shot.prompt
    return f"{shot.camera.rstrip('.')}. {shot.prompt}"


class StateTracker:
    """Plans a story's shots in order, each from the state that the last one in its timeline leaves.

    `has_history` says whether the user gave a first image or clip, which the first shot then goes on from.
    """

    def __init__(self, present: Continuity, default_seed: int, has_history: bool) -> None:
        self._present = present
        self._past = Continuity(State(), present.reasoner, present.monitor, present.places)
        self._default_seed = default_seed
        self._has_history = has_history
        self._is_in_flashback = False

    def plan_shots(
        self, script: Script, directions: Sequence[Direction], as_filmed: Sequence[AsFilmed | None]
    ) -> list[ShotPlan]:
        """Returns a plan for each shot of the script."""
        plans = []
        for index, script_shot in enumerate(script.shots):
            self._present.monitor.report("Following the state", index, len(script.shots))
            plans.append(self._plan_shot(index, script_shot, directions[index], as_filmed[index]))
        return plans

    def _plan_shot(
        self, index: int, script_shot: ScriptShot, direction: Direction, as_filmed: AsFilmed | None
    ) -> ShotPlan:
        questions = self._session(State(turn=index))
        shot = self._directed_shot(index, script_shot, direction)
        shot = with_writing_restored(questions, shot)
        shot = self._with_timeline(questions, index, shot)
        action = directed_action(shot)

        continuity = self._enter_timeline(index, shot)
        earlier_notes = continuity.state.notes
        heading = Heading(shot.place, shot.time_of_day)
        if shot.cut:
            continuity.cut_to(action, shot.opening, heading)
        elif index == 0:
            continuity.begin_in(action, heading)
        setting = continuity.setting
        missing_fixtures = tuple(noun_phrase(entity) for entity in continuity.missing_fixtures())
        before = _corrected(continuity.state, direction.before, index)
        before = continuity.accept(before)
        elsewhere = continuity.places_elsewhere()

        outcome = continuity.play_speech(action) if only_speaks(shot) else continuity.play(action)
        after = outcome.state
        if as_filmed:
            after = as_filmed(before, after)
        after = _corrected(after, direction.after, index)
        continuity.accept(after)
        speech = self._session(after)
        shot = with_speakers(speech, shot)
        ends_on = ""
        if visible_entities(before) or visible_entities(after):
            ends_on = write_ending(continuity.reasoner, before, after, shot.prompt, continuity.monitor)

        new_notes = [note for note in speech.state.notes if note not in earlier_notes]
        return ShotPlan(
            shot=shot,
            script_prompt=script_shot.prompt,
            seed=direction.seed_or(self._default_seed),
            # With the earlier prompts in its states, a shot would be filmed again whenever one of them is edited.
            before=before.but(prompts=()),
            after=after.but(prompts=()),
            setting=setting,
            end_setting=continuity.setting,
            scenery_ids=tuple(continuity.scenery_ids) if shot.cut else (),
            cropped_ids=tuple(continuity.cropped_ids) if shot.cut else (),
            missing_fixtures=missing_fixtures,
            elsewhere=elsewhere,
            end_elsewhere=continuity.places_elsewhere(),
            camera_moves=outcome.camera_moves,
            relights=outcome.relights,
            ends_on=ends_on,
            notes=(*questions.state.notes, *new_notes),
        )

    def _session(self, state: State) -> ReadingSession:
        return ReadingSession(self._present.reasoner, state, self._present.monitor)

    def _directed_shot(self, index: int, shot: ScriptShot, direction: Direction) -> ScriptShot:
        """Returns the shot with what the user's directions change, and with its cut decided."""
        if direction.prompt:
            shot = _with_prompt(shot, direction.prompt)
        if direction.seconds is not None:
            shot = shot.but(seconds=direction.seconds)
        if direction.end_frame is not None:
            shot = shot.but(end_frame=direction.end_frame)
        if direction.first:
            return shot.but(cut=True)
        if index == 0:
            return shot.but(cut=not self._has_history)
        return shot

    def _with_timeline(self, session: ReadingSession, index: int, shot: ScriptShot) -> ScriptShot:
        """Decides whether the shot is a flashback. One that the script does not mark lasts until the next cut."""
        if shot.flashback is not None:
            changes_timeline = index > 0 and shot.flashback != self._is_in_flashback
            return shot.but(cut=shot.cut or changes_timeline)
        if index == 0 or not shot.cut:
            return shot.but(flashback=self._is_in_flashback)
        flashback = goes_back_in_time(session, shot.prompt)
        if flashback:
            session.note("it is read as a flashback, up to the next cut. Write FLASHBACK and END FLASHBACK to be sure.")
        return shot.but(flashback=flashback)

    def _enter_timeline(self, index: int, shot: ScriptShot) -> Continuity:
        """Returns the shot's timeline, with those whom the shot introduces in its state."""
        self._is_in_flashback = bool(shot.flashback)
        continuity = self._present
        state = self._present.state
        if shot.flashback:
            continuity = self._past
            state = with_identities_of(self._past.state, self._present.state, f"{shot.opening} {shot.prompt}")
        for member in shot.introduces:
            if not shot.flashback:
                state = with_later_self(state, self._past.state, member.name)
            state, _ = declare(state, member.name, member.look, in_flashback=self._is_in_flashback)
        continuity.accept(state.but(turn=index))
        return continuity


def _with_prompt(shot: ScriptShot, prompt: str) -> ScriptShot:
    """Returns the shot with a direction's prompt, read as a line of a script. What that line does not give is kept."""
    shot = shot.but(prompt=prompt, opening="", quotations=())
    try:
        script = read_script(prompt)
    except InputError:
        return shot
    if len(script.shots) > 1 or script.left_out:
        return shot  # A script's rules would split it or drop words from it, so it is filmed as it was typed.
    rewritten = script.shots[0]
    given = {name: getattr(rewritten, name) for name in _DIRECTED_FIELDS if getattr(rewritten, name)}
    return shot.but(**given)


def _corrected(state: State, corrections: Sequence[str], index: int) -> State:
    """Applies a shot's corrections. A line that fails may have been meant as another kind of direction."""
    origin = f"Shot {index + 1}'s corrections, in the story's directions"
    try:
        return correct(state, "\n".join(corrections), origin, conceal=True)
    except InputError as error:
        raise InputError(f"{error} {HELP}") from error
