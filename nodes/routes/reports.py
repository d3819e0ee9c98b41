"""Serves a result folder's report, and the frames and clips that it shows, at addresses that mirror the folder.

A folder may have come from someone else, and a page served from ComfyUI's own address could do all that its user can.
So a report is sent with a policy under which it can show pictures and do nothing else.
"""

import asyncio
from pathlib import Path

from aiohttp import web

from ...errors import InputError, WorldStateError
from .serving import in_thread, result_folder

ROUTES = web.RouteTableDef()

_POLICY = (
    # Without allow-same-origin, ComfyUI would take the page's requests for its pictures as another site's.
    "sandbox allow-same-origin",
    "default-src 'none'",
    "img-src 'self'",
    "media-src 'self'",
    "style-src 'unsafe-inline'",
    "base-uri 'none'",
)
_MEDIA_HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"}
_PAGE_HEADERS = {
    **_MEDIA_HEADERS,
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "no-referrer",
}
_CHUNK_BYTES = 1 << 20


@ROUTES.get(r"/report/{folder:.+}/{file:report\.html}", allow_head=False)
async def report(request: web.Request) -> web.StreamResponse:
    """Answers with the report of a shot, a story or a game. A refusal is plain text, since a person reads it."""
    try:
        path = await asyncio.to_thread(_requested_file, request)
    except WorldStateError as error:
        return web.Response(text=str(error), status=400, headers=_MEDIA_HEADERS)

    # With --disable-api-nodes, ComfyUI puts a policy that allows scripts on every response that is not yet sent.
    response = web.StreamResponse(headers=_PAGE_HEADERS)
    with path.open("rb") as page:
        await response.prepare(request)
        while chunk := await asyncio.to_thread(page.read, _CHUNK_BYTES):
            await response.write(chunk)
    return response


@ROUTES.get(r"/report/{folder:.+}/{file:film\.mp4|frames/[0-9a-f]+\.png|clips/[0-9a-f]+\.mp4}")
@in_thread
def media(request: web.Request) -> web.StreamResponse:
    """Answers with the film, a frame or a clip that a report shows."""
    return web.FileResponse(_requested_file(request), headers=_MEDIA_HEADERS)


def _requested_file(request: web.Request) -> Path:
    folder = result_folder(request.match_info["folder"], "shot", "story", "game")
    name = request.match_info["file"]
    path = folder / name
    if not path.is_file() or not path.resolve().is_relative_to(folder):
        raise InputError(f"The folder has no {name} of its own. Run the workflow to make it again.")
    return path
