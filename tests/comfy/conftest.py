import json
import uuid

import pytest

from support.comfy import find_comfyui, lending, serve
from support.editor import open_editor, recover
from support.tiny_vlms import save_qwen
from worldstate.workflows.source.graph import Graph

SET_SETTINGS = """async (settings) => {
  for (const [id, value] of Object.entries(settings)) await app.extensionManager.setting.set(id, value);
}"""


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Adds the editor's own account to a failure, since a wait that times out does not say why."""
    try:
        return (yield)
    except Exception:
        if page := item.funcargs.get("page"):
            item.add_report_section("call", "editor", recover(page))
        raise


@pytest.fixture(scope="session")
def comfyui(request):
    found = find_comfyui()
    if found is None and request.config.getoption("--update-workflows"):
        pytest.fail("The workflows cannot be written without a ComfyUI. Set COMFYUI_DIR to one.")
    if found is None:
        pytest.skip("no ComfyUI was found around the pack, at ~/comfy/ComfyUI or by COMFYUI_DIR")
    return found


@pytest.fixture(scope="session")
def server(comfyui, tmp_path_factory):
    base = tmp_path_factory.mktemp("comfyui")
    save_qwen(base / "models" / "vlm" / "tiny", "qwen3.5")
    with serve(comfyui, base) as running:
        yield running


@pytest.fixture(autouse=True)
def lent_reasoner(request):
    """Gives the server the real reasoner, if the test asks for `smollm`. Any other test that needs it there fails."""
    if "smollm" not in request.fixturenames:
        yield
        return
    with lending(request.getfixturevalue("smollm"), request.getfixturevalue("server")):
        yield


@pytest.fixture(scope="session")
def schemas(server):
    return server.request("/object_info")


@pytest.fixture
def graph(schemas):
    made = Graph(schemas)
    made.group("")
    return made


@pytest.fixture(scope="session")
def inside_server(server):
    """Runs one of the test pack's actions, and returns what core knows of the loaded VLMs."""

    def run(action, also=None):
        probe = {"class_type": "TestServer", "inputs": {"action": action, "nonce": uuid.uuid4().hex}}
        return json.loads(server.run({**(also or {}), "probe": probe}).text("probe"))

    return run


@pytest.fixture(scope="module")
def page(server, browser):
    """The editor. An error in this pack's scripts fails the module."""
    page = open_editor(server, browser)
    yield page
    page.close()
    assert page.errors == []


@pytest.fixture
def light_nodes_2(page):
    """Puts the editor in Nodes 2.0 and the light theme for one test."""
    page.evaluate(SET_SETTINGS, {"Comfy.VueNodes.Enabled": True, "Comfy.ColorPalette": "light"})
    yield
    page.evaluate(SET_SETTINGS, {"Comfy.VueNodes.Enabled": False, "Comfy.ColorPalette": "dark"})
