"""Serves the frames and clips of a story's or a game's folder, by their hashes.

`game=NAME` in place of `folder=NAME` stands for the game that Save Game has saved under that name.
"""

from io import BytesIO
from pathlib import Path

from aiohttp import web

from ...errors import InputError
from ...media.images import read_image, shrink
from ...media.store import Store
from ..games import saved_games
from .serving import in_thread, parameter, result_folder
from .story_runs import run_in

ROUTES = web.RouteTableDef()

THUMBNAIL_SIDE = 384
_THUMBNAIL_QUALITY = 82
_NEVER_CHANGES = {"Cache-Control": "private, max-age=31536000, immutable"}
"""A file is named by its contents, so a browser need not ask for it twice."""


@ROUTES.get("/frame")
@in_thread
def frame(request: web.Request) -> web.StreamResponse:
    """Answers `?folder=NAME&hash=HASH` with the frame at its full size."""
    return web.FileResponse(_stored_file(request, is_clip=False), headers=_NEVER_CHANGES)


@ROUTES.get("/thumbnail")
@in_thread
def thumbnail(request: web.Request) -> web.StreamResponse:
    """Answers `?folder=NAME&hash=HASH` with a small JPEG of the frame."""
    picture = shrink(read_image(_stored_file(request, is_clip=False)), THUMBNAIL_SIDE)
    jpeg = BytesIO()
    picture.save(jpeg, "JPEG", quality=_THUMBNAIL_QUALITY)
    return web.Response(body=jpeg.getvalue(), content_type="image/jpeg", headers=_NEVER_CHANGES)


@ROUTES.get("/clip")
@in_thread
def clip(request: web.Request) -> web.StreamResponse:
    """Answers `?folder=NAME&hash=HASH` with the clip, or with the part of it that the browser asks for."""
    return web.FileResponse(_stored_file(request, is_clip=True), headers=_NEVER_CHANGES)


def _folder_of(name: str) -> Path:
    """A story's first run has pictures to show before its folder can be recognised as a story's."""
    run = run_in(name)
    return run.folder if run else result_folder(name, "story", "game")


def _stored_file(request: web.Request, is_clip: bool) -> Path:
    key = parameter(request, "hash")
    if "game" in request.query:
        store = saved_games().store_holding(request.query["game"], key)
    else:
        store = Store(_folder_of(parameter(request, "folder")))
    path = store.clip_path(key) if is_clip else store.frame_path(key)
    # A folder may have come from someone else, with a link in it to a file elsewhere.
    if not path.is_file() or not path.resolve().is_relative_to(store.root):
        raise InputError(f"The folder has no {path.parent.name}/{path.name}. Run the workflow to make it again.")
    return path
