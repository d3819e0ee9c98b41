"""Editing a script's text in its own format."""

import json
from pathlib import Path

import pytest

from worldstate.errors import InputError
from worldstate.story.editing.script_text import NotInPlace, ScriptText
from worldstate.story.script import read_script

SAMPLES = sorted(Path(__file__).with_name("samples").iterdir())
NEW = "A gull lands."
SCREENPLAY = """FADE IN:

EXT. QUAY - DAWN

Ines drags a trunk.

INES
Wait for me!

She stops. [[slower?]]

INT. CABIN - NIGHT

Bruno sleeps.

A lamp swings.

FADE OUT.
"""


def facts(shot):
    """Everything about a shot but its joins."""
    return shot.model_dump(exclude={"cut", "entrance", "fades_out"})


def edits_of(count):
    last = count - 1
    yield from (("insert", index, NEW) for index in (0, count))
    yield from (("remove", index) for index in (0, last))
    yield from (("move", 0, 1), ("move", last, 0))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_no_edit_damages_a_script_in_any_format(sample):
    text = sample.read_text("utf-8")
    original = read_script(text)
    own, exact = ScriptText(text), ScriptText(text, convert=True)
    for name, *arguments in edits_of(len(original.shots)):
        try:
            edited = getattr(own, name)(*arguments)
        except NotInPlace:
            edited = getattr(exact, name)(*arguments)
        script = read_script(edited.text)
        assert (script.title, script.style, script.cast) == (original.title, original.style, original.cast)
        for shot, index in zip(script.shots, edited.order, strict=True):
            assert shot.prompt == NEW if index is None else facts(shot) == facts(original.shots[index])
        assert name == "remove" or len(script.left_out) == len(original.left_out)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_every_format_is_reworded_in_place_and_converted_without_loss(sample):
    text = sample.read_text("utf-8")
    script = ScriptText(text)
    word = script.script.shots[0].prompt.split()[-1].rstrip(".\u3002")
    reworded = script.rewrite(0, script.source(0).replace(word, f"old {word}", 1))
    assert f"old {word}" in reworded.script.shots[0].prompt and "worldstate/script" not in reworded.text
    assert reworded.script.shots[1:] == script.script.shots[1:]

    converted = read_script(ScriptText(text, convert=True).move(0, 0).text)
    assert converted.shots == script.script.shots
    assert [part.text for part in converted.left_out] == [part.text for part in script.script.left_out]


def test_plain_lines_keep_their_comments_and_are_renumbered():
    script = ScriptText("Title: Birds\n1. A crow caws.\n# check the light\n2. CUT: An owl blinks. (3s)\n3. It flies.")
    assert script.source(1) == "2. CUT: An owl blinks. (3s)"
    moved = "Title: Birds\n# check the light\n1. CUT: An owl blinks. (3s)\n2. A crow caws.\n3. It flies."
    assert script.move(0, 1).text == moved
    assert script.insert(2, NEW).text.endswith("(3s)\n3. A gull lands.\n4. It flies.")
    assert script.remove(0).text == "Title: Birds\n# check the light\n1. CUT: An owl blinks. (3s)\n2. It flies."


@pytest.mark.parametrize(
    ("form", "times", "moved_times"),
    [
        ("{}-{}: A crow caws at 0:04.\n{}-{}: It flies.", "0:00 0:04 0:04 1:10", "1:06 1:10 0:00 1:06"),
        ("{}-{}s: A crow caws.\n{}-{}s: It flies.", "0 1.5 1.5 10", "8.5 10 0 8.5"),
        ("Start,End,Action\n{},{},A crow caws.\n{},{},It flies.", "00:00 00:04 00:04 00:10", "00:06 00:10 00:00 00:06"),
        ("Start,End,Action\n{},{},A crow caws.\n{},{},It flies.", "0 4 4 10", "6 10 0 6"),
        (
            "[{} --> {}] A crow caws.\n[{} --> {}] It flies.",
            "0:00,00 0:01,50 0:01,50 0:04,00",
            "0:02,50 0:04,00 0:00,00 0:02,50",
        ),
    ],
)
def test_timecodes_are_worked_out_again_as_they_were_written(form, times, moved_times):
    *header, crow, flight = form.format(*moved_times.split()).split("\n")
    assert ScriptText(form.format(*times.split())).move(0, 1).text == "\n".join([*header, flight, crow])


def test_a_chatbots_list_keeps_its_numbers_and_the_times_of_its_scenes():
    script = ScriptText(
        "Total runtime: 9 seconds\n## Scene 1: Field (0:00-0:05)\n1. **Shot 1 (0:00-0:02)** A crow caws.\n"
        "2. **Shot 2 (0:02-0:05)** It flies.\n## Scene 2: Barn (0:05-0:09)\n3. **Shot 3 (0:05-0:09)** An owl blinks."
    )
    assert script.remove(0).text.split("\n")[1:] == [
        *("## Scene 1: Field (0:00-0:03)", "1. **Shot 1 (0:00-0:03)** It flies."),
        *("## Scene 2: Barn (0:03-0:07)", "2. **Shot 2 (0:03-0:07)** An owl blinks."),
    ]
    assert script.insert(1, f"{NEW} (1s)").text.split("\n")[3:5] == [
        "2. Shot 2: A gull lands. (1s)",
        "3. **Shot 3 (0:03-0:06)** It flies.",
    ]


def test_a_list_in_which_only_some_shots_have_numbers_is_renumbered():
    script = ScriptText("1. A crow caws.\n2. It flies.\nCUT: An owl blinks.")
    assert script.insert(1, NEW).text == "1. A crow caws.\n2. A gull lands.\n3. It flies.\nCUT: An owl blinks."
    assert script.insert(3, NEW).text.endswith("blinks.\n4. A gull lands.")


def test_a_number_in_the_action_is_not_taken_for_the_shots():
    script = ScriptText("Lane 1 is empty.\nLane 2 is full.")
    assert script.move(0, 1).text == "Lane 2 is full.\nLane 1 is empty."


def test_a_shot_that_moves_to_another_scene_takes_its_heading_and_its_dialogue():
    moved = ScriptText(SCREENPLAY).move(0, 2).text
    assert [paragraph.strip() for paragraph in moved.split("\n\n")] == [
        *("FADE IN:", "EXT. QUAY - DAWN", "She stops. [[slower?]]", "INT. CABIN - NIGHT", "Bruno sleeps."),
        *("EXT. QUAY - DAWN", "Ines drags a trunk.", "INES\nWait for me!"),
        *("INT. CABIN - NIGHT", "A lamp swings.", "FADE OUT."),
    ]


def test_a_table_is_edited_in_its_action_cell():
    table = ScriptText("| # | Action | Camera |\n|---|---|---|\n| 1 | A crow caws. | Wide |\n| 2 | It flies. | Low |")
    assert table.rewrite(1, "It flies | dives.").text.endswith("| 2 | It flies \\| dives. | Low |")
    assert table.insert(1, NEW).text.endswith("| 2 | A gull lands. | |\n| 3 | It flies. | Low |")
    sheet = ScriptText("Shot,Description,Duration\n1,A crow caws.,3\n2,It flies.,4")
    assert sheet.rewrite(0, 'A crow, a "big" one, caws.').text.split("\n")[1] == '1,"A crow, a ""big"" one, caws.",3'


def test_json_keeps_the_keys_that_are_not_read():
    data = {"client": 7, "shots": [{"prompt": "A crow caws.", "lora": "x"}, {"prompt": "It flies."}]}
    assert json.loads(ScriptText(json.dumps(data)).move(0, 1).text) == {**data, "shots": data["shots"][::-1]}


def test_what_cannot_be_edited_in_place_is_edited_as_exact_json():
    prompts = ["A crow caws (5s).", "Camera: it flies."]
    text = json.dumps({"scenes": [{"video_prompts": prompts}]})
    with pytest.raises(NotInPlace, match="exact JSON"):
        ScriptText(text).move(0, 1)
    converted = ScriptText(ScriptText(text, convert=True).move(0, 1).text)
    assert [shot.prompt for shot in converted.script.shots] == prompts[::-1]
    added = converted.insert(2, 'CUT: An owl blinks. OWL: "Who?" (3s)').script.shots[2]
    assert (added.prompt, added.cut, added.seconds, added.dialogue[0].text) == ("An owl blinks.", True, 3, "Who?")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda script: script.rewrite(0, " "), "Write what happens"),
        (lambda script: script.rewrite(0, "One sings.\nTwo dance."), "insert any others"),
        (lambda script: script.rewrite(0, "A crow waits. (500s)"), "at most 120 seconds"),
        (lambda script: script.insert(0, ""), "Write what happens"),
        (lambda script: script.insert(0, "# a comment"), "0 shots"),
        (lambda script: ScriptText(script.remove(0).text).remove(0), "needs one shot"),
    ],
)
def test_a_bad_edit_says_what_to_do(edit, message):
    with pytest.raises(InputError, match=message):
        edit(ScriptText("A crow caws.\nIt flies."))
