"""How the reasoner's answers about a shot become a state. The answers are scripted, so this is the book-keeping."""

import pytest

from support.reasoner import PROMPT_FILES, ScriptedReasoner, Slip, names
from worldstate.agent.continuity import Continuity
from worldstate.agent.reading.session import MAX_NOTED
from worldstate.agent.reading.shot import read_shot
from worldstate.agent.writing.differences import Difference
from worldstate.agent.writing.ending import is_faithful
from worldstate.backends.prompts import load_prompt
from worldstate.errors import InputError
from worldstate.state.corrections import correct
from worldstate.state.state import State
from worldstate.state.words import described, listing, portrait


def read(*shots):
    """Each shot is its prompt and the answers about it. Returns the last state, and the reasoner."""
    state, reasoner = State(), ScriptedReasoner()
    for prompt, answers in shots:
        reasoner.script = {"": answers}
        state = read_shot(reasoner, state, prompt).state
    return state, reasoner


HIDES = ("Ana puts an apple in a drawer.", names("Ana", "apple, drawer", places="The apple ends up inside the drawer."))
REVEALS = ("She pulls it open.", names("Ana", "drawer", reveal="opened"))


def test_a_thing_is_hidden_until_its_place_is_opened():
    hidden, _ = read(HIDES, ("She moves the drawer.", names("Ana", "drawer", reveal="moved")))
    assert "apple: apple (object); inside drawer; hidden" in listing(hidden)
    shown, reasoner = read(HIDES, REVEALS)
    assert "apple: apple (object); inside drawer; visible" in listing(shown)
    assert reasoner.questions("reveal") == [
        "The apple is inside the drawer.\nShot: She pulls it open.\nWhat happens to the drawer in the end?"
    ]
    assert not shown.notes


def test_walking_into_a_room_hides_nobody():
    answers = names("Nora", "kitchen", "kitchen", places="Nora ends up in the kitchen.")
    state, _ = read(("Nora walks into a kitchen.", answers))
    assert listing(state) == ["nora: Nora (person); visible"]


def test_code_does_the_counting():
    state, _ = read(
        ("Nine sweets go in a tin.", names(things="sweets, tin", places="The sweets end up inside the tin.")),
        ("He fishes out five sweets.", names(things="sweets, tin", taking="Five sweets are taken out.")),
    )
    assert [(e.count, e.visible) for e in state.entities if e.name == "sweets"] == [(4, False), (5, True)]


def test_a_group_that_is_spelt_out_becomes_its_members():
    hide = names(things="crate, garden tools", places="The tools end up inside the crate.")
    state, _ = read(
        ("A crate gets three garden tools: a saw, a file and an awl.", hide),
        ("Out comes the file.", names(things="file", taking="The file is taken out.")),
    )
    assert {e.name: e.visible for e in state.entities} == {"crate": True, "saw": False, "file": True, "awl": False}


@pytest.mark.parametrize(
    ("moves", "side"),
    [
        ("The left cup swaps with the middle cup.", "in the middle"),
        ("The left cup swaps with the middle cup.\nThe middle cup swaps with the right cup.", "on the right"),
        ("The middle cup swaps with the right cup.", "on the left"),
        ("The right cup ends up on the left.", "in the middle"),
    ],
)
def test_a_ball_goes_with_its_cup(moves, side):
    hide = names(things="three cups, ball", places="The ball ends up under the left cup.")
    state, _ = read(
        ("Of three cups, the left cup covers a ball.", hide), ("The cups move.", names(things="cups", places=moves))
    )
    assert state.entity(state.placement("ball").object).location == side
    assert not state.entity("ball").visible


def test_a_cover_hides_what_is_in_the_thing_below_it():
    answers = names(
        things="egg, bowl, plate", places="The egg ends up in the bowl, in view.\nThe plate ends up over the bowl."
    )
    state, _ = read(("An egg goes in a bowl, and a plate on top.", answers))
    assert "egg: egg (object); under plate; hidden" in listing(state)


def test_a_mark_on_the_far_side_is_seen_when_its_host_is_turned():
    stamp = (
        "He stamps a star on the back of a card.",
        names(things="star, card", places="The star ends up on the back of the card."),
    )
    assert not read(stamp)[0].entity("star").visible
    state, _ = read(stamp, ("He flips the card.", names(things="card", reveal="turned over")))
    assert "star: star (object); on card; visible" in listing(state)


def test_a_hidden_thing_goes_on_changing():
    looks = "The apple was left in the heat. Now it looks brown and wrinkled."
    state, reasoner = read(
        HIDES,
        ("A cat yawns.", names(things="cat")),
        ("The drawer bakes in the sun for weeks.", names(things="drawer")),
        ("She pulls it open.", names("Ana", "drawer", reveal="opened", treatment="heated", looks=looks)),
    )
    assert state.entity("apple").condition == "brown and wrinkled"
    (question,) = reasoner.questions("looks")
    assert "bakes in the sun" in question and "cat" not in question


def test_a_thing_breaks_into_counted_pieces_and_two_mix():
    torn = {"treatment": "torn", "looks": "The note was torn into four pieces. Now it looks ragged."}
    state, _ = read(
        ("A note, torn in four, goes in a jar.", names(things="note, jar", places="The note ends up inside the jar.")),
        ("The jar is opened.", names(things="jar", reveal="opened", **torn)),
    )
    assert (state.entity("note").name, state.entity("note").count) == ("pieces of note", 4)
    pour = names(things="blue ink, yellow ink, jar", places="The blue ink and the yellow ink end up inside the jar.")
    looks = "The blue ink and the yellow ink were mixed together. Now they look like green ink."
    state, _ = read(
        ("Blue ink and yellow ink go in a jar.", pour),
        ("The jar is opened.", names(things="jar", reveal="opened", treatment="mixed", looks=looks)),
    )
    assert [entity.name for entity in state.entities if entity.visible] == ["jar", "green ink"]


@pytest.mark.parametrize(
    ("look", "expected"),
    [
        ("like a brown tart on the plate", ["pastry, now brown tart", "plate"]),
        ("like a burnt pastry and a cracked plate", ["burnt pastry", "cracked plate"]),
        ("like a black and white plate", ["pastry", "black and white plate"]),
        ("like a burnt pastry and shards", ["burnt pastry", "plate, now shards"]),
        ("like a mess", ["pastry, heated", "plate, heated"]),
        ("the same", ["pastry", "plate"]),
    ],
)
def test_things_hidden_together_each_get_their_own_part_of_a_new_look(look, expected):
    hide = names(things="pastry, plate, kiln", places="The pastry and the plate end up inside the kiln.")
    looks = f"The pastry and the plate were heated. Now they look {look}."
    state, _ = read(
        ("A pastry on a plate goes in a kiln.", hide),
        ("The kiln is opened.", names(things="kiln", reveal="opened", treatment="heated", looks=looks)),
    )
    assert [described(state.entity(key)).removeprefix("the ") for key in ("pastry", "plate")] == expected


def test_someone_who_comes_out_changed_is_no_longer_behind_the_screen():
    places = "The cape ends up with the girl in a red shirt.\nThe girl in a red shirt ends up behind the screen."
    looks = "The girl in a red shirt was changed. Now it looks like a girl wearing the cape."
    state, _ = read(
        (
            "A girl in a red shirt takes a cape behind a screen.",
            names("girl in a red shirt", "cape, screen", places=places),
        ),
        ("The screen folds open.", names(things="screen", reveal="opened", treatment="changed", looks=looks)),
    )
    shown = [portrait(state, entity) for entity in state.entities if entity.visible]
    assert shown == ["the girl in a red shirt", "the cape worn by the girl in a red shirt", "the screen"]


def test_someone_comes_back_with_what_they_took():
    places = "Ben ends up out of the picture.\nThe bag ends up with Ben."
    leave = (
        "Ben takes a bag through a door.",
        names("Ben", "bag, door", places=places, moves="Ben goes out.", leaving="left"),
    )
    assert [entity.id for entity in read(leave)[0].entities if entity.visible] == ["door"]
    state, _ = read(leave, ("The door swings wide.", names(things="door", returning="Ben is seen again.")))
    assert "bag: bag (object); held_by ben; visible" in listing(state)


def test_someone_who_only_stands_there_is_not_taken_out_of_the_picture():
    answers = names("Ben", places="Ben ends up out of the picture.", moves="Ben only stands.")
    assert read(("Ben stands on a bridge.", answers))[0].entity("ben").visible


def test_a_pan_takes_everything_out_of_view():
    pan = names(things="tower", camera="The camera pans away.", viewing="turning away")
    state, _ = read(("Ana holds a kite.", names("Ana", "kite")), ("The camera pans away to a tower.", pan))
    assert [entity.id for entity in state.entities if entity.visible] == ["tower"]


def test_a_cut_changes_a_known_thing():
    script = {"apron": names("Elena"), "dress": names("Elena", opening="Elena is already in a red dress.")}
    continuity = Continuity(State(), ScriptedReasoner(script))
    continuity.cut_to("Elena wears an apron.")
    assert "red dress" in continuity.cut_to("Elena, now in a red dress, dances.").entity("elena").appearance


MISSED = ("Ana leaves a red wax seal under a mat.", names("Ana", "mat"))


def test_a_hiding_that_was_missed_is_recalled_at_the_reveal():
    recalled = {"recalling": "It reveals the seal under the mat.", "details": "Colour: red\nShows: nothing"}
    state, _ = read(MISSED, ("She lifts the mat.", names("Ana", "mat", reveal="lifted", **recalled)))
    assert "seal: seal (object); red; under mat; visible" in listing(state)
    assert "recalled the seal under the mat" in state.notes[0]


def test_a_recalled_thing_that_no_prompt_told_of_is_refused():
    state, _ = read(MISSED, ("She lifts the mat.", names("Ana", "mat", reveal="lifted", recalling="It reveals gold.")))
    assert state.get("gold") is None and "No earlier prompt tells of it" in state.notes[0]


@pytest.mark.parametrize(
    ("recalled", "added"),
    [
        ("a pear in the drawer", ["pear"]),
        ("the apple on the table", []),
        ("a plum", []),
        ("no pear", []),
        ("the apple, the pear and the plums", ["pear"]),
        ("that Ana has eaten the pear", []),
    ],
)
def test_a_reveal_adds_only_what_an_earlier_prompt_hid_and_the_state_lacks(recalled, added):
    hides = ("Ana puts an apple and a pear in a drawer.", HIDES[1])
    state, _ = read(hides, (REVEALS[0], {**REVEALS[1], "recalling": f"It reveals {recalled}."}))
    assert [entity.name for entity in state.entities] == ["Ana", "apple", "drawer", *added]
    assert portrait(state, state.entity("apple")) == "the apple inside the drawer"


def test_a_recalled_look_belongs_to_the_thing_and_not_to_its_owner():
    recalled = names("Ana", "mat", reveal="lifted", recalling="It reveals Ana's seal is now flat.")
    state, _ = read(MISSED, ("She lifts the mat.", recalled))
    assert described(state.entities[-1]) == "Ana's seal, flat"


def test_a_room_does_not_become_a_container():
    answers = names("Ben", "tray", places="The tray ends up in the pantry.", room="place")
    goes = {"moves": "Ben goes to the pantry.", "leaving": "left", "carrying": "Ben takes the tray."}
    state, _ = read(("Ben bears a tray to the pantry.", answers | goes))
    assert listing(state) == ["ben: Ben (person); hidden", "tray: tray (object); held_by ben; hidden"]


def test_what_was_done_to_a_thing_stands_in_for_a_look_that_paints_nothing():
    looks = "The apple was put in the drawer. Now it looks like a drawer with an apple."
    state, _ = read(HIDES, (REVEALS[0], {**REVEALS[1], "treatment": "frozen", "looks": looks}))
    assert state.entity("apple").condition == "frozen"


def test_a_slip_costs_one_sentence_and_its_note_goes_once_it_is_corrected():
    places = "The apple ends up inside the drawer.\nThe walrus swaps with the apple."
    state, reasoner = read((HIDES[0], names("Ana", "apple, drawer", places=places)))
    assert state.placement("apple").object == "drawer" and len(reasoner.questions("places")) == 1
    (note,) = state.notes
    assert "The walrus swaps with the apple" in note and "Nothing is called" in note
    assert correct(state, "drawer.closure = closed").notes == (note,)
    assert correct(state, "apple.count = 2").notes == ()


def test_a_useless_answer_is_sampled_again_and_never_ends_the_run():
    rambling = Slip("Certainly! Here is my view.")
    state, reasoner = read((HIDES[0], names("Ana", "apple, drawer", places=[rambling, HIDES[1]["places"]])))
    assert [attempt for kind, _, attempt in reasoner.asked if kind == "places"] == [0, 1]
    assert not state.notes and not state.entity("apple").visible
    state, reasoner = read((HIDES[0], names("Ana", "apple, drawer", places=rambling)))
    assert len(reasoner.questions("places")) == 3 and "not in the form" in state.notes[0]


def test_prompt_files_are_read_as_people_save_them(tmp_path):
    for path in PROMPT_FILES:
        saved = tmp_path / path.name
        saved.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode("utf-8-sig"))
        assert load_prompt(saved) == load_prompt(path)
    (tmp_path / "bad.txt").write_text("Do it.\n=== question\nOne?\n=== question\nTwo?")
    with pytest.raises(InputError, match="must be followed by one '=== answer'"):
        load_prompt(tmp_path / "bad.txt")


def test_a_thing_that_a_first_shot_shows_and_then_hides_is_hidden():
    answers = names("man", "cup, marble", found="marble", places="The marble ends up under the cup.")
    continuity = Continuity(State(), ScriptedReasoner({"": answers}))
    shot = "A man lifts a cup to show a marble, and lowers it."
    assert not continuity.cut_to(shot).entity("marble").visible
    assert "marble: marble (object); under cup; hidden" in listing(continuity.play(shot).state)


def test_each_thing_goes_under_the_cover_on_its_own_side():
    places = (
        "The pear ends up on the right.\nThe fig ends up on the left.\nThe pear and the fig end up under the bowls."
    )
    answers = names(things="pear, fig, left bowl, right bowl", places=places)
    state, _ = read(
        ("A pear and a fig are switched, and a left bowl and a right bowl cover them, as bowls do.", answers)
    )
    assert [state.placement(key).object for key in ("pear", "fig")] == ["right_bowl", "left_bowl"]


def test_a_part_of_someone_is_hidden_without_them():
    answers = names("Mara", "mitten", places="Mara's ring ends up under the mitten.")
    state, _ = read(("Mara pulls on a mitten.", answers))
    assert {entity.name: entity.visible for entity in state.entities} == {
        "Mara": True,
        "mitten": True,
        "Mara's ring": False,
    }


def test_what_goes_into_a_pocket_is_hidden_and_goes_with_its_owner():
    answers = names("Mara", "key", places="The key ends up inside Mara's pocket.")
    state, _ = read(("Mara slips a key into her pocket.", answers))
    assert not state.entity("key").visible and "mara" in state.hosts("key")


def test_things_that_move_together_keep_their_order():
    places = "The red plate ends up on the blue plate.\nThe red plate and the blue plate end up inside the crate."
    taken = "The blue plate is taken out."
    state, _ = read(
        (
            "A red plate tops a blue plate, and both go in a crate.",
            names(things="red plate, blue plate, crate", places=places),
        ),
        ("The plates come out.", names(things="plates", taking=taken)),
    )
    assert portrait(state, state.entity("red_plate")) == "the red plate on top of the blue plate"
    assert state.entity("red_plate").visible


def test_what_lay_in_plain_view_in_a_thing_comes_back_with_it():
    places = "The jelly ends up inside the dish, in view.\nThe dish ends up inside the fridge."
    state, _ = read(
        ("A dish of jelly goes in the fridge.", names(things="jelly, dish, fridge", places=places)),
        ("Out comes the dish.", names(things="dish", taking="The dish is taken out.")),
    )
    assert state.entity("jelly").visible


def test_a_cup_that_is_lifted_by_hand_still_tells_the_side():
    hide = names("man", "two cups, ball", places="The ball ends up under the left cup.")
    lift = names("man", "cups", reveal="lifted", places="The left cup and the right cup end up with the man.")
    state, _ = read(("A man has two cups. The left cup covers a ball.", hide), ("He lifts the cups.", lift))
    assert portrait(state, state.entity("ball")) == "the ball under the cup on the left"


def test_a_place_that_a_thing_was_carried_off_from_is_seen_empty():
    places = "Ben ends up out of the picture.\nThe bag ends up with Ben."
    pan = names(things="stool", camera="The camera pans.", viewing="moving", recalling="It reveals the empty stool.")
    state, _ = read(
        ("Ben takes a bag off a stool.", names("Ben", "bag, stool", places=places)), ("We pan to the stool.", pan)
    )
    assert [portrait(state, entity) for entity in state.entities if entity.visible] == ["the stool, empty"]


def test_of_things_hidden_together_only_the_one_that_is_answered_for_changes():
    looks = Slip("The bun was toasted. Now it looks golden.")
    state, _ = read(
        (
            "A bun and a rack go in an oven.",
            names(things="bun, rack, oven", places="The bun and the rack end up inside the oven."),
        ),
        ("The oven is opened.", names(things="oven", reveal="opened", treatment="cooked", looks=looks)),
    )
    assert (state.entity("bun").condition, state.entity("rack").condition) == ("toasted, golden", "")


def test_more_of_a_hidden_thing_joins_it():
    more = names("Ana", "apple, drawer", places="The apple ends up inside the drawer.", reveal="added to")
    state, _ = read(
        HIDES, ("She drops another apple in.", more), ("Then three more green apples, one apple at a time.", more)
    )
    assert "apple: apples (object); count 5; inside drawer; hidden" in listing(state)


@pytest.mark.parametrize(
    ("words", "listed", "name", "count"),
    [
        ("twenty-four eggs", "twenty-four eggs", "eggs", 24),
        ("twenty-four eggs", "eggs", "eggs", 24),
        ("1,200 coins", "1,200 coins", "coins", 1200),
        ("a 20 dollar bill", "20 dollar bill", "20 dollar bill", 1),
        ("a box of matches", "box of matches", "box of matches", 1),
        ("a ring box", "ring box", "ring box", 1),
    ],
)
def test_a_things_name_and_number_are_kept_as_the_shot_gives_them(words, listed, name, count):
    answers = names(things=f"{listed}, box", places=f"The {listed} ends up inside the box.")
    state, _ = read((f"She puts {words} in a box.", {kind: Slip(text) for kind, text in answers.items()}))
    assert [(each.name, each.count, each.visible) for each in state.concealed_by("box")] == [(name, count, False)]


def test_a_different_drawer_is_not_the_known_one():
    def opens(question):
        return "opened" if "the blue drawer in the end" in question else "not touched"

    state, _ = read(HIDES, ("She opens a different, blue drawer.", names("Ana", "blue drawer", reveal=opens)))
    assert state.get("blue_drawer") and not state.entity("apple").visible


@pytest.mark.parametrize("place", ["beneath the rug", "wrapped in the rug", "tucked under the rug"])
def test_other_words_for_a_hiding_place_hide_too(place):
    state, _ = read(("A key and a rug.", names(things="key, rug", places=f"The key ends up {place}.")))
    assert state.hosts("key") == ["rug"] and not state.entity("key").visible


def test_two_sentences_on_one_line_are_read_apart():
    places = Slip("The key ends up inside the box. The coin ends up inside the jar.")
    state, _ = read(("A key, a box, a coin, a jar.", names(things="key, box, coin, jar", places=places)))
    assert (state.hosts("key"), state.hosts("coin")) == (["box"], ["jar"])


@pytest.mark.parametrize("host", ["car", "container"])
def test_a_hiding_place_that_is_no_known_thing_is_a_note(host):
    answers = names("Tom", "ring, car", "car", places=f"The ring ends up inside the {host}.")
    state, _ = read(("Tom puts a ring in the car.", answers))
    assert f'put the ring "inside the {host}"' in state.notes[0]
    assert not correct(state, "add trunk\nring in trunk").notes


def test_a_long_useless_answer_makes_few_notes_and_an_unrelated_correction_leaves_them():
    junk = Slip("\n".join(f"Line {number}" for number in range(3000)))
    state, _ = read(("A key.", names(things="key", places=junk)))
    assert len(correct(state, "add lamp").notes) == MAX_NOTED
    assert not correct(state, "key.count = 2").notes


@pytest.mark.parametrize("name", ["Mara\u2019s key", "cle\u0301", "\u091a\u093e\u092c\u0940"])
def test_a_local_reasoner_may_quote_a_name_in_any_spelling(name):
    state, _ = read((f"We see {name}.", names(things=name)))
    assert [entity.name for entity in state.entities] == [name]


@pytest.mark.parametrize(
    "places",
    [
        "The key ends up behind the TV. The pen ends up inside the bag.",
        "The key ends up behind the TV. Mr. Lee keeps the pen.",
    ],
)
def test_a_second_sentence_never_becomes_the_place_of_the_first(places):
    state, _ = read(("A key, a TV, a pen, a bag.", names(things="key, TV, pen, bag", places=Slip(places))))
    assert state.hosts("key") == ["tv"]


def test_like_things_hidden_together_are_told_apart_by_their_other_words():
    places = "The red candle and the blue candle end up inside the oven."
    looks = (
        "The red candle and the blue candle were heated. Now they look like a short red candle and a bent blue candle."
    )
    state, _ = read(
        ("A red candle and a blue candle go in an oven.", names(things="red candle, blue candle, oven", places=places)),
        ("The oven is opened.", names(things="oven", reveal="opened", treatment="heated", looks=looks)),
    )
    assert [entity.name for entity in state.entities] == ["short red candle", "bent blue candle", "oven"]


def test_a_room_is_no_container_when_someone_goes_in_too():
    answers = names("Ana", "vase, kitchen", places="Ana and the vase end up in the kitchen.", room="place")
    state, _ = read(("Ana carries a vase into the kitchen.", answers))
    assert state.entity("vase").visible and state.entity("kitchen").type == "object"


@pytest.mark.parametrize(
    ("recalled", "found"),
    [
        ("a key, a red coin and three stamps", ["the key", "the red coin", "the 3 stamps"]),
        ("a dragon and the key that Ana hid", ["the key"]),
        ("a purple dragon with a crown", []),
        ("no key", []),
        ("the key is gone", []),
    ],
)
def test_each_recalled_thing_is_believed_or_not_by_itself(recalled, found):
    state, _ = read(
        ("Ana slides a key, a red coin and three stamps under a mat.", names("Ana", "mat")),
        ("She lifts the mat.", names("Ana", "mat", reveal="lifted", recalling=f"It reveals {recalled}.")),
    )
    assert [described(entity) for entity in state.entities[2:]] == found


@pytest.mark.parametrize(
    ("look", "worn", "appearance"),
    [
        ("like a man wearing the red hat", ["red_hat"], ""),
        ("like a man in a blue hat, holding the red hat", ["blue_hat"], ""),
        ("like a man not wearing the red hat", [], ""),
        ("soaking wet", [], "soaking wet"),
    ],
)
def test_someone_who_comes_back_wears_only_what_their_look_says(look, worn, appearance):
    places = "The red hat and the blue hat end up with the man.\nThe man ends up behind the screen."
    looks = f"The man was changed. Now it looks {look}."
    state, _ = read(
        (
            "A man takes a red hat and a blue hat behind a screen.",
            names("man", "red hat, blue hat, screen", places=places),
        ),
        ("The screen folds open.", names(things="screen", reveal="opened", treatment="changed", looks=looks)),
    )
    assert [each.subject for each in state.relations if each.predicate == "worn_by"] == worn
    assert state.entity("man").appearance == appearance


@pytest.mark.parametrize(
    ("number", "count"), [("two hundred", 200), ("a dozen", 12), ("twenty one", 21), ("a hundred and five", 105)]
)
@pytest.mark.parametrize("listed", ["coins", "{} coins"])
def test_a_number_of_several_words_is_one_count(number, count, listed):
    state, _ = read((f"Ana has {number} coins.", {"things": Slip(f"Things: {listed.format(number)}")}))
    assert [(entity.name, entity.count) for entity in state.entities] == [("coins", count)]


def test_more_joins_a_hidden_group_though_its_noun_is_not_repeated():
    more = names("Ana", "apple, drawer", places="The apple ends up inside the drawer.", reveal="added to")
    assert read(HIDES, ("She adds two more to the drawer.", more))[0].entity("apple").count == 3


@pytest.mark.parametrize(
    ("ending", "accepted"),
    [
        ("Inside the open drawer lies the apple.", True),
        ("The apple isn't inside the open drawer.", False),
        ("The apple sits on the open drawer in the sun.", False),
        ("Two apples lie inside the open drawer.", False),
        ("The open drawer is inside the apple.", False),
    ],
)
def test_an_ending_with_the_right_words_in_a_false_sentence_is_refused(ending, accepted):
    assert is_faithful(ending, Difference.between(read(HIDES)[0], read(HIDES, REVEALS)[0])) == accepted


@pytest.mark.parametrize(
    ("shot", "found"),
    [("The camera zooms to a cat.", ["cat"]), ("The camera zooms to a cat and two zooms.", ["cat", "zooms"])],
)
def test_what_the_camera_does_is_no_thing(shot, found):
    assert [entity.name for entity in read((shot, names(things="cat, zooms")))[0].entities] == found


def test_what_a_container_holds_corrects_an_answer_about_the_last_step():
    answers = names(
        things="peas, pods, colander, bucket",
        places="The peas and the pods end up inside the bucket.",
        filling="The colander holds the peas.",
    )
    state, reasoner = read(("A cook shells peas into a colander, and drops the pods in a bucket.", answers))
    assert (state.hosts("peas"), state.hosts("pods")) == (["colander"], ["bucket"])
    assert [question.splitlines()[-1] for question in reasoner.questions("filling")] == ["What is in the colander?"]


@pytest.mark.parametrize("vessel", ["ink bottle", "bottle of ink"])
def test_what_is_poured_goes_in_and_its_bottle_stays_out(vessel):
    answers = names(
        things=f"{vessel}, jar", places=f"The {vessel} ends up inside the jar.", filling="The jar holds the ink."
    )
    state, _ = read((f"She lifts the {vessel} and tips ink into a jar.", answers))
    assert {entity.name: entity.visible for entity in state.entities} == {vessel: True, "jar": True, "ink": False}


def test_into_it_means_the_first_thing_of_the_sentence_before():
    answers = names(things="desk, tin, pins", filling="The tin holds the pins.")
    state, _ = read(("A tin stands on a desk. She drops pins into it.", answers))
    assert state.hosts("pins") == ["tin"]


@pytest.mark.parametrize("held", ["nothing", "a dragon", "Ana"])
def test_a_container_is_given_nothing_that_the_shot_did_not_put_there(held):
    state, _ = read(("Ana peers into a tin.", names("Ana", "tin", filling=f"The tin holds {held}.")))
    assert listing(state) == ["ana: Ana (person); visible", "tin: tin (object); visible"]


def test_what_is_taken_out_is_not_put_back_by_the_question_about_contents():
    takes = names(things="sweets, tin", taking="Five sweets are taken out.", filling="The tin holds the sweets.")
    state, _ = read(
        ("Nine sweets go in a tin.", names(things="sweets, tin", places="The sweets end up inside the tin.")),
        ("He reaches into the tin for five sweets.", takes),
    )
    assert [(e.count, e.visible) for e in state.entities if e.name == "sweets"] == [(4, False), (5, True)]


@pytest.mark.parametrize(("ink", "visible"), [("liquid", ["jar", "blue water"]), ("solid", ["ink", "water", "jar"])])
def test_things_blend_unless_one_is_solid(ink, visible):
    def matter(question):
        return ink if "ink" in question else "liquid"

    pour = names(things="ink, water, jar", places="The ink and the water end up inside the jar.")
    state, _ = read(
        ("Ink and water go in a jar.", pour),
        ("The jar is tipped.", names(things="jar", reveal="tilted", matter=matter, mixture="You get blue water.")),
    )
    assert [described(entity).removeprefix("the ") for entity in state.entities if entity.visible] == visible


@pytest.mark.parametrize(
    ("effect", "condition"),
    [
        ("peeled", "peeled"),
        ("peeled and put in the drawer", "peeled"),
        ("unchanged", ""),
        ("in the drawer", ""),
        ("glowing", ""),
        ("peeled into the drawer", "peeled"),
    ],
)
def test_what_was_done_to_a_thing_before_it_was_hidden_is_kept(effect, condition):
    def answer(question):
        return f"The apple is {effect if 'peels' in question else 'unchanged'}."

    hides = ("An apple lies there. Ana peels it, drops it in a drawer, and yawns.", HIDES[1])

    def treatment(question):
        return "cut" if question.startswith("Ana peels it.\n") else "put away"

    state, reasoner = read(hides, (REVEALS[0], {**REVEALS[1], "effect": answer, "treatment": treatment}))
    assert state.entity("apple").condition == condition
    asked = [question.splitlines()[0] for question in reasoner.questions("effect")]
    assert asked == ["Ana peels it.", "Drops it in a drawer."]


@pytest.mark.parametrize(("answer", "relation"), [("wearing it", "worn_by"), ("holding it", "held_by")])
def test_someone_who_takes_clothes_behind_a_screen_may_come_out_in_them(answer, relation):
    goes = {"places": "The cape ends up behind the screen.", "leaving": "left", "carrying": "Ben takes the cape."}
    comes = {"returning": "Ben is seen again.", "garment": "clothing", "wearing": answer}
    state, _ = read(
        ("Ben takes a cape behind a screen.", names("Ben", "cape, screen", **goes)),
        ("Ben steps out.", names("Ben", **comes)),
    )
    assert f"cape: cape (object); {relation} ben; visible" in listing(state)


@pytest.mark.parametrize(("answer", "side"), [("been switched", "right"), ("kept their sides", "left")])
def test_code_switches_a_pair(answer, side):
    def sides(question):
        return "The pear is on the left." if "pear" in question else "The fig is on the right."

    shot = "A pear lies on the left and a fig on the right. A hand fiddles with them."
    state, _ = read((shot, names(things="pear, fig", sides=sides, switching=answer)))
    assert state.entity("pear").location == f"on the {side}" != state.entity("fig").location


def test_a_vacated_place_is_empty_until_something_is_put_there():
    places = "Ben ends up out of the picture.\nThe bag ends up with Ben."
    leaves = ("Ben takes a bag off a stool.", names("Ben", "bag", places=places))
    pan = ("We pan to the stool.", names(camera="The camera pans.", viewing="moving", origin="It was on the stool."))
    state, _ = read(leaves, pan)
    assert [portrait(state, entity) for entity in state.entities if entity.visible] == ["the stool, empty"]
    assert read(leaves, ("We pan to the sky.", pan[1]))[0].get("stool") is None
    lands = ("A cat lands on the stool.", names(things="cat, stool", places="The cat ends up on the stool."))
    assert read(leaves, pan, lands)[0].entity("stool").condition == ""


@pytest.mark.parametrize(("warmth", "condition"), [("hot", "soft and brown"), ("ordinary", "")])
def test_a_reasoner_that_is_unsure_is_asked_about_heat_in_two_steps(warmth, condition):
    unsure = {"treatment": {"put away": 0.5, "moved": 0.5}, "weathering": "It looks soft and brown."}
    state, _ = read(HIDES, (REVEALS[0], {**REVEALS[1], **unsure, "temperature": warmth}))
    assert state.entity("apple").condition == condition
    assert not read(HIDES, REVEALS)[1].questions("temperature")


def test_what_is_spread_from_a_hidden_blend_is_the_blend():
    pour = names(things="red wax, blue wax, jar", places="The red wax and the blue wax end up inside the jar.")
    spread = {"places": "The red wax ends up on the card.", "taking": "The red wax is taken out."}
    state, _ = read(
        ("Red wax and blue wax go in a jar.", pour),
        (
            "She dabs some on a card.",
            names(things="jar, card", matter="paste", mixture="You get purple wax.", **spread),
        ),
    )
    assert [entity.name for entity in state.entities if entity.visible] == ["jar", "card", "purple wax"]


def test_a_mark_that_was_missed_is_recalled_when_its_host_is_turned():
    turns = names(things="card", reveal="turned over", details="Colour: green\nShows: moon")
    state, _ = read(("He prints a green moon on the far side of a card.", names(things="card")), ("It spins.", turns))
    assert state.get("mark") is None
    state, _ = read(
        ("He prints a green moon on the far side of a card.", names(things="card")), ("The card spins.", turns)
    )
    assert portrait(state, state.entity("mark")) == "the mark, green, showing the moon, on the card"


def test_part_of_a_group_is_taken_out_only_once():
    takes = names(things="sweets, tin, table", taking="The sweets are taken out.")
    state, _ = read(
        ("Nine sweets go in a tin.", names(things="sweets, tin", places="The sweets end up inside the tin.")),
        ("He lays five sweets on a table.", {**takes, "places": "The sweets end up on the table."}),
    )
    assert [(e.count, e.visible) for e in state.entities if e.name == "sweets"] == [(4, False), (5, True)]


def test_a_side_that_the_shot_never_speaks_of_is_not_believed():
    state, _ = read(("He tilts a vase.", names(things="vase", places="The vase ends up in the middle.")))
    assert state.entity("vase").location == ""
