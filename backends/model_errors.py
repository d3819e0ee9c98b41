"""Turns a library's failure into one message that says which model failed and what to try."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import ModelError, WorldStateError
from .protocols import Monitor


@contextmanager
def reporting_model_errors(model: str, remedy: str, monitor: Monitor) -> Iterator[None]:
    """Raises any library's exception in the block as a `ModelError` that names the model.

    `remedy` tells the user what to lower when memory runs out.
    """
    try:
        yield
    except WorldStateError:
        raise
    except Exception as error:
        monitor.check_cancel()  # A cancel is not a failure of the model.
        if _is_out_of_memory(error):
            raise ModelError(f"{model} ran out of memory. {remedy} Finished stages are kept.") from error
        raise ModelError(f"{model} failed: {type(error).__name__}: {error}") from error


def _is_out_of_memory(error: Exception) -> bool:
    # Several of torch's devices raise a plain RuntimeError, so only the message tells.
    return isinstance(error, MemoryError) or "out of memory" in str(error).lower()
