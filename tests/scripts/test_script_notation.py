"""The marks, lengths, labels, names and dialogue that a script's lines may have."""

import pytest

from worldstate.story.script import read_script


def only_shot(text):
    (shot,) = read_script(text).shots
    return shot


def column(text, name):
    return [getattr(shot, name) for shot in read_script(text).shots]


@pytest.mark.parametrize(
    "mark",
    [
        *("Cut to B", "HARD CUT: B", "**CUT:** B", "CUT - B", "Scene 2\nB", "INT. HALL - DAY\nB", "***\nShot 2 - B"),
        *("CORTE A: B", "切\uff1aB", "Schnitt: B", "DISSOLVE TO:\nB", "Location: Hall\nB", "ACT TWO\nB"),
    ],
)
def test_cut_marks(mark):
    shots = read_script(f"A\n{mark}\nC. CUT\nD").shots[1:]
    assert [(shot.prompt, shot.cut) for shot in shots] == [("B", True), ("C.", False), ("D", True)]


@pytest.mark.parametrize(
    "prose",
    [
        "Cut flowers wilt.",
        "Dissolve the sugar in the tea.",
        "The lights fade to black.",
        "Present day Lisbon glitters.",
        "Wide shot. She waits for 6 seconds.",
        "A woman (30s) enters.",
        'She writes "GO" on a slate.',
        'She writes "GO."',
        "He is 6'2\" and she is 5'4\".",
        "Frame 3 photos on a wall.",
        "1.5 litres pour out.",
        "Open 9:00-17:00, says the door.",
        "Music, laughter, light",
        "Interesting things happen.",
        "Cups (one red, one blue) stand by a TV (switched off).",
        "She packs her bag: boots, a map.",
        "She works out 2 * 3 * 4 on a <small> slate.",
    ],
)
def test_prose_that_only_resembles_notation_is_filmed_as_written(prose):
    script = read_script(f"A cat sleeps.\n{prose}")
    assert script.shots[1].model_dump(exclude_defaults=True) == {"prompt": prose}
    assert not script.left_out


@pytest.mark.parametrize(
    "text",
    [
        *("She waves. (6s)", "She waves. 6 sec", "[6 seconds] She waves.", "She waves (6.0 s).", "6s: She waves."),
        *("0:00\u20130:06 She waves.", "She waves.\nDuration: 0:06", "Action,Length (ms)\nShe waves.,6000"),
        "Scene 1 - Hall (6s)\nShe waves.",
    ],
)
def test_lengths(text):
    shot = only_shot(text)
    assert (shot.prompt, shot.seconds) == ("She waves.", 6)


@pytest.mark.parametrize(
    "text",
    [
        *("She waves. [no end frame]", "(No end frame) She waves.", "She waves.\nEnd frame: none"),
        "Action,End frame\nShe waves.,no",
    ],
)
def test_no_end_frame(text):
    shot = only_shot(text)
    assert (shot.prompt, shot.end_frame) == ("She waves.", False)


def test_inline_labels():
    shot = only_shot('1. She waves. Camera: slow pan. SFX: rain. ANA (V.O., sadly): "Go." (4s)')
    assert (shot.prompt, shot.camera, shot.sound, shot.seconds) == ("She waves.", "slow pan.", "rain.", 4)
    assert [line.model_dump() for line in shot.dialogue] == [
        {"text": "Go.", "speaker": "Ana", "manner": "sadly", "off_screen": True}
    ]


@pytest.mark.parametrize(
    ("text", "prompt", "words"),
    [
        ('He sits. He says, "Wait. Stay." She nods.', "He sits. He says. She nods.", ["Wait. Stay."]),
        ('"Wait," he says, "for me." She stops.', "He says. She stops.", ["Wait", "for me."]),
        ("She says, 'Don't go.'", "She says.", ["Don't go."]),
        ("Mr. Roy shuts the box. \u201cHands off!\u201d", "Mr. Roy shuts the box.", ["Hands off!"]),
    ],
)
def test_quoted_speech_leaves_the_prompt_and_can_be_put_back(text, prompt, words):
    shot = only_shot(text)
    assert shot.prompt == prompt and [line.text for line in shot.dialogue] == words
    assert [quotation.text for quotation in shot.quotations] == words
    assert prompt.replace(shot.quotations[0].remainder, shot.quotations[0].sentence) == text


def test_looks_in_brackets_introduce_people_under_one_spelling():
    script = "Then ANA (30, red hair) and DR. O'NEIL (60s) enter.\nYoung Ana (10, pigtails) takes ANA'S hat."
    assert column(script, "prompt") == ["Then Ana and Dr. O'Neil enter.", "Young Ana takes Ana's hat."]
    assert [[(member.name, member.look) for member in members] for members in column(script, "introduces")] == [
        [("Ana", "30, red hair"), ("Dr. O'Neil", "60s")],
        [("Young Ana", "10, pigtails")],
    ]


def test_a_cast_block_ends_where_the_shots_begin():
    script = read_script("Characters:\nAna: 30, red hair\nAna enters, smiling.")
    assert [member.name for member in script.cast] == ["Ana"] and script.shots[0].prompt == "Ana enters, smiling."


def test_a_flashback_has_its_own_setting_and_lasts_until_its_end_mark():
    script = "INT. HALL - DAY\nA.\nFLASHBACK, years ago. B.\nCUT: C. END FLASHBACK.\nD."
    assert column(script, "prompt") == ["A.", "Years ago. B.", "C.", "D."]
    assert column(script, "flashback") == [False, True, True, False]
    assert column(script, "place") == ["hall", "", "", "hall"] and all(column(script, "cut"))
    assert column("A.\nCUT: B.", "flashback") == [None, None]
    assert column("A.\nFLASHBACK: B.\nC.\nCUT: D.", "flashback") == [False, True, True, False]


def test_fades_and_dissolves():
    script = "FADE IN:\nA.\nB. DISSOLVE TO:\nC. Fade to black.\nD.\nFADE OUT."
    assert column(script, "entrance") == ["fade", "", "dissolve", ""]
    assert column(script, "fades_out") == [False, False, True, True]
    assert column(script, "cut") == [True, False, True, True]


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("A.\nCut to ribbons, the flag hangs limp.", "with no cut"),
        ("A.\nCięcie: Ogród.", '"Cięcie:" is not a known label'),
        ("Sure! Here you go:\nA.", "is not filmed"),
        ("1. A.\nShe sits.\n2. B.", "has no number"),
        ("A. (0:00-0:05)\nB. (0:07-0:10)", "does not start at 5 s"),
        ("A. (0:00-0:05) (6s)", "disagrees"),
        ("Runtime: 10s\nA. (4s)", "add up to 4 s"),
        ("A. (5-7s)", "about 6 s"),
        ("Scene 1 - Hall (6s)\nA.\nB.", "shared evenly"),
        ("Action,Duration\nA.,long", "not read as a length"),
        ("A.\nFLASHBACK: B.\nCUT: C.", "has no end"),
        ("She sits. Cut to the lane.", "has a cut inside it"),
        ("She sits. Camera: push in. He leaves.", "part of Camera"),
        ("A woman walks into the old shop and puts her\numbrella down.", "join the two"),
        ("Shot,Action\n1,\n2,She sits.", "has no action"),
    ],
)
def test_unclear_structure_gives_one_doubt(text, doubt):
    (sentence,) = read_script(text).doubts
    assert doubt in sentence
