"""Scripted models for the evaluator's tests."""

from types import SimpleNamespace

import pytest

from support.pictures import with_spot
from support.reasoner import BOX_OPENS
from support.scripted import ScriptedEditor, ScriptedRenderer, ScriptedVLM
from worldstate.pipeline.model_loader import ModelLoader

READING = {
    "events": [
        {"frame": 1, "seen": True, "change": change}
        for change in (
            {"op": "add", "entity": "box", "name": "box", "type": "container", "appearance": "", "closure": "closed"},
            {"op": "add", "entity": "pear", "name": "pear", "type": "object", "appearance": "green"},
            {"op": "move", "entity": "pear", "relation": "inside", "host": "box", "visible": False},
        )
    ],
    "sightings": [{"entity": "pear", "frames": [1]}],
}


class Agent(ScriptedVLM):
    """Finds a pear in a box, and opens the box, for as many cases as there are."""

    def __init__(self):
        super().__init__(belief=lambda pictures, question: 0.1 if "nothing" in question or "more" in question else 0.9)
        self.reading, self.reasoner.script = READING, dict(BOX_OPENS)

    def view(self, context, monitor):
        self.replies[:] = [self.reading] * 3
        return super().view(context, monitor)


@pytest.fixture
def models(monkeypatch, scripted_reasoner):
    """Scripted models in place of whichever are chosen. `calls` has the role of each stage that used one."""
    rack = SimpleNamespace(
        vlm=Agent(),
        editor=ScriptedEditor(lambda request: with_spot(request.frame, radius=8 + request.seed)),
        renderer=ScriptedRenderer(),
        judge=ScriptedVLM(belief=lambda pictures, question: 0.9),
        calls=[],
    )
    rack.renderer.canvas = rack.renderer.canvas.but(width=96, height=64, length=5)
    scripted_reasoner.script = rack.vlm.reasoner.script
    rack.judge.name = "examiner"
    monkeypatch.setattr(ModelLoader, "_model", lambda self, role: rack.calls.append(role) or getattr(rack, role))
    monkeypatch.setattr("worldstate.batch.workers.worker.LocalWorker.prepare", lambda self, roles: None)
    monkeypatch.setattr("worldstate.cli.shared.options.ModelChoice.fetch", lambda *_: None)
    return rack
