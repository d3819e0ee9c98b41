"""Adds up the requests, images and tokens of a run's cases, for its scores and as a table."""

from collections.abc import Sequence
from typing import Any

from ...backends.vlm.request_count import RequestCount, sum_by_role
from ..benchmarks.registry import find_benchmark
from .results import Row
from .tables import Scores, Table

_ROLE_LABELS = {
    "vlm": "The method's VLM",
    "reasoner": "The method's reasoner",
    "judge": "The judge",
    "attribution": "The judge, on failed cases' future frames",
}
_NO_REQUESTS = RequestCount(prompt_tokens=0, completion_tokens=0)


def request_totals(rows: Sequence[Row]) -> dict[str, Any] | None:
    """Returns the `requests` of `scores.json`, or None for results in which none were counted."""
    if not any(row.requests or row.all_requests_counted for row in rows):
        return None
    by_role = sum_by_role(row.requests for row in rows)
    total = sum(by_role.values(), RequestCount()) if by_role else _NO_REQUESTS
    roles = dict.fromkeys([*_ROLE_LABELS, *by_role])
    return {
        "total": total.model_dump(),
        "by_role": {role: by_role[role].model_dump() for role in roles if role in by_role},
        "complete": all(row.all_requests_counted for row in rows),
    }


def request_tables(scores: Scores) -> list[Table]:
    """Returns the table of a run's requests, or no table if they were not counted, or if no VLM had any part."""
    totals = scores["requests"]
    if totals is None:
        return []
    if totals["complete"] and not totals["by_role"] and not find_benchmark(scores["benchmark"]).needs_judge:
        return []
    rows = [_table_row(_ROLE_LABELS.get(role, role), count) for role, count in totals["by_role"].items()]
    if len(rows) != 1:
        rows.append(_table_row("All", totals["total"]))
    title = "Requests and tokens. Failed and repeated requests count, and cached answers do not"
    if not totals["complete"]:
        title += ". Some requests could not be counted, so these are lower bounds"
    return [Table(title, ["Sent to", "Requests", "Images", "Prompt tokens", "Completion tokens"], rows)]


def _table_row(label: str, saved_count: dict[str, Any]) -> list[str]:
    count = RequestCount.model_validate(saved_count)
    tokens = [_format_tokens(number, count) for number in (count.prompt_tokens, count.completion_tokens)]
    return [label, f"{count.requests:,}", f"{count.images:,}", *tokens]


def _format_tokens(tokens: int | None, count: RequestCount) -> str:
    if tokens is None:
        return "unknown"
    if count.requests_with_tokens < count.requests:
        return f"at least {tokens:,}"
    return f"{tokens:,}"
