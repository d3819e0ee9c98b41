"""check and twins."""

import json

import pytest

from support.worlds import CELLAR, played, world
from worldstate.harness.analysis.twins import find_twins
from worldstate.harness.analysis.world_check import check
from worldstate.harness.loading import DEMO_WALKTHROUGH, DEMO_WORLD, example_worlds, load_world
from worldstate.media.images import read_image
from worldstate.media.marks import is_storyboard


def test_dead_ends_unreachable_endings_and_idle_rules():
    extra = "  sing: {does: x, when: breath > 6}\nendings:\n  faint: {if: breath == 0}"
    findings = check(world(CELLAR.replace("endings:", extra)))
    assert (findings.states, findings.complete, findings.dead_ends) == (5, True, 2)
    assert (findings.unreachable_endings, findings.never_fire) == (("faint",), ("sing",))
    assert findings.endings == {"free": ("read", "speak")}
    assert [(end.route, end.state["hatch.state"]) for end in findings.ways_into_dead_ends] == [(("speak",), "jammed")]


def test_every_fall_of_the_dice_is_followed():
    dice = world("""
        state: {n: {type: int}}
        actions:
          throw:
            does: x
            when: n == 0
            outcomes: [{weight: 1000000, do: n = roll(6) + roll(6)}, {weight: 1, do: n = 50}, {do: n = 60}]
        endings: {twelve: n == 12, one: n == 1, rare: n == 50}
    """)
    findings = check(dice)
    assert (findings.states, findings.unreachable_endings, findings.never_fire) == (13, ("one",), ("throw#3",))


def test_the_bound_is_stated_and_what_lies_past_it_is_no_dead_end():
    endless = world("state: {n: {type: int}}\nactions: {up: {does: x, do: n += 1}}\nendings: {far: n == 500}")
    findings = check(endless, 100)
    assert (findings.states, findings.complete, findings.dead_ends) == (100, False, 0)
    assert "Within the bound, did not reach the ending: far" in findings.describe()
    assert len(check(endless).endings["far"]) == 500
    spinning = world("state: {n: {type: int}}\nactions: {go: {does: x, do: n = 0 * roll(999) * roll(999) * roll(999)}}")
    assert not check(spinning, 10).complete


def test_an_ending_that_only_an_observation_reaches_is_reachable():
    text = """
        state: {cat: {type: bool, observed: true, looks: {true: a cat, false: no cat}}}
        actions: {wait: x}
        endings: {purr: cat}
    """
    assert check(world(text)).endings == {"purr": ("wait (seeing cat = true)",)}


@pytest.mark.parametrize("name", example_worlds())
def test_the_bundled_worlds_can_be_finished_in_every_way(name):
    findings = check(load_world(name))
    assert (findings.complete, findings.errors, findings.unreachable_endings, findings.dead_ends) == (True, (), (), 0)
    assert name != DEMO_WORLD or findings.endings["ships_saved"] == DEMO_WALKTHROUGH


def test_the_check_command(cli, tmp_path):
    path = tmp_path / "w.yaml"
    path.write_text(CELLAR)
    found = cli("check", path, "--json").json
    assert {
        "errors": [],
        "unreachable_endings": [],
        "dead_ends": 2,
        "states": 5,
        "complete": True,
    }.items() <= found.items()
    for old, new, message in (
        ("breath >=", "breth >=", "line 15"),
        ("-= 2", "= 1 // (breath - 6)", "Reached by: starting"),
    ):
        path.write_text(CELLAR.replace(old, new))
        result = cli("check", path, "--json")
        assert result.exit_code == 2 and message in result.json["errors"][0] and message in result.stderr


@pytest.mark.parametrize("part", ["size: 3 / hp", "size: [1, hp - 1, 1]"])
def test_a_scene_that_play_would_break_is_an_error(part):
    text = "state: {hp: {type: int, start: 2, min: 0}}\nactions: {hit: {does: x, do: hp -= 1}}\nscene:\n  objects:\n"
    (error,) = check(world(text + f"    c: {{shape: box, {part}}}")).errors
    assert "line 6 (scene.objects.c)" in error and "Reached by: hit" in error


@pytest.mark.parametrize(
    ("secret", "effect"),
    [
        ("{type: set, values: [key], hidden: true}", "has(secret, key)"),
        ("{type: int, min: 0, max: 1000, start: 800, hidden: true}", "secret >= 500"),
        ("{type: bool}", "secret"),
    ],
)
def test_any_unseen_variable_can_make_twins(cli, tmp_path, secret, effect):
    state = f"state: {{secret: {secret}, lit: {{type: bool, looks: {{true: the lamp is lit}}}}}}"
    (tmp_path / "w").write_text(
        f'format: worldstate/world@1\n{state}\nactions: {{go: {{does: x, do: "lit = {effect}"}}}}'
    )
    assert cli("twins", tmp_path / "w", "--out", tmp_path, "--json").json["pairs"][0]["variable"] == "secret"
    cases = [tmp_path / "data" / "cases" / "B01" / f"case_{side}.json" for side in "AB"]
    ends = [played(load_world(case), "act").ledger["lit"] for case in cases]
    assert ends == [json.loads(case.read_text())["gold_end_state"]["lit"] for case in cases] and ends[0] != ends[1]


CUPS = """
    state:
      coin_left: {type: bool, hidden: true}
      found: {type: bool, looks: {true: a coin lies there, false: the table is bare}}
    actions:
      lift: {does: x, do: found = coin_left}
      guess: {does: x, do: found = coin_left and roll(2) == 1}
    scene:
      objects:
        left: {shape: cylinder, at: [-1, 0, 0], visible: VISIBLE}
        right: {shape: cylinder, at: [1, 0, 0]}
        coin: {shape: sphere, size: 0.3, at: [-1 if coin_left else 1, 0, 0]}
"""


def test_twins_may_differ_only_where_the_camera_cannot_see_and_not_by_luck():
    (twins,) = find_twins(world(CUPS.replace("VISIBLE", "true")))
    assert (twins.variable, twins.sides[0].action, twins.reachable) == ("coin_left", "lift", False)
    assert list(find_twins(world(CUPS.replace("VISIBLE", "false")))) == []


@pytest.mark.parametrize("name", ["conjuror", "cellar"])
def test_twins_are_written_as_cases_whose_rules_give_their_gold(cli, tmp_path, name):
    (tmp_path / "cellar").write_text(CELLAR)
    result = cli("twins", name if name in example_worlds() else tmp_path / name, "--out", tmp_path / "out", "--json")
    folder = tmp_path / "out" / "data" / "cases" / "B01"
    assert [pair["id"] for pair in result.json["pairs"]] == ["B01"]
    assert sorted(path.name for path in folder.iterdir()) == [
        "card_A.txt",
        "card_B.txt",
        "case_A.json",
        "case_B.json",
        "input.png",
    ]
    first = read_image(folder / "input.png")
    assert (first.size, is_storyboard(first)) == ((1280, 720), name == "cellar")
    a, b = (json.loads((folder / f"case_{side}.json").read_text()) for side in "AB")
    assert (a["rule"], a["shared_action"], a["counterpart"]) == (b["rule"], b["shared_action"], b["id"])
    assert [key for key in a["initial_state"] if a["initial_state"][key] != b["initial_state"][key]] == [
        a["hidden_state"]["variable"]
    ]
    assert a["gold_end_state"] != b["gold_end_state"]
    assert a["judge"]["outcome_question"]["expected"] == b["judge"]["outcome_question"]["not_expected"]
    for side, case in zip("AB", (a, b), strict=True):
        assert case["gold_end_state"].items() <= played(load_world(folder / f"case_{side}.json"), "act").ledger.items()
