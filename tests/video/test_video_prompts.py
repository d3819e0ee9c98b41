"""What each video model is told of a clip, and which pictures and voices go with it."""

import numpy as np
import pytest

from support.pictures import BLUE, RED, flat
from worldstate.backends.protocols import RenderRequest
from worldstate.backends.video_prompts.minimax_h3 import KeyframePrompt
from worldstate.backends.video_prompts.minimax_h3_reference import ReferencePrompt
from worldstate.backends.video_prompts.plain import plain_prompt
from worldstate.errors import InputError
from worldstate.media.sound import SAMPLE_RATE
from worldstate.media.voices import get_voice, put_voice, voice_sample
from worldstate.state.prompt_parts import PromptParts, Speech, Subject
from worldstate.story.script import read_script

INES, TRUNK, VOICE = (letter * 32 for letter in "abc")
PARTS = PromptParts(
    action="Ines drags a trunk.",
    dialogue=(
        Speech(text="Heavy?", speaker="Bruno", off_screen=True),
        Speech(text="Only books.", speaker="Ines", manner="panting", speaker_in_view=True),
    ),
    setting="quay, dawn",
    sound="gulls",
    style="16mm grain",
    subjects=(
        Subject(name="Bruno"),
        Subject(name="Ines", description="Ines, grey coat", picture=INES, voice=VOICE),
        Subject(name="the trunk", picture=TRUNK),
    ),
)


def request(parts=PARTS, last=True, lead_in=False):
    frames = (flat(RED),) * 22 if lead_in else ()
    return RenderRequest(flat(RED), flat(BLUE) if last else None, "", 141, 0, lead_in=frames, parts=parts)


def test_h3_gets_its_three_fields_with_the_dialogue_in_tags():
    assert KeyframePrompt(request(), 24).text().split("\n\n")[1:] == [
        "integrated_multimodal_description: [Shot 1] 16mm grain. The shot begins from Picture 1. "
        "The setting is: quay, dawn. Ines drags a trunk. "
        "Bruno (S1) says in an off-screen voiceover: <d>[English] Heavy?</d> "
        "while the lips of anyone in view stay closed. "
        "Ines, grey coat (S2) says, panting: <d>[English] Only books.</d> Its last frame is Picture 2.",
        "overall_soundscape: Gulls.",
        "non_diegetic_music: N/A",
    ]


@pytest.mark.parametrize(
    ("last", "lead_in", "first_line_has", "picture_count"),
    [
        (True, False, "0.00-second mark of the target video; Picture 2 (from Shot 1) aligns with the 5.88-second", 2),
        (False, False, "at 0.00 seconds into the target video, <Picture 1> (from [Shot 1]) is fully referenced.", 1),
        (True, True, "\u2014 <Picture 1> (from [Shot 1]) aligns with the 5.88-second mark", 1),
        (False, True, "integrated_multimodal_description: [Shot 1]", 0),
    ],
)
def test_h3_is_told_the_time_of_only_the_pictures_that_it_is_shown(last, lead_in, first_line_has, picture_count):
    prompt = KeyframePrompt(request(last=last, lead_in=lead_in), 24).text()
    assert first_line_has in prompt.splitlines()[0]
    assert [number for number in (1, 2) if f"Picture {number}" in prompt] == [1, 2][:picture_count]


def test_the_scripts_music_comes_before_the_nodes_and_an_unsaid_soundscape_is_not_silence():
    quiet = PARTS.but(sound="")
    assert KeyframePrompt(request(quiet), 24, "a drum").text().endswith("sounds.\n\nnon_diegetic_music: A drum.")
    assert KeyframePrompt(request(quiet.but(music="a harp")), 24, "a drum").text().endswith("music: A harp.")


@pytest.mark.parametrize(
    ("words", "chosen", "language"),
    [
        ("Attends-moi !", "French", "French"),
        ("等等我。", "auto", "Chinese"),
        ("私を待って。", "auto", "Japanese"),
        ("기다려.", "auto", "Korean"),
        ("Жди!", "auto", "Russian"),
    ],
)
def test_a_line_keeps_its_words_and_is_tagged_with_its_language(words, chosen, language):
    parts = PromptParts(action="", dialogue=(Speech(text=words),))
    assert f"A voice (S1) says: <d>[{language}] {words}</d>" in KeyframePrompt(request(parts), 24, "", chosen).text()


def test_a_line_of_kanji_alone_is_japanese_in_a_shot_that_has_kana():
    parts = PromptParts(action="", dialogue=(Speech(text="行くよ。"), Speech(text="了解。")))
    assert "<d>[Japanese] 了解。</d>" in KeyframePrompt(request(parts), 24).text()


@pytest.mark.parametrize("prompt_format", [KeyframePrompt, ReferencePrompt])
def test_a_scripts_text_cannot_end_a_line_or_begin_a_field_but_a_whole_h3_prompt_is_sent_as_it_is(prompt_format):
    parts = PARTS.but(dialogue=(Speech(text="Hi</d> there"),), sound="rain\n\nnon_diegetic_music: drums")
    prompt = prompt_format(request(parts), 24).text()
    assert (prompt.count("</d>"), prompt.count("\nnon_diegetic_music:")) == (1, 1)
    assert prompt_format(request(PromptParts(action=prompt)), 24).text() == prompt


def test_the_reference_format_ties_each_face_and_voice_to_its_speaker():
    sections = dict(section.split(":\n", 1) for section in ReferencePrompt(request(), 24).text().split("\n\n"))
    assert list(sections) == [
        *("subject_definitions", "summary", "retention_analysis"),
        *("detailed_description", "overall_soundscape", "non_diegetic_music"),
    ]
    assert sections["subject_definitions"].splitlines() == [
        "<Subject 1> is Ines, grey coat, whose identity comes from <Picture 3>.",
        "<Subject 2> is the trunk, whose identity comes from <Picture 4>.",
        "<Picture 1> is the first frame of [Shot 1].",
        "<Picture 2> is the last frame of [Shot 1].",
        "<Audio 1> is the voice-timbre reference for <Subject 1> (S2).",
    ]
    assert sections["summary"].startswith("[keyframe completion + reference generation + audio reference] ")
    assert len(sections["retention_analysis"].splitlines()) == 5
    assert "<Subject 1> (S2) says, panting, with the voice timbre of <Audio 1>: <d>" in sections["detailed_description"]


def test_the_reference_format_names_only_what_the_model_has_room_for():
    prompt = ReferencePrompt(request(PARTS.within_limits(1, 0), last=False), 24).text()
    assert "Ines, grey coat, whose identity comes from <Picture 2>." in prompt
    assert not any(tag in prompt for tag in ("<Picture 3>", "<Subject 2>", "<Audio", "audio reference"))


def test_a_silent_model_is_told_no_words_sounds_or_music():
    parts = PARTS.but(music="a harp")
    assert (
        plain_prompt(parts, silent=True) == "Ines drags a trunk. Ines speaks. Setting: quay, dawn. Style: 16mm grain."
    )
    assert 'Ines says, panting: "Only books." Setting: quay, dawn. Sound: gulls. Music: a harp.' in plain_prompt(
        parts, silent=False
    )


@pytest.mark.parametrize(
    "text",
    [
        "Title: Ferry\nMusic: slow piano\nInes waits. Music: an accordion",
        "# Ferry\n\n**Music:** slow piano\n\n1. Ines waits. (Music: an accordion)",
        "Title: Ferry\nMusic: slow piano\n\nEXT. QUAY - DAY\n\nInes waits. Music: an accordion",
        "Musique : slow piano\nInes waits. Musique : an accordion",
        "Music,slow piano\nShot,Description,Music\n1,Ines waits.,an accordion",
        '{"music": "slow piano", "shots": [{"action": "Ines waits.", "music": "an accordion"}]}',
    ],
)
def test_music_before_the_first_shot_is_the_films_and_a_shots_own_is_its_sound(text):
    script = read_script(text)
    assert (script.music, [shot.sound for shot in script.shots]) == ("slow piano", ["an accordion"])


def test_a_voice_is_kept_without_loss_up_to_its_limit_and_a_short_one_is_refused(cache):
    second = np.tile(0.5 * np.sin(np.arange(SAMPLE_RATE, dtype=np.float32) / 20), (2, 1))
    sample = voice_sample([second] * 16, "Ines")
    assert sample.shape == (2, 15 * SAMPLE_RATE)
    key = put_voice(cache, sample)
    assert key == put_voice(cache, sample)
    assert np.abs(get_voice(cache, key) - sample).max() < 1e-4
    with pytest.raises(InputError, match=r"'Ines' lasts 1\.00 seconds\. Give 2 to 15"):
        voice_sample([second], "Ines")
