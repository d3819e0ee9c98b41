"""What nodes show of their results and refusals, worked by mouse and keyboard in both of the editor's node styles."""

import json
import re
import urllib.error
import urllib.request
from itertools import cycle

import pytest
from playwright.sync_api import expect

from support.editor import RUN, assert_no_node_covers_another, load, queue, reload_editor
from support.pictures import GREEN, RED, flat
from support.scripted import shut_box

DEFAULT_STYLE = {"Comfy.VueNodes.Enabled": False, "Comfy.ColorPalette": "dark"}
NEW_STYLE = {"Comfy.VueNodes.Enabled": True, "Comfy.ColorPalette": "light"}
SET_SETTINGS = """async (settings) => {
  for (const [id, value] of Object.entries(settings)) await app.extensionManager.setting.set(id, value);
}"""
ENTER_NEW_SUBGRAPH = """(ids) => {
  const { subgraph } = app.graph.convertToSubgraph(new Set(ids.map((id) => app.graph.getNodeById(id))));
  app.canvas.setGraph(subgraph);
}"""
HISTORY_IS_CURRENT = """() => {
  const tracker = app.extensionManager.workflow.activeWorkflow.changeTracker;
  return tracker.constructor.graphEqual(tracker.activeState, JSON.parse(JSON.stringify(app.rootGraph.serialize())));
}"""
# A growth takes two frames and a moment to reach the undo history, and would take any typing with it.
LET_GROWTH_END = "async () => { for (let frame = 0; frame < 5; frame++) await new Promise(requestAnimationFrame) }"
CLICK_ALL_THE_TIME = "setInterval(() => window.dispatchEvent(new MouseEvent('mouseup')), 20)"
OFFER_CORRECTIONS_OUTSIDE = """() => {
  const [node] = app.canvas.graph.nodes;
  const input = node.inputs.find(({ name }) => name === "corrections");
  if (input.link == null) app.canvas.graph.addInput("lines", "STRING").connect(input, node);
}"""
# The editor fits the view to a graph that it has just opened, a frame or two later.
LOOK_AT_NODES = """async () => {
  for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  app.canvas.ds.scale = 1;
  app.canvas.ds.offset = [150, 60];
  app.canvas.setDirty(true, true);
}"""
OPEN_TAB = "app.extensionManager.workflow.activeWorkflow.filename"
WATCH_FOR_END = """() => {
  window.runEnded = new Promise((end) => app.api.addEventListener("execution_success", () => end(), { once: true }));
}"""
EMPTY_CANVAS = (1700, 700)
# Two quick clicks on one spot would be a double click, which opens the node search.
CLICK_SPOTS = cycle([EMPTY_CANVAS, (1700, 780)])
HAS_PROGRESS_TEXT = "app.graph.nodes.some((node) => node.widgets?.some(({ name }) => name === '$$node-text-preview'))"
SELECTED_TEXT = "(box) => box.value.slice(box.selectionStart, box.selectionEnd)"
PYTHON_REPR = re.compile(r"\b(True|False|None)\b|[(\[{]'|',\)|\(\)|<\w+ object")


@pytest.fixture
def new_style(page):
    """Turns on Nodes 2.0 and the light theme."""
    page.evaluate(SET_SETTINGS, NEW_STYLE)
    yield
    page.evaluate(SET_SETTINGS, DEFAULT_STYLE)


def add_saved_state(graph, server, cache):
    state = shut_box(cache, flat(RED), {"apple": flat(GREEN)})
    state.but(ledger={"lamp.lit": True, "bag": ("old_book",)}).save(server.input / "results.json", cache)
    return graph.add("WorldStateLoadState", folder="input", name="results.json")


def show(page, graph):
    """Opens a graph at full size, clear of the editor's toolbars."""
    load(page, graph.editor())
    look_at_nodes(page)


def look_at_nodes(page):
    page.evaluate(LOOK_AT_NODES)


def results(page):
    return page.locator(".worldstate:visible")


def switch_to(page, name):
    page.locator(".workflow-tabs").get_by_text(name, exact=True).click()
    page.mouse.move(*EMPTY_CANVAS)
    page.wait_for_function(f"(name) => {OPEN_TAB} === name", arg=name, polling=50)
    look_at_nodes(page)


def press_on_canvas(page, keys):
    """Presses keys outside any text box, once the nodes' growth has gone into the undo history."""
    page.wait_for_function(HISTORY_IS_CURRENT, polling=50)
    page.mouse.click(*next(CLICK_SPOTS))
    page.keyboard.press(keys)


def text_box(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def queue_refused(page):
    """Runs the open workflow, and returns the type of the node that stopped it."""
    ended = page.evaluate(RUN)
    assert ended["kind"] == "execution_error", ended
    return ended["node_type"]


def correct_apple(page, result, **fields):
    result.locator(".card", has_text="apple").click()
    form = page.get_by_role("dialog", name="Correct apple")
    for label, value in fields.items():
        control = form.get_by_label(label, exact=True)
        if label in ("Place", "Visibility"):
            control.select_option(label=value)
        else:
            control.fill(value)
    form.get_by_label("Name").press("Enter")
    expect(form).to_have_count(0)


def test_a_state_is_corrected_by_a_click_and_its_result_outlasts_undo_tabs_and_a_reload(page, server, graph, cache):
    loaded = add_saved_state(graph, server, cache)
    graph.add("WorldStateViewState", state=loaded[0])
    saver = graph.add("WorldStateSaveState", state=loaded[0], name="results/state")
    show(page, graph)
    page.evaluate("(id) => { app.graph.getNodeById(id).widgets[0].value = 'results/renamed' }", str(saver.id))
    queue(page)
    expect(results(page)).to_have_count(2)
    # Results are in the page in the order in which their nodes ran, and ComfyUI runs output nodes in any order.
    expect(results(page).filter(has_text="lamp.lit = yesbag = old book")).to_have_count(1)
    assert not PYTHON_REPR.search(" ".join(results(page).all_text_contents()))
    assert_no_node_covers_another(page)

    # The nodes' growth is no step of its own, so one undo reaches the edit before the run, and it can be redone.
    # That holds even if a click comes while they grow again.
    page.evaluate(LET_GROWTH_END)
    clicking = page.evaluate(CLICK_ALL_THE_TIME)
    press_on_canvas(page, "Control+z")
    expect(page.locator(".worldstate.out-of-date")).to_contain_text("Saved as results/renamed")
    page.evaluate(LET_GROWTH_END)
    page.evaluate("(timer) => clearInterval(timer)", clicking)
    assert_no_node_covers_another(page)
    press_on_canvas(page, "Control+y")
    expect(page.locator(".worldstate:not(.out-of-date)")).to_have_count(2)

    # The correction gets a node of its own, which every taker of the state is wired to.
    correct_apple(page, results(page), Count="3", Place="on", Visibility="visible")
    corrections = text_box(page, "corrections")
    expect(corrections).to_have_value("apple.count = 3\napple on box\napple.visibility = visible")
    expect(page.locator(".worldstate.out-of-date")).to_have_count(2)
    assert_no_node_covers_another(page)
    prompt = page.evaluate("async () => (await app.graphToPrompt()).output")
    assert prompt[prompt[str(saver.id)]["inputs"]["state"][0]]["class_type"] == "WorldStateCorrectState"

    press_on_canvas(page, "Control+z")
    expect(corrections).to_have_count(0)
    expect(page.locator(".worldstate:not(.out-of-date)")).to_have_count(2)
    press_on_canvas(page, "Control+y")
    expect(corrections).to_have_count(1)
    queue(page)
    three_apples = page.locator(".worldstate:not(.out-of-date) .card.visible", has_text="apple \u00d73")
    expect(three_apples).to_have_count(2)
    assert_no_node_covers_another(page)

    # The same nodes in another tab have results of their own.
    own_tab = page.evaluate(OPEN_TAB)
    show(page, graph)
    other_tab = page.evaluate(OPEN_TAB)
    expect(results(page)).to_have_count(0)
    other = page.evaluate("() => app.graphToPrompt()")
    switch_to(page, own_tab)
    expect(three_apples).to_have_count(2)

    def run_other_tab(client_id, name):
        other["output"][str(saver.id)]["inputs"]["name"] = name
        extra_data = {"extra_pnginfo": {"workflow": other["workflow"]}}
        server.request("/prompt", {"prompt": other["output"], "client_id": client_id, "extra_data": extra_data})

    # A run's results go to its own tab, whichever is open.
    page.evaluate(WATCH_FOR_END)
    run_other_tab(page.evaluate("app.api.clientId"), "results/behind")
    page.evaluate("() => window.runEnded")
    expect(three_apples).to_have_count(2)
    switch_to(page, other_tab)
    expect(results(page).filter(has_text="Saved as results/behind")).to_have_count(1)
    switch_to(page, own_tab)

    # The server forgets its runs, as on a restart, and then has one that the page does not hear of.
    server.request("/history", {"clear": True})
    run_other_tab("away", "results/unseen")
    reload_editor(page)
    expect(three_apples).to_have_count(2)
    switch_to(page, other_tab)
    expect(results(page).filter(has_text="Saved as results/unseen")).to_have_count(1)
    switch_to(page, own_tab)

    corrections.fill("")
    page.mouse.click(*next(CLICK_SPOTS))
    expect(three_apples).to_have_count(0)
    queue(page)
    expect(page.locator(".worldstate:not(.out-of-date) .card.hidden", has_text="apple")).to_have_count(2)
    expect(results(page).filter(has_text="\u00d73")).to_have_count(0)


def test_corrections_and_their_typos_work_in_a_subgraph_of_the_new_style(page, server, graph, cache, new_style):
    loaded = add_saved_state(graph, server, cache)
    viewer = graph.add("WorldStateViewState", state=loaded[0])
    saver = graph.add("WorldStateSaveState", state=loaded[0], name="results/state")
    show(page, graph)
    page.evaluate(ENTER_NEW_SUBGRAPH, [viewer.id, saver.id])
    queue(page)
    look_at_nodes(page)
    expect(results(page)).to_have_count(2)

    results(page).get_by_role("button", name="Add a thing").press("Enter")
    page.keyboard.type("key")
    page.keyboard.press("Tab")
    page.keyboard.type("small, brass\n")
    corrections = text_box(page, "corrections")
    expect(corrections).to_have_value("add key: small, brass")
    corrections.click()
    page.keyboard.press("Control+End")
    page.keyboard.type("\nkey insde box\napple.count = 2")
    assert queue_refused(page) == "WorldStateCorrectState"

    refusal = results(page).get_by_role("alert")
    expect(refusal).to_contain_text("Did you mean 'inside'?")
    page.evaluate(LET_GROWTH_END)
    refusal.get_by_role("button", name="Line 2").click()
    page.keyboard.type("key inside box")
    expect(corrections).to_have_value("add key: small, brass\nkey inside box\napple.count = 2")
    queue(page)
    expect(refusal).to_have_count(0)
    expect(page.locator(".worldstate:not(.out-of-date) .edge .card", has_text="key")).to_have_count(2)
    assert_no_node_covers_another(page)

    press_on_canvas(page, "Control+z")
    expect(corrections).to_have_value(re.compile("key insde box"))
    expect(page.locator(".worldstate.out-of-date:visible")).to_have_count(3)


def test_an_input_that_a_subgraph_offers_outside_is_set_there(page, server, graph, cache):
    loaded = add_saved_state(graph, server, cache)
    corrector = graph.add("WorldStateCorrectState", state=loaded[0], corrections="apple.count = 2")
    graph.add("WorldStateSaveState", state=corrector[0], name="results/state")
    show(page, graph)
    page.evaluate(ENTER_NEW_SUBGRAPH, [corrector.id])
    page.evaluate(OFFER_CORRECTIONS_OUTSIDE)
    queue(page)
    look_at_nodes(page)
    correct_apple(page, results(page), Condition="bruised")
    expect(page.locator(".worldstate.out-of-date:visible")).to_have_count(1)
    queue(page)
    expect(results(page).locator(".card", has_text="apple \u00d72")).to_contain_text("bruised")


def test_a_typo_in_any_text_is_shown_at_its_line(page, graph):
    drafts = graph.add("WorldStateDraftModels")
    reasoner = graph.add("TestOpener")
    vlm = graph.add("WorldStateLoadVLM", model="vlm/tiny")
    clip = graph.add("WorldStateSampleClip")
    graph.group("Story")
    story = graph.add("WorldStateStory", editor=drafts[0], reasoner=reasoner[0], folder="results/typos")
    sheet = graph.add("PreviewImage", images=story[1])
    graph.group("Others")
    judge = graph.add("WorldStateJudge", vlm=vlm[0], video=clip[0], reasoner=reasoner[0])
    world = graph.add("WorldStateTypeWorld")
    checker = graph.add("WorldStateCheckWorld", world=world[0])
    show(page, graph)

    typos = [
        (sheet, "directions", "1: seed = 7\n\n99: seed = 7", "99: seed = 7"),
        (sheet, "directions", "1: seed = 7\n1: unicorn.count = 2", "1: unicorn.count = 2"),
        (sheet, "script", "A cat sits.\nIt sleeps. (9999s)", "It sleeps. (9999s)"),
        (judge, "questions", "state: Is it shut?\nviolaton: <b>Is it open?</b>", "violaton: <b>Is it open?</b>"),
        (checker, "text", "name: typo\nstate:\n  lit: {type: bool}}\nactions: {}", "  lit: {type: bool}}"),
    ]
    for output, name, text, bad_line in typos:
        text_box(page, name).fill(text)
        page.evaluate("(id) => app.queuePrompt(0, 1, [id])", str(output.id))
        page.locator(".worldstate:not(.out-of-date) .excerpt", has_text=bad_line).click()
        assert page.locator("textarea:focus").evaluate(SELECTED_TEXT) == bad_line
    assert_no_node_covers_another(page)


def test_a_verdict_a_plot_and_a_report_are_shown_in_the_new_style(page, server, graph, cache, new_style):
    loaded = add_saved_state(graph, server, cache)
    drafts = graph.add("WorldStateDraftModels")
    reasoner = graph.add("TestOpener")
    vlm = graph.add("WorldStateLoadVLM", model="vlm/tiny")
    graph.group("Shot")
    update = graph.add("WorldStateUpdate", vlm=vlm[0], state=loaded[0], prompt="The box opens.", reasoner=reasoner[0])
    graph.group("")
    settings = {"length": 5, "width": 128, "height": 96, "folder": "results/a shot #"}
    shot = graph.add("WorldStateContinue", transition=update[0], renderer=drafts[1], **settings)
    graph.group("Scores")
    graph.add("WorldStateMemoryScore", video=shot[0], dimensions="rendering_lighting")
    show(page, graph)
    page.evaluate("app.api.addEventListener('progress_text', () => { window.sawProgress = true }, { once: true })")
    queue(page)
    assert page.evaluate("window.sawProgress") and not page.evaluate(HAS_PROGRESS_TEXT)

    expect(results(page).locator(".verdict")).to_contain_text(re.compile(r"^Unscored.*No VLM was given\."))
    expect(results(page).locator(".picture img")).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator(".lg-node video")).to_have_count(0)
    assert not PYTHON_REPR.search(" ".join(results(page).all_text_contents()))

    with page.expect_popup() as opened:
        results(page).get_by_role("link", name="Open the report").click()
    with opened.value as report:
        expect(report.locator("img").first).not_to_have_js_property("naturalWidth", 0)

        # A folder from someone else may hold any page under the report's name.
        path = max(server.output.glob("results/a shot*/report.html"))
        path.write_text("<p>Untouched</p><script>document.body.textContent = 'A script ran'</script>")
        report.reload()
        expect(report.locator("body")).to_have_text("Untouched")


def test_a_verdict_gives_each_answer_and_why_one_is_missing(server, graph):
    talker = graph.add("TestTalker", replies=json.dumps(["no", "yes", "no"]))
    vlm = graph.add("WorldStateEncoderVLM", clip=talker[0])
    clip = graph.add("CreateVideo", images=graph.add("EmptyImage", width=64, height=64)[0])
    prompt_texts = [
        "violation: Is there a blue cube?\nviolation: Is there a ball?",
        "exposure: Is it hit?\nIs it flat?",
    ]
    rows = []
    judge = graph.add("WorldStateJudge", vlm=vlm[0], video=clip[0], frames=2)
    for questions in prompt_texts:
        judge.inputs["questions"] = questions
        (view,) = server.run(graph.api()).outputs[str(judge.id)]["worldstate"]
        rows += [(row["status"], row["question"], row["answer"], row["detail"]) for row in view["answers"]]
    assert rows == [
        ("pass", "Is there a blue cube?", "No.", "As expected."),
        ("fail", "Is there a ball?", "Yes.", "Expected: no."),
        ("fail", "Is it hit?", "No.", "Expected: yes."),
        ("unscored", "Is it flat?", "", "Unscored: the action did not take place."),
    ], rows


def test_reports_are_served_only_from_result_folders(server):
    def fetch(path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://{server.address}/worldstate/report/{path}") as response:
                return response.read().decode()
        except urllib.error.HTTPError as error:
            return f"{error.code} {error.read().decode()}"

    for folder in (server.output / "served/shot", server.output / "served/other", server.input / "served"):
        (folder / "frames").mkdir(parents=True)
        (folder / "report.html").write_text("A page")
        if folder.name != "other":
            (folder / "record.json").write_text('{"format": "worldstate/record@1"}')
    (server.output / "served/shot/frames/ab.png").symlink_to(server.input / "served/report.html")

    assert fetch("served/shot/report.html") == "A page"
    assert "does not hold a shot" in fetch("served/other/report.html")
    assert "leads outside" in fetch("..%2Finput%2Fserved/report.html")
    assert "no frames/ab.png of its own" in fetch("served/shot/frames/ab.png")
    assert fetch("served/shot/record.json").startswith("404")
