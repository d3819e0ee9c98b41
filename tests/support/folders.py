"""Tiny inputs and scripted models for the tests that run commands into result folders, and ways to look at those."""

from pathlib import Path

import numpy as np

from support.datasets import continuation, write_statebench, write_twin_clips, write_twinbench
from support.pictures import room, with_spot
from support.reasoner import ScriptedReasoner
from support.scripted import ScriptedEditor, ScriptedRenderer, ScriptedVLM
from support.worlds import CELLAR
from worldstate.backends.downloads import Download
from worldstate.backends.local import LocalModels
from worldstate.media.video import read_frames, write_video

ONE_ATTEMPT = "--edit-attempts 1 --render-attempts 1"
STORY = f"story script.txt --width 96 --height 64 --no-hold-colour {ONE_ATTEMPT}"
PLAY = f"play cellar.yaml --no-judge --no-hold-colour {ONE_ATTEMPT}"
CONTINUE = f"continue clip.mp4 {ONE_ATTEMPT}"


def set_up_workshop(folder, monkeypatch):
    """Makes `folder` the current one, writes inputs there, and scripts every model. Returns the renderer."""
    monkeypatch.chdir(folder)
    (folder / "script.txt").write_text("A heron waits.\nThe heron blinks.\nCUT: A barge drifts.")
    (folder / "cellar.yaml").write_text(CELLAR)
    write_video(folder / "clip.mp4", [room(size=(96, 64))] * 5, 8)
    write_statebench(folder / "cases", [continuation("a"), continuation("b")])
    write_twinbench(folder / "twins", pairs=["B01"])
    write_twin_clips(folder / "right", B01_A="red", B01_B="blue")
    write_twin_clips(folder / "swapped", B01_A="blue", B01_B="red")
    return script_models(monkeypatch)


def script_models(monkeypatch):
    """Puts scripted models in place of all the real ones, and returns the renderer."""

    def paint_end(request):
        return with_spot(request.last or request.first, (0, request.seed * 47 % 256, 200), radius=24)

    def new_vlm(*_, **__):
        return ScriptedVLM(*[{"events": [], "sightings": []}] * 9, belief=lambda pictures, question: 0.9)

    renderer = ScriptedRenderer(paint_end)
    renderer.canvas = renderer.canvas.but(width=96, height=64, length=5)
    monkeypatch.setattr(LocalModels, "vlm", new_vlm)
    monkeypatch.setattr(LocalModels, "editor", lambda *_, **__: ScriptedEditor())
    monkeypatch.setattr(LocalModels, "renderer", lambda *_, **__: renderer)
    monkeypatch.setattr(Download, "find", lambda _: Path())
    monkeypatch.setattr(LocalModels, "reasoner", lambda *_: ScriptedReasoner())
    return renderer


def contents(folder):
    """Returns the bytes of every file under a folder, hidden ones included, by its path within it."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def pictures_in(film):
    return np.array([np.asarray(frame) for frame in read_frames(film)], dtype=int)


def look_the_same(first, second):
    """Compares two results of `pictures_in`. The encoder does not always give the same bytes for the same frames."""
    return first.shape == second.shape and np.abs(first - second).mean(axis=(1, 2, 3)).max() < 2


def scratch_files(folder):
    """Returns the hidden files under a folder, apart from its marker and its lock."""
    return [path for path in folder.rglob(".*") if not path.name.startswith(".worldstate")]


def cut_in_half(path):
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2])
