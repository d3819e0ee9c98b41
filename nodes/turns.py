"""The nodes that play one turn: Rule Execute works it out, and Record Turn adds it to the game once it is filmed.

A run may have no turn to play. Their models and clips are lazy inputs, so that such a run loads and films nothing.
"""

from dataclasses import dataclass
from typing import Any

from comfy_api.latest import io

from ..backends.protocols import VLM, Editor, Reasoner
from ..harness.formatting import describe_ending, describe_last_turn, describe_status, without_hidden
from ..harness.game import Play
from ..harness.player_view import explain_refusal, refusal_without_a_model
from ..harness.schema.world import World
from ..harness.turns import Refused
from ..pipeline.episodes.preparation import prepare_transition
from ..pipeline.episodes.turn import PendingTurn, choose_turn
from ..pipeline.game_panel.runs import NOT_PLAYED
from ..state.checklist import Verdict
from ..state.state import State
from ..state.transition import Transition
from .models import reasoner_or_default
from .shared import folders, host, sockets, views
from .shared.pictures import store_video


@dataclass(frozen=True)
class NoTurn:
    """What Rule Execute gives Record Turn when nothing was played."""

    play: Play


def _lazy(socket: io.Input) -> io.Input:
    """Returns the socket, changed so that ComfyUI works out its value only if the node asks for it."""
    socket.lazy = True
    return socket


def _waiting_inputs(inputs: dict[str, Any]) -> list[str]:
    """Returns the names of the lazy inputs that are wired, and have no value yet."""
    return [name for name, value in inputs.items() if value is None]


class RuleExecute(io.ComfyNode):
    """Works out one turn, and gives the transition that other nodes film."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        action_tooltip = "An action's name, or your own words. If it is empty, a run only shows the game."
        editor_tooltip = "Paints the first frame, and that of each cut."
        refusal_tooltip = "When the action is refused: stop with an error, or show why and play nothing."
        return sockets.schema(
            "RuleExecute",
            "Rule Execute",
            "worlds",
            "Settles one turn by the rules. A refused action says why, and changes nothing.",
            inputs=[
                sockets.game(),
                io.String.Input("action", default="", tooltip=action_tooltip),
                _lazy(sockets.vlm(optional=True)),
                _lazy(sockets.Editor.Input("editor", optional=True, tooltip=editor_tooltip)),
                _lazy(sockets.reasoner()),
                io.Combo.Input("on_refusal", options=["stop", "show"], optional=True, tooltip=refusal_tooltip),
            ],
            outputs=[sockets.Transition.Output("transition"), sockets.Turn.Output("turn", tooltip="For Record Turn.")],
            has_intermediate_output=True,
        )

    @classmethod
    def check_lazy_status(cls, game: Play, action: str, **inputs: Any) -> list[str]:
        if _reason_not_to_play(game, action):
            return []
        return _waiting_inputs(inputs)

    @classmethod
    def execute(
        cls,
        game: Play,
        action: str,
        vlm: VLM | None = None,
        editor: Editor | None = None,
        reasoner: Reasoner | None = None,
        on_refusal: str = "stop",
    ) -> io.NodeOutput:
        reason = _reason_not_to_play(game, action)
        if not reason and on_refusal == "show":
            reason = refusal_without_a_model(game, action)
        if reason:
            return _no_turn(game, reason)

        monitor = host.monitor()
        try:
            turn = choose_turn(game, action, lambda: reasoner_or_default(reasoner, vlm), monitor)
        except Refused as refusal:
            if on_refusal == "show":
                return _no_turn(game, explain_refusal(game, refusal.action, action))
            raise
        transition = prepare_transition(turn, folders.cache(), editor, monitor)
        text = describe_last_turn(turn.add_to_game())
        transition_view = views.transition_view(_without_hidden_values(game.world, transition))
        return io.NodeOutput(transition, turn, ui=views.node_ui(text, transition_view))


def _reason_not_to_play(play: Play, action: str) -> str:
    """Returns why a run only shows the game, or an empty string if it has an action to try."""
    if play.ending:
        return f"{describe_ending(play)}\nThe game is over, so nothing was played. Undo or restart in the game panel."
    if not action.strip():
        return "No action was given, so nothing was played. Type one, or open the game panel."
    return ""


def _no_turn(play: Play, reason: str) -> io.NodeOutput:
    """Returns the outputs of a run that plays nothing. The nodes that would film the turn are skipped."""
    ui = {**views.node_ui(reason), NOT_PLAYED: [reason]}
    return io.NodeOutput(host.skipped_output(), NoTurn(play), ui=ui)


def _without_hidden_values(world: World, transition: Transition) -> Transition:
    """Returns a transition that can be shown to the player."""
    before = transition.before.but(ledger=without_hidden(world, transition.before.ledger))
    after = transition.after.but(ledger=without_hidden(world, transition.after.ledger))
    return transition.but(before=before, after=after)


class RecordTurn(io.ComfyNode):
    """Adds a turn from Rule Execute to its game, once other nodes have filmed it."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "RecordTurn",
            "Record Turn",
            "worlds",
            "Adds a filmed turn to its game.",
            inputs=[
                sockets.Turn.Input("turn", tooltip="From Rule Execute."),
                _lazy(sockets.State.Input("state", tooltip="From Continue or Admit.")),
                _lazy(io.Video.Input("video", tooltip="The turn's clip.")),
                _lazy(sockets.Verdict.Input("verdict", optional=True, tooltip="Kept in the log.")),
            ],
            outputs=[sockets.Game.Output("game")],
            has_intermediate_output=True,
        )

    @classmethod
    def check_lazy_status(cls, turn: PendingTurn | NoTurn, **inputs: Any) -> list[str]:
        if isinstance(turn, NoTurn):
            return []
        return _waiting_inputs(inputs)

    @classmethod
    def execute(
        cls, turn: PendingTurn | NoTurn, state: State, video: Any, verdict: Verdict | None = None
    ) -> io.NodeOutput:
        if isinstance(turn, NoTurn):
            return _unchanged_game(turn.play)

        clip, is_draft = store_video(video, folders.cache())
        status = verdict.status if verdict else "unscored"
        play = turn.add_to_game(state, clip=clip, draft=is_draft, status=status)
        text = f"{describe_last_turn(play)}\n{describe_status(play)}"
        return io.NodeOutput(play, ui=views.node_ui(text, views.ledger_view(play)))


def _unchanged_game(play: Play) -> io.NodeOutput:
    """Returns Record Turn's output when no turn was played. Only a finished game is passed on, to give its film."""
    ui = views.node_ui(describe_status(play), views.ledger_view(play))
    if play.ending and any(play.game.clips()):
        return io.NodeOutput(play, ui=ui)
    return io.NodeOutput(host.skipped_output(), ui=ui)
