"""Drives ComfyUI's editor in Chromium."""

import itertools
import json
import re
import warnings

from playwright.sync_api import Error as PlaywrightError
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
# Until its spinner goes, the editor is still opening workflows, which would replace one that a test had loaded.
IS_READY = """() => window.app?.graph
  && LiteGraph.registered_node_types.WorldStateStory
  && app.extensionManager?.workflow.activeWorkflow && !app.extensionManager.spinner
  && app.api.socket?.readyState === WebSocket.OPEN && app.api.clientId"""
# The editor goes on without a script that failed to load, and one error in drawing stops its canvas for good.
# It then still runs workflows, but never shows a result.
FAULTS = """async () => {
  const scripts = async () => {
    const paths = (await app.api.getExtensions()).filter((path) => path.includes("WorldState"));
    await Promise.all(paths.map((path) => import(path)));
  };
  const drawing = async () => {
    const { frame } = app.canvas;
    while (app.canvas.frame < frame + 2) await new Promise(requestAnimationFrame);
  };
  const late = new Promise((_, reject) => setTimeout(reject, 20000, "nothing for 20 s"));
  late.catch(() => {});
  const checks = Object.entries({ "This pack's scripts": scripts, "The canvas's drawing": drawing });
  const faults = checks.map(([name, check]) => Promise.race([check(), late]).catch((error) => `${name}: ${error}`));
  return (await Promise.all(faults)).filter(Boolean);
}"""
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
# `page.evaluate` has no timeout, so this gives up by itself once the server has had nothing to run for 30 s.
RUN = """async () => {
  let ended;
  const ending = new Promise((resolve) => { ended = resolve });
  const kinds = ["execution_success", "execution_error", "execution_interrupted"];
  const listener = (event) => ended({ kind: event.type, ...event.detail });
  for (const kind of kinds) app.api.addEventListener(kind, listener);
  app.queuePrompt(0).then(
    () => app.lastNodeErrors && ended({ kind: "refused", ...app.lastNodeErrors }),
    (error) => ended({ kind: "not queued", error: String(error) }),
  );

  let busyAt = performance.now();
  const watch = setInterval(async () => {
    if (performance.now() - busyAt > 30000) {
      const { processingQueue, api } = app;
      const why = "The server is idle or does not answer, and the page has not heard a run end.";
      ended({ kind: "stalled", why, processingQueue, socketState: api.socket?.readyState });
    }
    const { exec_info } = await (await app.api.fetchApi("/prompt")).json();
    if (exec_info.queue_remaining > 0) busyAt = performance.now();
  }, 3000);
  const outcome = await ending;
  clearInterval(watch);
  for (const kind of kinds) app.api.removeEventListener(kind, listener);
  return outcome;
}"""
_REPORTED_LINES = 20


def open_editor(server, browser):
    """Returns a page that can reach only the test server. Errors in this pack's scripts go into its `errors`."""
    server.request("/settings", NO_POPUPS | NO_MINIMAP)
    page = browser.new_page(viewport={"width": 1900, "height": 1150}, reduced_motion="reduce")
    page.set_default_timeout(PATIENCE_MS)
    page.add_init_script(FEWER_FRAMES)
    page.errors = []
    page.log = []

    def note_message(message):
        if message.type == "error" or message.text.startswith("WorldState"):
            page.log.append(f"{message.text} ({message.location['url']})")

    def note_error(error):
        page.log.append(error.stack)
        if "WorldState" in error.stack:
            page.errors.append(error.stack)

    page.on("pageerror", note_error)
    # Playwright takes a moment to start catching file choosers, so it would miss one that a key opens at once.
    page.on("filechooser", lambda chooser: None)
    page.on("console", note_message)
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


def recover(page):
    """Returns what the page says of a failure. If it is broken, it is loaded again so that later tests can pass."""
    try:
        faults = page.evaluate(FAULTS)
        report = _report(page, faults)
        if faults:
            reload_editor(page)
    except (PlaywrightError, AssertionError) as error:
        return _report(page, [str(error)])
    return report


def _wait_until_ready(page):
    """Waits for the editor to start. One that starts broken is reported, and gets a second try."""
    if faults := _faults_once_started(page):
        warnings.warn(f"The editor started broken, and is loaded again.\n{_report(page, faults)}", stacklevel=1)
        page.reload()
        faults = _faults_once_started(page)
        assert not faults, _report(page, faults)
    page.evaluate("app.canvas.maximumFps = 2")


def _faults_once_started(page):
    try:
        page.wait_for_function(IS_READY, polling=100)
    except PlaywrightError as error:
        return [f"The editor did not start: {error}"]
    return page.evaluate(FAULTS)


def _report(page, faults):
    return "\n".join([*faults, "The page's latest errors:", *page.log[-_REPORTED_LINES:]])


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
