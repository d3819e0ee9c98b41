"""`worldstate prune`: frees disk space by removing the least recently used files from the cache."""

from typing import Annotated

import typer

from ..pipeline.cache import DEFAULT_LIMIT_GB
from .shared import options
from .shared.console import command

_BYTES_PER_MB = 1e6


def prune(
    keep_gb: Annotated[float, typer.Option(min=0, help="How much to keep; 0 empties it.")] = DEFAULT_LIMIT_GB,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Shrink the cache of finished stages. Results are never touched."""
    with command(as_json) as terminal:
        freed_bytes, kept_bytes = options.open_cache(cache).prune(keep_gb, spare_recent=False)
        document = {"freed_bytes": freed_bytes, "kept_bytes": kept_bytes}
        text = f"Freed {freed_bytes / _BYTES_PER_MB:.0f} MB; {kept_bytes / _BYTES_PER_MB:.0f} MB kept."
        terminal.result(document, text)
