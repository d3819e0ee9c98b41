"""Gathers all that the game panel draws, as JSON."""

from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from ...backends.canvas import DEFAULT_SIZE
from ...errors import InputError
from ...harness.compile.opening import compile_opening
from ...harness.game import Play
from ...harness.player_view import player_view
from ...media.images import jpeg_data_url, read_image, shrink
from ...scene.motion import render_still
from ...state.scene import Scene
from .session import NOT_PLAYABLE, GameSession

_PICTURE_SIDE = 1280
_PICTURE_QUALITY = 90


def panel_view(session: GameSession) -> dict[str, Any]:
    """Returns the game as the next run will find it, and what may be done with it. Nothing is played or saved.

    A save that cannot be resumed gives a `problem` in place of the `game`. It can still be undone or restarted.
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
        return {**view, "game": player_view(play), "picture": _unfilmed_picture(play)}
    except InputError as error:
        return {**view, "problem": str(error)}


def _unfilmed_picture(play: Play) -> str | None:
    """Returns the world's image or 3D scene as a data URL, if it has one and the game's last turn has no clip."""
    if play.game.turns and play.game.turns[-1].clip:
        return None
    opening = compile_opening(play.world, play.state, play.ledger, play.view)
    if opening.image:
        return jpeg_data_url(shrink(read_image(Path(opening.image)), _PICTURE_SIDE), _PICTURE_QUALITY)
    if opening.scene:
        return _scene_picture(opening.scene.model_dump_json())
    return None


@lru_cache(maxsize=4)
def _scene_picture(scene_json: str) -> str:
    """Renders a scene. The panel asks again at every change to ComfyUI's queue, so the last few are remembered."""
    picture = render_still(Scene.model_validate_json(scene_json), DEFAULT_SIZE)
    return jpeg_data_url(picture, _PICTURE_QUALITY)
