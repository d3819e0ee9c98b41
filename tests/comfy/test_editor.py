"""The pack in ComfyUI's own editor, in Chromium."""

import json

import av
import pytest
from playwright.sync_api import expect

from support.comfy import PACK, serve
from support.editor import WIRE_SCRIPTED_REASONER, assert_no_node_covers_another, load, queue
from support.pictures import GREEN, RED, flat, mean_colour, nearest
from support.scripted import shut_box
from worldstate.media.images import read_image
from worldstate.workflows.source.gallery import GALLERY

WORKFLOWS = sorted(path.stem for path in (PACK / "workflows" / "api").glob("*.json"))
RUN_ELSEWHERE = {"harness_turn_draft", "shots_draft", "evaluate_twins_draft"}
LAPTOP_WINDOW = {"width": 1600, "height": 950}
LEAST_READABLE_ZOOM = 0.8
OPEN_TEMPLATE = """async (title) => {
  const response = await fetch(`/api/workflow_templates/ComfyUI-WorldState/${title}.json`);
  await app.loadGraphData(await response.json(), true, true, title, { openSource: "template" });
  return app.graph.nodes.length;
}"""


def test_every_workflow_loads_as_its_api_form(page, server):
    for name in WORKFLOWS:
        load(page, name)
        made = page.evaluate("async () => (await app.graphToPrompt()).output")
        for key, node in json.loads((PACK / "workflows" / "api" / f"{name}.json").read_text()).items():
            assert made[key]["class_type"] == node["class_type"], name
            assert {given: made[key]["inputs"].get(given) for given in node["inputs"]} == node["inputs"], name
    assert page.request.get(f"http://{server.address}/extensions/ComfyUI-WorldState/docs/WorldStateStory.md").ok


@pytest.fixture
def laptop(page):
    """Gives the editor a laptop's window for one test."""
    usual_size = page.viewport_size
    page.set_viewport_size(LAPTOP_WINDOW)
    yield
    page.set_viewport_size(usual_size)


def test_the_browser_shows_each_template_and_each_opens_readable(page, laptop, light_nodes_2):
    page.get_by_role("button", name="Templates").first.click()
    page.get_by_role("dialog").get_by_text("ComfyUI-WorldState").first.click()
    for template in GALLERY.values():
        card = page.get_by_test_id(f"template-workflow-{template.title}")
        card.evaluate("card => card.scrollIntoView()")  # Its thumbnail is fetched only then.
        expect(card.locator("img").first).to_have_js_property("naturalWidth", 400)
    page.get_by_test_id("template-workflow-01 Start here").click()
    expect(page.locator(".lg-node", has_text="Continue a clip (draft preset)")).to_be_visible()

    for template in GALLERY.values():
        node_count = page.evaluate(OPEN_TEMPLATE, template.title)
        expect(page.locator(".lg-node")).to_have_count(node_count)
        assert page.evaluate("app.canvas.ds.scale") >= LEAST_READABLE_ZOOM, template.title
        assert_no_node_covers_another(page)


@pytest.mark.parametrize("name", [name for name in WORKFLOWS if name.endswith("draft") and name not in RUN_ELSEWHERE])
def test_a_draft_template_runs_to_its_end(page, name):
    load(page, name, length=9, width=256, frames=2, judge_frames=2, folder=f"editor/{name}", model="vlm/tiny")
    page.evaluate(WIRE_SCRIPTED_REASONER)
    queue(page)
    expect(page.locator(".worldstate").first).to_be_attached()


def test_a_state_a_transition_and_a_verdict_are_drawn_and_videos_carry_the_workflow(page, server, smollm):
    load(page, "stateagent_draft", length=9, folder="stamped", filename_prefix="stamped")
    queue(page)
    ball = page.locator(".worldstate .result > .graph .edge .card.hidden").first
    assert "red ball" in ball.text_content() and ball.locator("img").evaluate("image => image.naturalWidth") > 0
    expect(page.locator(".worldstate .sides .card.changed.visible", has_text="red ball")).to_have_count(1)
    expect(page.locator(".worldstate .answer.unscored").nth(2)).to_be_attached()
    for path in (server.output / "stamped_00001" / "continuation.mp4", next(server.output.glob("stamped*.mp4"))):
        with av.open(path) as video:
            assert "WorldStateContinue" in {node["type"] for node in json.loads(video.metadata["workflow"])["nodes"]}
            assert video.streams.video[0].frames == 9


def test_an_exported_state_opens_on_a_second_empty_comfyui(page, server, graph, cache, comfyui, tmp_path):
    shut_box(cache, flat(RED), {"apple": flat(GREEN)}).save(server.input / "mine.json", cache)
    loaded = graph.add("WorldStateLoadState", folder="input", name="mine.json")
    corrected = graph.add("WorldStateCorrectState", state=loaded[0], corrections="apple.name = <img src=x onerror=f()>")
    graph.add("WorldStateExportState", state=corrected[0])
    load(page, graph.editor())
    queue(page)
    expect(page.locator(".worldstate b", has_text="<img src=x")).to_have_count(1)
    assert not page.locator("img[src=x]").count()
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
