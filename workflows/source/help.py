"""Writes each node's help page, from its schema, the manual's notes on it, and the workflows that use it."""

import re
from pathlib import Path

from ...batch.workers.api_graph import Json, options_of
from .templates import Workflow

_MANUAL = Path(__file__).parents[2] / "docs" / "nodes.md"
_MARKDOWN_LINK = re.compile(r"\[([^]]+)\]\([^)]+\)")
_MAX_WORKFLOWS_LISTED = 3


def help_pages(schemas: Json, workflows: list[Workflow]) -> dict[str, str]:
    """Returns the Markdown page of each of the pack's nodes, by node id. `schemas` is a server's /object_info."""
    pages = {}
    for node_id, schema in schemas.items():
        if node_id.startswith("WorldState"):
            pages[node_id] = _page(node_id, schema, workflows)
    return pages


def _page(node_id: str, schema: Json, workflows: list[Workflow]) -> str:
    title = schema["display_name"]
    sections = [
        f"# {title}",
        schema["description"],
        _manual_notes(title),
        _table("Input", _input_rows(schema)),
        _table("Output", _output_rows(schema)),
        _workflow_list(node_id, workflows),
    ]
    return "\n\n".join(section for section in sections if section) + "\n"


def _manual_notes(title: str) -> str:
    """Returns the notes from each two-column table row of the manual whose first cell lists this node's title."""
    notes = []
    for line in _MANUAL.read_text("utf-8").splitlines():
        if not line.startswith("| "):
            continue
        cells = line.strip("| ").split(" | ")
        if len(cells) == 2 and title in cells[0].split(", "):
            # The manual's relative links would lead nowhere from ComfyUI's help panel.
            note = _MARKDOWN_LINK.sub(r"\1", cells[1])
            notes.append(note.rstrip(".") + ".")
    return " ".join(notes)


def _input_rows(schema: Json) -> list[tuple[str, str]]:
    rows = []
    for name, spec in schema["input"].get("required", {}).items():
        rows.append((name, options_of(spec)["tooltip"]))
    for name, spec in schema["input"].get("optional", {}).items():
        rows.append((name, options_of(spec)["tooltip"] + " Optional."))
    return rows


def _output_rows(schema: Json) -> list[tuple[str, str]]:
    outputs = zip(schema["output_name"], schema["output"], schema["output_tooltips"], strict=True)
    return [(name, tooltip or f"`{socket_type}`") for name, socket_type, tooltip in outputs]


def _table(header: str, rows: list[tuple[str, str]]) -> str:
    if not rows:
        return ""
    lines = [f"| {header} | |", "|---|---|"]
    for name, description in rows:
        lines.append(f"| `{name}` | {description.replace('|', '/')} |")
    return "\n".join(lines)


def _workflow_list(node_id: str, workflows: list[Workflow]) -> str:
    """Returns a line that names the templates that use a node, or if none does, the other workflows that do."""
    users = [workflow for workflow in workflows if any(node.kind == node_id for node in workflow.graph.nodes)]
    titles = sorted(f"`{workflow.template.title}`" for workflow in users if workflow.template)
    if titles:
        return f"Templates: {', '.join(titles[:_MAX_WORKFLOWS_LISTED])}."
    files = [f"`workflows/{workflow.editor_file}`" for workflow in users]
    if files:
        return f"Workflows to drag in: {', '.join(files[:_MAX_WORKFLOWS_LISTED])}."
    return ""
