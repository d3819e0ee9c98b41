"""`worldstate hosted`: lists the paid requests whose results have not been collected, and settles the doubtful ones."""

from typing import Annotated

import typer

from ..backends.hosted.task_log import SHORT_KEY_LENGTH, TaskLog
from .shared import options
from .shared.console import command


def hosted(
    attach: Annotated[
        list[str] | None, typer.Option(help="REQUEST=TASK_ID: the task that an unconfirmed request did make.")
    ] = None,
    resubmit: Annotated[
        list[str] | None,
        typer.Option(help="A request that the next run may pay for again, or 'all' for the unconfirmed and expired."),
    ] = None,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """List the hosted models' tasks that have not been collected. It sends nothing."""
    with command(as_json) as terminal:
        log = TaskLog(options.open_cache(cache).root)
        for assignment in attach or ():
            log.attach(assignment, terminal.monitor)
        for request in resubmit or ():
            count = log.allow_resubmission(request, terminal.monitor)
            terminal.say(f"Requests that the next run will submit again: {count}.")

        rows = [
            {
                "request": key[:SHORT_KEY_LENGTH],
                "status": task.status,
                "model": task.model,
                "submitted": task.submitted,
                "task_id": task.task_id,
            }
            for key, task in log.uncollected().items()
        ]
        lines = ["  ".join(value or "" for value in row.values()).rstrip() for row in rows]
        terminal.result({"tasks": rows}, "\n".join(lines) or "Every task has been collected.")
