"""The list of benchmarks, and the way from the name in a dataset or saved file to its benchmark."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator

from ...errors import InputError

if TYPE_CHECKING:
    from .benchmark import Benchmark

_MODULES = (
    "statebench",
    "worldstate_bench",
    "mbench",
    "st_bench",
)
"""The files of this folder that each define a `BENCHMARK`."""


@cache
def all_benchmarks() -> dict[str, "Benchmark"]:
    """Returns every benchmark by its name.

    Their files are imported on first use, because they build on the tasks and results that look benchmarks up here.
    """
    benchmarks = [import_module(f".{module}", __package__).BENCHMARK for module in _MODULES]
    return {benchmark.name: benchmark for benchmark in benchmarks}


def find_benchmark(name: str) -> "Benchmark":
    """Returns the benchmark of this name, or raises InputError."""
    benchmarks = all_benchmarks()
    if name not in benchmarks:
        raise InputError(f"{_describe_unknown(name)}.")
    return benchmarks[name]


def list_alternatives(texts: Sequence[str]) -> str:
    """Joins what several benchmarks would accept, as 'a, b or c'."""
    return f"{', '.join(texts[:-1])} or {texts[-1]}"


def _describe_unknown(name: str) -> str:
    known = ", ".join(all_benchmarks())
    return f"This release has no benchmark '{name}', only {known}. Use the release that has it"


def _require_registered(name: str) -> str:
    if name not in all_benchmarks():
        raise ValueError(_describe_unknown(name))
    return name


BenchmarkName = Annotated[str, AfterValidator(_require_registered)]
"""The type of a saved field that names a benchmark. A file with an unknown name is refused when it is read."""
