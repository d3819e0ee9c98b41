"""Reads and writes a model's folder in MBench's layout: its videos, their geometry, and the index `samples.jsonl`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from ...errors import InputError
from ...media.files import copy_file, file_digest, parse_json, path_inside, read_text, write_text
from ...state.values import Foreign, explain_validation_error
from ..cases import MAX_DATASET_BYTES

TEXT_CONDITION = "text"
"""The condition of setting T. Those of setting A are named after their camera actions."""
INDEX_FILE = "samples.jsonl"


class _File(Foreign):
    path: str
    role: str = "generated"


class _IndexRow(Foreign):
    subset: str
    sample_id: str
    condition_id: str = TEXT_CONDITION
    media: dict[str, tuple[_File, ...] | Any] = Field(default_factory=dict)
    artifacts: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class SubmittedVideo:
    """One video of a submission. An empty path means the usual place."""

    subset: str
    sample: str
    condition: str
    path: str = ""
    geometry_path: str = ""

    @property
    def sample_id(self) -> str:
        """Returns `subset:sample`."""
        return f"{self.subset}:{self.sample}"

    @property
    def usual_path(self) -> str:
        """Returns where the layout has the video."""
        return f"outputs/{self.subset}/{self.sample}/{self.condition}/video.mp4"

    @property
    def usual_geometry_folder(self) -> str:
        """Returns where the layout has what Depth Anything 3 wrote for the video."""
        return f"artifacts/{self.subset}/{self.sample}/{self.condition}/da3"


def read_submission(folder: Path) -> list[SubmittedVideo]:
    """Returns the videos that `samples.jsonl` lists or, without that file, those that are in the usual places."""
    index = folder / INDEX_FILE
    videos = []
    if not index.is_file():
        for file in sorted(folder.glob("outputs/*/*/*/video.mp4")):
            subset, sample, condition = file.parent.parts[-3:]
            videos.append(SubmittedVideo(subset, sample, condition))
        return videos
    lines = read_text(index, "submission", MAX_DATASET_BYTES).split("\n")
    for number, line in enumerate(lines, start=1):
        if line.strip():
            videos.append(_read_index_row(line, location=f"{index}, row {number}"))
    return videos


def _read_index_row(line: str, location: str) -> SubmittedVideo:
    geometry_path = ""
    try:
        row = _IndexRow.model_validate(parse_json(line, location, "submission"))
        files = [_File.model_validate(video) for video in row.media.get("videos", ())]
        if row.artifacts.get("da3"):
            geometry_path = _File.model_validate(row.artifacts["da3"]).path
    except ValidationError as error:
        raise InputError(f"{location}: {explain_validation_error(error)}") from error
    except TypeError as error:
        raise InputError(f"{location}: media.videos is a list.") from error
    video_path = next((file.path for file in files if file.role == "generated"), "")
    return SubmittedVideo(row.subset, row.sample_id, row.condition_id, video_path, geometry_path)


def find_geometry(video: SubmittedVideo, folder: Path) -> Path | None:
    """Returns the `results.npz` that Depth Anything 3 wrote for a video, or None."""
    path = path_inside(folder, video.geometry_path or video.usual_geometry_folder, follow_links=False)
    for candidate in (path, path / "results.npz", path / "exports" / "mini_npz" / "results.npz"):
        if candidate.is_file():
            return candidate
    return None


def write_submission(folder: Path, files: Mapping[SubmittedVideo, Path]) -> None:
    """Copies each video's file to its usual place, and writes the index of these videos.

    The index names no model, since the official tool takes the folder's name for that.
    """
    rows = []
    for video, file in files.items():
        _place_video(video, file, folder)
        row = {
            "item_id": f"{video.sample_id}:{video.condition}",
            "dataset_id": "mbencht" if video.condition == TEXT_CONDITION else "mbencha",
            "subset": video.subset,
            "sample_id": video.sample,
            "condition_id": video.condition,
            "media": {"videos": [{"path": video.usual_path, "role": "generated"}]},
            "artifacts": {"da3": {"path": video.usual_geometry_folder}},
        }
        rows.append(json.dumps(row) + "\n")
    write_text(folder / INDEX_FILE, "".join(rows))


def _place_video(video: SubmittedVideo, file: Path, folder: Path) -> None:
    """Where the video replaces another, the other's geometry is set aside, so that it is not taken for this one's."""
    target = path_inside(folder, video.usual_path, follow_links=False)
    if target.is_file():
        if file_digest(target) == file_digest(file):
            return
        _set_aside(path_inside(folder, video.usual_geometry_folder, follow_links=False))
    copy_file(file, target)


def _set_aside(geometry_folder: Path) -> None:
    if not geometry_folder.exists():
        return
    names = (geometry_folder.with_name(f"{geometry_folder.name}-earlier-{number}") for number in count(1))
    geometry_folder.rename(next(name for name in names if not name.exists()))
