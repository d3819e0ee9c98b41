"""A story as the Story node's inputs have it now, beside what its folder has from the last run."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path

from pydantic import Field

from ...errors import InputError
from ...pipeline.record import MAX_SEED
from ...state.values import Value
from ..board import Panel, Storyboard
from ..project.boards import match_board, saved_board
from ..project.first_release import brought_up_to_date
from ..project.following import NODE_DIRECTIONS_FILE, AppliedDirections, follow_node_lines, read_followed
from ..project.renumbering import shot_identities
from ..script import Script, ScriptShot
from ..script.shots import SpokenLine
from .direction_text import DirectionText
from .script_text import ScriptText


class StoryInputs(Value):
    """The Story node's inputs. One that another node supplies is None, since the editor does not know its value."""

    script: str | None
    directions: str | None
    folder: str | None
    seed: int | None = Field(default=0, ge=0, le=MAX_SEED)


class Project:
    """Reads the inputs as a run would, and matches the folder's shots to them. Shots are numbered from 1.

    `folder` is None if the story has not been run.
    """

    def __init__(self, inputs: StoryInputs, folder: Path | None) -> None:
        self.inputs = inputs
        self.folder = folder
        board = saved_board(folder) if folder else None
        self.script_text = None if inputs.script is None else ScriptText(inputs.script)
        self.script = self.script_text.script if self.script_text else _script_of(board)
        self.board = brought_up_to_date(board, self.script, folder) if board and folder else None
        self.identities = shot_identities(self.script)

        self._applied = AppliedDirections()
        if folder:
            self._applied = AppliedDirections.saved_at(folder / NODE_DIRECTIONS_FILE) or self._applied
        text = inputs.directions or ""
        self._lines = follow_node_lines(text, self._applied, self.identities)
        self.directions = read_followed(text, self._lines, len(self.identities))
        self.panels = match_board(self.board, self.script, self.directions).panels if self.board else {}
        """What the folder has of each shot, by its index."""

    def direction_text(self) -> DirectionText:
        """Returns a copy of the directions, to edit."""
        return DirectionText(self.inputs.directions or "", self._lines, self.identities)

    def panel(self, number: int) -> Panel | None:
        """Returns what the folder has of a shot."""
        return self.panels.get(number - 1)

    def check_number(self, number: int, spare: int = 0) -> None:
        """Raises InputError unless there is such a shot, or would be with `spare` more."""
        if not 1 <= number <= len(self.identities) + spare:
            raise InputError(f"There is no shot {number}. The numbers run from 1 to {len(self.identities)}.")

    def instructions(self, number: int) -> list[str]:
        """Returns what the directions say of a shot."""
        if self.inputs.directions is None:
            return self.applied_instructions(number)
        return [line.instruction for line in self._lines if number in line.shots]

    def applied_instructions(self, number: int) -> list[str]:
        """Returns what they said of it in the node's last run."""
        return self._applied_by_panel.get(id(self.panel(number)), [])

    def saved_index(self, number: int) -> int | None:
        """Returns the index that a shot has on the folder's storyboard, if it is there."""
        return self._index_by_panel.get(id(self.panel(number)))

    @cached_property
    def _index_by_panel(self) -> dict[int, int]:
        panels = self.board.shots if self.board else ()
        return {id(panel): index for index, panel in enumerate(panels)}

    @cached_property
    def _applied_by_panel(self) -> dict[int, list[str]]:
        panels = self.board.shots if self.board else ()
        applied: dict[int, list[str]] = defaultdict(list)
        if self._applied.shots != tuple(panel.identity for panel in panels):
            return applied  # The storyboard is another run's, such as the command's.
        for line in self._applied.lines:
            for index in line.shots:
                if index < len(panels):
                    applied[id(panels[index])].append(line.instruction)
        return applied


def _script_of(board: Storyboard | None) -> Script:
    """Returns as much of the last run's script as its storyboard has."""
    if board is None:
        raise InputError("Another node supplies the script, so its shots are not known yet. Run the workflow.")
    shots = []
    for panel in board.shots:
        _, *spoken = panel.identity.split("\n")
        dialogue = tuple(SpokenLine(text=text) for text in spoken)
        shots.append(ScriptShot(prompt=panel.written, cut=panel.cut, seconds=panel.seconds, dialogue=dialogue))
    return Script(title=board.title, shots=tuple(shots))
