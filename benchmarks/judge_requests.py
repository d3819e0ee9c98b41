"""Counts the requests and images that a hosted judge receives for a StateBench file, under each protocol.

    python benchmarks/judge_requests.py statebench.json

Only the file's cases are used. Their clips and reference frames are drawn here, and the judge is a local server that
says yes to everything. The counts are that server's own.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from worldstate.batch.datasets import open_dataset
from worldstate.media.images import Picture, write_png
from worldstate.media.video import write_video

FPS = 16
CLIP_FRAMES = 65
PICTURE_SHAPE = (64, 96, 3)


class AgreeableJudge(BaseHTTPRequestHandler):
    """Says yes to each question, and notes how many images each request has."""

    image_counts: list[int]

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        parts = body["messages"][0]["content"]
        self.image_counts.append(sum(part["type"] == "image_url" for part in parts))
        text = "".join(part.get("text", "") for part in parts)
        answers = {key: {"answer": "yes", "reason": "It is so."} for key in re.findall(r"\n(Q\d+): ", text)}
        content = json.dumps({"answers": answers}) if answers else "Yes."
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

    def log_message(self, *_: Any) -> None:
        """Keeps the server quiet."""


def noise_pictures() -> Iterator[Picture]:
    """Yields pictures that all differ, so that no two cases share a cached answer."""
    random = np.random.default_rng(0)
    while True:
        yield Image.fromarray(random.integers(0, 256, PICTURE_SHAPE, dtype=np.uint8))


def draw_media(cases_file: Path, folder: Path) -> int:
    """Copies the cases into `folder`, draws every file that they need, and returns how many cases there are."""
    (folder / "statebench.json").write_bytes(cases_file.read_bytes())
    cases = open_dataset(folder / "statebench.json").cases
    pictures = noise_pictures()
    for case in cases:
        for path in case.references:
            write_png(path, next(pictures))
        for path in (*case.input_files, folder / "clips" / case.clip_names[0]):
            write_video(path, [next(pictures)] * CLIP_FRAMES, FPS)
    return len(cases)


def count_requests(folder: Path, protocol: str) -> list[int]:
    """Judges the clips with an empty cache, and returns the number of images in each request that arrived."""
    AgreeableJudge.image_counts = []
    with HTTPServer(("127.0.0.1", 0), AgreeableJudge) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        profiles = folder / "profiles.toml"
        profiles.write_text(f'[mock]\nurl = "http://127.0.0.1:{server.server_port}/v1"\nmodel = "mock"\n')
        command = [sys.executable, "-m", "worldstate.cli", "bench", "judge", "statebench.json", "--videos", "clips"]
        options = ["--judge", "profile:mock", "--protocol", protocol, "--out", protocol, "--cache", f"{protocol}-cache"]
        environment = {**os.environ, "WORLDSTATE_PROFILES": str(profiles)}
        subprocess.run([*command, *options], cwd=folder, env=environment, check=True, capture_output=True)
        server.shutdown()
    return AgreeableJudge.image_counts


def main() -> None:
    """Prints the counts for each protocol."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="a StateBench JSON file")
    cases_file = parser.parse_args().cases
    with tempfile.TemporaryDirectory() as scratch:
        case_count = draw_media(cases_file, Path(scratch))
        for protocol in ("official", "paper", "balanced"):
            image_counts = count_requests(Path(scratch), protocol)
            print(f"{protocol}: {case_count} cases, {len(image_counts)} requests, {sum(image_counts)} images")


if __name__ == "__main__":
    main()
