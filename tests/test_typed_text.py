"""Lines pasted from a list or a chat read as plain ones, or are refused."""

import pytest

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
