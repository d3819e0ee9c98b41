"""`worldstate play`."""

import pytest

from support.worlds import CELLAR
from worldstate.harness.game import Game
from worldstate.media.video import read_header

QUICK = ["--no-judge", "--length", 5, "--width", 208]


@pytest.fixture
def cellar(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cellar.yaml").write_text(CELLAR)
    return "cellar.yaml"


def actions_in(path):
    return [turn.action for turn in Game.read(path).turns]


def test_rules_alone_write_nothing_and_a_refusal_changes_nothing(cli, cellar, tmp_path):
    result = cli("play", cellar, "--actions", "read,read,speak", "--no-video", "--json").json
    assert result["state"] == {
        "knows_word": True,
        "breath": 4,
        "hatch.state": "open",
        "monk.inventory": ["bell", "book"],
    }
    assert result["ending"] == "free"
    assert [(turn["fired"], turn["refused"]) for turn in result["turns"]] == [
        (["read#1"], None),
        ([], "'read' is refused. It needs: not knows_word."),
        (["speak#1"], None),
    ]
    assert [path.name for path in tmp_path.iterdir()] == [cellar]


def test_the_text_shows_the_rule_and_no_hidden_value(cli, cellar):
    text = cli("play", cellar, "--actions", "read", "--no-video").stdout
    assert "Fired: read#1" in text and "breath = 4" in text and "knows_word" not in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cellar.yaml", "--actions", "read,spaek"], "Did you mean 'speak'"),
        (["attic.yaml"], "no such world file"),
        (["cellar.yaml", "--set", "breth=1"], "Did you mean 'breath'"),
        (["cellar.yaml", "--resume", "none.json"], "no such game file"),
        (["cellar.yaml", "--undo", 1], "goes with --resume"),
    ],
)
def test_bad_input(cli, cellar, arguments, message):
    result = cli("play", *arguments, "--json")
    assert result.exit_code == 2 and message in result.json["error"]


def test_film_resume_undo_and_branch(cli, tmp_path):
    main, other = tmp_path / "main", tmp_path / "other"
    cli("play", "duel", "--actions", "strike,guard", "--seed", 4, "--out", main, *QUICK)
    resumed = cli("play", "duel", "--resume", main / "game.json", "--actions", "strike", *QUICK, "--json").json
    straight = cli("play", "duel", "--actions", "strike,guard,strike", "--seed", 4, "--no-video", "--json").json
    assert resumed["state"] == straight["state"]
    assert (read_header(main / "film.mp4").length, resumed["draft"]) == (3 * 4 + 1, True)

    cli("play", "duel", "--resume", main, "--undo", 2, "--actions", "flank_left", "--out", other, *QUICK)
    assert actions_in(main / "game.json") == ["strike", "guard", "strike"]
    assert actions_in(other / "game.json") == ["strike", "flank_left"]
    assert (other / "report.html").read_text().count("<h3>Checklist") == 2

    assert "is kept as game-" in cli("play", "duel", "--out", main, input=":quit\n").stderr
    assert [read_header(film).length for film in main.glob("film*.mp4")] == [3 * 4 + 1]


def test_at_the_prompt(cli, cellar, tmp_path):
    typed = "speak\nspaek\n:undo\n:undo 5\nread\n:save kept\n:branch side\nspeak\n:load kept\n:quit\nspeak\n"
    result = cli("play", cellar, "--no-video", "--out", "game", "--json", input=typed)
    assert "Actions: read, speak" in result.stderr and "Did you mean 'speak'" in result.stderr
    assert (result.json["ending"], result.json["state"]["breath"]) == (None, 4)
    saves = {
        folder: sorted(map(actions_in, (tmp_path / folder).glob("game*.json"))) for folder in ("game", "kept", "side")
    }
    # No line of play is lost: a save that is about to lose turns is set aside first.
    assert saves == {"game": [["read"], ["speak"]], "kept": [["read"]], "side": [["read"], ["read", "speak"]]}


def test_a_wrong_reasoner_is_reported_before_any_turn_is_played(cli, tmp_path):
    result = cli("play", "duel", "--actions", "strike", "--no-video", "--reasoner", "nope", "--out", tmp_path / "game")
    assert result.exit_code == 2 and "nope" in result.stderr
    assert not (tmp_path / "game").exists()
