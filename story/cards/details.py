"""What the panel shows of one shot only when it is asked: every take with its answers, and every fact."""

from pathlib import Path
from typing import Any

from ...pipeline.record import Record
from ...state.checklist import Verdict
from ...state.corrections import correctable_facts
from ...state.words import placement_words
from ..board import ShotTake
from ..editing.facts import shot_facts
from ..editing.project import Project
from ..takes.history import verdict_of_steps


def take_verdict(folder: Path, take: ShotTake) -> Verdict | None:
    """Returns the answers about a take, or None if it has not been judged or its records are gone."""
    paths = [folder / name for name in take.records]
    if not paths or not all(path.is_file() for path in paths):
        return None
    return verdict_of_steps([Record.read(path) for path in paths])


def facts_view(project: Project, number: int) -> dict[str, Any]:
    """Returns each entity's facts at both ends of a shot, for the form that corrects them."""
    facts = shot_facts(project, number) or {}
    moments = {
        moment: [correctable_facts(known.state, entity) for entity in known.state.entities]
        for moment, known in facts.items()
    }
    return {"moments": moments, "placements": placement_words()}
