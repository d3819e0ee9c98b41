"""Each editor is told of its pictures in its own words, and paints from text if it can."""

import pytest

from support.pictures import flat, room
from support.reasoner import ScriptedReasoner, names
from support.scripted import ScriptedEditor, reveal
from support.stories import KEY, StoryMaker
from support.worlds import played, world
from worldstate.agent.writing.transition import build_transition
from worldstate.backends.catalogue import catalogue
from worldstate.backends.protocols import SILENT
from worldstate.errors import InputError
from worldstate.media.images import image_hash
from worldstate.pipeline.loop import Backends, run_record
from worldstate.pipeline.opening import first_frame
from worldstate.pipeline.record import Record, Settings
from worldstate.pipeline.stages import paint
from worldstate.state.state import State
from worldstate.state.transition import Opening, ReferenceImage

KLEIN, QWEN, QWEN_21 = "flux2-klein-4b", "qwen-image-edit-2511", "qwen-image-2.1"


def speaking_as(name, editor=None):
    """Returns a scripted editor that has the dialect of a catalogue's model, and takes as many references."""
    editor = editor or ScriptedEditor()
    model = catalogue().model(name)
    editor.dialect = model.dialect
    editor.max_references = model.max_references
    return editor


@pytest.mark.parametrize(
    ("name", "frame", "reference"),
    [(QWEN, "Picture 1", "Picture 2"), (KLEIN, "image 1", "image 2"), (QWEN_21, "<image1>", "<image2>")],
)
def test_every_attempt_is_in_the_editors_words_and_is_recorded_as_sent(cache, name, frame, reference):
    editor = speaking_as(name, ScriptedEditor(lambda request: request.frame))
    record = Record(transition=reveal(cache), settings=Settings(edit_attempts=2))
    record = run_record(record, Backends(cache, editor=editor), until="render")
    first, retry = (request.instruction for request in editor.requests)
    assert first.startswith(f"Edit {frame} to show")
    assert first.endswith(f"{reference} shows the apple to copy exactly.")
    assert retry == f"The change must be plain to see. {first}"
    assert [still.instruction for still in record.stills] == [first, retry]
    assert record.prompts["edit_instruction"] == record.still.instruction


def test_the_users_own_words_are_never_reworded():
    action = "Edit Picture 1 and Picture 2 on the {frame} {number} wall"
    play = played(world(f"actions: {{hang: {{does: '{action}'}}}}"))
    for transition in (build_transition(State(), State(), action), play.transition(play.settle("hang"))):
        instruction, _ = transition.edit_brief(2, dialect=catalogue().model(KLEIN).dialect)
        assert instruction.startswith("Edit image 1 to ")
        assert action in instruction


@pytest.mark.parametrize(("name", "sent"), [(QWEN, 2), (KLEIN, 3), (QWEN_21, 9)])
def test_an_editor_is_sent_as_many_references_as_it_takes(cache, name, sent):
    things = {f"thing{letter}": room(index + 1) for index, letter in enumerate("abcdefghijk")}
    editor = speaking_as(name)
    run_record(Record(transition=reveal(cache, references=things)), Backends(cache, editor=editor), until="render")
    (request,) = editor.requests
    assert list(request.references) == list(things.values())[:sent]
    assert request.instruction.count("to copy exactly") == sent


def make_storyboard(tmp_path, name, script, answers=None):
    maker = StoryMaker(tmp_path)
    speaking_as(name, maker.editor)
    if answers:
        maker.reasoner = ScriptedReasoner(answers)
    maker.make(script, render=False)
    return maker


SCENES = "\n".join(KEY.splitlines()[:2]) + "\nINT. BAKERY - DAY\nMara walks along a street."


def test_a_story_is_painted_from_text_and_never_on_a_blank(tmp_path):
    requests = make_storyboard(tmp_path, KLEIN, SCENES).editor.requests
    assert {request.purpose for request in requests if request.from_text} == {"portrait", "scene", "place"}
    for request in requests:
        is_blank = request.frame.getcolors(maxcolors=1) is not None
        assert request.from_text == is_blank
        assert "blank" not in request.instruction and "Picture" not in request.instruction
        picture_count = len(request.references) + (not request.from_text)
        assert [number for number in range(1, 9) if f"image {number}" in request.instruction] == [
            *range(1, picture_count + 1)
        ]


def test_an_editor_that_cannot_paint_from_text_is_given_a_blank(tmp_path, cache):
    editor = make_storyboard(tmp_path, QWEN, SCENES).editor
    assert not any(request.from_text for request in editor.requests)
    on_blank = [request for request in editor.requests if request.instruction.startswith("Replace the blank Picture 1")]
    assert {request.purpose for request in on_blank} == {"portrait", "scene", "place"}
    with pytest.raises(InputError, match="cannot paint from text"):
        paint(editor, cache, room(), [], "a cat", "", 0, SILENT, from_text=True)


@pytest.mark.parametrize(("name", "passes"), [(QWEN, [2, 2, 1]), (KLEIN, [4, 1]), (QWEN_21, [5])])
def test_a_crowd_takes_fewer_passes_with_more_references(tmp_path, name, passes):
    people = ["Ada", "Ben", "Cy", "Dov", "Eve"]
    maker = make_storyboard(tmp_path, name, "Ada, Ben, Cy, Dov and Eve wait.", {"Shot: Ada": names(", ".join(people))})
    scenes = [request for request in maker.editor.requests if request.purpose == "scene"]
    assert [len(request.references) for request in scenes] == passes
    assert [request.from_text for request in scenes] == [name != QWEN] + [False] * (len(passes) - 1)
    sent = [image_hash(reference) for request in scenes for reference in request.references]
    assert sent == [maker.portrait(person) for person in people]


def test_a_games_first_frame_is_painted_from_text_with_the_cast_counted_from_one(cache):
    editor = speaking_as(KLEIN)
    monk = ReferenceImage(entity="monk", label="the monk", frame=cache.put(flat((9, 9, 9))))
    first_frame(Opening(description="A cellar.", references=(monk,)), cache, editor, seed=3, size=(96, 64))
    (request,) = editor.requests
    assert (request.from_text, request.frame.size, request.seed) == (True, (96, 64), 3)
    assert request.instruction == "A picture of this scene: A cellar. image 1 shows the monk to copy exactly."
