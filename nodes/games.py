"""Nodes that play a world, a turn at a time or from a script."""

from typing import Any

from comfy_api.latest import io, ui

from ..backends.protocols import VLM, Editor, Reasoner, Renderer
from ..errors import InputError
from ..harness.formatting import status, tell_last_turn, unhidden
from ..harness.game import MAX_TURNS, Game, Play, read_settings, undo
from ..harness.intent import split_actions
from ..harness.schema.world import World
from ..harness.turns import TurnResult
from ..pipeline.episodes.episode import Episode, choose, stage, write_episode
from ..pipeline.episodes.replay import film_frames
from ..pipeline.loop import Backends
from ..pipeline.record import MAX_SEED, Settings
from ..state.checklist import Verdict
from ..state.state import State
from ..story.directions import read_seeds
from .models import reasoner_or_default
from .shared import folders, host, sockets, views
from .shared.pictures import store_video, to_video

_SAVE = "worldstate/games/game"
_Pending = tuple[Play, TurnResult, str]
"""A settled turn that waits for its clip: with the game before it, and the player's words."""


class LoadGame(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        save = "In the output folder. Its newest save is resumed; if there is none, or this is empty, a game begins."
        return sockets.schema(
            "LoadGame",
            "Start or Resume Game",
            "worlds",
            "A new game, or a saved one replayed against the world as it is now.",
            inputs=[
                sockets.world(),
                io.String.Input("name", default="", tooltip=save),
                io.Int.Input("undo", default=0, min=0, max=1000, tooltip="Turns to take back first."),
                io.Int.Input("dice_seed", default=0, min=0, max=MAX_SEED, tooltip="For a new game."),
                io.String.Input(
                    "start", default="", multiline=True, tooltip="For a new game: lines such as stamina = 5."
                ),
            ],
            outputs=[sockets.Game.Output("game")],
            has_intermediate_output=True,
        )

    @classmethod
    def fingerprint_inputs(cls, name: str | None = None, **inputs: Any) -> str | float:
        return folders.saved_fingerprint("output", name)

    @classmethod
    def execute(cls, world: World, name: str, dice_seed: int, start: str, **turns: int) -> io.NodeOutput:
        path = folders.newest("output", name) if name.strip() else None
        if path and path.exists():
            play = Play.resume(world, undo(Game.load(path, folders.cache()), turns["undo"]), folders.shown(path))
        else:
            play = Play.new(world, dice_seed, read_settings(world, start.splitlines()))
        where = f"After turn {len(play.game.turns)}" if play.game.turns else "A new game"
        # A button plays on the newest save, which the turn after this node moves on.
        stale: views.View = {"actions": []}
        return io.NodeOutput(play, ui=views.shown(f"{where}\n{status(play)}", views.ledger(play) | stale))


class RuleExecute(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "RuleExecute",
            "Rule Execute",
            "worlds",
            "Settles one turn by the rules. A refused action stops the run, says why and changes nothing.",
            inputs=[
                sockets.game(),
                io.String.Input("action", default="", tooltip="An action's name, or your own words."),
                sockets.vlm(optional=True),
                sockets.Editor.Input("editor", optional=True, tooltip="Paints the first frame, and that of each cut."),
                sockets.reasoner(),
            ],
            outputs=[sockets.Transition.Output("transition"), sockets.Turn.Output("turn", tooltip="For Record Turn.")],
            has_intermediate_output=True,
        )

    @classmethod
    def execute(
        cls,
        game: Play,
        action: str,
        vlm: VLM | None = None,
        editor: Editor | None = None,
        reasoner: Reasoner | None = None,
    ) -> io.NodeOutput:
        cache, monitor = folders.cache(), host.monitor()
        turn_result, said = choose(game, action, lambda: reasoner_or_default(reasoner, vlm), monitor)
        transition = stage(game, turn_result, cache, editor, monitor)
        text = tell_last_turn(game.after(turn_result, said=said))
        sides = {"before": transition.before, "after": transition.after}
        known = {side: state.but(ledger=unhidden(game.world, state.ledger)) for side, state in sides.items()}
        return io.NodeOutput(
            transition, (game, turn_result, said), ui=views.shown(text, views.transition(transition.but(**known)))
        )


class RecordTurn(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "RecordTurn",
            "Record Turn",
            "worlds",
            "Adds a filmed turn to its game.",
            inputs=[
                sockets.Turn.Input("turn", tooltip="From Rule Execute."),
                sockets.State.Input("state", tooltip="From Continue or Admit."),
                io.Video.Input("video", tooltip="The turn's clip."),
                sockets.Verdict.Input("verdict", optional=True, tooltip="Kept in the log."),
            ],
            outputs=[sockets.Game.Output("game")],
            has_intermediate_output=True,
        )

    @classmethod
    def execute(cls, turn: _Pending, state: State, video: Any, verdict: Verdict | None = None) -> io.NodeOutput:
        play, turn_result, said = turn
        clip, draft = store_video(video, folders.cache())
        play = play.after(
            turn_result, state, said=said, clip=clip, draft=draft, status=verdict.status if verdict else "unscored"
        )
        return io.NodeOutput(play, ui=views.shown(f"{tell_last_turn(play)}\n{status(play)}", views.ledger(play)))


class SaveGame(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "A number is added, so nothing is overwritten. Saving under another name makes a branch."
        return sockets.schema(
            "SaveGame",
            "Save Game",
            "worlds",
            "Writes a game's log in the output folder, with its frames and clips.",
            inputs=[sockets.game(), io.String.Input("name", default=_SAVE, tooltip=tooltip)],
            outputs=[io.String.Output("name")],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, game: Play, name: str) -> io.NodeOutput:
        return folders.save_numbered(game.game, name)


class ReplayFilm(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "ReplayFilm",
            "Replay Film",
            "worlds",
            "All of a game's clips as one film, with the HUD.",
            inputs=[sockets.game()],
            outputs=[io.Video.Output("video")],
        )

    @classmethod
    def execute(cls, game: Play) -> io.NodeOutput:
        clip, _ = folders.cache().put_clip(*film_frames(game, folders.cache(), host.monitor()))
        return io.NodeOutput(to_video(folders.cache().clip_path(clip)))


class PlayEpisode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        future = "Paint an end frame for each turn. 'auto' does unless the renderer follows the 3D scene."
        return sockets.schema(
            "PlayEpisode",
            "Play Episode",
            "worlds",
            "Plays and films a list of actions. The save, every attempt and a report go to the output folder.",
            inputs=[
                sockets.game(),
                sockets.renderer(),
                io.String.Input("actions", multiline=True, tooltip="One to a line: names, or your own words."),
                io.Combo.Input("future_frame", options=["auto", "yes", "no"], tooltip=future),
                *sockets.loop("worldstate/episode"),
                sockets.Editor.Input("editor", optional=True, tooltip="Paints first frames and future frames."),
                sockets.hold_colour(True, optional=True),
                io.String.Input(
                    "redo", optional=True, default="", multiline=True, tooltip="Lines such as '3: seed = 7'."
                ),
                sockets.reasoner(),
            ],
            outputs=[io.Video.Output("film"), sockets.Game.Output("game")],
            has_intermediate_output=True,
            hidden=host.WORKFLOW,
        )

    @classmethod
    def execute(
        cls,
        game: Play,
        renderer: Renderer,
        actions: str,
        future_frame: str,
        folder: str,
        vlm: VLM | None = None,
        editor: Editor | None = None,
        redo: str = "",
        reasoner: Reasoner | None = None,
        **settings: Any,
    ) -> io.NodeOutput:
        backends, out = (
            Backends(folders.cache(), vlm, editor, renderer, reasoner_or_default(reasoner, vlm)),
            folders.numbered(folders.user_folder("output"), folder)[-1],
        )
        future, seeds = {"yes": True, "no": False}.get(future_frame), read_seeds(redo, MAX_TURNS, "redo")
        episode = Episode(backends, Settings(**{"hold_colour": True, **settings}), out, host.monitor(), future, seeds)
        play, told = episode.run(game, split_actions(game.world, actions))
        files = write_episode(play, backends.cache, out, host.monitor())
        if "film" not in files:
            raise InputError(f"No turn was played. {' '.join(told)}")
        host.stamp(files["film"], cls.hidden)
        text = "\n".join([*told, status(play), f"Report: {folders.shown(files['report'])}"])
        return io.NodeOutput(to_video(files["film"]), play, ui=ui.PreviewText(text))
