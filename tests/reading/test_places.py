"""How scripted answers become a state: where things end up, and what their hiding places conceal."""

import pytest

from support.reading import HIDES, REVEALS, read
from support.reasoner import ScriptedReasoner, names
from worldstate.agent.continuity import Continuity
from worldstate.state.corrections import correct
from worldstate.state.state import State
from worldstate.state.words import describe_with_place, state_lines


def test_a_thing_is_hidden_until_its_place_is_opened():
    hidden, _ = read(HIDES, ("She moves the drawer.", names("Ana", "drawer", reveal="moved")))
    assert "apple: apple (object); inside drawer; hidden" in state_lines(hidden)
    shown, reasoner = read(HIDES, REVEALS)
    assert "apple: apple (object); inside drawer; visible" in state_lines(shown)
    assert reasoner.questions("reveal") == [
        "The apple is inside the drawer.\nShot: She pulls it open.\nWhat happens to the drawer in the end?"
    ]
    assert not shown.notes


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
    assert "egg: egg (object); under plate; hidden" in state_lines(state)


def test_a_mark_on_the_far_side_is_seen_when_its_host_is_turned():
    stamp = (
        "He stamps a star on the back of a card.",
        names(things="star, card", places="The star ends up on the back of the card."),
    )
    assert not read(stamp)[0].entity("star").visible
    state, _ = read(stamp, ("He flips the card.", names(things="card", reveal="turned over")))
    assert "star: star (object); on card; visible" in state_lines(state)


def test_a_thing_that_a_first_shot_shows_and_then_hides_is_hidden():
    answers = names("man", "cup, marble", found="marble", places="The marble ends up under the cup.")
    continuity = Continuity(State(), ScriptedReasoner({"": answers}))
    shot = "A man lifts a cup to show a marble, and lowers it."
    assert not continuity.cut_to(shot).entity("marble").visible
    assert "marble: marble (object); under cup; hidden" in state_lines(continuity.play(shot).state)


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
    assert describe_with_place(state, state.entity("red_plate")) == "the red plate on top of the blue plate"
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
    assert describe_with_place(state, state.entity("ball")) == "the ball under the cup on the left"


@pytest.mark.parametrize("place", ["beneath the rug", "wrapped in the rug", "tucked under the rug"])
def test_other_words_for_a_hiding_place_hide_too(place):
    state, _ = read(("A key and a rug.", names(things="key, rug", places=f"The key ends up {place}.")))
    assert state.hosts("key") == ["rug"] and not state.entity("key").visible


@pytest.mark.parametrize("host", ["car", "container"])
def test_a_hiding_place_that_is_no_known_thing_is_a_note(host):
    answers = names("Tom", "ring, car", "car", places=f"The ring ends up inside the {host}.")
    state, _ = read(("Tom puts a ring in the car.", answers))
    assert f'put the ring "inside the {host}"' in state.notes[0]
    assert not correct(state, "add trunk\nring in trunk").notes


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
    assert state_lines(state) == ["ana: Ana (person); visible", "tin: tin (object); visible"]


def test_what_is_taken_out_is_not_put_back_by_the_question_about_contents():
    takes = names(things="sweets, tin", taking="Five sweets are taken out.", filling="The tin holds the sweets.")
    state, _ = read(
        ("Nine sweets go in a tin.", names(things="sweets, tin", places="The sweets end up inside the tin.")),
        ("He reaches into the tin for five sweets.", takes),
    )
    assert [(e.count, e.visible) for e in state.entities if e.name == "sweets"] == [(4, False), (5, True)]


@pytest.mark.parametrize(("answer", "side"), [("been switched", "right"), ("kept their sides", "left")])
def test_code_switches_a_pair(answer, side):
    def sides(question):
        return "The pear is on the left." if "pear" in question else "The fig is on the right."

    shot = "A pear lies on the left and a fig on the right. A hand fiddles with them."
    state, _ = read((shot, names(things="pear, fig", sides=sides, switching=answer)))
    assert state.entity("pear").location == f"on the {side}" != state.entity("fig").location


def test_a_side_that_the_shot_never_speaks_of_is_not_believed():
    state, _ = read(("He tilts a vase.", names(things="vase", places="The vase ends up in the middle.")))
    assert state.entity("vase").location == ""


def test_a_container_whose_name_ends_in_s_is_asked_about_too():
    answers = names(
        things="cocoa, milk, thermos",
        places="The cocoa ends up inside the thermos.",
        filling="The thermos holds the milk.",
    )
    state, _ = read(("She spoons cocoa into a thermos of milk.", answers))
    assert [entity.id for entity in state.concealed_by("thermos")] == ["cocoa", "milk"]


def test_lifting_the_left_cup_and_the_right_cup_is_not_read_as_a_new_pair():
    hide = names("man", "two cups, ball", places="The ball ends up under the left cup.")
    _, reasoner = read(
        ("A man has two cups. The left cup covers a ball.", hide),
        ("The man lifts the left cup and then lifts the right cup.", names("man", "left cup, right cup")),
    )
    assert not reasoner.questions("sides")


@pytest.mark.parametrize("held", ["two coins", "the coins"])
def test_part_of_a_group_is_put_in_only_once(held):
    answers = names(
        things="six coins, tin", places="Two coins end up inside the tin.", filling=f"The tin holds {held}."
    )
    state, _ = read(("Of six coins, Mia drops two coins into a tin.", answers))
    assert [(entity.count, entity.visible) for entity in state.entities if entity.name == "coins"] == [
        (4, True),
        (2, False),
    ]


@pytest.mark.parametrize(("place", "hosts"), [("bag", ["bag"]), ("drawer", [])])
def test_what_comes_out_of_an_opened_place_may_go_into_another_but_not_back(place, hosts):
    answers = {
        "reveal": "opened",
        "taking": "The apple is taken out.",
        "places": f"The apple ends up inside the {place}.",
    }
    state, _ = read(
        HIDES, ("She opens the drawer and moves the apple to a bag.", names("Ana", "apple, drawer, bag", **answers))
    )
    assert state.hosts("apple") == hosts
    assert state.entity("apple").visible == (not hosts)


def test_a_carton_that_is_put_away_whole_stays_there():
    places = "The carton of milk ends up inside the fridge."
    answers = names(things="carton of milk, fridge", places=places, filling="The fridge holds the milk.")
    state, _ = read(("Ana puts a carton of milk into the fridge.", answers))
    assert [entity.name for entity in state.concealed_by("fridge")] == ["carton of milk"]


def test_into_it_never_means_the_thing_that_goes_in():
    answers = names(things="coin, tin", filling="The tin holds the coin.")
    state, _ = read(("A coin lies beside a tin. Mia drops the coin into it.", answers))
    assert state.hosts("coin") == ["tin"]


def test_one_of_a_pair_that_is_put_on_the_other_has_no_side_of_its_own():
    def sides(question):
        return "The cup is on the left." if "cup" in question else "The plate is on the right."

    answers = names(things="cup, plate", sides=sides, places="The cup ends up on the plate.")
    state, _ = read(("A cup stands on the left and a plate on the right. Ana stacks them.", answers))
    assert (state.entity("cup").location, state.entity("plate").location) == ("", "on the right")


def test_into_it_may_mean_a_thing_of_the_sentence_before_though_others_are_nearer():
    answers = names(things="mug, milk, jug", filling="The mug holds the milk.")
    state, _ = read(("A mug stands there. Mia pours milk from a jug into it.", answers))
    assert state.hosts("milk") == ["mug"]


def test_the_rest_of_a_group_may_follow_in_a_later_shot():
    state, _ = read(
        ("Of six coins, two go in a tin.", names(things="six coins, tin", places="Two coins end up inside the tin.")),
        ("She sweeps the other coins into the tin.", names(things="coins, tin", filling="The tin holds the coins.")),
    )
    assert [entity.count for entity in state.concealed_by("tin")] == [6]


def test_a_thing_that_goes_from_one_hiding_place_to_another_is_asked_about_by_its_own_clause():
    def taking(question):
        return "The apple stays there." if "satchel" in question else "The apple is taken out."

    answers = names("Ana", "apple, drawer, satchel", taking=taking, places="The apple ends up inside the satchel.")
    moved, _ = read(HIDES, ("She takes the apple from the drawer and drops it in a satchel.", answers))
    assert "apple: apple (object); inside satchel; hidden" in state_lines(moved)
    packed, _ = read(HIDES, ("She puts the drawer with the apple in a satchel.", answers))
    assert "apple: apple (object); inside drawer; hidden" in state_lines(packed)


def test_what_is_taken_out_of_an_opened_place_can_be_held():
    answers = names("Ana", "apple, drawer", reveal="opened", taking="The apple is taken out.")
    answers["places"] = "The apple ends up with Ana."
    state, _ = read(HIDES, ("She opens the drawer and takes out the apple.", answers))
    assert "apple: apple (object); held_by ana; visible" in state_lines(state)
