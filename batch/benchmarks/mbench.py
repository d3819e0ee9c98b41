"""Reads MBench's datasets and submissions, and ST-Bench's scripts: the benchmarks whose videos are measured."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from ...errors import InputError
from ...media.files import inside, parse_json, read_json, read_text
from ...memory.dimensions import RATINGS, STORY, SUBSETS, rating, trigger
from ...memory.footage import VideoContext
from ...state.values import Foreign, explain
from ...story.script import MAX_BYTES, load_script
from ..cases import MAX_CASES, MAX_DATASET_BYTES, Case, Check, Dataset, Inputs, Measured

_TEXT = "text"


class _Card(Foreign):
    object_name: str = ""


class _Anchor(Foreign):
    center_x: float
    center_y: float
    width: float = Field(gt=0)
    height: float = Field(gt=0)


class _Sample(Foreign):
    caption_segments: tuple[str, ...] = Field(default=(), max_length=50)
    caption: str = ""
    object_card: _Card = _Card()
    object_anchor: _Anchor | None = None


class _File(Foreign):
    path: str
    role: str = "generated"


class _Item(Foreign):
    subset: str
    sample_id: str
    condition_id: str = _TEXT
    media: dict[str, tuple[_File, ...] | Any] = Field(default_factory=dict)
    artifacts: dict[str, Any] = Field(default_factory=dict)


def read_mbench(root: Path, files: list[Path]) -> Dataset:
    """Samples with caption segments are setting T; those with one caption are A."""
    if len(files) > MAX_CASES:
        raise InputError(f"{root}: the limit is {MAX_CASES:,} cases.")
    return Dataset("mbench", root, tuple(map(_case, files)))


def _case(file: Path) -> Case:
    subset, name = file.parent.parent.name, file.parent.name
    try:
        sample = _Sample.model_validate(read_json(file, "sample", MAX_BYTES))
    except ValidationError as error:
        raise InputError(f"{file}: {explain(error)}") from error
    captions = tuple(" ".join(text.split()) for text in sample.caption_segments or [sample.caption])
    if subset not in SUBSETS or not all(captions):
        raise InputError(f"{file}: a sample is in one of {', '.join(SUBSETS)}, and has caption_segments or a caption.")
    anchor, told = sample.object_anchor, bool(sample.caption_segments)
    point = anchor and (anchor.center_x / anchor.width, anchor.center_y / anchor.height)
    brief = VideoContext(captions=captions, subject=sample.object_card.object_name, point=point)
    names = [each for each in SUBSETS[subset] if each != ("camera_interaction" if told else "prompt_interaction")]
    checks = [Check("exposure", trigger(subset, brief))] if told else []
    checks += [Check("rating", rating(each, brief)) for each in names if each in RATINGS]
    case = Case(
        id=f"{subset}:{name}",
        category=subset,
        inputs=Inputs("\n".join(captions)),
        checks=tuple(checks),
        expected="",
        clip_names=(f"outputs/{subset}/{name}/CONDITION/video.mp4",),
        measured=Measured(tuple(names), brief),
    )
    return _under(case, _TEXT) if told else case


def _under(case: Case, condition: str, video: str = "", geometry: Path | None = None) -> Case:
    assert case.measured is not None
    sample = ":".join(case.id.split(":")[:2])
    measured = replace(case.measured, brief=case.measured.brief.but(camera=condition), geometry=geometry)
    clip = video or f"outputs/{sample.replace(':', '/')}/{condition}/video.mp4"
    return replace(case, id=f"{sample}:{condition}", clip_names=(clip,), measured=measured)


def _items(folder: Path) -> Iterator[tuple[_Item, str, str]]:
    """Each with its video and its geometry, if it names them."""
    index = folder / "samples.jsonl"
    if not index.is_file():
        for video in sorted(folder.glob("outputs/*/*/*/video.mp4")):
            yield _Item(subset=video.parts[-4], sample_id=video.parts[-3], condition_id=video.parts[-2]), "", ""
        return
    for number, line in enumerate(read_text(index, "submission", MAX_DATASET_BYTES).split("\n"), 1):
        if line.strip():
            try:
                item = _Item.model_validate(parse_json(line, f"{index}, row {number}", "submission"))
                videos = [_File.model_validate(video) for video in item.media.get("videos", ())]
                geometry = _File.model_validate(item.artifacts["da3"]).path if item.artifacts.get("da3") else ""
            except (ValidationError, TypeError) as error:
                cause = explain(error) if isinstance(error, ValidationError) else "media.videos is a list."
                raise InputError(f"{index}, row {number}: {cause}") from error
            yield item, next((video.path for video in videos if video.role == "generated"), ""), geometry


def with_submission(dataset: Dataset, folder: Path) -> Dataset:
    """A case for each video that a model's folder has, since only it says which camera actions were run."""
    given: dict[str, list[tuple[_Item, str, str]]] = {}
    for entry in _items(folder):
        given.setdefault(f"{entry[0].subset}:{entry[0].sample_id}", []).append(entry)
    cases = []
    for case in dataset.cases:
        entries = given.get(":".join(case.id.split(":")[:2]), [])
        for item, video, geometry in entries:
            usual = f"artifacts/{item.subset}/{item.sample_id}/{item.condition_id}/da3/results.npz"
            path = inside(folder, geometry or usual, follow_links=False)
            places = (path, path / "results.npz", path / "exports" / "mini_npz" / "results.npz")
            cases.append(_under(case, item.condition_id, video, next(filter(Path.is_file, places), None)))
        cases += [] if entries else [case]
    return replace(dataset, cases=tuple(cases))


def is_script(file: Path) -> bool:
    data = read_json(file, "dataset", MAX_DATASET_BYTES)
    return isinstance(data, dict) and "scenes" in data


def read_stories(source: Path, files: list[Path]) -> Dataset:
    def case(file: Path) -> Case:
        brief = VideoContext(captions=tuple(shot.prompt for shot in load_script(file).shots))
        clips = f"{file.stem}.mp4", f"{file.stem}/film.mp4", f"{file.stem}/{file.stem}.mp4"
        inputs = Inputs(read_text(file, "script", MAX_BYTES))
        return Case(file.stem, "story", inputs, (), "", clips, measured=Measured(STORY, brief))

    return Dataset("st-bench", source, tuple(map(case, files)))
