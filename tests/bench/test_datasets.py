"""Reading, selecting, exporting and downloading."""

import json
import os
import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from support.datasets import continuation, write_statebench, write_twinbench
from worldstate.batch.datasets import open_dataset
from worldstate.batch.exchange.clips import match_clips


def listed(cli, *arguments):
    return {case["id"]: case for case in cli("bench", "list", *arguments, "--json").json["cases"]}


def test_a_three_shot_case_has_two_history_clips_and_its_own_clip_is_the_third(cli, tmp_path):
    root = write_statebench(tmp_path / "set", [continuation("two"), continuation("three", shots=3)], media=False)
    for source in (root, root / "metadata" / "statebench.json"):
        case = listed(cli, source)["three"]
        assert case["history"] == [str(root / "data" / "three" / f"shot{number}.mp4") for number in (1, 2)]
        assert case["prompt"] == "The box is opened."
        assert [Path(path).name for path in case["missing"]] == ["shot1.mp4", "shot2.mp4", "early.png"]
    dataset = open_dataset(root)
    (tmp_path / "three").mkdir()
    (tmp_path / "three" / "shot2.mp4").touch()
    assert match_clips(tmp_path, dataset)[0] == {}
    (tmp_path / "three" / "03.mp4").touch()
    assert str(match_clips(tmp_path, dataset)[0]["three"].name) == "three/03.mp4"


def test_the_appendix_schema_reads_like_the_published_one(tmp_path):
    case = {
        "id": 7,
        "category": "Occluded-process",
        "state_type": "spatial",
        "fine_type": None,
        "previous_video": "clips\\a.mp4",
        "previous_prompt": "Before.",
        "continuation_prompt": "After.",
        "target_state": "It is there.",
        "evaluation": {
            "exposure_checklist": ["Seen?"],
            "state_consistency": {"state_correctness": ["Right?"], "anti_hallucination": [{"question": "No more?"}]},
        },
    }
    (tmp_path / "mine.json").write_text(json.dumps([case], indent=1), encoding="utf-16", newline="\r\n")
    (read,) = open_dataset(tmp_path).cases
    assert (read.id, read.category, read.types) == ("7", "occluded_process", {"state_type": "spatial"})
    assert read.inputs.history == ((tmp_path / "clips" / "a.mp4", "Before."),)
    assert [check.kind for check in read.checks] == ["exposure", "state", "violation"]


def test_a_twins_end_state_comes_from_its_rule_and_not_its_gold(cli, tmp_path):
    root = write_twinbench(tmp_path / "set")
    file = root / "data" / "cases" / "B01" / "case_B.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "gold_end_state": {"lamp.glow": "off"}}))
    cases = listed(cli, root)
    assert [cases[name]["end_state"]["lamp.glow"] for name in ("B01-A", "B01-B")] == ["red", "blue"]
    assert list(listed(cli, root, "--id", "B02")) == ["B02-A", "B02-B"]
    assert list(listed(cli, root, "--limit", 1)) == ["B01-A", "B01-B"]


def test_selection_by_id_category_and_count(cli, tmp_path):
    cases = [continuation(f"{kind}{n}", f"{kind}_kind") for kind in "ab" for n in range(3)]
    root = write_statebench(tmp_path / "set", cases, media=False)
    assert list(listed(cli, root, "--limit", 3)) == ["a0", "a1", "b0"]
    assert list(listed(cli, root, "--category", "B-kind", "--id", "a0,b2")) == ["b2"]
    assert "Did you mean 'a1'?" in cli("bench", "list", root, "--id", "a11").stderr


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"video_path": "../../private.mp4"}, "leads outside"),
        ({"reference_frames": [{"id": "early", "path": "/etc/hostname"}]}, "leads outside"),
        ({"reference_frames": []}, "cites the reference frame 'early'"),
        ({"shots": [{"prompt": "Only one."}]}, "shots"),
        ({"checklist": {"state_correct": ["Is it?"]}}, "needs a 'reveal_achieved'"),
        ({"checklist": {"sate": ["Is it?"]}}, "has 'sate'"),
        ({"id": "good"}, "2 cases have the id 'good'"),
    ],
)
def test_a_malformed_case_is_named(cli, tmp_path, changes, message):
    root = write_statebench(tmp_path / "set", [continuation("good"), continuation("bad") | changes], media=False)
    result = cli("bench", "list", root)
    assert result.exit_code == 2 and message in result.stderr and "statebench.json" in result.stderr


def test_media_may_be_links_into_a_download_cache(tmp_path):
    root = write_statebench(tmp_path / "set", [continuation("a")])
    (root / "data").rename(tmp_path / "blobs")
    (root / "data").symlink_to(tmp_path / "blobs")
    assert open_dataset(root).cases[0].missing == []


def test_an_export_has_the_inputs_and_no_answer_and_its_clips_can_be_judged(cli, tmp_path, models):
    root = write_statebench(tmp_path / "set", [continuation("SECRET_pear", shots=3)])
    (entry,) = cli("bench", "export", root, "--out", tmp_path / "out", "--json").json["cases"]
    files = sorted((tmp_path / "out" / "inputs" / entry["name"]).iterdir())
    assert " ".join(f.name for f in files) == "first_frame.png prompt.txt shot1.mp4 shot1.txt shot2.mp4 shot2.txt"
    assert not any(b"SECRET" in file.read_bytes() or "SECRET" in str(file) for file in files)
    files[2].rename(tmp_path / "out" / f"{entry['name']}.mp4")
    judged = cli("bench", "judge", root, "--videos", tmp_path / "out", "--out", tmp_path / "run", "--json")
    assert judged.json["counts"]["scored"] == 1


def test_download_fetches_a_dataset_from_a_hub(tmp_path):
    source = write_twinbench(tmp_path / "hub", ["B01"])
    files = {path.relative_to(source).as_posix(): path.read_bytes() for path in source.rglob("*.*")}

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.partition("?")[0].partition("/resolve/")[2].partition("/")[2]
            tree = [{"type": "file", "path": path, "size": len(data), "oid": "1" * 40} for path, data in files.items()]
            info = {"id": "set", "sha": "a" * 40, "siblings": [{"rfilename": path} for path in files]}
            data = files.get(name) or json.dumps(tree if "/tree/" in self.path else info).encode()
            self.send_response(200 if "datasets/Louis0411/StateWorldModel" in self.path else 404)
            for header in {
                "Content-Length": len(data),
                "X-Repo-Commit": "a" * 40,
                "ETag": sha256(data).hexdigest(),
            }.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data * (self.command == "GET"))

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        places = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path),
            "NO_PROXY": "127.0.0.1",
        }
        command = [sys.executable, "-m", "worldstate.cli", "bench", "download", "worldstate-bench", "--json"]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | places, capture_output=True, check=False)
        hub.shutdown()
    assert json.loads(done.stdout) == {"dataset": str(Path("datasets/worldstate-bench")), "cases": 2, "missing": []}
