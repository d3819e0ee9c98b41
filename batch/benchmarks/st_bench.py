"""ST-Bench: scripts of several shots, each of which is filmed whole and then measured."""

from pathlib import Path
from typing import ClassVar

from ...media.files import read_text
from ...memory.dimensions import STORY_DIMENSIONS as STORY_DIMENSIONS
from ...memory.footage import VideoContext
from ...story.script import MAX_SCRIPT_BYTES, load_script
from ..cases import Case, Dataset, Inputs, MeasurementSpec
from .benchmark import JsonReader
from .measured import MeasuredBenchmark


class STBench(MeasuredBenchmark):
    """A script in JSON, or a folder of them. Each script is one case."""

    name = "st-bench"
    title = "ST-Bench"
    layout = "scripts"
    detection_order = 1  # It has to parse a JSON file to know.
    needs_judge = False
    metrics: ClassVar = {name: name.replace("_", " ").capitalize() for name in STORY_DIMENSIONS}
    meanings: ClassVar = {
        "aesthetic": "How much better the frames match descriptions of a good picture than their opposites.",
        "prompt_following": "How well each shot matches its prompt, as a cosine.",
        "consistency": "How alike the shots of one film look, as the mean cosine over all pairs of shots.",
    }
    purpose = "ST-Bench tests whether a film of several shots looks good, follows its script and stays consistent."

    def load(self, path: Path, read_json: JsonReader) -> Dataset | None:
        """Reads the JSON files at `path`, if the first of them has `scenes`."""
        files = _json_files(path)
        if not files:
            return None
        first = read_json(files[0])
        if not isinstance(first, dict) or "scenes" not in first:
            return None
        return Dataset(self.name, path, tuple(_read_case(file) for file in files))


def _json_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    files = sorted(path.glob("[!.]*.json"))
    if files:
        return files
    return sorted(path.glob("story/[!.]*.json"))


def _read_case(file: Path) -> Case:
    captions = tuple(shot.prompt for shot in load_script(file).shots)
    name = file.stem
    return Case(
        id=name,
        category="story",
        inputs=Inputs(prompt=read_text(file, "script", MAX_SCRIPT_BYTES)),
        checks=(),
        expected="",
        clip_names=(f"{name}.mp4", f"{name}/film.mp4", f"{name}/{name}.mp4"),
        measured=MeasurementSpec(STORY_DIMENSIONS, VideoContext(captions=captions)),
    )


BENCHMARK = STBench()
