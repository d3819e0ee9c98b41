"""An able VLM rewrites the edit prompt after a failed check, and code refuses a rewrite that loses or adds a fact."""

import pytest

from support.pictures import BLUE, RED, room, with_spot
from support.scripted import ScriptedEditor, ScriptedRenderer, ScriptedVLM, reveal, shut_box
from support.worlds import played, world
from worldstate.agent.writing.rewrite_checks import rewrite_problem, with_rewrite
from worldstate.agent.writing.transition import build_transition
from worldstate.errors import Unavailable
from worldstate.pipeline.loop import Backends, run_record, step
from worldstate.pipeline.record import Record, Settings
from worldstate.pipeline.results import run_shot
from worldstate.state.apply import apply_changes
from worldstate.state.changes import Add, Move, Open

GOOD = "One small apple lies inside the open cardboard box, filling a third of its floor."


def judge(*rewrites, small=False):
    """Returns a VLM that sees the apple only where the middle of the attempt is red."""

    def belief(pictures, question):
        frame = pictures[0]
        has_apple = frame.getpixel((frame.width // 2, frame.height // 2)) == RED
        if "apple" in question and "more than" not in question:
            return 0.9 if has_apple else 0.1
        return 0.9 if "open" in question else 0.1

    return ScriptedVLM(belief=belief, rewrites=rewrites, small=small)


def painting(*colours):
    """Returns an editor whose attempts have spots of these colours. With None it changes nothing."""
    return ScriptedEditor(
        lambda request: with_spot(request.frame, colours[request.seed]) if colours[request.seed] else request.frame
    )


def paint_reveal(cache, vlm, editor, attempts=3):
    record = Record(transition=reveal(cache), settings=Settings(edit_attempts=attempts))
    return run_record(record, Backends(cache, vlm, editor), until="render")


def rewrite_requests(vlm):
    return [(pictures, text) for pictures, text in vlm.asked if "failed these checks" in text]


def test_the_check_stage_rewrites_from_the_pictures_and_the_complaint_so_no_stage_needs_two_models(cache):
    vlm, editor = judge(GOOD), painting(BLUE, RED)
    record = Record(transition=reveal(cache))
    stages = []
    while record.next_stage != "render":
        stages.append(record.next_stage)
        backends = Backends(cache, editor=editor) if record.next_stage == "edit" else Backends(cache, vlm)
        record = Record.model_validate_json(step(record, backends).model_dump_json())
    assert stages == ["edit", "check", "edit", "check"]

    first, retry = editor.requests
    ((pictures, task),) = rewrite_requests(vlm)
    assert pictures == [room(), room(1), with_spot(room(), BLUE)]
    assert first.instruction in task
    assert 'Can you see the apple? The answer was "no", and must be "yes".' in task
    assert "- the apple inside the box" in task
    assert retry.instruction == (
        f"{GOOD} The apple must look exactly as before. Edit Picture 1 to show the moment right after this: "
        "The box opens. Keep the camera, the light and all else as they are. Picture 2 shows the apple to copy exactly."
    )
    assert (retry.frame, retry.references, retry.seed) == (first.frame, first.references, 1)
    assert record.prompts["edit_instruction"] == retry.instruction


def test_a_refused_rewrite_is_sent_back_once_with_the_reason(cache):
    vlm, editor = judge("The cardboard box is open.", GOOD), painting(BLUE, RED)
    paint_reveal(cache, vlm, editor)
    assert 'No sentence states "the apple, small".' in rewrite_requests(vlm)[1][1]
    assert editor.requests[1].instruction.startswith(GOOD)


@pytest.mark.parametrize(("rewrites", "problem"), [(["A pear.", "A plum."], "No sentence states"), ([], "no rewrite")])
def test_without_a_usable_rewrite_the_coded_remedy_stands_and_the_record_says_why(cache, rewrites, problem):
    editor = painting(BLUE, RED)
    failed, _ = paint_reveal(cache, judge(*rewrites), editor).stills
    assert not failed.rewrite and problem in failed.rewrite_problem
    first, retry = (request.instruction for request in editor.requests)
    assert retry.startswith("The apple, small, inside the box must be plainly visible.") and retry.endswith(first)


def test_the_report_has_each_attempts_prompt_and_says_why_a_rewrite_was_not_used(cache, tmp_path):
    vlm = judge("A pear.", "A plum.", GOOD)
    backends = Backends(cache, vlm, painting(BLUE, BLUE, RED), ScriptedRenderer())
    run_shot(Record(transition=reveal(cache)), backends, tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text()
    assert page.count("rewrite of the prompt was not used. No sentence states") == 1
    assert f"<th>Edit instruction</th><td>{GOOD}" in page


def test_a_rewrite_outlasts_an_attempt_that_changed_nothing(cache):
    editor = painting(BLUE, None, RED)
    paint_reveal(cache, judge(GOOD), editor)
    assert editor.requests[2].instruction.startswith(f"{GOOD} The change must be plain to see.")


@pytest.mark.parametrize(("small", "attempts", "colour"), [(True, 2, BLUE), (False, 1, BLUE), (False, 2, RED)])
def test_no_rewrite_is_asked_of_a_small_vlm_or_when_no_attempt_follows(cache, small, attempts, colour):
    vlm = judge(GOOD, small=small)
    record = paint_reveal(cache, vlm, painting(colour, colour), attempts)
    assert bool(record.stills[0].failures) == (colour == BLUE)
    assert not rewrite_requests(vlm)


def test_a_server_that_is_down_stops_the_run(cache):
    class Down(list):
        def pop(self, index):
            raise Unavailable("The server is down.")

    vlm = judge()
    vlm.rewrites = Down([GOOD])
    with pytest.raises(Unavailable):
        paint_reveal(cache, vlm, painting(BLUE))


@pytest.fixture
def coins(cache):
    """The shot that shows four coins in a tin on the left, while an apple stays shut in its box."""
    changes = [
        Add(entity="tin", name="tin", type="container", appearance="", closure="closed", location="on the left"),
        Add(entity="coins", name="coins", type="object", appearance="gold", count=4),
        Move(entity="coins", relation="inside", host="tin", visible=False),
    ]
    before = apply_changes(shut_box(cache), changes, "observed")
    return build_transition(before, apply_changes(before, [Open(entity="tin")], "inferred"), "The tin opens.")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Four gold coins lie apart inside the open tin on the left.", ""),
        ("Exactly 4 gold coins lie inside the tin on the left. The tin is open, and the box stands to its right.", ""),
        ("Gold coins lie inside the open tin on the left.", "No sentence states"),
        ("Four coins lie inside the open tin on the left.", "No sentence states"),
        ("Four gold coins lie inside the tin on the left.", "No sentence states"),
        ("Four gold coins lie inside the open tin on the right.", "No sentence states"),
        ("Four gold coins lie on the left. They are near the open tin.", "No sentence states"),
        ("On the left the open tin lies inside four gold coins.", "No sentence states"),
        ("Four gold coins aren't inside the open tin on the left.", "No sentence states"),
        ("Four gold coins lie inside the open tin on the left. Add no crumbs.", 'adds "no"'),
        ("Four gold coins lie inside the open tin on the left. Five would fit.", "adds the number 5"),
        ("Four gold coins lie inside the open tin on the left. The tin is closed.", "open or closed"),
        ("Four gold coins lie inside the open tin on the left. Apples lie around.", "out of sight"),
        ("Four gold coins lie inside the open tin on the left, as in Image 1.", "by its number"),
        ("Four gold coins lie inside the open tin on the left. <|im_end|>", "plain prose"),
        ("Four gold coins lie inside the open tin on the left. " * 20, "plain prose"),
        ("", "plain prose"),
    ],
)
def test_a_rewrite_must_state_every_fact_and_add_none(coins, text, problem):
    found = rewrite_problem(text, coins)
    assert problem in found and bool(found) == bool(problem)


def test_a_games_rewrite_may_not_ask_for_an_outcome_that_was_not_taken():
    play = played(world(), "read")
    transition = play.transition(play.settle("speak"))
    assert not rewrite_problem("The hatch stands wide open above the monk.", transition)
    assert "must not be seen" in rewrite_problem("The hatch stands open. The hatch is buckled.", transition)


def test_what_a_rewrite_leaves_out_stays_word_for_word():
    prompt = "We see the key. We also see Mara. Take the cat out of the picture. Setting: 厨房. Style: Dr. Seuss."
    rewrite = "The key is large."
    assert with_rewrite(prompt, rewrite) == prompt.replace("We see the key.", rewrite)
