"""What the routes have in common: reading a request, finding a result folder, and answering with an error."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

from aiohttp import web
from pydantic import BaseModel, ValidationError

from ...errors import InputError, WorldStateError
from ...pipeline.folder_kinds import KINDS, KindName
from ...pipeline.result_folder import kinds_in
from ...state.values import explain_validation_error
from ..shared import folders

MAX_BODY_BYTES = 8 << 20

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
Body = TypeVar("Body", bound=BaseModel)


def in_thread(answer: Callable[[web.Request], web.StreamResponse]) -> Handler:
    """Makes a GET handler of a plain function. It runs in a thread, so that reading files does not stall the server."""

    async def handle(request: web.Request) -> web.StreamResponse:
        try:
            return await asyncio.to_thread(answer, request)
        except WorldStateError as error:
            return _refusal(error)

    return handle


def with_json_body(body_type: type[Body]) -> Callable[[Callable[[Body], object]], Handler]:
    """Makes a POST handler of a plain function from a request's body to the JSON of its answer. It runs in a thread."""

    def decorate(answer: Callable[[Body], object]) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            try:
                body = await _read_body(request, body_type)
                return web.json_response(await asyncio.to_thread(answer, body))
            except WorldStateError as error:
                return _refusal(error)

        return handle

    return decorate


async def _read_body(request: web.Request, body_type: type[Body]) -> Body:
    if request.content_length is None or request.content_length > MAX_BODY_BYTES:
        raise InputError(f"A request must give its length, and the limit is {MAX_BODY_BYTES:,} bytes.")
    try:
        return body_type.model_validate_json(await request.read())
    except ValidationError as error:
        raise InputError(f"The request cannot be read: {explain_validation_error(error)}") from error


def _refusal(error: WorldStateError) -> web.Response:
    """Returns status 400, with the message for the user under "error"."""
    return web.json_response({"error": str(error)}, status=400)


def parameter(request: web.Request, name: str) -> str:
    """Returns a value that a request's query must have."""
    if name not in request.query:
        raise InputError(f"The request needs '{name}'.")
    return request.query[name]


def result_folder(name: str, *kinds: KindName) -> Path:
    """Returns the folder of this name in ComfyUI's output folder. It must hold results of one of these kinds."""
    folder = folders.resolve_name(name)
    if not holds_results(folder, *kinds):
        titles = " or ".join(KINDS[kind].title for kind in kinds)
        raise InputError(f"'{name}' does not hold {titles}. Run the workflow, or name another folder.")
    return folder


def holds_results(folder: Path, *kinds: KindName) -> bool:
    """Returns whether a folder exists, and holds results of one of these kinds."""
    try:
        return folder.is_dir() and not kinds_in(folder).isdisjoint(kinds)
    except OSError as error:
        raise InputError(f"That folder cannot be read ({error.strerror}). Name another.") from error
