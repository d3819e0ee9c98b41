"""Reads StateBench, in its published schema or that of the paper's appendix A.2."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from ...agent.parse import MAX_PROMPT
from ...errors import InputError
from ...harness.schema.sections import as_list
from ...media.files import inside, read_json
from ...state.checklist import MAX_QUESTIONS, Group, Question
from ...state.values import Foreign, explain
from ..cases import MAX_CASES, MAX_DATASET_BYTES, MAX_SHOTS, Case, Check, Dataset, Inputs, category_key

GROUPS: dict[str, Group] = {
    "violation|halluc": "violation",
    "reveal|expos|action": "exposure",
    "state|consisten|correct": "state",
}
"""By a word in the checklist's key, since the appendix names the lists and not their keys."""

_Prompt = Annotated[str, Field(max_length=MAX_PROMPT)]
_TYPES = ("state_type", "fine_type", "reasoning_type")


class _Shot(Foreign):
    prompt: _Prompt


class _Reference(Foreign):
    id: str
    path: str


class _Asked(Foreign):
    question: str
    reference_frame_ids: tuple[str, ...] = ()


class _Entry(Foreign):
    id: str = Field(min_length=1, max_length=200)
    difficulty: str = ""
    category: str = ""
    reference_frames: tuple[_Reference, ...] = ()


class _Published(_Entry):
    shots: tuple[_Shot, ...] = Field(min_length=2, max_length=MAX_SHOTS)
    expected_state: _Prompt = ""
    checklist: dict[str, Any]
    video_path: str = ""


class _Appendix(_Entry):
    previous_video: Annotated[tuple[str, ...], BeforeValidator(as_list)] = Field(min_length=1, max_length=MAX_SHOTS)
    previous_prompt: Annotated[tuple[_Prompt, ...], BeforeValidator(as_list)] = ()
    continuation_prompt: _Prompt
    target_state: _Prompt = ""
    evaluation: dict[str, Any]


def group_of(key: str) -> Group | None:
    return next((group for pattern, group in GROUPS.items() if re.search(pattern, key.lower())), None)


def read_statebench(file: Path) -> Dataset:
    data = read_json(file, "dataset", MAX_DATASET_BYTES)
    entries = data.get("cases", [data]) if isinstance(data, dict) else data
    if not isinstance(entries, list) or len(entries) > MAX_CASES:
        raise InputError(f"{file}: a StateBench file is a list of up to {MAX_CASES:,} cases.")
    folder = file.absolute().parent
    root = folder.parent if folder.name == "metadata" else folder
    cases = []
    for number, entry in enumerate(entries, 1):
        try:
            cases.append(_case(entry, root))
        except (InputError, ValidationError) as error:
            name = f" ({entry['id']})" if isinstance(entry, dict) and "id" in entry else ""
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{file}, case {number}{name}: {cause}") from error
    return Dataset("statebench", file, tuple(cases))


def _media(root: Path, name: str) -> Path:
    """The media may also have been unpacked without its `data` folder."""
    path, bare = (inside(root, text, follow_links=False) for text in (name, name.removeprefix("data/")))
    return bare if not path.exists() and bare.exists() else path


def _case(data: Any, root: Path) -> Case:
    if not isinstance(data, dict):
        raise InputError("a case is an object with an id, shots and a checklist.")
    entry: _Entry
    if "shots" not in data and data.keys() & {"continuation_prompt", "previous_video"}:
        entry = paper = _Appendix.model_validate(data)
        videos, prompts = list(paper.previous_video), list(paper.previous_prompt or [""])
        if len(prompts) not in (1, len(videos)):
            raise InputError(f"there are {len(videos)} previous videos and {len(prompts)} previous prompts.")
        prompts = prompts * (len(videos) // len(prompts))
        prompt, expected, checklist = paper.continuation_prompt, paper.target_state, paper.evaluation
    else:
        entry = published = _Published.model_validate(data)
        *prompts, prompt = (shot.prompt for shot in published.shots)
        # video_path names the first shot alone, however many there are.
        first = PurePosixPath(published.video_path.replace("\\", "/") or f"data/{entry.id}/shot1.mp4")
        videos = [str(first), *(str(first.parent / f"shot{n}{first.suffix}") for n in range(2, len(prompts) + 1))]
        expected, checklist = published.expected_state, published.checklist
    if not prompt.strip():
        raise InputError("the prompt of the shot to be generated is empty.")
    references = {reference.id: _media(root, reference.path) for reference in entry.reference_frames}
    checks = tuple(_checks(checklist, references))
    if not any(check.kind == "exposure" for check in checks) or len(checks) > MAX_QUESTIONS:
        raise InputError(f"the checklist needs a 'reveal_achieved' question, and may have {MAX_QUESTIONS} in all.")
    last = len(videos) + 1
    return Case(
        id=entry.id,
        category=category_key(entry.difficulty or entry.category) or "uncategorised",
        inputs=Inputs(prompt, tuple((_media(root, video), text) for video, text in zip(videos, prompts, strict=True))),
        checks=checks,
        expected=expected,
        clip_names=tuple(f"{entry.id}/{name}.mp4" for name in (f"{last:02}", f"shot{last}", f"shot{last:02}")),
        types={key: data[key] for key in _TYPES if isinstance(data.get(key), str) and data[key]},
    )


def _checks(checklist: dict[str, Any], references: dict[str, Path], nested: bool = False) -> Iterator[Check]:
    """Every question is worded so that yes is right, those about violations too."""
    for key, value in checklist.items():
        if isinstance(value, dict) and "question" not in value and not nested:
            yield from _checks(value, references, nested=True)
            continue
        group = group_of(key)
        if group is None:
            raise InputError(f"the checklist has '{key}'. Use reveal_achieved, state_correct and no_violation.")
        for item in filter(None, as_list(value) or ()):
            asked = _Asked.model_validate(item if isinstance(item, dict) else {"question": item})
            for name in (name for name in asked.reference_frame_ids if name not in references):
                raise InputError(f"a question cites the reference frame '{name}', which the case does not list.")
            cited = tuple(references[name] for name in asked.reference_frame_ids)
            yield Check(group, Question(text=asked.question, group=group), cited)
