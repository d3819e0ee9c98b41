"""How scripted answers become a state: people and things that leave the picture or come back into it."""

from support.reading import read
from support.reasoner import names
from worldstate.state.words import describe_with_place, state_lines


def test_walking_into_a_room_hides_nobody():
    answers = names("Nora", "kitchen", "kitchen", places="Nora ends up in the kitchen.")
    state, _ = read(("Nora walks into a kitchen.", answers))
    assert state_lines(state) == ["nora: Nora (person); visible"]


def test_someone_comes_back_with_what_they_took():
    places = "Ben ends up out of the picture.\nThe bag ends up with Ben."
    leave = (
        "Ben takes a bag through a door.",
        names("Ben", "bag, door", places=places, moves="Ben goes out.", leaving="left"),
    )
    assert [entity.id for entity in read(leave)[0].entities if entity.visible] == ["door"]
    state, _ = read(leave, ("The door swings wide.", names(things="door", returning="Ben is seen again.")))
    assert "bag: bag (object); held_by ben; visible" in state_lines(state)


def test_someone_who_only_stands_there_is_not_taken_out_of_the_picture():
    answers = names("Ben", places="Ben ends up out of the picture.", moves="Ben only stands.")
    assert read(("Ben stands on a bridge.", answers))[0].entity("ben").visible


def test_a_pan_takes_everything_out_of_view():
    pan = names(things="tower", camera="The camera pans away.", viewing="turning away")
    state, _ = read(("Ana holds a kite.", names("Ana", "kite")), ("The camera pans away to a tower.", pan))
    assert [entity.id for entity in state.entities if entity.visible] == ["tower"]


def test_a_room_does_not_become_a_container():
    answers = names("Ben", "tray", places="The tray ends up in the pantry.", room="place")
    goes = {"moves": "Ben goes to the pantry.", "leaving": "left", "carrying": "Ben takes the tray."}
    state, _ = read(("Ben bears a tray to the pantry.", answers | goes))
    assert state_lines(state) == ["ben: Ben (person); hidden", "tray: tray (object); held_by ben; hidden"]


def test_a_place_that_a_thing_was_carried_off_from_is_seen_empty():
    places = "Ben ends up out of the picture.\nThe bag ends up with Ben."
    pan = names(things="stool", camera="The camera pans.", viewing="moving", recalling="It reveals the empty stool.")
    state, _ = read(
        ("Ben takes a bag off a stool.", names("Ben", "bag, stool", places=places)), ("We pan to the stool.", pan)
    )
    assert [describe_with_place(state, entity) for entity in state.entities if entity.visible] == ["the stool, empty"]


def test_a_room_is_no_container_when_someone_goes_in_too():
    answers = names("Ana", "vase, kitchen", places="Ana and the vase end up in the kitchen.", room="place")
    state, _ = read(("Ana carries a vase into the kitchen.", answers))
    assert state.entity("vase").visible and state.entity("kitchen").type == "object"


def test_a_vacated_place_is_empty_until_something_is_put_there():
    places = "Ben ends up out of the picture.\nThe bag ends up with Ben."
    leaves = ("Ben takes a bag off a stool.", names("Ben", "bag", places=places))
    pan = ("We pan to the stool.", names(camera="The camera pans.", viewing="moving", origin="It was on the stool."))
    state, _ = read(leaves, pan)
    assert [describe_with_place(state, entity) for entity in state.entities if entity.visible] == ["the stool, empty"]
    assert read(leaves, ("We pan to the sky.", pan[1]))[0].get("stool") is None
    lands = ("A cat lands on the stool.", names(things="cat, stool", places="The cat ends up on the stool."))
    assert read(leaves, pan, lands)[0].entity("stool").condition == ""


TAKES_VASE = (
    "A vase and a lamp stand on a table. Ben walks out with the vase.",
    names("Ben", "vase, lamp, table", places="Ben ends up out of the picture.\nThe vase ends up with Ben."),
)


def test_a_surface_that_had_other_things_on_it_is_not_called_empty():
    pan = names(things="table", camera="The camera pans.", viewing="moving", origin="It was on the table.")
    state, reasoner = read(TAKES_VASE, ("We pan to the table.", pan))
    assert reasoner.questions("origin")
    assert state.entity("table").condition == "" and not state.entity("vase").visible


def test_someone_who_carried_a_thing_off_may_come_back_as_he():
    answers = names("Ben", "table", origin="It was on the table.", returning="Ben is seen again.")
    state, _ = read(TAKES_VASE, ("He comes back to the table.", answers))
    assert state.entity("ben").visible and state.entity("vase").visible


def test_someone_behind_a_screen_may_step_out_as_she():
    state, _ = read(
        ("Ana walks behind a screen.", names("Ana", "screen", places="Ana ends up behind the screen.")),
        ("She steps out again.", names("Ana", taking="Ana is taken out.")),
    )
    assert state.entity("ana").visible


def test_the_door_that_someone_leaves_by_is_not_taken_to_be_on_the_table():
    leaves = names("Ben", "vase, table, door", places="Ben ends up out of the picture.\nThe vase ends up with Ben.")
    pan = names(things="table", camera="The camera pans.", viewing="moving", origin="It was on the table.")
    state, _ = read(("Ben takes a vase from a table and out of the door.", leaves), ("We pan to the table.", pan))
    assert state.entity("table").condition == "empty"
