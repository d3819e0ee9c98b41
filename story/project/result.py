"""What making a story produced, and how that is told to the user."""

from dataclasses import dataclass, field
from pathlib import Path

from ...pipeline.scheduling.usage import TimeUsage
from ...state.state import State
from ..board import Panel, ShotTake, Storyboard

_MAX_PROMPT_SHOWN = 70


@dataclass(frozen=True)
class StoryResult:
    """What making a story produced."""

    board: Storyboard
    files: dict[str, Path]
    """Every file that was written for the user, by what it is."""
    sheets: list[Path]
    """The pages of the contact sheet, which are also among `files`."""
    state: State | None = None
    """The state at the end of the film, if it was rendered."""
    frames: int = 0
    """The length of the film."""
    draft: bool = False
    usage: TimeUsage = field(default_factory=TimeUsage)

    def describe(self) -> str:
        """Returns a line for each shot, with its flags and takes under it, and then the notes."""
        lines = []
        for number, panel in enumerate(self.board.shots, 1):
            lines.append(f"{number}. {_describe_panel(panel)}")
            lines += [f"   {flag}" for flag in panel.flags]
            if len(panel.takes) > 1 or panel.chosen is not None:
                lines += [f"   {_describe_take(take, panel)}" for take in panel.takes]
        return "\n".join([*lines, *self.board.notes])


def _describe_panel(panel: Panel) -> str:
    prompt = panel.prompt
    if len(prompt) > _MAX_PROMPT_SHOWN:
        prompt = f"{prompt[:_MAX_PROMPT_SHOWN]}..."
    facts = []
    if panel.cut:
        facts.append("cut")
    if panel.pinned:
        facts.append("pinned")
    if len(panel.records) > 1:
        facts.append(f"{len(panel.records)} steps")
    if panel.renderer:
        facts.append(f"renderer {panel.renderer}")
    facts.append(f"seed {panel.seed}")
    if panel.clips:
        facts.append(panel.status)
    return f"{prompt} ({', '.join(facts)})"


def _describe_take(take: ShotTake, panel: Panel) -> str:
    facts = ["your own clip" if take.seed is None else f"seed {take.seed}", take.status]
    if take.draft:
        facts.append("draft")
    if take.number == panel.chosen:
        facts.append("accepted" if panel.accepted else "chosen")
    if take.in_film:
        facts.append("in the film")
    files = " ".join(f"clips/{clip}.mp4" for clip in take.clips)
    return f"Take {take.number} ({', '.join(facts)}): {files}"
