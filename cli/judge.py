"""The `worldstate judge` command, which asks a VLM questions about any clip."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from ..judge.checklist import DEFAULT_JUDGE_FRAMES, judge
from ..judge.checklist_text import MAX_CHECKLIST_BYTES, read_checklist, yes_or_no_checklist
from ..media.files import read_text
from ..media.images import read_image
from ..media.video import sample_frames
from ..state.checklist import Answer, Verdict
from .shared import options
from .shared.console import Terminal, command
from .shared.option_groups import with_option_groups


@with_option_groups
def judge_video(
    video: Annotated[Path, typer.Argument(help="The clip to judge.")],
    ask: Annotated[list[str] | None, typer.Option(help="A yes-or-no question; repeat for more.")] = None,
    checklist: Annotated[Path | None, typer.Option(help="A text file of questions with expected answers.")] = None,
    reference: Annotated[
        list[Path] | None, typer.Option(help="A picture shown with each --ask, or each line marked @reference.")
    ] = None,
    frames: options.JudgeFrames = DEFAULT_JUDGE_FRAMES,
    seed: options.Seed = 0,
    *,
    models: options.JudgeOptions,
    cache: options.CacheFolder = None,
    as_json: options.Json = False,
) -> None:
    """Ask a VLM about a clip, and get each answer's probability."""
    with command(as_json) as terminal:
        store = options.open_cache(cache)
        pictures = sample_frames(video, frames)
        asked = ask or []
        has_one_source = bool(asked) != bool(checklist)
        if not has_one_source or any(not text.strip() for text in asked):
            raise InputError("Give the questions either with --ask, none of them empty, or with --checklist.")

        references = [store.put(read_image(path)) for path in reference or ()]
        if checklist:
            checklist_text = read_text(checklist, "checklist", MAX_CHECKLIST_BYTES)
            questions = read_checklist(checklist_text, references, origin=str(checklist))
        else:
            questions = yes_or_no_checklist(asked, references)

        backends = models.choice().open(store, terminal, edit=False, render=False)
        verdict = judge(backends.reader, store, pictures, questions, terminal.monitor, reasoner=backends.reasoner)
        store.prune()
        if checklist:
            _print_graded_answers(verdict, terminal)
        else:
            _print_plain_answers(verdict, terminal)


def _print_graded_answers(verdict: Verdict, terminal: Terminal) -> None:
    """Prints the answers to a checklist, whose questions each pass or fail."""
    rows = [_answer_fields(answer) | _grade_fields(answer) for answer in verdict.answers]
    terminal.result({"answers": rows, "status": verdict.status}, verdict.describe())


def _print_plain_answers(verdict: Verdict, terminal: Terminal) -> None:
    """Prints the answers to --ask, whose questions have no expected answer."""
    rows = [_answer_fields(answer) for answer in verdict.answers]
    lines = [_answer_line(answer) for answer in verdict.answers]
    terminal.result({"answers": rows}, "\n".join(lines))


def _answer_fields(answer: Answer) -> dict[str, Any]:
    probabilities = answer.probabilities or {}
    fields = {"question": answer.question.text, "answer": answer.answer, "p_yes": probabilities.get("yes")}
    if answer.reason:
        fields["reason"] = answer.reason
    return fields


def _grade_fields(answer: Answer) -> dict[str, Any]:
    question = answer.question
    return {"group": question.group, "expected": question.expected, "status": answer.status, "p": answer.probability}


def _answer_line(answer: Answer) -> str:
    question = answer.question.text
    if answer.answer is None:
        return f"{question}  unscored: {answer.reason}"
    if answer.probability is None:
        return f"{question}  {answer.answer}"
    return f"{question}  {answer.answer} (p_yes {answer.probability:.2f})"
