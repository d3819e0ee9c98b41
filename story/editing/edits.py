"""The edits that the storyboard panel can ask for. Each gives new values for the Story node's inputs."""

from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Annotated, Literal

from pydantic import Field

from ...errors import InputError
from ...state.corrections import correct
from ...state.typed_text import single_spaced
from ...state.values import Value
from ..directions import MAX_TAKES, read_directions, redo_direction, take_seeds
from ..project.boards import NOT_THAT_SHOT, match_board, panel_code
from ..project.renumbering import shot_identities
from .direction_text import DirectionText
from .facts import Moment, shot_facts
from .project import Project
from .script_text import EditedScript, ScriptText

_KEEPS_A_TAKE = ("take", "clip", "accept")
"""The kinds of direction that keep a shot from being filmed again."""


@dataclass
class Changes:
    """The inputs while an edit is being made."""

    project: Project
    directions: DirectionText
    script: str | None = None
    """The new script, if the edit changes it."""
    notes: list[str] = field(default_factory=list)
    """What else the edit did, or did not do, that the user might not expect."""

    def set(self, shot: int, name: str, value: str) -> None:
        """Gives a shot one setting in place of any it had, or with an empty value takes the setting away."""
        self.directions.drop_kinds([shot], name)
        if value:
            self.directions.add([shot], f"{name} = {value}")

    def let_take_go(self, shot: int) -> None:
        """Lets a shot be filmed again."""
        if self.project.directions[shot - 1].keeps_a_take:
            self.directions.drop_kinds([shot], *_KEEPS_A_TAKE)
            self.notes.append(f"Shot {shot} no longer keeps the take that you chose. You can choose it again.")

    def use_script(self, edited: EditedScript) -> None:
        """Takes an edited script, and keeps each shot's directions, keyframes and takes with it."""
        self.script = edited.text
        self.directions.drop_kinds(range(1, len(self.project.identities) + 1), "was")
        self.directions.renumber(edited.order, shot_identities(edited.script))
        self._keep_panels_with_their_shots(edited)
        self.notes += _lost_cut_notes(self.project, edited)

    def _keep_panels_with_their_shots(self, edited: EditedScript) -> None:
        """Adds a 'was' direction wherever words alone would lose a shot's panel, or give it another shot's."""
        board = self.project.board
        if board is None:
            return
        panels = self.project.panels
        wanted = {new: panels[old] for new, old in enumerate(edited.order) if old is not None and old in panels}
        identities = shot_identities(edited.script)
        named = read_directions("", len(edited.order))
        for _ in edited.order:
            # Naming one shot can change how the rest are matched, so they are matched again.
            matched = match_board(board, edited.script, named).panels
            codes = {index: panel_code(panel) for index, panel in wanted.items() if matched.get(index) is not panel}
            for index, panel in matched.items():
                is_restored = panel.identity == identities[index]
                if index not in wanted and not is_restored:
                    codes[index] = NOT_THAT_SHOT + panel_code(panel)
            codes = {index: code for index, code in codes.items() if not named[index].was}
            if not codes:
                break
            for index, code in codes.items():
                named[index].was = code
                self.directions.add([index + 1], f"was = {code}")


def _lost_cut_notes(project: Project, edited: EditedScript) -> list[str]:
    """Returns a note for each shot that now goes on from one which a cut used to part it from."""
    cuts_so_far = list(accumulate(shot.cut for shot in project.script.shots))
    notes = []
    for number, (previous, index) in enumerate(pairwise(edited.order), 2):
        if previous is None or index is None or previous == index - 1 or edited.script.shots[number - 1].cut:
            continue
        if cuts_so_far[previous] != cuts_so_far[index] and not project.directions[index].first:
            notes.append(f"Shot {number} now goes on from shot {number - 1}. Start it with CUT: for a new view.")
    return notes


class _ScriptEdit(Value):
    shot: int
    convert: bool = False
    """Whether the user has agreed to have the script written as exact JSON."""

    def script_text(self, project: Project) -> ScriptText:
        if project.inputs.script is None or project.script_text is None:
            raise InputError("Another node supplies the script. Change it there, or unplug it.")
        return ScriptText(project.inputs.script, convert=True) if self.convert else project.script_text


class Rewrite(_ScriptEdit):
    """Gives a shot other words. If a direction replaces its prompt, that direction gets them."""

    kind: Literal["rewrite"]
    text: str

    def make(self, changes: Changes) -> None:
        """Makes the edit."""
        direction = changes.project.directions[self.shot - 1]
        if direction.prompt or changes.project.script_text is None:
            changes.set(self.shot, "prompt", single_spaced(self.text))
        else:
            edited = self.script_text(changes.project).rewrite(self.shot - 1, self.text)
            changes.use_script(edited)
            if edited.script.shots[self.shot - 1].seconds != changes.project.script.shots[self.shot - 1].seconds:
                changes.set(self.shot, "length", "")  # It would override the length that has just been typed.
        if direction.keeps_a_take:
            changes.notes.append(f"Shot {self.shot} keeps its chosen take. Ask for another take to film the new words.")
        elif direction.approved:
            changes.notes.append(f"Shot {self.shot} keeps its approved keyframes. Unapprove it to have them repainted.")


class Insert(_ScriptEdit):
    """Adds a shot, which then has the number `shot`."""

    kind: Literal["insert"]
    text: str

    def make(self, changes: Changes) -> None:
        """Makes the edit."""
        changes.use_script(self.script_text(changes.project).insert(self.shot - 1, self.text))


class Remove(_ScriptEdit):
    """Removes a shot. Its takes stay in the folder."""

    kind: Literal["remove"]

    def make(self, changes: Changes) -> None:
        """Makes the edit."""
        changes.notes.append(f"Shot {self.shot} was removed. Undo brings it back, with its takes.")
        changes.use_script(self.script_text(changes.project).remove(self.shot - 1))


class Move(_ScriptEdit):
    """Moves a shot, which then has the number `to`."""

    kind: Literal["move"]
    to: int

    def make(self, changes: Changes) -> None:
        """Makes the edit."""
        changes.project.check_number(self.to)
        if self.to != self.shot:
            changes.use_script(self.script_text(changes.project).move(self.shot - 1, self.to - 1))


class Approve(Value):
    """Keeps a shot's keyframes, or lets them go. With no shot, it is about every shot that has keyframes."""

    kind: Literal["approve"]
    shot: int | None = None
    on: bool = True

    def make(self, changes: Changes) -> None:
        """Makes the edit."""
        project = changes.project
        shots = [self.shot] if self.shot else list(range(1, len(project.identities) + 1))
        if self.on:
            shots = [shot for shot in shots if shot - 1 in project.panels and project.panels[shot - 1].keyframes]
        if not shots:
            raise InputError("There are no keyframes to approve yet. Run the workflow first.")
        changes.directions.drop_kinds(shots, "approve")
        if self.on:
            changes.directions.add(shots, "approve")


class Set(Value):
    """Gives a shot a length, a seed, or a picture or a clip from the input folder. An empty value takes it away."""

    kind: Literal["set"]
    shot: int
    name: Literal["length", "seed", "first", "end", "clip"]
    value: str

    def make(self, changes: Changes) -> None:
        """Makes the edit."""
        value = " ".join(self.value.strip().splitlines())
        if value and self.name != "length":
            changes.let_take_go(self.shot)
        if value and self.name == "length" and value[-1].isdigit():
            value += "s"
        changes.set(self.shot, self.name, value)


class Repaint(Value):
    """Gives a shot a seed that it has not had, and lets go of its keyframes and its chosen take."""

    kind: Literal["repaint"]
    shot: int

    def make(self, changes: Changes) -> None:
        """Makes the edit."""
        changes.let_take_go(self.shot)
        changes.directions.drop_kinds([self.shot], "approve")
        _give_new_seed(changes, self.shot)


class Retake(Value):
    """Asks for one more take between the same keyframes."""

    kind: Literal["retake"]
    shot: int

    def make(self, changes: Changes) -> None:
        """Makes the edit."""
        project = changes.project
        changes.let_take_go(self.shot)
        panel = project.panel(self.shot)
        filmed_seeds = {take.seed for take in panel.takes} if panel else set()
        seeds = take_seeds(shot_seed(project, self.shot), MAX_TAKES)
        for count in range(project.directions[self.shot - 1].take_count + 1, MAX_TAKES + 1):
            if seeds[count - 1] not in filmed_seeds:
                changes.set(self.shot, "takes", str(count))
                return
        # A new seed gives further takes, and the approval keeps it from giving new keyframes too.
        changes.directions.drop_kinds([self.shot], "takes", "approve")
        changes.directions.add([self.shot], "approve")
        _give_new_seed(changes, self.shot)


class Choose(Value):
    """Keeps one take in the film, or with none lets the best one be used."""

    kind: Literal["choose"]
    shot: int
    take: int | None
    accept: bool = False
    """Whether the state after the shot is read from that take."""

    def make(self, changes: Changes) -> None:
        """Makes the edit."""
        changes.directions.drop_kinds([self.shot], *_KEEPS_A_TAKE)
        if self.take is None:
            return
        panel = changes.project.panel(self.shot)
        if panel is None or self.take not in [take.number for take in panel.takes]:
            raise InputError(f"Shot {self.shot} has no take {self.take}. Run the workflow to film it.")
        changes.set(self.shot, "take", str(self.take))
        if self.accept:
            changes.directions.add([self.shot], "accept")


class Correct(Value):
    """Corrects the state at one end of a shot, with lines such as 'key inside drawer'."""

    kind: Literal["correct"]
    shot: int
    moment: Moment
    corrections: tuple[str, ...]

    def make(self, changes: Changes) -> None:
        """Makes the edit, once it has been tried on the shot's state."""
        facts = shot_facts(changes.project, self.shot)
        if facts is None:
            raise InputError(f"Shot {self.shot} has no state to correct yet. Run the workflow first.")
        state = facts[self.moment].state
        prefix = "before: " if self.moment == "first" else ""
        for correction in map(single_spaced, self.corrections):
            state = correct(state, correction, f"Shot {self.shot}", conceal=True)
            changes.directions.add([self.shot], prefix + correction)


class Withdraw(Value):
    """Takes one direction away from a shot."""

    kind: Literal["withdraw"]
    shot: int
    instruction: str

    def make(self, changes: Changes) -> None:
        """Makes the edit."""
        changes.directions.drop([self.shot], lambda instruction: instruction == self.instruction)


Edit = Annotated[
    Rewrite | Insert | Remove | Move | Approve | Set | Repaint | Retake | Choose | Correct | Withdraw,
    Field(discriminator="kind"),
]


def make_edit(project: Project, edit: Edit) -> tuple[dict[str, str], list[str]]:
    """Returns the inputs that an edit changes, by name, and notes for the user. A run can read what it returns."""
    if edit.shot is not None:
        project.check_number(edit.shot, spare=int(isinstance(edit, Insert)))
    changes = Changes(project, project.direction_text())
    edit.make(changes)

    values = {}
    if changes.script is not None:
        values["script"] = changes.script
    directions = changes.directions.written()
    if directions != (project.inputs.directions or ""):
        values["directions"] = directions
        read_directions(directions, changes.directions.shot_count)
    return values, changes.notes


def shot_seed(project: Project, number: int) -> int:
    """Returns the seed that the next run will give a shot. One that another node supplies is taken to stay as it is."""
    default = project.inputs.seed
    if default is None:
        panel = project.panel(number)
        default = panel.seed if panel else 0
    return project.directions[number - 1].seed_or(default)


def _give_new_seed(changes: Changes, shot: int) -> None:
    panel = changes.project.panel(shot)
    used_seeds = [take.seed for take in panel.takes] if panel else []
    line = redo_direction("1", [shot_seed(changes.project, shot)], [used_seeds])
    changes.set(shot, "seed", line.rpartition(" ")[2])
