"""Measures how often a script's last picture is asked to show what was hidden, and what the reasoning costs.

    python benchmarks/reasoning.py CASES.jsonl [--part held-out] [--reasoner NAME] [--baseline] [--cost]

Each line of the file has `id`, `category`, `shots` (the script's lines) and `says`: regular expressions that a right
description of the last picture matches, ignoring case. Every case runs as a storyboard, with the draft editor.
"""

import argparse
import hashlib
import json
import re
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from worldstate.backends.draft import DraftEditor
from worldstate.backends.prompts import Prompt
from worldstate.backends.protocols import SILENT, Monitor, Reasoner
from worldstate.pipeline.cache import Cache
from worldstate.pipeline.loop import Backends
from worldstate.pipeline.model_loader import ModelLoader
from worldstate.pipeline.model_selection import ModelSelection
from worldstate.pipeline.record import Settings
from worldstate.story.directions import read_directions
from worldstate.story.folder import make_story
from worldstate.story.planning import Story
from worldstate.story.script import read_script

Case = dict[str, Any]

HELD_OUT_STEP = 3
"""One case in this many is held out."""
REFERENCE_TOKENS = 100
"""A shot's cost is given as a multiple of the time that it takes to generate this many tokens."""
BASELINE_FORM = r"[^\n]{1,360}"

BASELINE = Prompt(
    "Read the shots of a film, and describe in one sentence what the last picture shows.",
    (
        (
            "1. A hand drops a silver thimble into a wicker basket and lowers the lid.\n2. The lid is raised.",
            "The silver thimble lies in the open wicker basket.",
        ),
        (
            "1. Tariq leaves a bar of chocolate in a tin on the sunny dashboard.\n2. Hours later he opens the tin.",
            "The tin holds melted, runny chocolate.",
        ),
        (
            "1. A bucket holds eight crabs.\n2. A fisherman takes out two.\n3. He tips the bucket towards us.",
            "Six crabs are in the bucket.",
        ),
        (
            "1. Priya grabs her umbrella and leaves through the gate.\n2. The gate swings open.",
            "Priya stands beyond the gate, holding her umbrella.",
        ),
    ),
)


def select_cases(cases: Sequence[Case], part: str) -> list[Case]:
    """Returns all the cases, the held-out ones or the tuning ones.

    Every third case of each category is held out, in the order of the hashes of their ids.
    """
    if part == "all":
        return list(cases)
    held_out_ids = set()
    for category in {case["category"] for case in cases}:
        ids = [case["id"] for case in cases if case["category"] == category]
        ids.sort(key=lambda case_id: hashlib.sha256(case_id.encode()).hexdigest())
        held_out_ids.update(ids[HELD_OUT_STEP - 1 :: HELD_OUT_STEP])
    if part == "held-out":
        return [case for case in cases if case["id"] in held_out_ids]
    return [case for case in cases if case["id"] not in held_out_ids]


def matches(case: Case, text: str) -> bool:
    """Returns whether the text matches every one of the case's regular expressions."""
    return all(re.search(pattern, text, re.IGNORECASE) for pattern in case["says"])


def endings(case: Case, reasoner: Reasoner) -> list[str]:
    """Runs the case as a storyboard, and returns the description of each shot's end picture."""
    script = read_script("\n".join(case["shots"]))
    story = Story(script, read_directions("", len(script.shots)), Settings(width=128))
    with tempfile.TemporaryDirectory() as scratch:
        backends = Backends(Cache(Path(scratch, "cache")), editor=DraftEditor(), reasoner=reasoner)
        board = make_story(story, backends, Path(scratch, "story"), SILENT).board
        return [shot.ends_on for shot in board.shots]


def baseline_endings(case: Case, reasoner: Reasoner) -> list[str]:
    """Returns the end pictures of the last two shots, each from one question with no state."""
    lines = [f"{number}. {shot}" for number, shot in enumerate(case["shots"], 1)]
    return [reasoner.write(BASELINE, "\n".join(shots), BASELINE_FORM, SILENT) for shots in (lines[:-1], lines)]


class TimedReasoner:
    """Wraps a reasoner and adds up its time. Reading a prompt's examples, which happens once, is counted apart."""

    def __init__(self, reasoner: Reasoner) -> None:
        self.name = reasoner.name
        self.identity = reasoner.identity
        self.seconds = 0.0
        self.examples_seconds = 0.0
        self._reasoner = reasoner
        self._used_prompts: set[Prompt] = set()

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        """Returns the wrapped reasoner's written answer."""
        with self._timing(prompt):
            return self._reasoner.write(prompt, question, form, monitor, attempt)

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        """Returns the wrapped reasoner's probability for each option."""
        with self._timing(prompt):
            return self._reasoner.choose(prompt, question, options, monitor)

    @contextmanager
    def _timing(self, prompt: Prompt) -> Iterator[None]:
        if prompt not in self._used_prompts:
            self._used_prompts.add(prompt)
            began = time.perf_counter()
            self._reasoner.choose(prompt, "?", ("yes", "no"), SILENT)
            self.examples_seconds += time.perf_counter() - began
        began = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - began


def seconds_to_generate(reasoner: Any, tokens: int) -> float:
    """Returns how long the library's own `generate` takes for so many tokens, after a prompt of one sentence."""
    import torch

    with reasoner.model.running(SILENT) as model:
        ids = torch.tensor([reasoner.model.reader.tokens("Tell me a long story.")], device=model.device)
        began = time.perf_counter()
        model.generate(ids, do_sample=False, min_new_tokens=tokens, max_new_tokens=tokens)
        return time.perf_counter() - began


def run_case(case: Case, reasoner: Reasoner, baseline: bool) -> list[str]:
    """Prints one line of JSON with the case's result, and returns its end pictures."""
    texts = baseline_endings(case, reasoner) if baseline else endings(case, reasoner)
    print(json.dumps({"id": case["id"], "hit": matches(case, texts[-1]), "ends_on": texts}), flush=True)
    return texts


def print_accuracy(cases: Sequence[Case], results: Sequence[list[str]]) -> None:
    """Prints how many cases end on the right picture, in all and by category."""
    hits = []
    early_hits = []
    for case, texts in zip(cases, results, strict=True):
        if matches(case, texts[-1]):
            hits.append(case)
            if len(texts) > 1 and matches(case, texts[-2]):
                early_hits.append(case)
    print_share("all", len(hits), len(cases))
    totals = Counter(case["category"] for case in cases)
    hit_counts = Counter(case["category"] for case in hits)
    for category in sorted(totals):
        print_share(category, hit_counts[category], totals[category])
    print(f"hits that also match one shot earlier: {len(early_hits)} of {len(hits)}")


def print_share(label: str, right: int, total: int) -> None:
    """Prints one row of the accuracy table."""
    print(f"{label}: {right} of {total} ({right / total:.0%})")


def run_cases(cases: Sequence[Case], run: Callable[[Case], list[str]], at_once: int) -> None:
    """Runs the cases, so many at a time, and prints the accuracy."""
    with ThreadPoolExecutor(at_once) as pool:
        print_accuracy(cases, list(pool.map(run, cases)))


def measure_accuracy(cases: Sequence[Case], selection: ModelSelection, options: argparse.Namespace) -> None:
    """Runs the cases with any reasoner, whose answers are cached."""
    with tempfile.TemporaryDirectory() as scratch:
        cache = Cache(options.cache or Path(scratch))
        reasoner = ModelLoader(selection, cache).reasoner
        run_cases(cases, lambda case: run_case(case, reasoner, options.baseline), options.at_once)


def measure_cost(cases: Sequence[Case], selection: ModelSelection, options: argparse.Namespace) -> None:
    """Runs the cases with a local reasoner and no cache, and also prints how long a shot takes."""
    from worldstate.backends.vlm.local_reasoner import TransformersReasoner

    local = TransformersReasoner.open(selection.specifier("reasoner"))
    timed = TimedReasoner(local)
    seconds_per_shot = []

    def run(case: Case) -> list[str]:
        seconds_before = timed.seconds
        texts = run_case(case, timed, options.baseline)
        seconds_per_shot.append((timed.seconds - seconds_before) / len(case["shots"]))
        return texts

    run_cases(cases, run, options.at_once)
    reference = seconds_to_generate(local, REFERENCE_TOKENS)
    mean_cost = statistics.mean(seconds_per_shot) / reference
    highest_cost = max(seconds_per_shot) / reference
    examples = f"Reading the examples took {timed.examples_seconds:.0f} s, once."
    print(f"{REFERENCE_TOKENS} tokens take {reference:.1f} s. {examples}")
    print(f"A shot takes {mean_cost:.2f} times that; at most {highest_cost:.2f}.")


def parse_options() -> argparse.Namespace:
    """Returns the command line's options."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--part", choices=["all", "tuning", "held-out"], default="all")
    parser.add_argument("--reasoner", help="A catalogue name, a folder or profile:NAME. By default, draft's.")
    parser.add_argument("--baseline", action="store_true", help="Ask one question with no state instead.")
    parser.add_argument("--cost", action="store_true", help="Time a local reasoner against generating 100 tokens.")
    parser.add_argument("--at-once", type=int, default=1, help="Cases in progress together, for a server.")
    parser.add_argument("--cache", type=Path, help="Keeps the answers, so that a run can be taken up again.")
    return parser.parse_args()


def main() -> None:
    """Runs the benchmark that the command line asks for."""
    options = parse_options()
    lines = options.cases.read_text("utf-8-sig").splitlines()
    all_cases = [json.loads(line) for line in lines if line.strip()]
    cases = select_cases(all_cases, options.part)
    selection = ModelSelection(reasoner=options.reasoner)
    if options.cost:
        measure_cost(cases, selection, options)
    else:
        measure_accuracy(cases, selection, options)


if __name__ == "__main__":
    main()
