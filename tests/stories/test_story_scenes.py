"""Places, story time, looks, dialogue and lengths, from a script's reading to what each model is given."""

import numpy as np
import pytest
from PIL import ImageDraw

from support.pictures import BLUE, RED, flat, room
from support.reasoner import names
from support.scripted import ScriptedVLM
from support.stories import StoryMaker, painted
from worldstate.backends.draft import DraftEditor, DraftRenderer
from worldstate.backends.protocols import Rendering, Sketch
from worldstate.backends.sketches import draw_sketch
from worldstate.media.images import image_hash, write_png
from worldstate.media.sound import SAMPLE_RATE, read_sound
from worldstate.media.video import read_frames, read_header
from worldstate.pipeline.record import Record


@pytest.fixture
def maker(tmp_path):
    return StoryMaker(tmp_path)


def shot(people="nobody", things="nothing", where=None, **answers):
    """Returns the answers about one shot, with those of the prompts in `scenes/` under their own names."""
    if where:
        answers["setting"] = f"It is set {where}."
    return names(people, things, **answers)


ROLES = {"the stone oven": "fixture", "the dough": "prop"}


def plan(maker, script, answers, **options):
    """Returns the panels of a storyboard, in which every name of a place is taken for one."""
    maker.reasoner.script = {**answers, "": {"location": lambda name: ROLES.get(name, "location")}}
    return maker.make(script, **{"render": False, **options}).board.shots


def requests_for(maker, purpose):
    return [request for request in maker.editor.requests if request.purpose == purpose]


BAKERY = """Ines kneads dough in a bakery with a stone oven.
CUT: Tight on Ines.
CUT: Ines crosses a footbridge.
CUT: Ines is back in the bakery at night."""
BAKERY_ANSWERS = {
    "Ines kneads": shot("Ines", "dough, stone oven", "in the bakery", scenery="Scenery: bakery, dough, stone oven"),
    "Tight on": shot("Ines", angle="another angle", framing="close"),
    "Ines crosses": shot("Ines", "footbridge", "on the footbridge"),
    "Ines is back": shot("Ines", where="in the bakery", hour="Begins: night\nEnds: night"),
}


def test_a_new_angle_and_a_return_are_painted_on_the_picture_of_their_place(maker):
    panels = plan(maker, BAKERY, BAKERY_ANSWERS)
    assert [panel.place for panel in panels] == ["place_bakery", "place_bakery", "place_footbridge", "place_bakery"]
    bakery, footbridge, at_night = requests_for(maker, "place")
    assert "nobody in it: Bakery, stone oven." in bakery.instruction
    assert "Night" in at_night.instruction and at_night.frame == painted(bakery)

    pictures = [image_hash(painted(request)) for request in (bakery, bakery, footbridge, at_night)]
    assert [panel.first_references[panel.place] for panel in panels] == pictures
    assert [image_hash(request.frame) for request in requests_for(maker, "scene")] == pictures
    assert "bakery, night" in panels[3].video_prompt and "bakery, night" in panels[3].edit_instruction


def test_what_was_left_in_a_place_is_there_on_return_and_not_in_a_close_up(maker):
    panels = plan(maker, BAKERY, BAKERY_ANSWERS)
    assert panels[1].first_contents.in_view == ("Ines",)
    assert panels[3].first_contents.in_view == ("Ines", "the dough", "the stone oven")
    assert list(panels[3].first_references) == ["place_bakery", "ines", "dough"]


def test_a_new_seed_leaves_later_scenes_in_the_same_place_alone(maker):
    first = plan(maker, BAKERY, BAKERY_ANSWERS)
    again = plan(maker, BAKERY, BAKERY_ANSWERS, directions="1: seed = 5")
    assert [old.keyframes == new.keyframes for old, new in zip(first, again, strict=True)] == [False, True, True, True]


def test_the_place_is_made_from_the_users_own_picture_of_it_or_from_their_first_frame(maker, tmp_path):
    panels = plan(maker, BAKERY, BAKERY_ANSWERS, cast={"bakery": flat(BLUE, (160, 96))})
    assert panels[1].first_references["place_bakery"] == image_hash(flat(BLUE, (160, 96)))
    assert not any("bakery" in phrase for phrase in panels[0].first_contents.in_view)

    write_png(tmp_path / "own.png", room(9, (160, 96)))
    plan(maker, BAKERY, BAKERY_ANSWERS, directions=f"1: first = {tmp_path / 'own.png'}")
    emptied = maker.edit_request("place", "Take out Ines and the dough.")
    assert emptied.frame == room(9, (160, 96))


def test_every_face_gets_a_reference_slot_in_some_pass(maker):
    answers = {"Ada, Bo": shot("Ada, Bo, Cy", "kettle", "in the hall")}
    (panel,) = plan(maker, "Ada, Bo and Cy stand by a kettle in a hall.", answers)
    first_pass, second_pass = requests_for(maker, "scene")
    portraits = [maker.portrait(name) for name in ("Ada.", "Bo.", "Cy.", "kettle.")]
    assert [image_hash(picture) for picture in (*first_pass.references, *second_pass.references)] == portraits
    assert second_pass.frame == painted(first_pass)
    assert panel.keyframes[0] == image_hash(painted(second_pass))


def test_a_thing_that_had_no_slot_keeps_the_look_that_it_was_first_painted_with(maker):
    answers = {
        "Ada and Bo": shot("Ada, Bo", "ring, tin", places="The ring ends up inside the tin."),
        "The tin opens": shot(things="tin", reveal="opened"),
    }
    panels = plan(maker, "Ada and Bo shut a ring in a tin.\nThe tin opens.", answers)
    assert image_hash(maker.edit_request("portrait", "The ring").frame) == panels[0].keyframes[0]


def test_a_first_frame_is_checked_for_who_is_there_and_for_what_must_be_hidden(maker):
    answers = {
        "Ada shuts": shot("Ada", "ring, tin", places="The ring ends up inside the tin."),
        "Ada opens": shot("Ada", "tin", reveal="opened"),
    }
    maker.vlm = ScriptedVLM(belief=lambda pictures, question: 0.9)
    panels = plan(maker, "Ada shuts a ring in a tin.\nCUT: Ada opens the tin, and finds the ring.", answers)
    record = Record.read(maker.folder / panels[1].first_records[-1])
    statuses = {answer.question.text: answer.status for answer in record.still.verdict.answers}
    assert (statuses["Can you see Ada?"], statuses["Can the ring be seen?"]) == ("pass", "fail")
    assert panels[1].flags[0].startswith("The first frame failed:")
    assert "ring" not in record.still.instruction.replace("during", "")


def test_whoever_leaves_brings_what_they_hold_and_wear_and_not_what_they_stood_on(maker):
    answers = {
        "Ada climbs": shot(
            "Ada",
            "ladder, lamp, coin, pocket",
            "in the loft",
            places="Ada ends up on the ladder.\nThe lamp ends up with Ada.\nThe coin ends up inside the pocket.",
        ),
        "the pocket": {"luggage": "worn"},
        "Ada sits": shot("Ada", where="in the tram"),
    }
    script = "Ada climbs a ladder in a loft with a lamp, and puts a coin in her pocket.\nCUT: Ada sits in a tram."
    contents = plan(maker, script, answers)[1].first_contents
    assert contents.in_view == ("Ada", "the lamp held by Ada")
    assert contents.hidden == ("the coin inside the pocket",)


@pytest.mark.parametrize("marks", [("FLASHBACK. ", "Present day. "), ("Long ago, ", "")], ids=["marked", "unmarked"])
def test_a_flashback_has_its_own_state_and_leaves_the_present_alone(maker, marks):
    answers = {
        "Ada hides": shot("Ada", "ring, tin", places="The ring ends up inside the tin."),
        "Bo drops": shot("Bo", "ring, vase", places="The ring ends up inside the vase.", era="back"),
        "Ada opens": shot("Ada", "tin", reveal="opened"),
    }
    script = "Ada hides a ring in a tin.\nCUT: {}Bo drops the ring into a vase.\nCUT: {}Ada opens the tin."
    panels = plan(maker, script.format(*marks), answers)
    assert [panel.flashback for panel in panels] == [False, True, False]
    assert panels[1].first_references["ring"] == panels[0].first_references["ring"]
    assert panels[1].end_contents.hidden == ("the ring inside the vase",)
    assert panels[2].ends_on.startswith("We see the ring inside the tin.")


def test_a_change_of_clothes_keeps_the_face_and_takes_the_pocket_with_the_coat(maker):
    answers = {
        "Ada, tall": shot(
            "Ada",
            "coin, coat pocket",
            described="described",
            person="Look: tall, grey coat",
            places="The coin ends up inside the coat pocket.\nThe coat pocket ends up on Ada.",
        ),
        "She hangs": shot("Ada", "grey coat, peg", places="The grey coat ends up on the peg."),
        "Before: Ada, tall, grey coat": {"outfit": "Look: tall"},
        "Before: Ada, tall\n": {"outfit": "Look: tall, blue gown"},
        "Later, Ada": shot("Ada", "blue gown", "in the ballroom", opening="Ada is already in a blue gown."),
    }
    script = """Ada, tall in a grey coat, drops a coin in her coat pocket.
        CUT: She hangs the grey coat on a peg.
        CUT: Later, Ada waltzes in a ballroom in a blue gown."""
    answers["She hangs"]["angle"] = "another angle"
    panels = plan(maker, script, answers)
    assert "the coat pocket on the grey coat" in panels[1].end_contents.in_view
    assert panels[2].first_contents.in_view == ("Ada, tall, blue gown",)
    new_portrait = maker.edit_request("portrait", "Ada, tall, blue gown")
    assert image_hash(new_portrait.frame) == panels[0].first_references["ada"]


@pytest.mark.parametrize("silent", [True, False])
def test_dialogue_is_never_painted_and_only_a_model_with_sound_is_told_it(maker, silent):
    maker.renderer.canvas = maker.renderer.canvas.but(silent=silent)
    answers = {"Ada greets": shot("Ada, Bo", speaker="Bo")}
    script = 'Style: ink drawing\nAda greets Bo. He says, "Ask Granny for the lantern." Sound: rain'
    (panel,) = plan(maker, script, answers, render=True)
    assert [(line.speaker, line.text) for line in panel.dialogue] == [("Bo", "Ask Granny for the lantern.")]
    assert not any("Granny" in request.instruction for request in maker.editor.requests)
    assert not any("Granny" in question for question in maker.reasoner.questions("things"))
    expected = 'Ada greets Bo. Bo speaks. Bo says: "Ask Granny for the lantern." Sound: rain. Style: ink drawing.'
    if silent:
        expected = "Ada greets Bo. Bo speaks. Style: ink drawing."
    assert maker.renderer.requests[0].prompt == expected


def test_a_quotation_that_is_written_on_something_is_painted_and_not_spoken(maker):
    (panel,) = plan(maker, 'A sign on a gate says, "Keep out."', {"A sign": shot(things="sign", quotation="written")})
    assert panel.dialogue == ()
    assert '"Keep out."' in requests_for(maker, "scene")[0].instruction


def test_the_film_keeps_to_the_scripts_times_in_picture_and_sound(maker):
    def render(request, monitor):
        maker.renderer.requests.append(request)
        frames = [flat((index * 20, 0, 0), request.first.size) for index in range(request.length)]
        return Rendering(frames, sound=[np.full((2, request.length * SAMPLE_RATE // 16), 0.25, np.float32)])

    maker.renderer.render = render
    maker.reasoner.script = {"Action: Ada rows": {"steps": "Ada pulls.\nAda pulls again.\nAda rests."}}
    result = maker.make("Ada waits. (0.375s)\nAda rows. (1.25s)\nCUT: Ada lands. (0.5s)", max_steps=1)
    lengths = [
        [read_header(maker.cache.clip_path(clip)).length for clip in panel.clips] for panel in result.board.shots
    ]
    assert lengths == [[6], [9, 9, 5], [8]]
    assert result.frames == 6 + 20 + 8
    samples = sum(block.shape[1] for block in read_sound(result.files["film"]))
    assert samples / SAMPLE_RATE == pytest.approx(result.frames / 16, abs=0.03)

    waiting = Record.read(maker.folder / result.board.shots[0].records[0])
    rowing = Record.read(maker.folder / result.board.shots[1].records[0])
    assert rowing.transition.before.last_frame == waiting.take.last_frame
    assert maker.cache.get(waiting.take.last_frame).getpixel((0, 0))[0] == pytest.approx(5 * 20, abs=8)


def test_after_a_shot_with_no_end_frame_the_next_is_painted_on_what_was_really_filmed(maker):
    maker.renderer.end = lambda request: request.last or flat(RED, request.first.size)
    free, following = maker.make("Ada dances. [no end frame]\nAda bows.", max_steps=1).board.shots
    assert len(free.keyframes) == 1 and maker.renderer.requests[0].last is None
    record = Record.read(maker.folder / following.records[0])
    repainted = requests_for(maker, "change")[-1]
    assert image_hash(repainted.frame) == record.transition.before.last_frame != free.keyframes[0]
    assert following.keyframes[-1] == record.still.frame


def test_a_draft_takes_a_hidden_thing_off_the_screen(maker):
    maker.editor.edit = DraftEditor().edit
    maker.editor.draft = True
    maker.renderer.render = DraftRenderer().render
    maker.renderer.draft = True
    answers = {
        "Ada holds": shot("Ada", "locket, tin"),
        "She shuts": shot("Ada", "locket, tin", places="The locket ends up inside the tin."),
    }
    script = "Ada holds a locket and a tin.\nShe shuts the locket in the tin.\nShe yawns."
    shape = {"width": 320, "height": 192, "length": 5}
    panels = plan(maker, script, answers, render=True, shape=shape, cast={"locket": flat((255, 0, 255))})

    def shows_locket(picture):
        distance = np.abs(np.asarray(picture, int) - (255, 0, 255)).max(axis=2)
        return bool((distance < 40).sum() > 100)

    keyframes = [[shows_locket(maker.cache.get(frame)) for frame in panel.keyframes] for panel in panels]
    assert keyframes == [[True, True], [True, False], [False, False]]
    assert not any(shows_locket(frame) for frame in read_frames(maker.cache.clip_path(panels[2].clips[0])))
    assert panels[2].first_contents.hidden == ("the locket inside the tin",)


def test_a_long_draft_shot_whose_steps_are_all_alike_keeps_its_time(maker):
    maker.editor.edit = DraftEditor().edit
    maker.editor.draft = True
    maker.renderer.render = DraftRenderer().render
    maker.renderer.draft = True
    assert maker.make("Ada waits.\nAda sleeps. (2s)").frames == 9 + 32


def plan_with_furniture(maker, script, answers):
    """Returns the panels of a storyboard, in which only some names are those of furniture and props."""
    roles = dict.fromkeys(("the drawer", "the door", "the table", "the oak chest"), "fixture")
    roles.update(dict.fromkeys(("the mug", "the cake", "the tin"), "prop"))
    maker.reasoner.script = {**answers, "": {"location": lambda name: roles.get(name, "location")}}
    return maker.make(script, render=False).board.shots


def test_each_room_has_its_own_drawer_and_door(maker):
    answers = {
        "Ada hides": shot("Ada", "ring, drawer, door", places="The ring ends up inside the drawer."),
        "Bo hides": shot("Bo", "coin, drawer", places="The coin ends up inside the drawer.", scenery="Scenery: drawer"),
        "He shuts": shot("Bo", "door", places="The door ends up closed."),
        "Ada opens": shot("Ada", "drawer", reveal="opened"),
    }
    script = """INT. KITCHEN - DAY\nAda hides a ring in the drawer by the door.
INT. STUDY - DAY\nBo hides a coin in the drawer.\nHe shuts the door.\nINT. KITCHEN - DAY\nAda opens the drawer."""
    end = plan_with_furniture(maker, script, answers)[3].end_contents
    assert set(end.in_view) == {"Ada", "the ring inside the drawer", "the open drawer", "the door"}
    assert end.hidden == ("the coin inside the drawer (study)",)
    assert not any("out of the picture" in request.instruction for request in requests_for(maker, "scene"))


def test_someone_who_walks_into_a_room_opens_that_rooms_drawer(maker):
    answers = {
        "Ada walks": names("Ada", "drawer", "kitchen", camera="The camera follows Ada.", reveal="opened"),
        "The camera follows": {"viewing": "moving"},
        "Is the drawer seen": {"returning": "The drawer is seen again."},
        "a ring in": shot("Ada", "ring, drawer", places="The ring ends up inside the drawer."),
        "a coin in": shot("Ada", "coin, drawer", places="The coin ends up inside the drawer."),
    }
    script = """INT. KITCHEN - DAY\nAda hides a ring in the drawer.
INT. STUDY - DAY\nAda hides a coin in the drawer.\nAda walks into the kitchen and opens the drawer."""
    end = plan_with_furniture(maker, script, answers)[2].end_contents
    assert set(end.in_view) == {"Ada", "the ring inside the drawer", "the open drawer"}
    assert end.hidden == ("the coin inside the drawer (study)",)


@pytest.mark.parametrize("thing", ["oak chest", "tin"])
def test_a_prop_or_a_fixture_with_its_full_name_is_the_same_in_another_room(maker, thing):
    answers = {
        "Ada hides": shot("Ada", f"ring, {thing}", places=f"The ring ends up inside the {thing}."),
        "Bo opens": shot("Bo", thing, reveal="opened"),
    }
    script = f"INT. LOFT - DAY\nAda hides a ring in the {thing}.\nINT. BARN - DAY\nBo opens the {thing}."
    assert f"the ring inside the {thing}" in plan_with_furniture(maker, script, answers)[1].end_contents.in_view


def test_a_walk_with_no_cut_leaves_one_room_behind_and_finds_the_other_as_it_was(maker):
    follows = {"camera": "The camera follows Ada."}
    answers = {
        "Ada and Bo": shot("Ada, Bo", "table, cake, mug", "in the kitchen", places="The cake ends up on the table."),
        "past the table": names("Ada", "mug, table", "hall", places="The mug ends up with Ada.", **follows),
        "Ada goes back": names("Ada", place="kitchen", **follows),
        "The camera follows": {"viewing": "moving"},
    }
    script = """Ada and Bo sit in a kitchen, with a mug and a cake on a table.
        Ada carries the mug past the table into the hall.
        Ada goes back to the kitchen."""
    first, out, back = plan_with_furniture(maker, script, answers)
    assert out.end_contents.in_view == ("Ada", "the mug held by Ada")
    assert back.end_contents.in_view == ("Ada", "the table", "the cake on the table", "the mug held by Ada")
    assert back.end_references["place_kitchen"] == first.first_references["place_kitchen"]


@pytest.mark.parametrize(("fate", "in_view"), [("kept", ("Ada", "the bag held by Ada")), ("left behind", ("Ada",))])
def test_a_bag_goes_along_unless_it_is_left_on_purpose(maker, fate, in_view):
    answers = {
        "Ada hides": shot(
            "Ada", "ring, bag", "in the loft", places="The ring ends up inside the bag.", abandoning=fate
        ),
        "the bag": {"luggage": "carried"},
        "Ada sits": shot("Ada", where="in the tram"),
    }
    panels = plan(maker, "Ada hides a ring in a bag in a loft.\nCUT: Ada sits in a tram.", answers)
    assert panels[1].first_contents.in_view == in_view


def test_the_inside_of_a_van_or_a_building_is_not_the_place_outside_it(maker):
    answers = {"Ada parks": shot("Ada", "van", "in the yard"), "Ada drives": shot("Ada", "van", "in the van")}
    panels = plan(maker, "Ada parks a van in a yard.\nCUT: Ada drives off in the van.", answers)
    assert [panel.place for panel in panels] == ["place_yard", "place_van"]

    answers = {"Name: inn": {"synonym": "inn exterior"}}
    panels = plan(maker, "EXT. INN - DAY\nRain falls.\nINT. INN - DAY\nSmoke curls.", answers)
    assert [panel.place for panel in panels] == ["place_inn_exterior", "place_inn"]


@pytest.mark.parametrize("has_picture", [False, True])
def test_a_film_that_opens_in_a_flashback_has_one_face_for_both_ages(maker, has_picture):
    answers = {"skips": shot("Young Ida"), "knits": shot("Ida")}
    script = "FLASHBACK\nYOUNG IDA (8, pigtails) skips.\nEND FLASHBACK\nIDA (70, white hair) knits."
    past, present = plan(maker, script, answers, cast={"Ida": flat(RED)} if has_picture else {})
    assert present.first_contents.in_view == ("Ida, 70, white hair",)
    original, change = (present, "Young Ida") if has_picture else (past, "white hair")
    assert [image_hash(maker.edit_request("portrait", change).frame)] == list(original.first_references.values())


def test_the_steps_of_a_long_shot_share_its_lines_and_keep_its_camera(maker):
    maker.renderer.canvas = maker.renderer.canvas.but(silent=False)
    script = 'Ada and Bo argue. ADA: "Go." BO: "No." BO: "No." ADA: "Stay, then." (1s)'
    plan(maker, script, {"Ada and Bo": shot("Ada, Bo")}, render=True, max_steps=1)
    assert [request.prompt for request in maker.renderer.requests] == [
        'Ada and Bo argue. Ada says: "Go." Bo says: "No."',
        'Ada and Bo argue. Bo says: "No." Ada says: "Stay, then."',
    ]
    between = maker.edit_request("change", "how the shot ends").instruction
    assert "Keep the camera" in between


def test_an_upright_draft_has_room_for_whole_words_on_its_cards(monkeypatch):
    lines = []
    monkeypatch.setattr(ImageDraw.ImageDraw, "text", lambda draw, corner, line, *style: lines.append(line))
    cards = [("Wilhelmina, freckles", flat(RED)), *[("the handbag", None)] * 6]
    draw_sketch(flat(BLUE, (480, 832)), Sketch(setting="", in_view=tuple(cards), hidden=()))
    assert {"Wilhelmina,", "freckles", "handbag"} <= set(" ".join(lines).split())


RING = {
    "Ada shuts": shot("Ada", "ring, tin", places="The ring ends up inside the tin."),
    "Ada opens": shot("Ada", "tin", reveal="opened"),
}


def test_a_long_shot_makes_its_reveal_in_one_clip_and_then_stays_on_it(maker):
    script = "Ada shuts a ring in a tin.\nAda opens the tin. (1s)"
    panels = plan(maker, script, RING, render=True, max_steps=1)
    reveal, lingering = maker.renderer.requests[1:]
    assert reveal.prompt.startswith("Ada opens the tin. The shot ends like this: We see the ring inside the tin.")
    assert "ring inside the tin" in lingering.prompt and "opens" not in lingering.prompt
    assert reveal.last == lingering.last and len(requests_for(maker, "change")) == 2
    assert plan(maker, script, RING, directions="all: approve", max_steps=1)[1].keyframes == panels[1].keyframes


def test_a_shot_that_is_only_speech_opens_nothing(maker):
    answers = {**RING, "Ada says": shot("Ada", reveal="opened")}
    panels = plan(maker, 'Ada shuts a ring in a tin.\nAda says, "Open it tomorrow."', answers)
    assert panels[1].end_contents.hidden == ("the ring inside the tin",)


def test_someone_from_the_scene_before_is_not_in_a_shot_that_has_no_words_for_them(maker):
    def listed(question):
        return shot("Ada, Bo" if "Earlier shots" in question else "Ada")["things"]

    panels = plan(maker, "Bo rows.\nCUT: Ada yawns.", {"Shot: Bo": shot("Bo"), "Shot: Ada": {"things": listed}})
    assert panels[1].first_contents.in_view == ("Ada",)


def test_a_directed_prompt_is_read_as_a_line_of_a_script(maker):
    direction = '1: prompt = Ada swims. ADA: "Cold!" Camera: low angle. (2s)'
    (panel,) = plan(maker, "Ada rows. Sound: gulls", {}, directions=direction)
    assert (panel.prompt, panel.seconds, panel.sound, panel.dialogue[0].text) == ("Ada swims.", 2, "gulls", "Cold!")


def test_a_close_shot_of_a_thing_does_not_ask_for_whoever_holds_it(maker):
    answers = {
        "Ada carries": shot("Ada", "ring, lamp", places="The ring and the lamp end up with Ada."),
        "Tight on": shot(things="ring", angle="another angle", framing="close"),
    }
    panels = plan(maker, "Ada carries a ring and a lamp.\nCUT: Tight on the ring.", answers)
    assert list(panels[1].first_references) == [panels[1].place, "ring"]
    assert "It shows the ring held by Ada." in maker.edit_request("scene", "Tight on").instruction


def test_a_directed_prompt_loses_no_words(maker):
    (panel,) = plan(maker, "Ada rows.", {}, directions="1: prompt = Ada stops. Sign: no entry.")
    assert panel.prompt == "Ada stops. Sign: no entry."


@pytest.mark.parametrize("line", ['Ada unlocks. "At last."', '"At last." Ada unlocks.'])
def test_a_short_action_beside_a_quotation_still_happens(maker, line):
    answers = {**RING, "Ada unlocks": shot("Ada", "tin", reveal="opened")}
    panel = plan(maker, f"Ada shuts a ring in a tin.\n{line}", answers)[1]
    assert panel.prompt == "Ada unlocks." and not panel.end_contents.hidden


@pytest.mark.parametrize(("tag", "prompt"), [("Ada whispers", "Ada whispers."), ("Ada says", "Ada speaks.")])
def test_the_renderer_is_told_how_a_line_is_spoken(maker, tag, prompt):
    (panel,) = plan(maker, f'{tag}, "Come here."', {"Ada": shot("Ada")})
    assert panel.video_prompt.startswith(prompt) and panel.dialogue[0].speaker == "Ada"


def test_a_return_to_an_unnamed_place_leaves_out_what_is_listed_from_another(maker):
    answers = {**RING, "A goose": shot(things="goose"), "Ada opens": shot("Ada", "tin, goose", reveal="opened")}
    panels = plan(maker, "Ada shuts a ring in a tin.\nCUT: A goose honks.\nCUT: Ada opens the tin.", answers)
    assert panels[2].first_contents.in_view == ("Ada", "the tin")
