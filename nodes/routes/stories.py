"""Answers the storyboard panel. It sends the Story node's inputs, and gets what to draw or new values for them."""

from typing import Any

from aiohttp import web

from ...state.values import Value
from ...story.cards.board import board_view
from ...story.cards.card import take_summary
from ...story.cards.details import facts_view, take_verdict
from ...story.editing.edits import Edit, make_edit
from ...story.editing.project import Project, StoryInputs
from ...story.editing.script_text import NotInPlace
from ..shared import folders
from ..shared.views import verdict_view
from .serving import holds_results, with_json_body
from .story_runs import run_in

ROUTES = web.RouteTableDef()


class _BoardRequest(Value):
    inputs: StoryInputs


class _ShotRequest(_BoardRequest):
    shot: int


class _EditRequest(_BoardRequest):
    edit: Edit


@ROUTES.post("/story/board")
@with_json_body(_BoardRequest)
def board(request: _BoardRequest) -> dict[str, Any]:
    """Answers with the cards, the shelf and the continuity strip."""
    project = _project(request.inputs)
    run = run_in(request.inputs.folder) if request.inputs.folder else None
    return board_view(project, run.new_keyframes(project.identities) if run else None)


@ROUTES.post("/story/takes")
@with_json_body(_ShotRequest)
def takes(request: _ShotRequest) -> dict[str, Any]:
    """Answers with one shot's takes, each with its clips and its verdict."""
    project = _project(request.inputs)
    project.check_number(request.shot)
    panel = project.panel(request.shot)
    direction = project.directions[request.shot - 1]
    if panel is None or project.folder is None:
        return {"takes": []}
    listed = []
    for take in panel.takes:
        is_chosen = take.number == direction.take
        shown = {
            "clips": [{"hash": clip} for clip in take.clips],
            "poster": {"hash": take.last_frame} if take.last_frame else None,
            "prompt": take.prompt,
            "in_film": take.in_film,
            "chosen": is_chosen,
            "accepted": is_chosen and direction.accepted,
            "verdict": verdict_view(take_verdict(project.folder, take), take.flags),
        }
        listed.append({**take_summary(take), **shown})
    return {"takes": listed}


@ROUTES.post("/story/facts")
@with_json_body(_ShotRequest)
def facts(request: _ShotRequest) -> dict[str, Any]:
    """Answers with every fact at both ends of one shot."""
    project = _project(request.inputs)
    project.check_number(request.shot)
    return facts_view(project, request.shot)


@ROUTES.post("/story/edit")
@with_json_body(_EditRequest)
def edit(request: _EditRequest) -> dict[str, Any]:
    """Answers with the inputs' new `values` and any `notes`, or with why the script must be converted first."""
    try:
        values, notes = make_edit(_project(request.inputs), request.edit)
    except NotInPlace as refusal:
        return {"needs_conversion": str(refusal)}
    return {"values": values, "notes": notes}


def _project(inputs: StoryInputs) -> Project:
    """Nothing is read from a folder that holds no story."""
    if inputs.folder is None:
        return Project(inputs, None)
    folder = folders.resolve_name(inputs.folder)
    return Project(inputs, folder if holds_results(folder, "story") else None)
