"""The routes of the editor's game panel. Each is sent the open workflow, in the API's format, and never runs it.

They only join `pipeline/game_panel/` to ComfyUI's queue, its history and this pack's world nodes.
"""

import threading
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from aiohttp import web
from server import PromptServer

from ...errors import InputError
from ...harness.schema.world import World
from ...pipeline.game_panel.runs import notice, outcome_of_run
from ...pipeline.game_panel.session import Change, GameSession
from ...pipeline.game_panel.view import panel_view
from ...pipeline.game_panel.workflow import LOAD_GAME, GameNodes, InputChange, Workflow, needs_a_run_error
from ..games import saved_games
from ..shared import folders
from ..worlds import EditScene, LoadWorld, TypeWorld
from .serving import with_json_body

ROUTES = web.RouteTableDef()

_MAX_SCENE_EDITS = 20
_changing = threading.Lock()


class GameRequest(Workflow):
    """Says which game of a workflow is meant."""

    node_id: str
    """Any node that the game passes through."""


class ViewRequest(GameRequest):
    """Asks for the game as it stands."""

    awaited_run: str | None = None
    """A run whose outcome the panel has yet to show."""


class TurnRequest(GameRequest):
    """Asks whether, and how, an action can be played."""

    seen: str | None
    """The save that the player is looking at, which is None for a new game."""
    action: str


class ChangeRequest(GameRequest):
    """Asks for a change to the game that the player is looking at."""

    seen: str | None
    change: Change
    target: str = ""


class RunRequest(Workflow):
    """Tells of a workflow that is about to be queued."""

    targets: tuple[str, ...] = ()
    """The output nodes to run, if not all of them are."""


@ROUTES.post("/game/view")
@with_json_body(ViewRequest)
def view(request: ViewRequest) -> dict[str, Any]:
    """Answers with all that the panel draws. Once the awaited run has left the queue, there is its `outcome` too."""
    session = _session(request, request.game_nodes(request.node_id))
    answer = panel_view(session, folders.user_folder("input"))
    if request.awaited_run and request.awaited_run not in session.queue:
        history = PromptServer.instance.prompt_queue.get_history(prompt_id=request.awaited_run)
        answer["outcome"] = outcome_of_run(history.get(request.awaited_run), session.nodes)
    return answer


@ROUTES.post("/game/saves")
@with_json_body(GameRequest)
def saves(request: GameRequest) -> list[dict[str, Any]]:
    """Answers with the saves that can be gone back to."""
    return _session(request, request.game_nodes(request.node_id)).listed_saves()


@ROUTES.post("/game/turn")
@with_json_body(TurnRequest)
def turn(request: TurnRequest) -> dict[str, Any]:
    """Answers with a `refusal`, or with the `inputs` that make one run of the workflow play the action."""
    session = _session(request, request.game_nodes(request.node_id))
    refusal = session.refusal(request.action, request.seen)
    if refusal:
        return {"refusal": notice("refusal", refusal)}
    return {"inputs": _as_json(session.turn_inputs(request.action))}


@ROUTES.post("/game/change")
@with_json_body(ChangeRequest)
def change(request: ChangeRequest) -> dict[str, Any]:
    """Saves the changed game, and answers with the `inputs` by which the workflow goes on from it.

    The nodes that are `outdated` show results of the game as it was.
    """
    with _changing:
        session = _session(request, request.game_nodes(request.node_id))
        changes = session.change(request.change, request.seen, request.target)
    return {"inputs": _as_json(changes), "outdated": request.ids_from(session.nodes.load)}


@ROUTES.post("/game/run")
@with_json_body(RunRequest)
def run(request: RunRequest) -> list[dict[str, Any]]:
    """Answers with a plan for each game that the run will save."""
    games = []
    for load_id in request.ids_of(LOAD_GAME):
        with suppress(InputError):  # ComfyUI reports a workflow that is wrongly wired.
            games.append(request.game_nodes(load_id))

    plans = []
    with _changing:
        for nodes in games:
            if nodes.save and (not request.targets or nodes.save in request.targets):
                plans.append({"save_id": nodes.save, **asdict(_session(request, nodes).plan_run())})
    return plans


def _session(workflow: Workflow, nodes: GameNodes) -> GameSession:
    # The queue is read before any save is. A run that ends in between then counts as under way, and is not missed.
    running, waiting = PromptServer.instance.prompt_queue.get_current_queue_volatile()
    queue = {run_id: Workflow(nodes=queued_nodes) for _, run_id, queued_nodes, *_ in [*running, *waiting]}
    return GameSession(workflow, nodes, saved_games(), lambda: _world_wired_to(workflow, nodes.load), queue)


def _world_wired_to(workflow: Workflow, node_id: str, depth: int = 0) -> World:
    """Returns the world that is wired to a node. Only this pack's world nodes are followed, so no model is loaded."""
    source_id = workflow.node(node_id).linked_id("world")
    if source_id is None:
        raise InputError("The game has no world. Wire Load World or Type World to it.")
    source = workflow.node(source_id)
    if source.class_type == "WorldStateLoadWorld":
        output = LoadWorld.execute(workflow.value(source_id, "file", str))
    elif source.class_type == "WorldStateTypeWorld":
        output = TypeWorld.execute(workflow.value(source_id, "text", str))
    elif source.class_type == "WorldStateEditScene" and depth < _MAX_SCENE_EDITS:
        edited = _world_wired_to(workflow, source_id, depth + 1)
        output = EditScene.execute(edited, workflow.value(source_id, "changes", str))
    else:
        raise needs_a_run_error("world", source)
    world: World = output.args[0]
    return world


def _as_json(changes: list[InputChange]) -> list[dict[str, Any]]:
    return [asdict(change) for change in changes]
