"""Counts a self-test's calls to hosted models, and keeps their tasks until it has collected them.

A finished test's results are dropped, since the next would test nothing with them.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...backends.hosted.task_log import TaskLog
from ...backends.protocols import Announcement, Editor, Monitor, Renderer
from ..cache import Cache
from ..model_loader import ModelLoader
from ..model_selection import FILM_ROLES, ModelSelection
from ..paid.calls import PaidCalls

_FOLDER = ".worldstate-hosted"


def announce_test(editor: Editor | None, renderer: Renderer | None, monitor: Monitor, may_be_paid_for: bool) -> None:
    """Says what testing these models will pay for. With `may_be_paid_for`, their cache may hold an earlier test's."""
    calls = PaidCalls(editor, renderer)
    for model in (editor, renderer):
        calls.add(model, least=0 if may_be_paid_for else 1, most=1)
    calls.announce(monitor, "What an earlier test submitted is not paid for again." if may_be_paid_for else "")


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
    announce_test(models.editor, models.renderer, monitor, may_be_paid_for=is_resumed)
    yield cache
    if TaskLog(folder).uncollected():
        message = f"A paid request is not collected, and is kept for the next test. Its --cache is {folder}."
        monitor.report(Announcement(message))
    else:
        shutil.rmtree(folder, ignore_errors=True)
