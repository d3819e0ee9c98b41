"""`worldstate bench list`, which shows a dataset's cases."""

from typing import Any

from ...batch.datasets import describe_case
from ..shared import options
from ..shared.console import command
from ..shared.option_groups import with_option_groups
from .bench_options import CaseOptions, DatasetPath


@with_option_groups
def list_cases(
    dataset: DatasetPath, *, selection: CaseOptions, cache: options.CacheFolder = None, as_json: options.Json = False
) -> None:
    """Show a dataset's cases, and which files they lack."""
    with command(as_json) as terminal:
        selected = selection.open(dataset, options.open_cache(cache))
        cases = [describe_case(case) for case in selected.cases]
        terminal.result({"benchmark": selected.benchmark, "cases": cases}, _as_text(selected.benchmark, cases))


def _as_text(benchmark_name: str, cases: list[dict[str, Any]]) -> str:
    lines = []
    for case in cases:
        lines.append(f"{case['id']} ({case['category']}): {case['prompt']}")
        lines.extend(f"  missing: {path}" for path in case["missing"])
        if "error" in case:
            lines.append(f"  error: {case['error']}")
    incomplete = [case for case in cases if case["missing"]]
    lines.append(f"{len(cases)} cases of {benchmark_name}; {len(incomplete)} lack files.")
    return "\n".join(lines)
