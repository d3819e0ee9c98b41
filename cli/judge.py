"""`worldstate judge`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from ..judge.checklist import FRAMES, judge
from ..judge.typed import read_checklist
from ..media.files import read_text
from ..media.images import read_image
from ..media.video import sample_frames
from ..state.checklist import Answer, Checklist, Question
from .shared import options
from .shared.console import command
from .shared.option_groups import with_option_groups

_MAX_CHECKLIST_BYTES = 1 << 18
_OPEN_QUESTION = re.compile(r"\s*(what|which|who|where|why|how)\b", re.IGNORECASE)


@with_option_groups
def judge_video(
    video: Annotated[Path, typer.Argument(help="The clip to judge.")],
    ask: Annotated[list[str] | None, typer.Option(help="A yes-or-no question; repeat for more.")] = None,
    checklist: Annotated[Path | None, typer.Option(help="A text file of questions with expected answers.")] = None,
    reference: Annotated[
        list[Path] | None, typer.Option(help="A picture shown with each --ask, or each line marked @reference.")
    ] = None,
    frames: options.JudgeFrames = FRAMES,
    seed: options.Seed = 0,
    *,
    models: options.JudgeOptions,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Ask a VLM about a clip, and get each answer's probability."""
    with command(as_json) as terminal:
        store, pictures = options.open_cache(cache), sample_frames(video, frames)
        if bool(ask) == bool(checklist) or not all(text.strip() for text in ask or ()):
            raise InputError("Give the questions either with --ask, none of them empty, or with --checklist.")
        for text in (text for text in ask or () if _OPEN_QUESTION.match(text)):
            raise InputError(f"'{text}' cannot be answered with yes or no. To offer other options, use --checklist.")
        references = tuple(store.put(read_image(path)) for path in reference or ())
        if checklist:
            typed = read_text(checklist, "checklist", _MAX_CHECKLIST_BYTES)
            questions = read_checklist(typed, references, str(checklist))
        else:
            questions = Checklist(questions=tuple(Question(text=text, references=references) for text in ask or ()))
        choice = models.choice()
        backends = choice.open(store, terminal, edit=False, render=False)
        verdict = judge(backends.reader, store, pictures, questions, terminal.monitor, reasoner=backends.reasoner)
        store.prune()
        if checklist:
            rows = [_row(answer) | _grade(answer) for answer in verdict.answers]
            terminal.result({"answers": rows, "status": verdict.status}, verdict.describe())
        else:
            rows = [_row(answer) for answer in verdict.answers]
            terminal.result({"answers": rows}, "\n".join(map(_line, verdict.answers)))


def _row(answer: Answer) -> dict[str, Any]:
    row = {"question": answer.question.text, "answer": answer.answer, "p_yes": (answer.probabilities or {}).get("yes")}
    return {**row, "reason": answer.reason} if answer.reason else row


def _grade(answer: Answer) -> dict[str, Any]:
    question = answer.question
    return {"group": question.group, "expected": question.expected, "status": answer.status, "p": answer.probability}


def _line(answer: Answer) -> str:
    if answer.answer is None:
        return f"{answer.question.text}  unscored: {answer.reason}"
    odds = "" if answer.probability is None else f" (p_yes {answer.probability:.2f})"
    return f"{answer.question.text}  {answer.answer}{odds}"
