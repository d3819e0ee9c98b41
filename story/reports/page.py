"""Writes a story's HTML report, which shows each shot's keyframes, words, takes, states and attempts."""

from collections.abc import Iterable
from pathlib import Path

from ...pipeline.record import Record
from ...pipeline.reports.pages import write_page
from ...pipeline.scheduling.usage import TimeUsage
from ...state.state import ENCLOSING, State
from ..board import ShotTake, Storyboard
from .captions import shot_details, shot_setting, shot_tags

_TEMPLATE = Path(__file__).with_name("story.html")


def write_story_report(path: Path, board: Storyboard, draft: bool, usage: TimeUsage | None = None) -> None:
    """Writes the report to `path`, which is in the story's folder. `draft` puts a banner at its top."""

    def read_records(names: Iterable[str]) -> list[Record]:
        return [Record.read(path.parent / name) for name in names]

    def read_take_records(take: ShotTake) -> list[Record]:
        # The film does not need an unused take's records, so the page only says when one is gone.
        return read_records(name for name in take.records if (path.parent / name).is_file())

    write_page(
        path,
        _TEMPLATE,
        board=board,
        draft=draft,
        usage=usage,
        filmed=all(panel.clips for panel in board.shots),
        read_records=read_records,
        read_take_records=read_take_records,
        in_shot=_in_shot,
        shot_details=shot_details,
        shot_setting=shot_setting,
        shot_tags=shot_tags,
    )


def _in_shot(state: State) -> State:
    """Returns only the part of the state that is in view, and what that conceals."""
    visible_ids = {entity.id for entity in state.entities if entity.visible}
    concealed_ids = {
        relation.subject
        for relation in state.relations
        if relation.predicate in ENCLOSING and relation.object in visible_ids
    }
    ids = visible_ids | concealed_ids
    return state.but(
        entities=tuple(entity for entity in state.entities if entity.id in ids),
        relations=tuple(relation for relation in state.relations if relation.subject in ids and relation.object in ids),
        notes=(),
    )
