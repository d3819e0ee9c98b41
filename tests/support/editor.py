"""Drives ComfyUI's editor in Chromium."""

import itertools
import json
import re

from playwright.sync_api import expect

from support.comfy import PACK
from worldstate.workflows.source.gallery import editor_file

PATIENCE_MS = 120_000
"""Long enough for a machine whose cores are all busy."""

# The editor mounts a node's elements when it next draws, so a test waits for them with `expect`.
expect.set_options(timeout=PATIENCE_MS)

NO_POPUPS = {"Comfy.TutorialCompleted": True, "Comfy.Workflow.ShowMissingModelsWarning": False}
NO_MINIMAP = {"Comfy.Minimap.Visible": False}
# The editor asks for a frame sixty times a second, even when nothing has changed.
FEWER_FRAMES = """
window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 100);
window.cancelAnimationFrame = (timer) => clearTimeout(timer);
"""
SET_WIDGETS = """(values) => {
  for (const widget of app.graph.nodes.flatMap((node) => node.widgets ?? []))
    if (widget.name in values) widget.value = values[widget.name];
}"""
# The editor opens a workflow of its own last of all, which would replace one that a test had loaded before then.
IS_READY = """() => window.app?.graph
  && LiteGraph.registered_node_types.WorldStateStory
  && app.extensionManager?.workflow.activeWorkflow
  && app.api.socket?.readyState === WebSocket.OPEN && app.api.clientId"""
WIRE_SCRIPTED_REASONER = """() => {
  const reasoner = LiteGraph.createNode("TestOpener");
  app.graph.add(reasoner);
  for (const node of app.graph.nodes)
    if (node.findInputSlot("reasoner") >= 0) reasoner.connect(0, node, "reasoner");
}"""
NODE_BOXES = """() => app.canvas.graph.nodes.map((node) => {
  const [left, top] = [node.pos[0], node.pos[1] - LiteGraph.NODE_TITLE_HEIGHT];
  const drawn = document.querySelector(`.lg-node[data-node-id="${node.id}"]`);
  if (drawn) return [left, top, left + drawn.offsetWidth, top + drawn.offsetHeight];
  return [left, top, left + node.size[0], node.pos[1] + node.size[1]];
})"""
RUN = """() => new Promise((resolve) => {
  for (const kind of ["execution_success", "execution_error"])
    app.api.addEventListener(kind, (event) => resolve({ kind, ...event.detail }), { once: true });
  app.queuePrompt(0).then(() => app.lastNodeErrors && resolve({ kind: "refused", ...app.lastNodeErrors }));
})"""


def open_editor(server, browser):
    """Returns a page that can reach only the test server. Errors in this pack's scripts go into its `errors`."""
    server.request("/settings", NO_POPUPS | NO_MINIMAP)
    page = browser.new_page(viewport={"width": 1900, "height": 1150}, reduced_motion="reduce")
    page.set_default_timeout(PATIENCE_MS)
    page.add_init_script(FEWER_FRAMES)
    page.errors = []

    def note_error(error):
        if "WorldState" in error.stack:
            page.errors.append(error.stack)

    page.on("pageerror", note_error)
    # With a function in place of the pattern, every request would wait until the test next calls Playwright.
    elsewhere = re.compile(f"^(?!.*{re.escape(server.address)})")
    page.route(elsewhere, lambda route: route.abort())
    page.goto(f"http://{server.address}")
    _wait_until_ready(page)
    return page


def reload_editor(page):
    """Loads the editor again, as a user does after the server has restarted."""
    page.reload()
    _wait_until_ready(page)


def _wait_until_ready(page):
    page.wait_for_function(IS_READY, polling=100)
    page.evaluate("app.canvas.maximumFps = 2")


def load(page, workflow, **widgets):
    """Opens a workflow, or the shipped one of that name, and sets every widget that has one of these names."""
    if isinstance(workflow, str):
        workflow = json.loads((PACK / "workflows" / editor_file(workflow)).read_text())
    page.evaluate("async (workflow) => { await app.loadGraphData(workflow) }", workflow)
    page.evaluate(SET_WIDGETS, widgets)


def queue(page):
    """Runs the open workflow to its end, and returns the id of the run."""
    ended = page.evaluate(RUN)
    assert ended["kind"] == "execution_success", ended
    return ended["prompt_id"]


def assert_no_node_covers_another(page):
    for a, b in itertools.combinations(page.evaluate(NODE_BOXES), 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], (a, b)
