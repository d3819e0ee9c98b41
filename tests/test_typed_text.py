"""Lines pasted from a list or a chat read as plain ones, or are refused."""

import pytest

from worldstate.errors import InputError
from worldstate.harness.intent import split_actions
from worldstate.harness.loading import load_world
from worldstate.harness.starting_values import read_starting_values
from worldstate.judge.checklist_text import read_checklist, yes_or_no_checklist
from worldstate.state.corrections import correct
from worldstate.state.state import State
from worldstate.state.typed_text import plain_lines

DECORATIONS = [
    *("- {}", "* {}", "+ {}", "\u2022\t{}", "\u2013 {}", "\uf0b7 {}", "> {}", "> - {}", "    - {}"),
    *("1. {}", "12) {}", "(3) {}", "b. {}", "1\u3001{}", "- [ ] {}", "- [x] {}", "\u2610 {}", "\u2714\ufe0f {}"),
    *("**{}**", "*{}*", "__{}__", "`{}`", "- `{}`", "**1.** {}", "**1. {}**", '"{}"', '"{}",', "\u201c{}\u201d"),
    *("```text\n{}\n```", "```{}```", "---\n{}\n-", "\ufeff{}", "\u200b{}\u200d", "\u200e{}\u00a0", "# A note\r\n{}"),
]


def texts(typed):
    return [line.text for line in plain_lines(typed)]


@pytest.mark.parametrize("line", ["3: seed = 7", "violation: Is there a second pear?", "pear.count = 3"])
def test_decoration_is_removed(line):
    for decoration in DECORATIONS:
        assert texts(decoration.format(line)) == [line], decoration


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("\uff13\uff1a\u3000seed\u00a0\uff1d \uff17", "3: seed = 7"),
        ("\x1b[32madd cafe\u0301\x1b[0m", "add caf\u00e9"),
        ("**Shot 1\u20134:** approve", "Shot 1-4: approve"),
        ("**state**: Is Zoe\u2019s cup *full*\uff1f", "state: Is Zoe's cup full?"),
    ],
)
def test_punctuation_is_made_plain(typed, plain):
    assert texts(typed) == [plain]


@pytest.mark.parametrize(
    "line",
    [
        "1 - 3: approve",
        "-3: approve",
        "Is 2*3*4 = 24?",
        "hat on_back_of chair_2",
        r"2: end = C:\_shots\__a__.png",
        "~~2: approve~~",
        "\u274c Is there a second pear?",
        "\u0645\u06cc\u200c\u0631\u0648\u062f \U0001f469\u200d\U0001f680",
    ],
)
def test_marks_that_mean_something_are_kept(line):
    assert texts(line) == [line]


def test_lines_keep_their_numbers():
    lines = plain_lines("one\n\n```\ntwo\n```\n# note\n- three")
    assert [(line.number, line.listed) for line in lines] == [(1, False), (4, True), (7, True)]


def decorated(decoration, lines):
    return "\n".join(decoration.format(line) for line in lines)


def test_a_pasted_checklist_reads_as_the_plain_one():
    lines = ["violation: Two pears?", "Is it 3:00?", "state at end: Which side? [left | right] = right"]
    plain = read_checklist("\n".join(lines))
    assert [question.expected for question in plain.questions] == ["no", "yes", "right"]
    for decoration in DECORATIONS:
        assert read_checklist(decorated(decoration, lines)) == plain, decoration


@pytest.mark.parametrize(
    "line",
    [
        *("- violaton: Two pears?", "Must not: Two pears?", "violation (at end): Two pears?", "violation Two pears?"),
        *("Forbidden - Two pears?", "[violation] Two pears?", "\u274c Two pears?", "| violation | Two pears? |"),
        *("Two pears? (violation)", "Two pears? No", "state: Two pears? (expected: no)", "~~violation: Two pears?~~"),
        *("state: Open? violation: Two pears?", "**Violations**", "violation:", "Sure! Here is your checklist."),
    ],
)
def test_a_doubtful_question_is_refused_with_its_line(line):
    with pytest.raises(InputError, match=r"line 2: .* The line is '"):
        read_checklist(f"state: Is it red?\n{line}\nIs it round?")


@pytest.mark.parametrize(
    "text",
    [
        "### Never\n\n- Two pears?",
        "# Violations\n\nTwo pears?",
        "# Must not happen\nIs it torn? = no\nTwo pears?",
        "- Is it red?\n- Is it round?\nWant more?",
        "state: Is it red?\n\nWant more?",
    ],
)
def test_headings_and_chatter_do_not_make_state_questions(text):
    with pytest.raises(InputError, match="line 3"):
        read_checklist(text)


@pytest.mark.parametrize(
    "text",
    [
        *("Two pears? (violation)", "Two pears?\tviolation", "\u274c Two pears?", "state: ~~Two pears?~~"),
        *("state: Two pears? false", "state: Two pears (no)", "state: Two pears? != yes", "state: at end: Shut?"),
        *("violation: Is there ever\n  a second pear?", "# State at end\nIs it shut?", "Never - Two pears - ever?"),
    ],
)
def test_a_doubtful_question_is_refused_with_no_other_to_compare_it_with(text):
    with pytest.raises(InputError, match="The line is"):
        read_checklist(text)


@pytest.mark.parametrize(
    "line",
    [
        *("Statue still standing?", "Stage lights on?", "Exposed wires?", "Does the sign say 'State: Ohio'?"),
        *("Is the man - the tall one - there?", "Is the pear\u2014the ripe one\u2014there?", "Is the lid on the tin"),
        *("Is it open? Answer yes if any part shows.", "Is this true of the image: the door is open?"),
    ],
)
def test_an_ordinary_question_is_not_taken_for_a_pasted_one(line):
    _, question = read_checklist(f"# State checks\nIs it red?\n{line}").questions
    assert (question.group, question.text, question.expected) == ("state", line, "yes")


def test_a_name_in_a_correction_may_have_a_full_stop_or_a_word_for_a_place():
    state = correct(State(), "add Dr. Ito\nadd man in grey\nadd tin mug")
    state = correct(state, "Dr. Ito.condition = wet\nman in grey behind Dr. Ito\ndr_ito owns tin_mug")
    relations = {(relation.subject, relation.predicate, relation.object) for relation in state.relations}
    assert relations == {("man_in_grey", "behind", "dr_ito"), ("dr_ito", "owns", "tin_mug")}
    assert state.entity("dr_ito").condition == "wet"
    with pytest.raises(InputError, match="not a correction"):
        correct(state, "tin_mug -> dr_ito")


def test_a_single_question_takes_no_group():
    with pytest.raises(InputError, match="--checklist"):
        yes_or_no_checklist(["violation: Two pears?"])


def test_pasted_corrections_read_as_the_plain_ones():
    lines = ["add pear: green", "add tin", "pear inside tin", "pear.count = 3"]
    plain = correct(State(), "\n".join(lines))
    for decoration in DECORATIONS:
        assert correct(State(), decorated(decoration, lines)) == plain, decoration


def test_a_name_with_a_curly_apostrophe_can_still_be_corrected():
    state = correct(State(), "add cup")
    state = state.with_entity(state.entity("cup").but(name="Ida\u2019s cup"))
    for name in ("Ida\u2019s cup", "ida's cup", "\u201cIda's cup\u201d"):
        assert correct(state, f"{name}.count = 2").entity("cup").count == 2


@pytest.mark.parametrize(
    "line",
    ["Add these lines:", "Add this to your file", "- pear insde tin", "- pear.condition = cut; tin.count = 2"],
)
def test_a_doubtful_correction_is_refused_with_its_line(line):
    with pytest.raises(InputError, match="line 3"):
        correct(State(), f"- add pear\n- add tin\n{line}")


def test_a_game_reads_pasted_actions_and_starting_values():
    world = load_world("duel")
    assert split_actions(world, "```\n1. **strike**\uff0cstrike\n```") == ["strike", "strike"]
    name = next(path for path, variable in world.state.items() if variable.type == "int")
    assert read_starting_values(world, [f"- `{name}` \uff1d 1"]) == {name: 1}
