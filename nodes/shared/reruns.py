"""Makes a node that writes a fixed folder run again once something else has changed its files.

ComfyUI would reuse the node's last result. The files' own fingerprint cannot prevent that, because it is taken before
the node writes them, so that every run would call for another.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...backends.downloads import fingerprint


@dataclass
class _Result:
    """Files as a node left them, or as they were before it had run."""

    widgets: dict[str, Any]
    fingerprint: str
    is_written: bool = False
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


_results: dict[tuple[Path, ...], _Result] = {}


def result_token(files: Sequence[Path], widgets: dict[str, Any]) -> str:
    """Returns a text for a node's fingerprint. It stays the same while the files are as these widgets left them."""
    present = fingerprint(*files)
    result = _results.get(tuple(files))
    if result is None or result.widgets != widgets or result.fingerprint != present:
        result = _Result(widgets, present)
        _results[tuple(files)] = result
    return result.token


def note_written(files: Sequence[Path]) -> None:
    """Notes that a node has written its files.

    Only a token's first run counts. A later one had other linked inputs, and has overwritten the files of a result
    that ComfyUI may still hold.
    """
    result = _results.get(tuple(files))
    if result is not None and not result.is_written:
        result.fingerprint = fingerprint(*files)
        result.is_written = True
