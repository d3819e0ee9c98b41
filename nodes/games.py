"""The nodes that start, save and replay a game, and the one that plays a whole list of actions."""

from typing import Any

from comfy_api.latest import io, ui

from ..backends.downloads import fingerprint
from ..backends.protocols import VLM, Editor, Reasoner, Renderer
from ..errors import InputError
from ..harness.formatting import describe_status
from ..harness.game import MAX_TURNS, Play
from ..harness.intent import split_actions
from ..harness.schema.world import World
from ..harness.starting_values import read_starting_values
from ..pipeline.episodes.episode import Episode
from ..pipeline.episodes.folder import write_episode
from ..pipeline.episodes.replay import replay_film
from ..pipeline.game_panel.saves import Saves
from ..pipeline.loop import Backends
from ..pipeline.record import MAX_SEED, Settings
from ..story.directions import read_seeds
from .models import reasoner_or_default
from .shared import folders, host, sockets, views
from .shared.pictures import to_video

_DEFAULT_SAVE_NAME = "worldstate/games/game"
_FUTURE_FRAME_CHOICES = {"auto": None, "yes": True, "no": False}


def saved_games() -> Saves:
    """Returns the games that are saved in ComfyUI's output folder."""
    return Saves(folders.user_folder("output"), folders.cache())


class LoadGame(io.ComfyNode):
    """Resumes the newest save of a name, or starts a new game if there is none."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        name_tooltip = (
            "In the output folder. Its newest save is resumed; if there is none, or this is empty, a game begins."
        )
        undo_tooltip = "Turns to take back first. In the editor, Run saves that game and sets this to 0 again."
        return sockets.schema(
            "LoadGame",
            "Start or Resume Game",
            "worlds",
            "A new game, or a saved one replayed against the world as it is now.",
            inputs=[
                sockets.world(),
                io.String.Input("name", default="", tooltip=name_tooltip),
                io.Int.Input("undo", default=0, min=0, max=MAX_TURNS, tooltip=undo_tooltip),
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
        if name is None:
            return folders.always_rerun()  # ComfyUI gives no value here for an input that comes by a link.
        try:
            save_path = saved_games().find(name)
        except InputError:
            return ""  # Running the node reports it.
        return fingerprint(save_path) if save_path else ""

    @classmethod
    def execute(cls, world: World, name: str, undo: int, dice_seed: int, start: str) -> io.NodeOutput:
        saves = saved_games()
        save_path = saves.find(name)
        if save_path:
            play = Play.resume(world, saves.load(save_path, undo), origin=saves.name_of(save_path))
        else:
            play = Play.new(world, dice_seed, read_starting_values(world, start.splitlines()))

        turn_count = len(play.game.turns)
        heading = f"After turn {turn_count}" if turn_count else "A new game"
        # A button would play its action on the newest save. Later nodes add a turn to that save, so the actions that
        # are legal here may no longer be, and no buttons are shown.
        ledger_view = {**views.ledger_view(play), "actions": []}
        return io.NodeOutput(play, ui=views.node_ui(f"{heading}\n{describe_status(play)}", ledger_view))


class SaveGame(io.ComfyNode):
    """Writes a game to a new numbered file in the output folder."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "A number is added, so nothing is overwritten. Under another name, the game goes on as a branch."
        return sockets.schema(
            "SaveGame",
            "Save Game",
            "worlds",
            "Writes a game's log in the output folder, with its frames and clips.",
            inputs=[sockets.game(), io.String.Input("name", default=_DEFAULT_SAVE_NAME, tooltip=tooltip)],
            outputs=[io.String.Output("name")],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, game: Play, name: str) -> io.NodeOutput:
        saves = saved_games()
        saved_name = saves.name_of(saves.write(game.game, name))
        return io.NodeOutput(saved_name, ui=ui.PreviewText(f"Saved as {saved_name}"))


class ReplayFilm(io.ComfyNode):
    """Joins a game's clips into one video, with the HUD drawn over it."""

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
        cache = folders.cache()
        film = replay_film(game, cache, host.monitor())
        clip, _ = cache.put_clip(*film)
        return io.NodeOutput(to_video(cache.clip_path(clip)))


class PlayEpisode(io.ComfyNode):
    """Plays and films a whole list of actions in one run."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        future_frame_tooltip = "Paint an end frame for each turn. 'auto' does unless a draft shows the 3D scene."
        return sockets.schema(
            "PlayEpisode",
            "Play Episode",
            "worlds",
            "Plays and films a list of actions. The save, every attempt and a report go to the output folder.",
            inputs=[
                sockets.game(),
                sockets.renderer(),
                io.String.Input("actions", multiline=True, tooltip="One to a line: names, or your own words."),
                io.Combo.Input("future_frame", options=list(_FUTURE_FRAME_CHOICES), tooltip=future_frame_tooltip),
                *sockets.loop_inputs("worldstate/episode"),
                sockets.Editor.Input("editor", optional=True, tooltip="Paints first frames and future frames."),
                sockets.hold_colour(True, optional=True),
                io.String.Input(
                    "redo", optional=True, default="", multiline=True, tooltip="Lines such as '3: seed = 7'."
                ),
                sockets.reasoner(),
                sockets.control_strength(),
            ],
            outputs=[io.Video.Output("film"), sockets.Game.Output("game")],
            has_intermediate_output=True,
            hidden=host.WORKFLOW_INPUTS,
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
        backends = Backends(
            cache=folders.cache(),
            vlm=vlm,
            editor=editor,
            renderer=renderer,
            reasoner=reasoner_or_default(reasoner, vlm),
        )
        seeds = read_seeds(redo, MAX_TURNS, "redo")
        settings.setdefault("hold_colour", True)
        with folders.hold_numbered_folder(folder, "game") as out:
            episode = Episode(
                backends=backends,
                settings=Settings(**settings),
                folder=out,
                monitor=host.monitor(),
                future_frame=_FUTURE_FRAME_CHOICES.get(future_frame),
                seeds=seeds,
            )

            play, descriptions = episode.run(game, split_actions(game.world, actions))
            files = write_episode(play, backends.cache, out, host.monitor(), episode.meter)
            if "film" not in files:
                raise InputError(f"No turn was played. {' '.join(descriptions)}")
            host.embed_workflow(files["film"], cls.hidden)
        lines = [*descriptions, describe_status(play), episode.meter.usage.describe()]
        preview = views.node_ui("\n".join(lines), report=files["report"])
        return io.NodeOutput(to_video(files["film"]), play, ui=preview)
