"""Reading worlds: what is refused, where it is reported, and files as people save them."""

import json
import re
from pathlib import Path

import pytest
import yaml

from support.pictures import RED, flat
from support.worlds import CELLAR, played, world
from worldstate.harness.analysis.world_check import check
from worldstate.harness.loading import load_world, with_scene_changes
from worldstate.harness.schema.document import WorldError


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("breath >= 2", "breth >= 2", 15, "Did you mean 'breath'"),
        ("breath >= 2", "breath", 15, "a whole number, where true or false"),
        ("breath >= 2", "breath = 2", 15, "cannot be read"),
        ("breath -= 2", "breath = true", 17, "true or false, where a whole number"),
        ("breath -= 2", "breath = breath / 2", 17, "Divide with //"),
        ("monk, book", "monk, boook", 17, "Did you mean 'book'"),
        ("= 'open']", "= 'opne']", 23, "Did you mean 'open'"),
        ("= 'open']", "= open]", 23, "write 'open' in quotes"),
        ("== 'open'", "== 'ajar'", 28, "not a value of hatch.state"),
        ("== 'open'", "> 3", 28, "a word, where a whole number"),
        ("== 'open'", "== 'open' and roll(6) > 1", 28, "Dice can be rolled only"),
        ("start: shut", "start: shit", 9, "Did you mean 'shut'"),
        ("start: 6", "start: 7", 6, "outside its range"),
        ("start: 6", "start: six", 6, "not a whole number"),
        ("type: enum", "type: list", 8, "'bool', 'int', 'enum' or 'set'"),
        ("hidden: true", "hidden: true, hud: text", 5, "cannot be observed or on the HUD"),
        ("shows: The wood", "show: The wood", 26, "Did you mean 'shows'"),
        ("is shut,", "is shut, and barred,", 10, "Put quotes round text"),
        ("if: knows_word", "if: ! knows_word", 22, "write not"),
        ("if: knows_word", "if: 'bell' in monk.inventory", 22, "whole rule in double quotes"),
        ("{if: hatch.state == 'open'}", "{if: has(monk, bell)}", 28, "or a rule, that has a comma"),
        ("[hatch.state = 'jammed']", "breath = 1, knows_word = true", 25, "with ;"),
        ("style: ink drawing", "scene:\n  moves:\n    dive: {fov: 200}", 5, "scene.moves.dive"),
        ("does: The monk reads by the candle", "camera: pan\n    does: x", 14, "no camera move 'pan'"),
        ("  speak:", "  read:", 18, "given twice"),
        ("  speak:", "\tspeak:", 18, "spaces, not tabs"),
        ("knows_word: {", "class: {", 5, "a word of the rule language"),
        ("knows_word: {", "hatch: {", 7, "'hatch' is a variable too"),
        ("world@1", "world@2", 1, "Update WorldState"),
        ("ink drawing", "!!python/object/apply:os.getcwd []", 3, "only data"),
        ("style: ink drawing", "image: ../outside.png", 3, "leads outside"),
        ("style: ink drawing", "image: gone.png", 3, "no such image"),
        ("style: ink drawing", "scene: {floor: #fff\n }", 3, "quote one that starts with #"),
        ("style: ink drawing", "scene: {camera: {at: [0, -1, 0]}}", 3, "above the floor"),
    ],
)
def test_a_mistake_is_refused_on_load_with_its_line(old, new, line, message):
    assert old in CELLAR
    with pytest.raises(WorldError) as raised:
        world(CELLAR.replace(old, new, 1))
    (problem,) = raised.value.problems
    assert problem.startswith(f"w.yaml, line {line}") and message in problem


def test_several_mistakes_are_reported_together():
    with pytest.raises(WorldError) as raised:
        world(CELLAR.replace("breath >=", "x >=").replace("if: knows_word", "if: y"))
    assert len(raised.value.problems) == 2


@pytest.mark.parametrize(
    "rule",
    [
        "breath.real > 0",
        "breath.__class__ == 1",
        "'a'.upper() == 'A'",
        "().__class__.__bases__",
        "__import__('os').getcwd()",
        "open('x')",
        "(lambda: true)()",
        "min(1, 2, key=abs) > 0",
        "9 ** 9 ** 9 ** 9 > 0",
        "1 << 99999999999 > 0",
        "'a' * 999999999 == 'b'",
        "1e999 > 0",
        "[x for x in monk.inventory]",
        "monk.inventory[0] == 'bell'",
        "f'{breath}' == 'a'",
        "(breath := 1) > 0",
        "import os",
        "(" * 240 + "true" + ")" * 240,
        "not " * 100 + "true",
        "-" * 400 + "1 > 0",
        "true and " * 100_000 + "true",
    ],
    ids=lambda rule: rule[:24],
)
def test_rules_cannot_reach_beyond_the_language(rule):
    with pytest.raises(WorldError):
        world(CELLAR.replace("if: knows_word", f"if: {json.dumps(rule)}"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}*a{n}]\n" for n in range(12)),
            "over 50,000",
        ),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)), "nested more than 16"),
        ("a: &a [*a]", "no finished anchor"),
        ("[" * 100_000, "nest(ed|ing)"),
        ("# " + "x" * 300_000, "over the limit"),
        ("# only a comment", "nothing in it"),
        ("- a list", "starts with 'format"),
        ("a: 1\n---\nb: 2", "second document"),
        ("a: \x00", "not YAML or JSON"),
    ],
    ids=lambda value: value[:16].replace("\x00", ""),
)
def test_bombs_and_non_worlds_are_refused(tmp_path, text, message):
    (tmp_path / "w.yaml").write_text(text)
    with pytest.raises(WorldError, match=message):
        load_world(tmp_path / "w.yaml")


@pytest.mark.parametrize(
    ("text", "encoding", "newline"),
    [
        (CELLAR, "utf-8-sig", "\r\n"),
        (CELLAR, "utf-16", "\r\n"),
        ("---\n" + CELLAR.replace("true}", "Yes}").replace("false", "off") + "rules:\n...\n", "utf-8", "\n"),
        (json.dumps({**yaml.safe_load(CELLAR), "description": "\U0001f56f"}, indent="\t"), "utf-8", "\n"),
    ],
    ids=["bom", "utf-16", "yaml habits", "json"],
)
def test_a_world_reads_the_same_however_it_was_saved(tmp_path, text, encoding, newline):
    (tmp_path / "w.txt").write_text(text, encoding, newline=newline)
    assert played(load_world(tmp_path / "w.txt"), "read", "speak").game == played(world(), "read", "speak").game


def test_words_that_yaml_would_retype_stay_words():
    lamp = world("""
        title: 1984
        state:
          lamp: {type: enum, start: off, looks: {on: lit, off: dark, no: broken, 007: secret}}
        actions:
          yes: {does: "\u706f\u3092\u3064\u3051\u308b", do: lamp = 'on'}
    """)
    assert (lamp.title, lamp.state["lamp"].choices) == ("1984", ("on", "off", "no", "007"))
    assert played(lamp, "yes").ledger == {"lamp": "on"}


def test_an_image_may_be_named_with_windows_separators(tmp_path):
    (tmp_path / "art").mkdir()
    flat(RED).save(tmp_path / "art" / "first.png")
    assert world(more="image: art\\first.png", folder=tmp_path).image_path("art\\first.png").is_file()


def test_a_scene_is_edited_without_retyping_it():
    edited = with_scene_changes(
        load_world("conjuror"), "objects:\n  hat:\n  box: {color: navy}\n  moon: {shape: sphere}", "Edit"
    )
    props = {prop.name: prop for prop in edited.scene.build(edited.scope(edited.start)).props}
    assert ("hat" in props, props["box"].colour, props["box"].size, props["moon"].shape) == (
        False,
        (0, 0, 128),
        (1.4, 1, 1.2),
        "sphere",
    )
    with pytest.raises(WorldError, match=r"Edit, line 2.*Did you mean 'prize'"):
        with_scene_changes(edited, "objects:\n  box: {visible: prise == 'ball'}", "Edit")
    for slip in ("objects:\n  box:\n    colour: #ff0000", "objects:\n  boxx:"):
        with pytest.raises(WorldError, match=r"Edit, line \d \(scene\.objects\.box"):
            with_scene_changes(edited, slip, "Edit")


def test_the_manuals_examples_load_and_can_be_won():
    pages = [(Path(__file__).parents[1] / "docs" / page).read_text("utf-8") for page in ("worlds.md", "scene.md")]
    (first, second), (scene,) = (re.findall(r"```yaml\n(.*?)```", page, re.DOTALL) for page in pages)
    for findings in (check(world(first + scene)), check(world(second))):
        assert findings.complete and not findings.errors and not findings.unreachable_endings
