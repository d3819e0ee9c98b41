"""Runs every command once with --json, on tiny inputs and with scripted models, to see which keys each one prints."""

import json
from pathlib import Path

from support.datasets import continuation, write_statebench, write_twin_clips, write_twinbench
from support.pictures import room
from support.scripted import ScriptedEditor, ScriptedRenderer
from worldstate.backends.downloads import Download
from worldstate.backends.local import LocalModels
from worldstate.media.video import write_video

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "version_1"

_SIZE = (96, 64)
_ONE_ATTEMPT = "--edit-attempts 1 --render-attempts 1"
_PYTHON_METHOD = """
import json
from pathlib import Path

def make(case):
    attributes = {name: None for name in dir(case) if not name.startswith("_") and not callable(getattr(case, name))}
    Path("case_input.json").write_text(json.dumps(attributes))
    return [case.first_frame] * 3
"""

COMMAND_LINES = {
    "demo": "--out demo",
    "continue": f"clip.mp4 --prompt Wait. --out shot {_ONE_ATTEMPT}",
    "continue (error)": "absent.mp4 --prompt Wait. --out shot",
    "story": f"{{saved}}/story/script.txt --out story {_ONE_ATTEMPT}",
    "story (plan)": "{saved}/story/script.txt --plan",
    "judge": "clip.mp4 --ask Open?",
    "judge (checklist)": "clip.mp4 --checklist checklist.txt",
    "play": f"{{saved}}/game/world.yaml --actions whisper,tap --out game {_ONE_ATTEMPT}",
    "check": "{saved}/game/world.yaml",
    "twins": "{saved}/game/world.yaml --out twins --limit 1",
    "calibrate": "--out calibration --kind exit --count 1 --no-controls",
    "memory": "clip.mp4 --only rendering_lighting --no-judge",
    "doctor": "",
    "bench list": "statebench",
    "bench list (twins)": "twinbench",
    "bench download": "worldstate-bench --out downloaded",
    "bench export": "statebench --out exported",
    "bench run": "statebench --method method.py:make --out run",
    "bench judge": "twinbench --videos twin_clips --out twin_run",
    "bench score": "{saved}/run",
    "bench score (measured)": "{saved}/measured_run",
    "bench compare": "{saved}/run {saved}/run",
    "bench table": "{saved}/run",
    "models list": "",
    "models download": "draft",
    "state show": "{saved}/shot/state.json",
    "state correct": "{saved}/shot/state.json box.count=2 --out corrected.json",
    "prune": "",
}
"""The arguments for each command. A remark in brackets tells apart two runs of one command."""

WRITTEN_FILES = {
    "bench run's scores.json": "run/scores.json",
    "bench export's index.json": "exported/index.json",
    "what a Python method is given": "case_input.json",
}
"""JSON that those commands leave behind, and that no model's schema describes."""


def command_name(label):
    """Returns the command that a key of COMMAND_LINES runs."""
    return label.partition(" (")[0]


def run_every_command(cli, folder, monkeypatch, vlm):
    """Returns what each command printed, and each of the WRITTEN_FILES, as JSON by name."""
    monkeypatch.chdir(folder)
    _use_scripted_models(monkeypatch, folder, vlm)
    _write_inputs(folder)

    documents = {}
    for label, line in COMMAND_LINES.items():
        arguments = [word.format(saved=VERSION_1) for word in line.split()]
        result = cli(*command_name(label).split(), *arguments, "--json")
        assert result.json, f"{label}: {result.stderr}"
        if label != "continue (error)":
            assert "error" not in result.json, f"{label}: {result.stderr}"
        documents[label] = result.json
    for label, name in WRITTEN_FILES.items():
        documents[label] = json.loads((folder / name).read_text("utf-8"))
    return documents


def _use_scripted_models(monkeypatch, folder, vlm):
    """Every model counts as downloaded, and the one dataset that is fetched is written on the spot."""
    renderer = ScriptedRenderer()
    width, height = _SIZE
    renderer.canvas = renderer.canvas.but(width=width, height=height, length=5)
    monkeypatch.setattr(LocalModels, "vlm", lambda *_, **__: vlm)
    monkeypatch.setattr(LocalModels, "editor", lambda *_, **__: ScriptedEditor())
    monkeypatch.setattr(LocalModels, "renderer", lambda *_, **__: renderer)
    monkeypatch.setattr(Download, "find", lambda _: folder)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, local_dir, **__: write_twinbench(local_dir))


def _write_inputs(folder):
    write_video(folder / "clip.mp4", [room(size=_SIZE)] * 17, 8)
    (folder / "checklist.txt").write_text("Is the box open?")
    (folder / "method.py").write_text(_PYTHON_METHOD)
    write_statebench(folder / "statebench", [continuation("a")])
    write_twinbench(folder / "twinbench", pairs=["B01"])
    write_twin_clips(folder / "twin_clips", B01_A="red", B01_B="blue")
