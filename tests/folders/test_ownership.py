"""A result folder knows what made it, has one writer, and never loses results or the user's own files."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.every_command import VERSION_1
from support.folders import CONTINUE, PLAY, STORY, contents
from worldstate.batch.reports.results import Results
from worldstate.errors import FolderInUse, InputError
from worldstate.harness.game import Game
from worldstate.pipeline.cache import Cache
from worldstate.pipeline.result_folder import MARKER_FILE, hold_folder, kinds_in
from worldstate.state.state import State

OUT = Path("out")
# Each command's kind of folder, and one of the files that it writes.
WRITERS = {
    STORY: ("story", "film.mp4"),
    "play cellar.yaml --actions read --no-video": ("game", "film.mp4"),
    f"{CONTINUE} --prompt Wait.": ("shot", "continuation.mp4"),
    "demo": ("demo", "history.mp4"),
    "bench judge twins --videos right": ("run", "cases.csv"),
    "bench run cases --method last-frame": ("run", "results.json"),
    "bench export cases": ("inputs", "index.json"),
    "bench download statebench": ("dataset", "README.md"),
    "calibrate --kind exit --count 1": ("calibration", "report.html"),
    "memory clip.mp4 --only rendering_lighting --no-judge": ("memory", "memory.png"),
    "twins cellar.yaml": ("twins", "data/cases/B01/input.png"),
}


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: pytest.fail("nothing may be fetched"))


def in_another_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def hold_briefly(folder, kind):
    with hold_folder(folder, kind):
        pass


def actions_in(path):
    return [turn.action for turn in Game.read(path).turns]


def test_a_holder_may_hold_again_and_another_thread_may_not(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "out")
    with hold_folder(tmp_path / "out", "story"):
        hold_briefly(tmp_path / "link", "story")
        with pytest.raises(FolderInUse, match="link is in use"):
            in_another_thread(hold_briefly, tmp_path / "link", "story")
    in_another_thread(hold_briefly, tmp_path / "out", "story")


def test_every_command_stays_out_of_a_folder_that_is_in_use(run):
    for line, (kind, _) in WRITERS.items():
        with hold_folder(OUT, kind):
            before = contents(OUT)
            result = in_another_thread(run, f"{line} --out out", 2)
            assert "out is in use" in result.json["error"], line
            assert contents(OUT) == before, line


def test_no_command_replaces_a_file_of_the_users(run):
    for line, (kind, name) in WRITERS.items():
        path = Path(f"my-{kind}") / name
        shutil.rmtree(f"my-{kind}", ignore_errors=True)
        path.parent.mkdir(parents=True)
        path.write_text('{"format": "mine"}')
        assert f"already has a file named {name}" in run(f"{line} --out my-{kind}", status=2).json["error"], line
        assert path.read_text() == '{"format": "mine"}'


@pytest.mark.parametrize(
    ("saved", "kind"),
    [("story", "story"), ("game", "game"), ("shot", "shot"), ("run", "run"), ("calibration", "calibration")],
)
def test_a_folder_from_an_earlier_release_is_known_by_its_files(tmp_path, saved, kind):
    folder = shutil.copytree(VERSION_1 / saved, tmp_path / "out")
    before = contents(folder)
    for other in {"story", "game", "shot", "run", "calibration"} - {kind}:
        with pytest.raises(InputError, match="would replace its"):
            hold_briefly(folder, other)
    assert contents(folder) == before
    hold_briefly(folder, kind)
    hold_briefly(folder, "memory")
    (folder / MARKER_FILE).write_text("[")
    assert kinds_in(folder) == {kind}


def test_a_game_stays_out_of_a_storys_folder_and_a_memory_score_may_join_it(run):
    run(f"{STORY} --out out")
    before = contents(OUT)
    assert "out holds a story" in run("play duel --actions strike --no-video --out out", status=2).json["error"]
    assert "out holds a story" in run("play duel --no-video", input="strike\n:save out\n:branch out\n").stderr
    assert contents(OUT) == before
    run("memory out/film.mp4 --only rendering_lighting --no-judge --out out")
    assert kinds_in(OUT) == {"story", "memory"}


def test_a_run_that_wrote_nothing_leaves_no_claim(tmp_path):
    hold_briefly(tmp_path, "story")
    (tmp_path / "film.mp4").write_text("mine")
    with pytest.raises(InputError, match="already has a file named film"):
        hold_briefly(tmp_path, "story")


def test_a_game_removes_no_file_that_it_did_not_make(run):
    run("play cellar.yaml --actions read --no-video --out out")
    mine = dict.fromkeys(("film.mp4", "report.html", "notes.txt", ".hidden.png"), b"mine")
    for name, data in mine.items():
        (OUT / name).write_bytes(data)
    run("play cellar.yaml --resume out --actions speak --no-video")
    assert mine.items() <= contents(OUT).items()


def test_a_game_at_its_prompt_holds_the_folder_that_it_is_in(run, monkeypatch):
    run("play cellar.yaml --actions read --no-video --out out")
    lines = [":branch other", ":quit"]
    statuses = []

    def ask(terminal, prompt):
        for folder in ("out", "other"):
            try:
                in_another_thread(hold_briefly, Path(folder), "game")
            except FolderInUse:
                statuses.append(f"{folder} is held")
        return lines.pop(0)

    monkeypatch.setattr("worldstate.cli.shared.console.Terminal.ask", ask)
    run("play cellar.yaml --resume out --no-video")
    assert statuses == ["out is held", "other is held"]


def test_an_idle_game_keeps_turns_that_were_copied_into_its_folder(run, monkeypatch):
    run("play cellar.yaml --actions read --no-video --out out")
    run("play cellar.yaml --actions read,speak --no-video --out further")

    def ask(terminal, prompt):
        shutil.copy("further/game.json", OUT)
        return ":quit"

    monkeypatch.setattr("worldstate.cli.shared.console.Terminal.ask", ask)
    run("play cellar.yaml --resume out --no-video")
    assert [actions_in(path) for path in OUT.glob("game-*.json")] == [["read", "speak"]]


def test_a_new_game_keeps_the_earlier_ones_film(run):
    run(f"{PLAY} --actions read --out out")
    film = (OUT / "film.mp4").read_bytes()
    run("play cellar.yaml --actions speak --no-video --out out")
    assert [path.read_bytes() for path in OUT.glob("film*.mp4")] == [film]
    assert not (OUT / "report.html").exists()


@pytest.mark.parametrize("change", ["other clips", "clips replaced in place", "another protocol", "damaged results"])
def test_judging_again_keeps_the_results_that_it_does_not_repeat(run, change):
    line = "bench judge twins --videos right --out out"
    run(line)
    run(line)
    assert not list(OUT.glob("results-*"))
    if change == "other clips":
        line = line.replace("right", "elsewhere/right")
        shutil.copytree("swapped", "elsewhere/right")
    elif change == "clips replaced in place":
        shutil.copy("swapped/B01-A.mp4", "right")
    elif change == "another protocol":
        line += " --frames 2"
    else:
        (OUT / "results.json").write_text("{")
    earlier = (OUT / "results.json").read_bytes()

    result = run(line)
    (copy,) = OUT.glob("results-*.json")
    assert copy.read_bytes() == earlier and copy.name in result.stderr
    assert len(Results.read(OUT / "results.json").rows) == 2


def test_another_shot_in_the_same_folder_keeps_the_earlier_one(run):
    run(f"{CONTINUE} --prompt Wait. --out out")
    before = contents(OUT)
    run(f"{CONTINUE} --prompt Wait. --out out")
    assert contents(OUT) == before
    result = run(f"{CONTINUE} --prompt Wait. --seed 3 --out out")
    for name in ("continuation.mp4", "record.json"):
        (copy,) = OUT.glob(name.replace(".", "-*."))
        assert copy.read_bytes() == before[name] and copy.name in result.stderr


def test_other_twins_in_the_same_folder_keep_the_earlier_ones_as_a_dataset(run):
    run("twins cellar.yaml --limit 1 --out out")
    before = contents(OUT / "data/cases")
    run("twins cellar.yaml --limit 1 --out out")
    assert not list(OUT.glob("data/cases-*"))
    result = run("twins duel --limit 1 --out out")
    (copy,) = OUT.glob("data/cases-*")
    assert contents(copy) == before and copy.name in result.stderr
    assert run(f"bench list {copy}").json != run("bench list out").json


def test_a_corrected_state_replaces_no_other_result_and_stays_out_of_a_folder_in_use(run):
    run("play cellar.yaml --actions read --no-video --out out")
    State().save(OUT / "mine.json", Cache(OUT))
    before = contents(OUT)
    line = "state correct out/mine.json #none --out out/"
    assert "is not a state" in run(f"{line}game.json", 2).json["error"]
    with hold_folder(OUT, "game"):
        assert "out is in use" in in_another_thread(run, f"{line}other.json", 2).json["error"]
    assert contents(OUT) == before
    run(f"{line}mine.json")


def test_a_result_folder_is_not_pruned_even_if_it_is_used_as_the_cache(run):
    run(f"{PLAY} --actions read --out out")
    Cache(OUT).put_value("0" * 32, 1)
    before = contents(OUT)
    run("prune --keep-gb 0 --cache out")
    assert contents(OUT) == before


@pytest.mark.parametrize("command", ["list", "export --out out", "run --method last-frame --out out"])
def test_the_probes_are_drawn_in_the_cache_that_is_named(run, monkeypatch, command):
    monkeypatch.setattr("worldstate.probes.datasets._render_if_missing", copy_clip)
    run(f"bench {command} probes --limit 1 --cache named")
    assert Path("named/datasets/probes/metadata/statebench.json").is_file()
    assert not Path("cache").exists()


def copy_clip(path, staging):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy("clip.mp4", path)
