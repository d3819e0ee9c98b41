"""Scripts as they arrive from a chat, a PDF or an agency, and the abbreviations in them."""

import pytest

from worldstate.errors import InputError
from worldstate.story.directions import read_directions
from worldstate.story.script import read_script


def prompts(text):
    return [shot.prompt for shot in read_script(text).shots]


def speech(shot):
    return [(line.speaker, line.text, line.off_screen) for line in shot.dialogue]


@pytest.mark.parametrize(
    ("written", "prompt"),
    [
        ("WS of a quay.", "Wide shot of a quay."),
        ("MCU: Ines smiles.", "Medium close-up: Ines smiles."),
        ("OTS Ines reads.", "Over-the-shoulder shot: Ines reads."),
        ("MS. A gull lands.", "Medium shot. A gull lands."),
        ("It ends on an ECU of a key.", "It ends on an extreme close-up of a key."),
        ("Ines waits (CU) by the rail.", "Ines waits (close-up) by the rail."),
        ("MS. REED waves.", None),
        ("Ms. Reed waves.", None),
        ("MS Aurora leaves the quay.", None),
        ("He repairs the ECU of a van.", None),
    ],
)
def test_a_shot_size_is_spelt_out_only_where_it_is_one(written, prompt):
    assert prompts(written) == [prompt or written]
    assert read_directions(f"1: prompt = {written}", 1)[0].prompt == (prompt or written)


def test_sizes_are_spelt_out_in_the_camera_direction():
    first, second = read_script("Size,Action\nws,Ines waits.\nMCU to ECU,She smiles.").shots
    assert (first.camera, second.camera) == ("Wide shot", "Medium close-up to extreme close-up")
    (shot,) = read_script("SHOT 1 - WS - EXT. QUAY - DAY - Ines waits. - 5s").shots
    assert (shot.camera, shot.place, shot.prompt) == ("Wide shot", "quay", "Ines waits.")


@pytest.mark.parametrize(
    "text",
    [
        "1. Ines waits.\n2. She boards.\n\nTips for best results:\n\n1. Keep it short.\n2. Use one seed.",
        "1. Ines waits.\n2. She boards.\n\n**Tips for editing**\n\n1. Keep it short.\n2. Use one seed.",
        "<think>\nA plan:\n1. Hook\n2. Body\n</think>\n\nInes waits.\nShe boards.",
        "Here they are:\n1\ufe0f\u20e3 Ines waits.\n2\ufe0f\u20e3 She boards.\nEnjoy!",
        "**[0:00 - 0:03] HOOK**\n*[Ines waits.]*\n\n**[0:03 - 0:10] PAYOFF**\n*[She boards.]*",
        "1\n00:00:00,000 --> 00:00:04,000\nInes waits.\n\n2\n00:00:04,000 --> 00:00:09,500\nShe boards.",
        "Ines\u202a waits.\n\u2e3b\nShe boards.\u200d",
        "| # | Action |\n|-|-|\n| 1 | Ines waits. |\n| 2 | She boards. |\n\n"
        "## Equipment\n| Item | Description |\n|-|-|\n| Lamp | A small one |",
    ],
)
def test_only_the_shots_are_filmed(text):
    assert prompts(text) == ["Ines waits.", "She boards."]


def test_a_second_list_under_an_unknown_heading_is_doubted():
    script = read_script("1. Ines waits.\n2. She boards.\n\n**Going further**\n\n1. Add music.\n2. Add a logo.")
    assert "heads a second list" in script.doubts[0]


def test_plain_lines_that_only_look_labelled_or_numbered_are_still_shots():
    text = "Ines waits.\nSign: the word OPEN lights up.\n1984: a boy rides past."
    assert prompts(text) == ["Ines waits.", "Sign - the word OPEN lights up.", "1984: a boy rides past."]
    assert prompts("INT. SHED - NIGHT\nLight: a lamp flickers.") == ["Light - a lamp flickers."]
    assert prompts("Ines waits.\n  Light: a lamp on the left.") == ["Ines waits."]


def test_a_title_loses_its_emoji():
    assert read_script('## \U0001f3ac "The Ferry" \u2728\n1. Ines waits.').title == "The Ferry"


def test_an_audio_column_has_speech_and_rows_that_go_on():
    text = 'VIDEO\tAUDIO\nInes waits.\t"SFX: Gulls\nBRUNO: Heavy? INES: Books."\n\tMUSIC: Piano\nLogo.\tANNCR: Sail.'
    first, second = read_script(text).shots
    assert speech(first) == [("Bruno", "Heavy?", False), ("Ines", "Books.", False)]
    assert first.sound == "Gulls. Piano"
    assert speech(second) == [("", "Sail.", True)]


@pytest.mark.parametrize(("one", "gap", "two"), [("1. ", "", "2. "), ("", "\n", "")])
def test_columns_lined_up_with_spaces(one, gap, two):
    first, second = read_script(
        "VIDEO                    AUDIO\n"
        "-----                    -----\n"
        f"{one}Ines drags a          VO: Every trip starts\n"
        f"   trunk.                with a trunk.\n{gap}"
        f"{two}She boards.           SFX: A horn.\n"
    ).shots
    assert (first.prompt, speech(first)) == ("Ines drags a trunk.", [("", "Every trip starts with a trunk.", True)])
    assert (second.prompt, second.sound) == ("She boards.", "A horn.")


def test_a_screenplay_copied_from_its_pages():
    script = read_script(
        "      THE LONG CROSSING\n\n      by A. Writer\n\nFADE IN:\n\nEXT. QUAY - DAY\n\nInes waits.\n\n"
        "     INES\n  Late again.\n\n              2.\nCONTINUED:\n\nINSERT - THE TICKET\n\nIt is torn.\n"
    )
    assert script.title == "THE LONG CROSSING"
    assert [shot.prompt for shot in script.shots] == ["Ines waits.", "INSERT - THE TICKET. It is torn."]


def test_japanese_times_and_speakers():
    (shot,) = read_script("カット1 (0:00\u301c0:05)\n映像: 少女が待つ。\nセリフ: ユキ「遅いなあ」").shots
    assert (shot.seconds, speech(shot)) == (5, [("ユキ", "遅いなあ", False)])


@pytest.mark.parametrize("start", ["", "CUT: ", "2. ", "Shot 2: "])
def test_a_title_card_is_a_shot(start):
    card = f'{start}Title card: "Ten years later."'
    text = f"1. Ines rows.\n{card}\n3. Ines lands.\n   Text: Lisbon"
    if not start:
        text = f"Ines rows.\n{card}\nInes lands.\nText: Lisbon"
    assert prompts(text) == ["Ines rows.", "Title card - Ten years later.", "Ines lands."]


def test_a_subject_column_adds_only_what_the_action_lacks():
    table = "Subject,Action\nInes,Ines rows.\nA gull,It lands."
    assert prompts(table) == ["Ines rows.", "A gull. It lands."]


def test_a_table_whose_dashes_do_not_match_its_header_is_refused():
    with pytest.raises(InputError, match="line 2: this row of dashes"):
        read_script("| Shot | Action | Sound |\n|---|---|\n| 1 | Ines rows. | gulls |")
