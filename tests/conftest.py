"""Fixtures and options for the whole suite: a cache, the command line, models, real footage and a browser."""

import gzip
import json
import shutil
from enum import IntEnum, auto
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from support.reasoner import ScriptedReasoner
from worldstate.backends.vlm.local_reasoner import TransformersReasoner
from worldstate.backends.vlm.local_vlm import TransformersVLM
from worldstate.cli import app
from worldstate.pipeline.cache import Cache

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")

FOOTAGE = Path("/usr/share/doc/opencv-doc/opencv4/html")
SLOW_FIXTURES = {"smolvlm", "smollm", "features", "comfyui", "browser", "cup"}
"""A test that uses one of these needs a model, a server or a system package, so `make test-quick` leaves it out."""
SINGLE_FIXTURES = {"server", "smollm"}
"""These cost too much to have twice, so one worker runs all the tests that use them."""
CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
NO_TRAFFIC = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")
NO_GPU = ("--disable-gpu", "--disable-software-rasterizer")
"""Without these, Chromium emulates a GPU, which is slower than drawing without one."""


class Round(IntEnum):
    """The order of the tests. The real reasoner can use every core and most of the memory, so it comes last."""

    WITHOUT_REASONER = auto()
    REASONER_AND_SERVER = auto()
    REASONER_ALONE = auto()


def round_of(item):
    if "smollm" not in item.fixturenames:
        return Round.WITHOUT_REASONER
    if "server" in item.fixturenames:
        return Round.REASONER_AND_SERVER
    return Round.REASONER_ALONE


def pytest_addoption(parser):
    parser.addoption("--update-workflows", action="store_true", help="write the workflows from their source")


@pytest.hookimpl(tryfirst=True)  # xdist reads the groups in a hook of its own.
def pytest_collection_modifyitems(items):
    for item in items:
        if not SLOW_FIXTURES.isdisjoint(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if not SINGLE_FIXTURES.isdisjoint(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group("single"))
    items.sort(key=round_of)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """Stops the server after its last test, since the reasoner's remaining tests need the gigabytes that it holds."""
    server = item.funcargs.get("server")
    yield
    if server and nextitem and round_of(nextitem) == Round.REASONER_ALONE:
        server.kill()


@pytest.fixture
def cache(tmp_path):
    """An empty cache. It is the one that the `cli` fixture uses too."""
    return Cache(tmp_path / "cache")


@pytest.fixture
def cli(tmp_path):
    """Runs a command in this process. With --json, the result has the parsed document as `.json`."""

    def run(*arguments, input=None):
        words = [str(argument) for argument in arguments]
        environment = {
            "WORLDSTATE_CACHE": str(tmp_path / "cache"),
            "WORLDSTATE_PROFILES": str(tmp_path / "profiles.toml"),
        }
        result = CliRunner().invoke(app, words, env=environment, input=input, catch_exceptions=False)
        result.json = None
        if "--json" in words and result.stdout:
            result.json = json.loads(result.stdout)
        return result

    return run


@pytest.fixture(scope="session")
def smolvlm():
    """The real VLM of the draft preset."""
    return TransformersVLM("smolvlm2-500m")


@pytest.fixture(scope="session")
def smollm():
    """The real reasoner of the draft preset. Reading its examples takes minutes on a CPU, so tests share this one."""
    return TransformersReasoner.open("smollm2-1.7b")


@pytest.fixture(autouse=True)
def scripted_reasoner(request, monkeypatch):
    """Stands in for whichever local reasoner is chosen, unless the test asks for `smollm`. Tests fill in its script."""
    if "smollm" in request.fixturenames:
        shared = request.getfixturevalue("smollm")
        monkeypatch.setattr(TransformersReasoner, "open", lambda *_, **__: shared)
        return None
    reasoner = ScriptedReasoner()
    monkeypatch.setattr("worldstate.backends.local.LocalModels.reasoner", lambda *_: reasoner)
    monkeypatch.setattr("worldstate.backends.local._default_reasoner", lambda: reasoner)
    return reasoner


@pytest.fixture(scope="session")
def cup(tmp_path_factory):
    """Real footage of a hand moving a black flask, from OpenCV's documentation."""
    compressed = FOOTAGE / "cup.mp4.gz"
    if not compressed.is_file():
        pytest.skip("real footage is missing: install Debian's or Ubuntu's opencv-doc package")
    path = tmp_path_factory.mktemp("footage") / "cup.mp4"
    path.write_bytes(gzip.decompress(compressed.read_bytes()))
    return path


@pytest.fixture(scope="session")
def browser():
    """The system's Chromium, driven by Playwright, with its own background traffic turned off."""
    from playwright.sync_api import sync_playwright

    installed = [name for name in CHROMIUM_NAMES if shutil.which(name)]
    if not installed:
        pytest.skip("no Chromium was found on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which(installed[0]), args=[*NO_TRAFFIC, *NO_GPU])
