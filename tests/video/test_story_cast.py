"""Which pictures and voices of a story's cast go to which clips."""

import numpy as np
import pytest

from support.pictures import GREEN, YELLOW, flat
from support.reasoner import ScriptedReasoner, names
from support.stories import StoryMaker
from worldstate.media.sound import SAMPLE_RATE
from worldstate.media.store import Store
from worldstate.media.voices import get_voice
from worldstate.pipeline.record import Record
from worldstate.state.state import Entity, State
from worldstate.story.subjects import CastSamples

SCRIPT = """Music: a harp
Mara holds a brass key. MARA: "Mine."
Mara hides the key in the drawer and shuts the drawer.
CUT: Mara waits by the drawer. Voice-over: "She waited."
CUT: A cat sleeps."""
ANSWERS = {
    "Shot: Mara holds": names("Mara", "brass key"),
    "Mara hides the key": names("Mara", "brass key, drawer", places="The brass key ends up inside the drawer."),
    "Shot: Mara waits": names("Mara", "drawer"),
    "Shot: A cat": names(things="cat"),
}
PICTURES = {"Mara": flat(GREEN), "brass key": flat(YELLOW)}


def voice(level):
    return np.full((2, 2 * SAMPLE_RATE), level, np.float32)


VOICES = {"mara": voice(0.25), "Narrator": voice(0.5)}


@pytest.fixture
def maker(tmp_path):
    made = StoryMaker(tmp_path)
    made.reasoner = ScriptedReasoner(ANSWERS)
    made.renderer.canvas = made.renderer.canvas.but(silent=False)
    return made


def test_a_clip_gets_the_pictures_of_what_it_shows_and_the_voices_of_its_speakers(maker):
    maker.renderer.max_references, maker.renderer.max_voices = 7, 3
    board = maker.make(SCRIPT, cast=PICTURES, voices=VOICES, max_steps=1).board
    requests = maker.renderer.requests
    given = [[name for name, picture in PICTURES.items() if picture in request.references] for request in requests]
    assert given == [["Mara", "brass key"], ["Mara", "brass key"], ["Mara"], []]
    assert [[sample.max() for sample in request.voices] for request in requests] == [[0.25], [], [0.5], []]
    assert all("Music: a harp." in request.prompt for request in requests)
    assert not any("voice" in note for note in board.notes)

    saved = Record.read(maker.folder / board.shots[0].records[0]).transition.prompt_parts
    assert get_voice(Store(maker.folder), saved.voices[0]).max() == 0.25

    maker.make(SCRIPT, cast=PICTURES, voices={**VOICES, "Narrator": voice(0.75)}, max_steps=1)
    assert [request.voices[0].max() for request in maker.renderer.requests] == [0.75]
    assert not maker.editor.requests


def test_a_voice_that_is_not_used_is_reported(maker):
    notes = maker.make(SCRIPT, voices={"Marra": voice(0.25)}, max_steps=1).board.notes
    assert "No line is spoken by 'Marra', so that voice is not used." in notes
    assert any("scripted-renderer takes no voices" in note for note in notes)
    assert not any(request.references or request.voices for request in maker.renderer.requests)


@pytest.mark.parametrize(("speaker", "expected"), [("The keeper", "old keeper"), ("Keeper's wife", None), ("", None)])
def test_a_speaker_has_the_voice_of_another_form_of_their_name_and_of_nobody_else(speaker, expected):
    people = [Entity(id=f"person_{index}", name=name) for index, name in enumerate(["old keeper", "keeper's wife"])]
    assert CastSamples(voices={"old keeper": "a" * 32}).voice_name(speaker, State(entities=tuple(people))) == expected
