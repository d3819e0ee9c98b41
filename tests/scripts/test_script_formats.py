"""Each format of script, in the styles that chatbots, screenwriters and producers write it."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from worldstate.errors import InputError
from worldstate.story.reports.plan import describe_plan, plan_document
from worldstate.story.script import load_script, read_script

SAMPLES = Path(__file__).parent / "samples"
TRUNK = "Ines drags a trunk."
QUAY = "Ines drags a trunk along the quay."
SCARF = "She ties a scarf to the rail."

# Each shot's prompt, cut, seconds, place and spoken words.
READINGS = {
    "chat_blocks.md": [
        ("Static hold. " + TRUNK, True, 3, "", []),
        ("A rope slips off a bollard.", False, 3, "", []),
    ],
    "chat_bullets.md": [
        (TRUNK, True, 3, "A stone quay", []),
        ("Bruno takes the trunk.", True, 5, "Ferry deck", ["Heavy.", "Books."]),
    ],
    "chat_json.md": [
        (TRUNK, True, 4, "Quay", []),
        ("She stops.", False, 2.5, "Quay", ["Wait for me!"]),
        (SCARF, True, 5, "Deck", []),
    ],
    "chat_numbered.md": [
        (QUAY, True, 4, "", []),
        ("Her hand tightens on the handle.", False, 3, "", []),
        ("The ferry pulls away from the quay.", False, None, "", []),
    ],
    "chat_scenes.md": [
        (QUAY, True, 8, "Harbour", ["I never meant to stay."]),
        (SCARF, True, 12, "Ferry Deck", ["Goodbye."]),
    ],
    "chat_screenplay.md": [
        (TRUNK, True, None, "quay", ["Wait for me! I have a ticket."]),
        ("She sleeps.", True, None, "ferry cabin", []),
    ],
    "chat_table.md": [
        (QUAY, True, 4, "", []),
        (SCARF + " It flutters.", False, 5, "", ["I never meant to stay."]),
    ],
    "chinese.md": [
        ("小梅拖着箱子走过码头。", True, 4, "", ["等等我\uff01"]),
        ("她把围巾系在栏杆上。", False, 5, "", []),
    ],
    "french.txt": [
        ("Inès tire une malle.", True, 4, "Le quai", []),
        ("Elle crie.", False, None, "Le quai", ["Attendez-moi !"]),
    ],
    "producer.txt": [
        (TRUNK, True, 4, "quay", []),
        ("Her hand on the handle.", False, 2, "quay", ["Last call!"]),
        ("Bruno takes the trunk.", True, 5, "deck", []),
    ],
    "screenplay.fountain": [
        (
            "Ines Marr drags a trunk up the wet ramp. Bruno, 60, watches.",
            *(True, None, "ferry exterior", ["Heavy.", "What's in it?"]),
        ),
        ("Ines speaks.", False, None, "ferry exterior", ["Books."]),
        ("She fills the trunk.", True, None, "Ines's kitchen", ["I packed in the dark."]),
        ("She shuts the gate.", True, None, "lane", []),
        ("CLOSE ON the trunk.", True, None, "ferry", []),
    ],
    "spreadsheet.csv": [
        ("Ines drags a trunk; it is heavy.", True, 4.5, "Quay", []),
        ("She stops.", False, 2, "Quay", []),
        ("Bruno waves.", True, 3, "Deck", []),
    ],
    "timed.txt": [
        ("Medium shot of Ines on the quay.", True, 2, "", []),
        ("She lifts the trunk.", False, 4, "", []),
        ("Bruno waves from the deck.", False, 4, "", []),
    ],
    "two_column.tsv": [
        (TRUNK, True, 4, "", ["Wait!"]),
        ("A girl packs a doll.", True, 5, "", []),
    ],
}


def sample(name):
    return load_script(SAMPLES / name)


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir()))
def test_a_sample_has_its_reading_with_or_without_its_file_name(name):
    script = sample(name)
    shots = [
        (shot.prompt, shot.cut, shot.seconds, shot.place, [line.text for line in shot.dialogue])
        for shot in script.shots
    ]
    assert shots == READINGS[name]
    assert read_script((SAMPLES / name).read_text("utf-8").replace("\n", "\r\n")) == script


def test_a_chatbots_header_and_labels_are_used_and_its_talk_is_listed():
    script = sample("chat_scenes.md")
    assert (script.title, script.style, script.doubts) == ("The Last Ferry", "Muted blues, 16mm grain", ())
    assert script.shots[0].camera == "Low tracking shot. Lighting: Cold and flat."
    assert script.shots[0].dialogue[0].off_screen and script.shots[1].sound == "Gulls."
    assert [part.line for part in script.left_out] == [1, 7, 8, 28, 32, 33, 34, 36]


@pytest.mark.parametrize(
    ("name", "look"),
    [
        ("chat_blocks.md", "Age: 44, Wardrobe: grey coat"),
        ("chat_bullets.md", "A woman in her 40s, in a grey coat"),
        ("chat_json.md", "grey coat"),
        ("chat_table.md", "40s, grey coat"),
        ("producer.txt", "40s, grey coat"),
    ],
)
def test_cast_blocks(name, look):
    member = sample(name).cast[0]
    assert (member.name, member.look) == ("Ines", look)


def test_a_screenplays_flashback_fade_and_notes():
    script = sample("screenplay.fountain")
    assert [shot.flashback for shot in script.shots] == [False, False, True, True, False]
    assert [shot.time_of_day for shot in script.shots] == ["dawn", "dawn", "night", "", "day"]
    assert script.shots[-1].fades_out and not script.doubts
    assert (16, "[[too gruff?]]") in [(part.line, part.text) for part in script.left_out]


def test_a_tables_columns_may_come_in_any_order():
    first, second = sample("two_column.tsv").shots
    assert (first.dialogue[0].speaker, second.entrance, second.fades_out) == ("Ines", "dissolve", True)
    assert (first.flashback, second.flashback) == (False, True)
    assert read_script("End,Action,Start\n0:09,She waves.,0:04").shots[0].seconds == 5


def test_one_place_typed_in_several_ways_is_no_cut():
    rows = "Location,Action\nCaf\u00e9,She sits.\nCafe\u0301,She reads.\nCAF\u00c9,She pays.\nLane,She walks."
    assert [shot.cut for shot in read_script(rows).shots] == [True, False, False, True]


def test_st_bench_and_plain_lines_give_the_same_shots(tmp_path):
    text = "# n\r\nTitle: T\r\n1. One.\r\n\r\n2) Cut flowers wilt.\r\n---\r\nThree.\r\n[CUT] Four.\r\nCUT TO: Fünf."
    (tmp_path / "a.txt").write_bytes(text.encode("utf-16"))
    (tmp_path / "b.json").write_text(
        """{"story_name": "T", "scenes": [
        {"video_prompts": ["One.", "Cut flowers wilt."], "first_frame_prompt": ["", ""], "cut": [true, "False"]},
        {"video_prompts": ["Three.", "Four.", "Fünf."], "cut": ["True", "True", "True"]}]}""",
        "utf-8-sig",
    )
    plain, published = load_script(tmp_path / "a.txt"), load_script(tmp_path / "b.json")
    assert (plain.title, plain.shots) == (published.title, published.shots)
    assert [shot.cut for shot in plain.shots] == [True, False, True, True, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "0 shots"),
        ("x\n" * 501, "501 shots"),
        ("x\n" * 10_001, "limit is 10,000"),
        ("ok\n" + "x" * 4001, "line 2"),
        ("She waits. (3 min)", "would last 180 s"),
        ('{"scenes": [{"video_prompts": ["a", "b"], "cut": [true]}]}', "2 video_prompts and 1 cut"),
        ('{"scenes": [{"video_prompts": ["a"], "cut": ["maybe"]}]}', r"scenes\.0\.cut\.0"),
        ('{"name": "x"}', "no list of shots"),
        ('["a", 3]', "item 2"),
        ('[{"duration": 3}]', "does not say what happens"),
        ('[{"a": ' + "[" * 20 + "]" * 20 + "}]", "nested"),
        ("Shot,Description\n1,She sits, then stands.", "line 2: this row has 3 cells for 2 columns"),
        ("| Shot | Action |\n|--|--|\n| 1 | She sits | and stands |", "line 3: this row has 3 cells"),
        ('Shot,Description\n1,"She sits.\n2,She stands.', "line 2: this row is not valid CSV"),
        ("Shot,Duration\n1,4", "no column describes the shots"),
        ("Nr;Opis;Czas\n1;Kobieta wchodzi;4", "no row has known column names"),
        ("INT. HALL - DAY\n\nShe sits. /* or stands\n\nShe goes.", "line 3: this /\\* is never closed"),
        ("**a**\n" + "> " * 60 + "b", "nested"),
        ("{\\rtf1 She sits.}", "not plain text"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_script_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_script(text)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(sorted(READINGS)), st.data())
def test_a_mangled_sample_is_read_or_refused(name, data):
    text = (SAMPLES / name).read_text("utf-8")
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.integers(0, 30))
    try:
        script = read_script(text[:start] + data.draw(st.text('\n *#|:"()[]-1s,', max_size=4)) + text[end:])
    except InputError as error:
        assert str(error).startswith("The script")
    else:
        assert script.shots[0].cut


def test_the_plan_shows_each_shot_and_what_was_left_out():
    script = read_script('# draft\nShe waves. (2s)\nINT. HALL - DAY\nANA (softly): "Hello."\nBIG: A dog.')
    document = plan_document(script)
    assert [(shot["seconds"], shot["place"]) for shot in document["shots"]] == [(2, None), *[(None, "hall")] * 2]
    assert document["seconds"] is None and plan_document(sample("timed.txt"))["seconds"] == 10
    words = describe_plan(script)
    for expected in ("2. CUT: Ana speaks.", 'Ana (softly) "Hello."', "line 1: # draft (a comment)", 'Line 5: "BIG:"'):
        assert expected in words
