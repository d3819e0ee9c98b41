"""Turns a library's failure into one message that says which model failed and what to try."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import ModelError, WorldStateError
from .protocols import Monitor


@contextmanager
def model_faults(model: str, remedy: str, monitor: Monitor) -> Iterator[None]:
    """`remedy` names what to lower when memory runs out."""
    try:
        yield
    except WorldStateError:
        raise
    except Exception as error:
        monitor.check_cancel()
        if isinstance(error, MemoryError) or "out of memory" in str(error).lower():
            raise ModelError(f"{model} ran out of memory. {remedy} Finished stages are kept.") from error
        raise ModelError(f"{model} failed: {type(error).__name__}: {error}") from error
