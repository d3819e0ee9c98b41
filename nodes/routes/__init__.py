"""The HTTP routes that the editor's panels call. They are all under /worldstate/, and none alters or removes a result.

A module lists its routes in an aiohttp route table called `ROUTES`, with the helpers of `serving.py`.
"""

from aiohttp import web
from server import PromptServer

from . import files, games, reports, stories

_PREFIX = "/worldstate"
_TABLES = [files.ROUTES, games.ROUTES, reports.ROUTES, stories.ROUTES]


def register_routes() -> None:
    """Adds the pack's routes to ComfyUI's server, which also offers each of them under /api."""
    for table in _TABLES:
        for route in table:
            assert isinstance(route, web.RouteDef)
            PromptServer.instance.routes.route(route.method, _PREFIX + route.path)(route.handler)
