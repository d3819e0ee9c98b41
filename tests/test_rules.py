"""Settling turns, and the log of a game."""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.worlds import CELLAR, played, world
from worldstate.errors import InputError
from worldstate.harness.game import Game, Play
from worldstate.harness.intent import named_action
from worldstate.harness.loading import example_worlds, load_world
from worldstate.harness.rules.evaluation import RuleError
from worldstate.harness.starting_values import read_starting_values
from worldstate.harness.turns import Refused, seeded_dice

FIXTURES = Path(__file__).parent / "fixtures"

RISKY = world("""
    state:
      a: {type: int, start: 3, min: 0, max: 9}
      b: {type: int, start: 1, min: -2, max: 2}
      bag: {type: set, values: [x, y]}
    actions:
      grow: {does: g, do: [a = a * roll(4) + 1, give(bag, x)]}
      fall: {does: f, when: a > 0, do: [a -= 4, b -= 1]}
      share: {does: s, do: [give(bag, y), a += 1, b = a // b]}
    rules:
      spill: {if: count(bag) == 2 and roll(2) == 1, do: [take(bag, x), a = 9 % (b + 1)]}
""")
WORLDS = [RISKY, *map(load_world, example_worlds())]


def test_the_first_match_wins():
    assert played(world(), "speak").ledger["hatch.state"] == "jammed"
    play = played(world(), "read", "speak")
    assert play.ledger == {"knows_word": True, "breath": 4, "hatch.state": "open", "monk.inventory": ("bell", "book")}
    assert (play.ending, [turn.fired for turn in play.game.turns]) == ("free", [("read#1",), ("speak#1",)])


def test_a_refusal_says_why():
    with pytest.raises(Refused, match=r"It needs: breath >= 2\.$"):
        played(world(), "read", start={"breath": 1})
    with pytest.raises(Refused, match=r"has ended \(free\)"):
        played(world(), "read", "speak", "read")
    with pytest.raises(InputError, match="Did you mean 'speak'"):
        played(world(), "spaek")


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ("n = 7 // 2 + 7 % 4 * -1", 0),
        ("n = min(4, max(1, 9)); n *= abs(-2)", 8),
        ("n = 500", 99),
        ("n = 500; n -= 1", 98),
        ("n = 1 if 'x' in bag and mood not in ['sad'] else 2", 1),
        ("give(bag, y); give(bag, 'y'); n = count(bag)", 2),
        ("bag = []; n = 5 if has(bag, x) else 6 if 0 < n + 1 < 2 else 7", 6),
    ],
)
def test_the_language(rule, value):
    text = f"""
        state:
          n: {{type: int, max: 99}}
          bag: {{type: set, values: [x, y], start: x}}
          mood: {{type: enum, values: [glad, sad]}}
        actions:
          go: {{does: go, do: "{rule}"}}
    """
    assert played(world(text), "go").ledger["n"] == value


def test_a_rule_may_span_lines_and_have_comments():
    spread = world("""
        state: {hp: {type: int, start: 5}, key: {type: bool}, way: {type: enum, values: "up, down"}}
        actions:
          find:
            does: x
            do: |
              hp = 1  # hurt
              key = true
          leave:
            does: x
            when: |
              hp > 0  # alive
              and key
    """)
    assert played(spread).legal == ["find"]
    assert played(spread, "find", "leave").ledger == {"hp": 1, "key": True, "way": "up"}


def test_a_rule_cannot_take_back_an_ending():
    mortal = world("""
        state: {hp: {type: int, start: 5, min: 0}, days: {type: int}}
        actions: {fall: {does: x, do: hp -= 5}}
        rules: {heal: {do: hp += 1}, age: {do: days += 1}}
        endings: {dead: hp == 0}
    """)
    play = played(mortal, "fall")
    assert (play.ending, play.ledger, play.game.turns[0].fired) == ("dead", {"hp": 0, "days": 1}, ("fall", "age"))


def test_a_shared_phrase_means_the_legal_action():
    doors = world("actions: {enter: {does: a, says: go}, leave: {does: b, says: go}}")
    assert named_action(doors, "go", ["leave"]) == "leave"


def test_dividing_by_zero_names_its_rule_and_is_not_zero():
    with pytest.raises(RuleError, match=r"line 10 \(actions\.share\).*divides by zero"):
        played(RISKY, "share", start={"b": 0})


def test_weights_and_dice_are_fair_and_fixed_by_the_seed():
    game = world("""
        state: {n: {type: int}}
        actions:
          go:
            does: go
            outcomes: [{if: n > 0, weight: 50, do: n = 9}, {weight: 3, do: n = 1}, {do: n = 8}, {weight: 1, do: n = 2}]
    """)
    counts = Counter(played(game, "go", seed=seed).ledger["n"] for seed in range(800))
    assert counts.keys() == {1, 2} and counts[1] / 800 == pytest.approx(0.75, abs=0.05)
    assert Counter(seeded_dice(0, turn)([1] * 6) for turn in range(600)).keys() == set(range(6))


def test_the_opponent_answers_unless_beaten_and_rules_follow():
    duel = load_world("duel")
    turn = played(duel, "guard", start={"golem.charged": True}).game.turns[0]
    assert (turn.fired, turn.state.ledger["knight.hp"]) == (("guard", "golem.slam#1", "shield_drops"), 10)
    won = played(duel, "flank_right", start={"golem.hp": 2})
    assert (won.game.turns[0].fired, won.ledger["golem.hp"], won.ending) == (("flank_right#1",), 0, "victory")


@settings(max_examples=150)
@given(st.sampled_from(WORLDS), st.integers(0, 2**64 - 1), st.lists(st.integers(0, 20), min_size=3, max_size=14))
def test_turns_are_atomic_stay_in_range_and_replay(source, seed, picks):
    play = Play.new(source, seed)
    for pick in picks:
        action, before, frozen = list(source.actions)[pick % len(source.actions)], play, play.game.model_dump_json()
        with suppress(Refused, RuleError):
            play = play.after(play.settle(action))
            assert action in before.legal
            assert play.game.undone(1) == before.game
            assert before.settle(action).after == play.ledger
        assert before.game.model_dump_json() == frozen
        assert source.start == {path: variable.initial for path, variable in source.state.items()}
        assert all(source.state[path].read(value) == value for path, value in play.ledger.items())
    assert Play.resume(source, Game.model_validate_json(play.game.model_dump_json())).game == play.game


def test_a_save_survives_new_wording_and_new_variables():
    saved = played(world(), "read", "speak").game
    reworded = CELLAR.replace("The monk", "A nun").replace("the hatch", "the trapdoor").replace("The cellar", "Below")
    play = Play.resume(world(reworded.replace("actions:", "  mice: {type: int, start: 2}\nactions:")), saved)
    assert play.ledger == {**saved.turns[-1].state.ledger, "mice": 2}
    assert play.game.turns[0].story == "A nun reads by the candle."


def test_a_save_says_which_turn_a_changed_rule_breaks():
    with pytest.raises(InputError, match=r"at turn 1: breath was 4, and would now be 3.*undo the last 2"):
        Play.resume(world(CELLAR.replace("-= 2", "-= 3")), played(world(), "read", "speak").game)
    with pytest.raises(InputError, match="no longer a variable breath"):
        Play.resume(world(CELLAR.replace("breath", "air")), played(world(), "read").game)
    with pytest.raises(InputError, match="is a game of 'The cellar'"):
        Play.resume(load_world("duel"), played(world(), "read").game)


def test_a_game_of_format_1_still_replays():
    saved = Game.read(FIXTURES / "released_game" / "game.json")
    assert len(saved.turns) > 3
    assert Play.resume(load_world(FIXTURES / "released_game" / "world.yaml"), saved).game == saved


def test_starting_values():
    typed = ["breath = 2", "monk.inventory=[book, 'bell']", "knows_word = yes", ""]
    assert read_starting_values(world(), typed) == {"breath": 2, "monk.inventory": ("bell", "book"), "knows_word": True}
    with pytest.raises(InputError, match="breath: 9 is outside its range"):
        read_starting_values(world(), ["breath=9"])


@pytest.mark.parametrize(
    ("start", "precondition", "changes"),
    [
        ({"mode": "HOT"}, "mode == 'HOT'", {"stove.lit": True, "cook.coins": 3, "cook.inventory": ("pan", "salt")}),
        ({"mode": "COLD"}, "mode == 'HOT'", {"pot.state": "iced", "cook.inventory": ()}),
        ({"mode": "HOT"}, "has(cook, egg)", {"pot.state": "iced", "cook.inventory": ()}),
        ({"mode": "HOT"}, "cook.coins <= 4", {"pot.state": "iced", "cook.inventory": ()}),
    ],
)
def test_a_benchmark_case_settles_by_running_its_rule(tmp_path, start, precondition, changes):
    case = {
        "id": "T01-A",
        "hidden_state": {"variable": "mode"},
        "shared_action": "The cook turns the knob.",
        "initial_state": {
            "stove": {"lit": False},
            "pot": {"state": "plain"},
            "cook": {"coins": 5, "inventory": ["pan"]},
            **start,
        },
        "rule": {
            "precondition": precondition,
            "effect": "stove.lit = true; cook.coins = cook.coins - 2; give(cook, salt)",
            "else_effect": "pot.state = 'iced'; take(cook, pan)",
        },
        "visual_vocab": {"stove.lit": {"false": "the stove is cold", "true": "the stove burns"}},
        "gold_end_state": {"stove.lit": "never read"},
    }
    (tmp_path / "case_A.json").write_text(json.dumps(case))
    source = load_world(tmp_path / "case_A.json")
    assert played(source, "act").ledger == {**source.start, **changes}
    assert source.state["mode"].hidden


def test_names_and_set_phrases_need_no_model():
    teahouse = load_world("teahouse")
    typed = ["confess", "Ask about work", "i love you!", "I do not love you"]
    assert [named_action(teahouse, text) for text in typed] == ["confess", "ask_about_work", "confess", None]
    with pytest.raises(InputError, match="Did you mean 'confess'"):
        named_action(teahouse, "confes")
