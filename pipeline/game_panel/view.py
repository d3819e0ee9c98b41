"""Gathers all that the game panel draws, as JSON."""

from base64 import b64encode
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any

from ...errors import InputError
from ...harness.compile.opening import compile_opening
from ...harness.game import Play
from ...harness.player_view import player_view
from ...media.images import shrink
from ..cache import Cache
from ..opening import first_frame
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
        return {**view, "game": player_view(play), "picture": _unfilmed_picture(play, session.saves.cache)}
    except InputError as error:
        return {**view, "problem": str(error)}


def _unfilmed_picture(play: Play, cache: Cache) -> str | None:
    """Returns the world's image or 3D scene as a data URL, if it has one and the game's last turn has no clip."""
    if play.game.turns and play.game.turns[-1].clip:
        return None
    opening = compile_opening(play.world, play.state, play.ledger, play.view)
    if not opening.image and not opening.scene:
        return None
    picture = first_frame(opening, cache, editor=None, seed=0)
    jpeg = BytesIO()
    shrink(picture, _PICTURE_SIDE).save(jpeg, "JPEG", quality=_PICTURE_QUALITY)
    return f"data:image/jpeg;base64,{b64encode(jpeg.getvalue()).decode()}"
