"""Each node's help page, from its schema, the manual's notes on it and the workflows that use it."""

import re
from pathlib import Path

from ...batch.workers.api_graph import Json, options_of
from .graph import Graph

_MANUAL = Path(__file__).parents[2] / "docs" / "nodes.md"


def _table(header: str, rows: list[tuple[str, str]]) -> str:
    lines = [f"| `{name}` | {text.replace('|', '/')} |" for name, text in rows]
    return "\n".join([f"| {header} | |", "|---|---|", *lines]) if rows else ""


def _notes(title: str) -> str:
    rows = [line.strip("| ").split(" | ") for line in _MANUAL.read_text("utf-8").splitlines() if line.startswith("| ")]
    found = [row[1] for row in rows if len(row) == 2 and title in row[0].split(", ")]
    return " ".join(re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", text).rstrip(".") + "." for text in found)


def help_pages(schemas: Json, graphs: dict[str, Graph]) -> dict[str, str]:
    pages = {}
    for kind, schema in ((kind, schema) for kind, schema in schemas.items() if kind.startswith("WorldState")):
        inputs = [
            (name, options_of(spec)["tooltip"] + " Optional." * (need == "optional"))
            for need in ("required", "optional")
            for name, spec in schema["input"].get(need, {}).items()
        ]
        described = zip(schema["output_name"], schema["output"], schema["output_tooltips"], strict=True)
        outputs = [(name, tip or f"`{socket}`") for name, socket, tip in described]
        used = [f"`{name}`" for name, graph in graphs.items() if any(node.kind == kind for node in graph.nodes)][:3]
        parts = [f"# {schema['display_name']}", schema["description"], _notes(schema["display_name"])]
        parts += [_table("Input", inputs), _table("Output", outputs), f"Templates: {', '.join(used)}." if used else ""]
        pages[kind] = "\n\n".join(filter(None, parts)) + "\n"
    return pages
