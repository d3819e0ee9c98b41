"""Counts a self-test's calls to hosted models, and keeps their tasks until it has collected them.

A finished test's results are dropped, since the next would test nothing with them.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...backends.hosted.task_log import TaskLog
from ...backends.protocols import Announcement, Monitor
from ..cache import Cache
from ..model_loader import ModelLoader
from ..model_selection import FILM_ROLES, ModelSelection
from ..paid.calls import PaidCalls
from ..record import Settings

_FOLDER = ".worldstate-hosted"


@contextmanager
def hosted_cache(choice: ModelSelection, out: Path, monitor: Monitor) -> Iterator[Cache | None]:
    """Says what the test will pay for, and yields the cache for that, or None if no model is hosted.

    The cache is in `out`, and stays there if the test is stopped or leaves a task uncollected.
    """
    paid_roles = [role for role in FILM_ROLES if choice.hosted_profile(role)]
    if not paid_roles:
        yield None
        return
    folder = out / _FOLDER
    is_resumed = folder.is_dir()
    cache = Cache(folder)
    models = ModelLoader(choice, cache).backends(*paid_roles)
    calls = PaidCalls(models.editor, models.renderer)
    calls.add_new_shot(Settings(edit_attempts=1, render_attempts=1), models, is_certain=not is_resumed)
    calls.announce(monitor, "What the unfinished test before it submitted is not paid for again." if is_resumed else "")
    yield cache
    if TaskLog(folder).uncollected():
        message = f"A paid request is not collected, and is kept for the next test. Its --cache is {folder}."
        monitor.report(Announcement(message))
    else:
        shutil.rmtree(folder, ignore_errors=True)
