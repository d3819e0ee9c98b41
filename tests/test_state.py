"""The state graph: applying changes, saving and loading, and a user's corrections."""

import copy
import json
import pickle
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from support.pictures import RED, flat
from support.scripted import shut_box
from worldstate.errors import InputError
from worldstate.media.store import Store
from worldstate.pipeline.record import Record
from worldstate.state import values
from worldstate.state.apply import apply_changes
from worldstate.state.changes import Add, Alter, Close, Consume, Hide, Move, Open, Relate, Show, Swap, TakePart
from worldstate.state.concealment import concealing_host
from worldstate.state.corrections import correct
from worldstate.state.state import MAX_REFERENCES, PLACEMENTS, State
from worldstate.state.words import describe_place

RELEASED = Path(__file__).parent / "fixtures" / "released_shot"


def world(*changes):
    """Returns a state with a bag, a box, a tin and nine coins, after these changes."""
    things = [Add(entity=key, name=key, type="object", appearance="", location=key) for key in ("bag", "box", "tin")]
    return apply_changes(
        State(),
        [*things, Add(entity="coins", name="coins", type="object", appearance="", count=9), *changes],
        "observed",
    )


def put(entity, host, relation="inside"):
    return Move(entity=entity, relation=relation, host=host, visible=True)


def hidden(state):
    return [entity.id for entity in state.entities if entity.visibility == "hidden"]


def test_opening_the_outer_box_does_not_open_the_inner():
    state = world(put("coins", "tin"), put("tin", "box"), Close(entity="tin"), Close(entity="box"))
    assert hidden(state) == ["tin", "coins"]
    assert hidden(apply_changes(state, [Open(entity="box")], "inferred")) == ["coins"]
    assert hidden(apply_changes(state, [Show(entity="coins")], "inferred")) == ["tin", "coins"]


def test_glass_hides_nothing():
    jar = Add(entity="jar", name="jar", type="container", appearance="", closure="closed", transparent=True)
    assert hidden(world(jar, put("coins", "jar"))) == []


def test_contents_move_with_their_container():
    state = world(put("coins", "tin"), put("tin", "box"), Alter(entity="box", location="by the door"))
    assert describe_place(state, state.entity("tin")) == "inside the box by the door"


def test_a_thing_keeps_its_own_position_beside_its_hosts():
    state = world(
        put("coins", "box"), Alter(entity="coins", location="on the left"), Alter(entity="box", location="by the door")
    )
    assert describe_place(state, state.entity("coins")) == "inside the box by the door, on the left"


def test_a_thing_is_added_where_it_is_and_can_be_renamed():
    ring = Add(entity="ring", name="ring", type="object", appearance="", relation="inside", host="box")
    state = world(Close(entity="box"), ring, Alter(entity="ring", name="bent ring"))
    assert (state.entity("ring").name, hidden(state)) == ("bent ring", ["ring"])


def test_a_place_given_only_in_words_still_holds_the_thing_at_the_reveal():
    ring = Add(entity="ring", name="ring", type="object", appearance="", location="inside the box", visible=False)
    assert hidden(world(ring, Close(entity="box"), Open(entity="box"))) == []


def test_a_group_that_is_put_back_adds_up():
    take = TakePart(entity="coins", part="few", count=4, visible=True)
    state = world(put("coins", "tin"), take, Consume(entity="few", count=1), put("few", "tin"))
    assert (state.entity("coins").count, state.entity("few").visibility) == (8, "gone")


def test_a_destroyed_container_leaves_its_contents():
    state = world(put("coins", "tin"), put("tin", "box"), Close(entity="tin"), Consume(entity="tin"))
    assert (state.placement("coins").object, hidden(state)) == ("box", [])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([put("tin", "box"), put("box", "bag"), put("bag", "tin")], "within itself"),
        ([put("tin", "tin")], "within itself"),
        ([TakePart(entity="coins", part="few", count=10, visible=True)], "only 9"),
        ([TakePart(entity="coins", part="few", visible=True)], "how many"),
        ([Open(entity="boxx")], "Did you mean 'box'"),
        ([Consume(entity="tin"), Open(entity="tin")], "no longer exists"),
        ([Add(entity="tin", name="tin", type="object", appearance="")], "already in use"),
        ([Move(entity="tin", host="box", visible=True)], "both a relation and a host"),
    ],
)
def test_impossible_changes_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        world(*changes)


ids = st.sampled_from(["bag", "box", "tin", "coins", "p1", "p2"])
place = {"relation": st.sampled_from(PLACEMENTS), "host": ids, "visible": st.booleans()}
any_change = st.one_of(
    *(st.builds(kind, entity=ids) for kind in (Open, Close, Show, Hide)),
    st.builds(Move, entity=ids, **place),
    st.builds(TakePart, entity=st.just("coins"), part=ids, count=st.integers(1, 9), **place),
    st.builds(Swap, entity=ids, other=ids),
    st.builds(Relate, entity=ids, predicate=st.sampled_from(["near", "inside"]), other=ids, holds=st.booleans()),
)


@given(st.lists(any_change, min_size=5, max_size=25))
def test_no_sequence_of_changes_breaks_the_invariants(changes):
    state = world()
    for change in changes:
        with suppress(InputError):
            state = apply_changes(state, [change], "inferred")
        assert sum(entity.count for entity in state.entities if entity.name == "coins") == 9
        assert not any(entity.visible and concealing_host(state, entity.id) for entity in state.entities)
    assert State.model_validate_json(state.model_dump_json()) == state


def test_values_are_immutable_but_can_be_copied():
    state = world().but(ledger={"gold": 1})
    with pytest.raises(ValidationError):
        state.turn = 3
    for mapping in (state.ledger, state.entities[0].sources):
        with pytest.raises(TypeError):
            mapping["gold"] = 2
    assert copy.deepcopy(state) == pickle.loads(pickle.dumps(state)) == state


def test_references_are_capped_and_go_stale_with_the_look():
    entity = world().entity("box")
    for number in range(6):
        entity = entity.shown_in(f"{number:032x}")
    assert [int(reference.frame, 16) for reference in entity.references] == [5, 4, 3][:MAX_REFERENCES]
    assert not any(reference.stale for reference in entity.with_facts("user", location="left").references)
    assert all(reference.stale for reference in entity.with_facts("user", condition="torn").references)


def test_a_saved_state_opens_elsewhere_with_its_pictures(cache, tmp_path):
    state = shut_box(cache)
    state.save(tmp_path / "a" / "state.json", cache)
    (tmp_path / "a").rename(tmp_path / "b")
    other = Store(tmp_path / "other")
    assert State.load(tmp_path / "b" / "state.json", other) == state
    assert all(other.get(key) == cache.get(key) for key in state.held_frames())

    flat(RED).save(Store(tmp_path / "b").frame_path(state.last_frame))
    with pytest.raises(InputError, match="altered"):
        State.load(tmp_path / "b" / "state.json", Store(tmp_path / "third"))
    Store(tmp_path / "b").frame_path(state.last_frame).unlink()
    with pytest.raises(InputError, match="Keep the 'frames' folder beside"):
        State.load(tmp_path / "b" / "state.json", Store(tmp_path / "third"))


def test_nothing_is_saved_that_would_be_too_large_to_open(cache, tmp_path, monkeypatch):
    monkeypatch.setattr(values, "MAX_DOCUMENT_BYTES", 1000)
    State().save(tmp_path / "s.json", cache)
    with pytest.raises(InputError, match="not written"):
        world().save(tmp_path / "s.json", cache)
    assert State.read(tmp_path / "s.json") == State()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_state_saved_by_a_windows_editor_reads_the_same(tmp_path, encoding):
    state = correct(world(), "box.appearance = \u7d05\u3044, caf\u00e9")
    (tmp_path / "s.json").write_text(state.model_dump_json(indent=1), encoding, newline="\r\n")
    assert State.read(tmp_path / "s.json") == state


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ('{\n"turn": }', "line 2"),
        ("[]", "not a state file"),
        ("[" * 100_000, "too deeply"),
        ('{"format": "worldstate/verdict@1"}', "not a state file"),
        ('{"format": "worldstate/state@99"}', "Update WorldState"),
        ('{"format": "worldstate/state@1", "turn": 1, "turn": 2}', "twice"),
        ('{"format": "worldstate/state@1", "last_frame": "../../secret"}', "last_frame"),
        ('{"format": "worldstate/state@1", "entities": [{"id": "a", "name": "a", "colour": 1}]}', "0.colour: unknown"),
        ('{"format": "worldstate/state@1", "relations": [{"subject": "a", "predicate": "on", "object": "a"}]}', "'a'"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_state_file_is_named_with_its_cause(tmp_path, text, message):
    (tmp_path / "s.json").write_text(text)
    with pytest.raises(InputError, match=rf"s\.json.*{message}"):
        State.read(tmp_path / "s.json")


@pytest.mark.parametrize(("kind", "name"), [(State, "state.json"), (Record, "record.json")])
def test_files_of_format_1_open_whole(kind, name):
    def within(old, new):
        if isinstance(old, dict):
            return all(within(value, new[key]) for key, value in old.items())
        if isinstance(old, list):
            return len(old) == len(new) and all(map(within, old, new))
        return old == new

    assert within(json.loads((RELEASED / name).read_text()), kind.read(RELEASED / name).model_dump(mode="json"))


def test_corrections(cache):
    state = correct(
        shut_box(cache),
        """
        # the model missed these
        Apple.count = 3
        apple.appearance = "green = ripe"
        add brass key: small
        brass key in box
        add Zo\u00eb
        box held by Zo\u00eb
        zoe owns box
        """,
    )
    apple = state.entity("apple")
    assert (apple.count, apple.appearance, apple.sources["count"]) == (3, "green = ripe", "user")
    assert not apple.references[0].stale
    assert hidden(state) == ["apple", "brass_key"]
    assert [r.predicate for r in state.relations] == ["inside", "inside", "held_by", "owns"]
    state = correct(state, "remove apple\nnot zoe owns box\nbox.closure = open")
    assert (state.get("apple"), hidden(state), len(state.relations)) == (None, [], 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("aple.count = 2", "Did you mean 'apple'"),
        ("apple.count = many", "count: .*integer"),
        ("apple.count = 0", "remove apple"),
        ("apple.colour = red", "not a fact"),
        ("apple.visibility = visible", "'box' conceals"),
        ("box.closure = ajar", "open or closed"),
        ("box inside apple", "within itself"),
        ("not apple on box", "no such relation"),
        ("make it nice please", "not a correction"),
    ],
)
def test_a_bad_correction_names_its_line(cache, line, message):
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        correct(shut_box(cache), f"\n{line}")
