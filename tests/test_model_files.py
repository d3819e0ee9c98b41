"""A model whose files were cut short is not taken for a whole one, and one that needs ComfyUI says so."""

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save

from worldstate.backends.catalogue import File, catalogue
from worldstate.backends.doctor import downloads_for
from worldstate.backends.downloads import Download, require_complete_folder
from worldstate.backends.protocols import SILENT
from worldstate.errors import InputError
from worldstate.pipeline.model_selection import ModelSelection

WEIGHTS = save({"weight": np.ones(64, np.float32)})


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"


@pytest.fixture
def fetched(hub, monkeypatch):
    requested = []
    monkeypatch.setattr(Download, "fetch", lambda self, monitor: requested.append(self.name))
    return requested


@pytest.mark.parametrize("length", [0, 20, len(WEIGHTS) - 1])
def test_a_comfyui_file_that_is_cut_short_is_downloaded_again(cli, fetched, tmp_path, length):
    model = "wan2.1-vace-1.3b"
    for file in catalogue().model(model).files:
        path = tmp_path / "models" / file.folder / file.name
        path.parent.mkdir(parents=True)
        path.write_bytes(WEIGHTS)
    download = ("models", "download", model, "--comfyui", tmp_path, "--yes", "--json")
    assert cli(*download).json == {"downloaded": []}
    path.write_bytes(WEIGHTS[:length])
    assert cli(*download).json == {"downloaded": [path.name]}


def test_a_large_file_that_is_cut_short_is_not_just_called_absent(cli, fetched, tmp_path):
    file = catalogue().model("flux2-klein-4b").files[0]
    path = tmp_path / "models" / file.folder / file.name
    path.parent.mkdir(parents=True)
    path.write_bytes(WEIGHTS[:-1])
    result = cli("models", "download", "flux2-klein-4b", "--comfyui", tmp_path, "--json")
    assert f"{file.name} (cut short or damaged)" in result.json["error"]


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
def test_a_repository_with_a_file_cut_short_is_named(cli, hub, name):
    (download,) = downloads_for(["smollm2-1.7b"])
    repository = hub / f"models--{download.name.replace('/', '--')}"
    snapshot = repository / "snapshots" / ("a" * 40)
    snapshot.mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(snapshot.name)
    files = {"config.json": b"{}", "tokenizer.json": b"{}", "model.safetensors": WEIGHTS, "._model.safetensors": b"x"}
    for file_name, content in files.items():
        (snapshot / file_name).write_bytes(content)
    assert download.find() == snapshot

    (snapshot / name).write_bytes(files[name][:-1])
    assert download.find() is None and name in download.describe()
    report = cli("doctor", "--json").json
    (finding,) = [finding for finding in report["findings"] if finding["name"] == download.name]
    assert not report["ready"] and f"cut short or damaged: {name}" in finding["detail"]


def test_a_folder_of_the_users_names_its_damaged_weights(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors").write_bytes(WEIGHTS[:-1])
    with pytest.raises(InputError, match=r"model\.safetensors: this file is cut short"):
        require_complete_folder(tmp_path)


@pytest.mark.slow
def test_a_damaged_file_in_the_hubs_cache_is_replaced(hub):
    url = "https://huggingface.co/HuggingFaceTB/SmolVLM2-500M-Video-Instruct/resolve/main/config.json"
    download = Download(File(role="", folder="", url=url, gb=0))
    path = download.fetch(SILENT)
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    assert download.fetch(SILENT).read_bytes() == whole


def test_an_editor_that_runs_only_in_comfyui_is_refused_before_any_download(cli, fetched, tmp_path, monkeypatch):
    native = catalogue().model("flux2-klein-4b").but(repository=None)
    extended = catalogue().but(models={**catalogue().models, "native": native})
    for module in ("pipeline.model_selection", "backends.doctor", "backends.local"):
        monkeypatch.setattr(f"worldstate.{module}.catalogue", lambda: extended)
    (tmp_path / "script.txt").write_text("A cat sleeps.")
    result = cli("story", tmp_path / "script.txt", "--editor", "native", "--out", tmp_path / "out", "--json")
    assert (result.exit_code, fetched) == (2, []) and "native runs only in ComfyUI" in result.json["error"]
    with pytest.raises(InputError, match="runs only in ComfyUI"):
        ModelSelection(renderer=f"minimax-h3={tmp_path}").downloads(["renderer"])
