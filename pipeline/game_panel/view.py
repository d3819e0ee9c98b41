"""Gathers all that the game panel draws, as JSON."""

from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlencode

from ...backends.canvas import DEFAULT_SIZE
from ...errors import InputError
from ...harness.compile.opening import compile_opening
from ...harness.game import Play
from ...harness.player_view import player_view
from ...media.images import data_url
from ...scene.motion import render_still
from ...state.scene import Scene
from .session import NOT_PLAYABLE, GameSession

_PICTURE_QUALITY = 90


def panel_view(session: GameSession, input_folder: Path | None = None) -> dict[str, Any]:
    """Returns the game as the next run will find it, and what may be done with it. Nothing is played or saved.

    A save that cannot be resumed gives a `problem` in place of the `game`. It can still be undone or restarted.
    A world's own image is never sent. If it is in `input_folder` it is named, so that the panel can ask ComfyUI for it.
    """
    view = {
        "title": session.world.title or "A game",
        "name": PurePosixPath(session.save_name).name,
        "save": session.save,
        "run": session.run,
        "save_id": session.nodes.save,
        "why_not_playable": None if session.nodes.rule else NOT_PLAYABLE,
    }
    try:
        play = session.play()
        return {**view, "game": player_view(play), "picture": _unfilmed_picture(play, input_folder)}
    except InputError as error:
        return {**view, "problem": str(error)}


def _unfilmed_picture(play: Play, input_folder: Path | None) -> str | None:
    """Returns the URL of the world's image or 3D scene, if it has one and the game's last turn has no clip."""
    if play.game.turns and play.game.turns[-1].clip:
        return None
    opening = compile_opening(play.world, play.state, play.ledger, play.view)
    if opening.image and input_folder and Path(opening.image).is_relative_to(input_folder.resolve()):
        name = Path(opening.image).relative_to(input_folder.resolve())
        return "/view?" + urlencode({"type": "input", "subfolder": name.parent.as_posix(), "filename": name.name})
    if opening.scene:
        return _scene_picture(opening.scene.model_dump_json())
    return None


@lru_cache(maxsize=4)
def _scene_picture(scene_json: str) -> str:
    """Renders a scene as a data URL. The panel asks again at every change to the queue, so the last few are kept."""
    picture = render_still(Scene.model_validate_json(scene_json), DEFAULT_SIZE)
    return data_url(picture, "jpeg", quality=_PICTURE_QUALITY)
