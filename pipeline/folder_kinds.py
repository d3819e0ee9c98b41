"""The kinds of result folder: which files each one writes, and how to recognise one that has no marker."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..errors import InputError
from ..media.files import read_json
from ..state.values import MAX_DOCUMENT_BYTES

KindName = Literal[
    "story",
    "export",
    "game",
    "shot",
    "demo",
    "run",
    "inputs",
    "dataset",
    "calibration",
    "memory",
    "twins",
    "selftest",
    "study",
]


@dataclass(frozen=True)
class FolderKind:
    """What one command or node keeps in its folder. Paths are glob patterns."""

    title: str
    """What messages call its results."""
    files: tuple[str, ...]
    """The files that it may replace or remove. Those named by a hash need not be listed."""
    subfolders: tuple[str, ...] = ("frames", "clips")
    """The folders that it writes in, where a killed run may leave scratch files."""
    main_file: str = ""
    """The JSON file by which a folder without a marker is recognised, such as one from an earlier release."""
    main_keys: tuple[str, ...] = ()
    """The keys that the main file has, if it is not a document with a WorldState `format`."""
    own_folder: str = ""
    """The subfolder by which it is recognised, if it has no main file."""

    def files_in(self, folder: Path) -> list[Path]:
        """Returns those of its files that exist in a folder, whoever made them."""
        return sorted(path for pattern in self.files for path in folder.glob(pattern))

    def recognises(self, folder: Path) -> bool:
        """Returns whether a folder has this kind's main file, as WorldState writes it."""
        if self.own_folder:
            return (folder / self.own_folder).is_dir()
        if not self.main_file:
            return False
        return any(self._is_main_file(path) for path in folder.glob(self.main_file))

    def _is_main_file(self, path: Path) -> bool:
        content = None
        with suppress(InputError):
            content = read_json(path, "result", MAX_DOCUMENT_BYTES)
        if not isinstance(content, dict):
            return False
        if self.main_keys:
            return all(key in content for key in self.main_keys)
        return str(content.get("format")).startswith("worldstate/")


_FILMS = ("film.mp4", "film-earlier.mp4")
_STORY_DOCUMENTS = (
    "story.json",
    "story-filmed.json",
    "story-settings.json",
    "story-directions.json",
    "story-node-directions.json",
)
_SHEETS = ("storyboard.png", "storyboard-*[0-9].png")
_TWIN_FILES = "data/cases/B[0-9][0-9]/*"
_SUBMISSION_FILES = ("submission/samples.jsonl", "submission/outputs/*/*/*/video.mp4")
_SHOT_FILES = ("continuation.mp4", "boundary.png", "end_frame.png", "state.json", "verdict.json")

KINDS: dict[KindName, FolderKind] = {
    "story": FolderKind(
        "a story",
        files=(*_FILMS, *_SHEETS, *_STORY_DOCUMENTS, "state.json", "report.html"),
        main_file="story.json",
    ),
    "export": FolderKind(
        "an exported film",
        files=("film.mp4", "timeline.otio", "subtitles.srt", "shots/*"),
        subfolders=("shots",),
        main_file="export.json",
    ),
    "game": FolderKind("a game", files=("game.json", "film.mp4", "report.html"), main_file="game.json"),
    "shot": FolderKind("a shot", files=("record.json", "report.html", *_SHOT_FILES), main_file="record.json"),
    "demo": FolderKind("the demo", files=("history.mp4",), main_file="episode/game.json"),
    "run": FolderKind(
        "a benchmark run",
        files=("run.json", "results.json", "scores.json", "scores.md", "cases.csv", "report.html", *_SUBMISSION_FILES),
        subfolders=(
            "cases",
            "cases/frames",
            "cases/clips",
            "cases/posters",
            "cases/requests",
            "submission",
            "submission/outputs/*/*/*",
        ),
        main_file="run.json",
    ),
    "inputs": FolderKind(
        "a benchmark's inputs",
        files=(
            "index.json",
            "inputs/*/prompt.txt",
            "inputs/*/first_frame.png",
            "inputs/*/future_frame.png",
            "inputs/*/camera.json",
            "inputs/*/seed.txt",
            "inputs/*/notes.txt",
            "inputs/*/shot[0-9]*",
        ),
        subfolders=("inputs/*", "cases", "cases/frames", "cases/clips", "cases/requests"),
        main_file="index.json",
        main_keys=("benchmark", "prompt", "cases"),
    ),
    "dataset": FolderKind(
        "a downloaded dataset",
        files=("README.md", ".gitattributes", _TWIN_FILES),
        subfolders=("metadata",),
        own_folder=".cache/huggingface/download",
    ),
    "calibration": FolderKind(
        "a calibration",
        files=("calibration.json", "report.html", "statebench/metadata/statebench.json"),
        subfolders=("statebench/**", "worldstate-bench/**"),
        main_file="calibration.json",
    ),
    "memory": FolderKind("a memory score", files=("memory.json", "memory.png", "memory.html"), main_file="memory.json"),
    "selftest": FolderKind(
        "a self-test", files=("selftest.json", "selftest.txt", "contact_sheet.png"), main_file="selftest.json"
    ),
    "study": FolderKind(
        "a study",
        files=("key.json", "send/*/index.html", "send/*/media/*"),
        subfolders=("encoded", "send/*", "send/*/media"),
        main_file="key.json",
    ),
    "twins": FolderKind(
        "a world's twins",
        files=(_TWIN_FILES,),
        subfolders=("data/cases/*",),
        main_file="data/cases/B01/case_*.json",
        main_keys=("draft_input_image", "world"),
    ),
}
