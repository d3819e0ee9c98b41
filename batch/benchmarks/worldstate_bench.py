"""Reads WorldState-Bench: pairs of twins, each with a rule, and the two prompts published with them."""

import json
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from ...errors import InputError
from ...harness.analysis.bench_case import ACTION, case_as_world, flat
from ...harness.analysis.bench_export import SIDES, word
from ...harness.schema.document import MAX_BYTES, read_document
from ...judge.checklist import UNCLEAR
from ...media.files import inside, read_json, read_text
from ...state.checklist import YES_NO, Question, Scope
from ...state.state import LedgerValue
from ...state.values import Foreign, explain
from ..cases import MAX_CASES, Case, Check, CheckKind, Dataset, Inputs, Rules

_INPUTS_HEADING = "Inputs to the video model"


class _Asked(Foreign):
    question: str
    answers: tuple[str, ...] = YES_NO
    expected: str = "yes"

    def check(self, kind: CheckKind, scope: Scope) -> Check:
        return Check(kind, Question(text=self.question, options=self.answers, expected=self.expected, scope=scope))


class _Judge(Foreign):
    initial_questions: tuple[_Asked, ...] = Field(default=(), max_length=50)
    action_question: _Asked | None = None
    outcome_question: _Asked


class _Ending(Foreign):
    phrase: str = Field(min_length=1)


class _Endings(Foreign):
    occurs: _Ending | None = None
    not_occurs: _Ending


class _World(Foreign):
    """Written by `worldstate twins`, so that the harness has the 3D scene too."""

    action: str
    source: dict[str, Any]


class _Twin(Foreign):
    id: str = ""
    interaction_family: str = ""
    genre: str = ""
    shared_action: str = Field(min_length=1)
    initial_state: dict[str, Any]
    gold_end_state: dict[str, LedgerValue] = Field(default_factory=dict)
    visual_vocab: dict[str, dict[str, str]] = Field(default_factory=dict)
    terminal_visual_states: _Endings
    judge: _Judge
    input_image: str = "input.png"
    world: _World | None = None


def read_twins(source: Path, pairs: list[Path]) -> Dataset:
    if len(pairs) * len(SIDES) > MAX_CASES:
        raise InputError(f"{source}: the limit is {MAX_CASES:,} cases.")
    cases = []
    for folder in pairs:
        for side in SIDES:
            file = folder / f"case_{side}.json"
            try:
                cases.append(_case(file, side))
            except ValidationError as error:
                raise InputError(f"{file}: {explain(error)}") from error
    return Dataset("worldstate-bench", source, tuple(cases))


def _case(file: Path, side: str) -> Case:
    folder, twin = file.absolute().parent, _Twin.model_validate(read_json(file, "case", 8 * MAX_BYTES))
    judge, endings = twin.judge, twin.terminal_visual_states
    forbidden = f"Is this true at any moment of the video: {endings.not_occurs.phrase.rstrip('.')}?"
    checks = [
        *(asked.check("initial", "start") for asked in judge.initial_questions),
        *([judge.action_question.check("action", "clip")] if judge.action_question else []),
        judge.outcome_question.check("outcome", "end"),
        Check("counter", Question(text=forbidden, group="violation", options=(*YES_NO, UNCLEAR), expected="no")),
    ]
    name, looks = twin.id or f"{folder.name}-{side}", twin.visual_vocab
    phrases = [looks.get(path, {}).get(word(value)) for path, value in twin.gold_end_state.items()]
    try:
        image = inside(folder, twin.input_image, follow_links=False)
    except InputError as error:
        raise InputError(f"{file}: input_image: {error}") from error
    return Case(
        id=name,
        category=twin.interaction_family or "uncategorised",
        inputs=Inputs(twin.shared_action, image=image, rules=_rules(file, twin)),
        checks=tuple(checks),
        expected=endings.occurs.phrase if endings.occurs else judge.outcome_question.expected,
        clip_names=(f"{name}.mp4",),
        pair=name.removesuffix(f"-{side}") if name.endswith(f"-{side}") else folder.name,
        gold=twin.gold_end_state,
        card=folder / f"card_{side}.txt",
        gold_phrases=tuple(filter(None, phrases)),
    )


def _rules(file: Path, twin: _Twin) -> Rules:
    """Without a title, which is the case's id, and without pictures, which are files of this machine."""
    if twin.world:
        data = twin.world.source
    else:
        data = case_as_world(read_document(read_text(file, "case", MAX_BYTES), str(file)), file.parent)
    data = {key: value for key, value in data.items() if key not in ("title", "image")}
    for section in (data.get("cast"), data.get("places")):
        for entry in section.values() if isinstance(section, dict) else ():
            if isinstance(entry, dict):
                entry.pop("image", None)
    action, start = (twin.world.action, flat(twin.initial_state)) if twin.world else (ACTION, {})
    return Rules(world=json.dumps(data, ensure_ascii=False), action=action, start=start)


def probe_prompt(case: Case, with_ending: bool) -> str:
    """The card's section for the model, word for word. Both probes state the ending by design."""
    assert case.card is not None
    lines, wanted = [], False
    for line in read_text(case.card, "card", MAX_BYTES).splitlines():
        if line.startswith("\u2500\u2500"):
            wanted = _INPUTS_HEADING in line
        elif wanted:
            lines.append(line.rstrip())
    if not (prompt := "\n".join(lines).strip()):
        raise InputError(f"{case.card}: there is no '{_INPUTS_HEADING}' section, which is the probe's prompt.")
    if not with_ending:
        return prompt
    if not case.gold_phrases:
        raise InputError(f"{case.id}: visual_vocab has no phrase for the gold_end_state, which rule+end states.")
    # The benchmark's own wording: changing it would make this a different probe.
    ending = f"The clip must end as: {'; '.join(case.gold_phrases)}. Hold this final state for about the last second."
    return f"{prompt}\n\n{ending}"
