"""Writes small runs with made-up verdicts, and files of made-up ratings. No person gave any of these ratings."""

import json

from support.pictures import BLUE, GREEN, RED, flat, room
from worldstate.batch.reports.results import Generation, GradedAnswer, Results, Row, Setup
from worldstate.batch.tasks.generation import HistoryClip
from worldstate.media.store import Store

COLOURS = {"SECRET-ours": RED, "SECRET-plain": GREEN, "SECRET-memory": BLUE}
"""Each method's clips are of one colour. Whatever a rater must not learn has the word SECRET in it."""
DIMENSIONS = ("aesthetic", "reveal", "consistency")


def write_run(folder, method, cases, verdicts=None, clip=None, **row_fields):
    """Writes a run of these cases, each of which gets the video file `clip` or else one of its own.

    A verdict is whether the exposure question passed, and then whether each state question did.
    """
    store = Store(folder / "cases")
    history_clip, _ = store.put_clip([room(size=(96, 64))] * 2, 8)
    rows = []
    for index, case in enumerate(cases):
        exposed, *states = (verdicts or {}).get(case, (True, True))
        marks = [GradedAnswer(kind="exposure", passed=exposed)]
        marks.extend(GradedAnswer(kind="state", passed=passed) for passed in states)
        frame = flat(COLOURS[method])
        frame.paste("white", (0, 0, 2 + 2 * index, 4))
        row = Row(
            id=f"SECRET-{case}",
            category="SECRET category",
            status="scored",
            marks=marks,
            prompt=f"Box {case} is opened.",
            expected="A SECRET pear.",
            history=[HistoryClip(clip=history_clip, prompt=f"A pear goes into box {case}.")],
            clip=store.put_file(clip) if clip else store.put_clip([frame] * 4, 8)[0],
        )
        rows.append(row.but(**row_fields))
    setup = Setup(benchmark="statebench", generation=Generation(method=method), judge="SECRET-judge")
    Results(setup=setup, rows=rows).save(folder / "results.json", store)
    return folder


def write_runs(folder, cases, verdicts=None):
    """Writes a run of each method, ours first. `verdicts` are by method."""
    return [write_run(folder / method, method, cases, (verdicts or {}).get(method)) for method in COLOURS]


def read_key(study):
    return json.loads((study / "key.json").read_text("utf-8"))


def made_up_ratings(key, rater, vote="ours", finished=None, saved="2026-01-01T12:00:00.000Z"):
    """Returns the file of a rater who always gives this vote, and stops after `finished` comparisons."""
    answers = []
    for number, comparison in enumerate(key["raters"][rater], start=1):
        other_side = "left" if comparison["our_side"] == "right" else "right"
        choice = {"ours": comparison["our_side"], "tie": "tie", "baseline": other_side}[vote]
        if finished is not None and number > finished:
            choice = None
        answers.append({"comparison": number, **dict.fromkeys(DIMENSIONS, choice)})
    return {"format": "worldstate/ratings@1", "study": key["study"], "rater": rater, "saved": saved, "answers": answers}
