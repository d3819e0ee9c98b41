"""Drives ComfyUI's editor in Chromium."""

import json

from playwright.sync_api import expect

from support.comfy import PACK

# The editor mounts a node's elements when it next draws, so a test waits for them with `expect`.
expect.set_options(timeout=60_000)

NO_POPUPS = {"Comfy.TutorialCompleted": True, "Comfy.Workflow.ShowMissingModelsWarning": False}
SET_WIDGETS = """(values) => {
  for (const widget of app.graph.nodes.flatMap((node) => node.widgets ?? []))
    if (widget.name in values) widget.value = values[widget.name];
}"""
WIRE_SCRIPTED_REASONER = """() => {
  const reasoner = LiteGraph.createNode("TestOpener");
  app.graph.add(reasoner);
  for (const node of app.graph.nodes)
    if (node.findInputSlot("reasoner") >= 0) reasoner.connect(0, node, "reasoner");
}"""
RUN = """() => new Promise((resolve) => {
  for (const kind of ["execution_success", "execution_error"])
    app.api.addEventListener(kind, (event) => resolve({ kind, ...event.detail }), { once: true });
  app.queuePrompt(0).then(() => app.lastNodeErrors && resolve({ kind: "refused", ...app.lastNodeErrors }));
})"""


def open_editor(server, browser):
    """Returns a page that can reach only the test server. Errors in this pack's scripts go into its `errors`."""
    server.request("/settings", NO_POPUPS)
    page = browser.new_page(viewport={"width": 1900, "height": 1150})
    page.errors = []

    def note_error(error):
        if "WorldState" in error.stack:
            page.errors.append(error.stack)

    page.on("pageerror", note_error)
    page.route(lambda url: server.address not in url, lambda route: route.abort())
    page.goto(f"http://{server.address}")
    page.wait_for_function("!!window.app?.graph && !!LiteGraph.registered_node_types.WorldStateStory", timeout=180_000)
    page.wait_for_function("document.querySelector('link[href*=\"views.css\"]')")
    page.evaluate("app.canvas.maximumFps = 2")
    return page


def load(page, workflow, **widgets):
    """Opens a workflow, or the template of that name, and sets every widget that has one of these names."""
    if isinstance(workflow, str):
        workflow = json.loads((PACK / "workflows" / f"{workflow}.json").read_text())
    page.evaluate("async (workflow) => { await app.loadGraphData(workflow) }", workflow)
    page.evaluate(SET_WIDGETS, widgets)


def queue(page):
    """Runs the open workflow to its end, and returns the id of the run."""
    ended = page.evaluate(RUN)
    assert ended["kind"] == "execution_success", ended
    return ended["prompt_id"]
