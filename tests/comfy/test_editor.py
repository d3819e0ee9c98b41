"""The pack in ComfyUI's own editor, in Chromium."""

import json

import av
import pytest

from support.comfy import PACK, serve
from support.pictures import GREEN, RED, flat, mean_colour, nearest
from support.scripted import shut_box
from worldstate.media.images import read_image

TEMPLATES = sorted(path.stem for path in (PACK / "workflows").glob("*.json"))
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


@pytest.fixture(scope="module")
def page(server, browser):
    """The editor, able to reach only the test server. An error in this pack's scripts fails the module."""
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
    yield page
    assert page.errors == []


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


def test_every_template_loads_as_its_api_form_with_a_thumbnail(page, server):
    for name in TEMPLATES:
        load(page, name)
        made = page.evaluate("async () => (await app.graphToPrompt()).output")
        for key, node in json.loads((PACK / "workflows" / "api" / f"{name}.json").read_text()).items():
            assert made[key]["class_type"] == node["class_type"], name
            assert {given: made[key]["inputs"].get(given) for given in node["inputs"]} == node["inputs"], name
        assert page.request.get(f"http://{server.address}/api/workflow_templates/ComfyUI-WorldState/{name}.jpg").ok
    assert page.request.get(f"http://{server.address}/extensions/ComfyUI-WorldState/docs/WorldStateStory.md").ok


@pytest.mark.parametrize("name", [name for name in TEMPLATES if name.endswith("draft") and "turn" not in name])
def test_a_draft_template_runs_to_its_end(page, name):
    load(page, name, length=9, judge_frames=2, folder=f"editor/{name}", model="vlm/tiny")
    page.evaluate(WIRE_SCRIPTED_REASONER)
    queue(page)
    assert page.locator(".worldstate").count() > 0


def test_a_state_a_transition_and_a_verdict_are_drawn_and_videos_carry_the_workflow(page, server):
    load(page, "stateagent_draft", length=9, folder="stamped", filename_prefix="stamped")
    queue(page)
    ball = page.locator(".worldstate > .graph .edge .card.hidden").first
    assert "red ball" in ball.text_content() and ball.locator("img").evaluate("image => image.naturalWidth") > 0
    assert page.locator(".worldstate .sides .card.changed.visible", has_text="red ball").count() == 1
    assert page.locator(".worldstate .answer.unscored").count() > 2
    for path in (server.output / "stamped_00001" / "continuation.mp4", next(server.output.glob("stamped*.mp4"))):
        with av.open(path) as video:
            assert "WorldStateContinue" in {node["type"] for node in json.loads(video.metadata["workflow"])["nodes"]}
            assert video.streams.video[0].frames == 9


def test_a_button_on_the_ledger_plays_the_next_turn(page):
    load(page, "harness_turn_draft", length=9, judge_frames=2, name="editor/game", model="vlm/tiny")
    page.evaluate(WIRE_SCRIPTED_REASONER)
    queue(page)
    ledger = page.locator(".worldstate .ledger", has_text="Turn 1")
    assert "open_crate" not in ledger.locator("button").all_text_contents()
    ledger.locator("button", has_text="wait").dispatch_event("click")
    page.locator(".worldstate .ledger", has_text="Turn 2").wait_for(state="attached", timeout=120_000)


def test_an_exported_state_opens_on_a_second_empty_comfyui(page, server, graph, cache, comfyui, tmp_path):
    shut_box(cache, flat(RED), {"apple": flat(GREEN)}).save(server.input / "mine.json", cache)
    loaded = graph.add("WorldStateLoadState", folder="input", name="mine.json")
    corrected = graph.add("WorldStateCorrectState", state=loaded[0], corrections="apple.name = <img src=x onerror=f()>")
    graph.add("WorldStateExportState", state=corrected[0])
    load(page, graph.editor())
    queue(page)
    assert page.locator(".worldstate b", has_text="<img src=x").count() == 1 and not page.locator("img[src=x]").count()
    page.locator(".worldstate button", has_text="Add to this workflow").dispatch_event("click")
    shared = page.evaluate("async () => (await app.graphToPrompt()).output")
    (embedded,) = (node for node in shared.values() if node["class_type"] == "WorldStateEmbeddedState")
    prompt = {
        "1": embedded,
        "2": {"class_type": "WorldStateCorrectState", "inputs": {"state": ["1", 0], "corrections": "apple.count = 3"}},
        "3": {"class_type": "WorldStateViewState", "inputs": {"state": ["2", 0]}},
        "4": {"class_type": "SaveImage", "inputs": {"images": ["3", 1], "filename_prefix": "seen"}},
    }
    with serve(comfyui, tmp_path / "second") as second:
        assert "onerror=f()> (object); count 3" in second.run(prompt).text(3)
    assert [nearest(mean_colour(read_image(path))) for path in sorted(second.output.glob("seen*"))] == ["red", "green"]
