"""Reads the log in which the test pack notes what reaches each model on a server."""

import json
from types import SimpleNamespace

from support.pictures import nearest

_KINDS = ("text", "generate", "encode", "sound", "step")


def run_logged(server, graph):
    """Runs a graph. Returns the result, and the log's entries by kind."""
    probe = server.output / "probe.jsonl"
    probe.unlink(missing_ok=True)
    result = server.run(graph.api())
    entries = [json.loads(line) for line in probe.read_text().splitlines()] if probe.exists() else []
    seen = {kind: [entry for entry in entries if entry["kind"] == kind] for kind in _KINDS}
    return result, SimpleNamespace(**seen)


def colour_names(entry):
    """Returns the colour of each frame that a VAE was given."""
    return [nearest(colour) for colour in entry["frames"]]
