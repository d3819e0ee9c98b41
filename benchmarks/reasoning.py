"""How often a script's last picture is asked to show what was hidden, and what the reasoning costs.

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
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from worldstate.backends.draft import DraftEditor
from worldstate.backends.prompts import Prompt
from worldstate.backends.protocols import SILENT, Monitor, Reasoner
from worldstate.pipeline.cache import Cache
from worldstate.pipeline.loop import Backends
from worldstate.pipeline.model_loader import ModelLoader, ModelSelection
from worldstate.pipeline.record import Settings
from worldstate.story.directions import read_directions
from worldstate.story.folder import make_story
from worldstate.story.planning import Story
from worldstate.story.script import read_script

Case = dict[str, Any]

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


def part_of(cases: Sequence[Case], part: str) -> list[Case]:
    """Every third case of each category is held out, in the order of the hashes of their ids."""
    held_out = set()
    for category in {case["category"] for case in cases}:
        ids = [case["id"] for case in cases if case["category"] == category]
        held_out |= set(sorted(ids, key=lambda name: hashlib.sha256(name.encode()).hexdigest())[2::3])
    return [case for case in cases if part == "all" or (case["id"] in held_out) == (part == "held-out")]


def matches(case: Case, text: str) -> bool:
    return all(re.search(pattern, text, re.IGNORECASE) for pattern in case["says"])


def endings(case: Case, reasoner: Reasoner) -> list[str]:
    """Each shot's `ends_on`."""
    script = read_script("\n".join(case["shots"]))
    story = Story(script, read_directions("", len(script.shots)), Settings(width=128))
    with tempfile.TemporaryDirectory() as scratch:
        backends = Backends(Cache(Path(scratch, "cache")), editor=DraftEditor(), reasoner=reasoner)
        return [shot.ends_on for shot in make_story(story, backends, Path(scratch, "story"), SILENT).board.shots]


def baseline_endings(case: Case, reasoner: Reasoner) -> list[str]:
    """One question with no state, for the last shot and for the one before."""
    lines = [f"{number}. {shot}" for number, shot in enumerate(case["shots"], 1)]
    return [reasoner.write(BASELINE, "\n".join(shots), r"[^\n]{1,360}", SILENT) for shots in (lines[:-1], lines)]


class Timed:
    """Adds up a reasoner's time. The first use of each prompt is counted apart, since it reads the examples."""

    def __init__(self, reasoner: Reasoner) -> None:
        self.name, self.identity, self._reasoner = reasoner.name, reasoner.identity, reasoner
        self.seconds = self.examples_seconds = 0.0
        self._read: set[Prompt] = set()

    def write(self, prompt: Prompt, question: str, form: str, monitor: Monitor, attempt: int = 0) -> str:
        with self._timing(prompt):
            return self._reasoner.write(prompt, question, form, monitor, attempt)

    def choose(self, prompt: Prompt, question: str, options: Sequence[str], monitor: Monitor) -> list[float]:
        with self._timing(prompt):
            return self._reasoner.choose(prompt, question, options, monitor)

    @contextmanager
    def _timing(self, prompt: Prompt) -> Iterator[None]:
        if prompt not in self._read:
            self._read.add(prompt)
            began = time.perf_counter()
            self._reasoner.choose(prompt, "?", ("yes", "no"), SILENT)
            self.examples_seconds += time.perf_counter() - began
        began = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - began


def seconds_to_generate(reasoner: Any, tokens: int) -> float:
    """With the library's own `generate`, after a prompt of one sentence."""
    import torch

    with reasoner.model.running(SILENT) as model:
        ids = torch.tensor([reasoner.model.reader.tokens("Tell me a long story.")], device=model.device)
        began = time.perf_counter()
        model.generate(ids, do_sample=False, min_new_tokens=tokens, max_new_tokens=tokens)
        return time.perf_counter() - began


def report(cases: Sequence[Case], results: Sequence[list[str]]) -> None:
    hits = [(case, texts) for case, texts in zip(cases, results, strict=True) if matches(case, texts[-1])]
    for category in ["all", *sorted({case["category"] for case in cases})]:
        total = sum(category in ("all", case["category"]) for case in cases)
        right = sum(category in ("all", case["category"]) for case, _ in hits)
        print(f"{category}: {right} of {total} ({right / total:.0%})")
    early = sum(len(texts) > 1 and matches(case, texts[-2]) for case, texts in hits)
    print(f"hits that also match one shot earlier: {early} of {len(hits)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--part", choices=["all", "tuning", "held-out"], default="all")
    parser.add_argument("--reasoner", help="A catalogue name, a folder or profile:NAME. By default, draft's.")
    parser.add_argument("--baseline", action="store_true", help="Ask one question with no state instead.")
    parser.add_argument("--cost", action="store_true", help="Time a local reasoner against generating 100 tokens.")
    parser.add_argument("--at-once", type=int, default=1, help="Cases in progress together, for a server.")
    parser.add_argument("--cache", type=Path, help="Keeps the answers, so that a run can be taken up again.")
    options = parser.parse_args()
    lines = options.cases.read_text("utf-8-sig").splitlines()
    cases = part_of([json.loads(line) for line in lines if line.strip()], options.part)
    choice = ModelSelection(reasoner=options.reasoner)
    with tempfile.TemporaryDirectory() as scratch:
        local: Any = None
        if options.cost:
            from worldstate.backends.vlm.local_reasoner import TransformersReasoner

            local = TransformersReasoner.open(choice.spelling("reasoner"))
        timed = Timed(local) if local else None
        reasoner = timed or ModelLoader(choice, Cache(options.cache or Path(scratch))).reasoner
        per_shot = []

        def run(case: Case) -> list[str]:
            spent = timed.seconds if timed else 0
            texts = (baseline_endings if options.baseline else endings)(case, reasoner)
            per_shot.append(((timed.seconds if timed else 0) - spent) / len(case["shots"]))
            print(json.dumps({"id": case["id"], "hit": matches(case, texts[-1]), "ends_on": texts}), flush=True)
            return texts

        with ThreadPoolExecutor(options.at_once) as pool:
            report(cases, list(pool.map(run, cases)))
    if timed:
        budget = seconds_to_generate(local, 100)
        print(f"100 tokens take {budget:.1f} s. Reading the examples took {timed.examples_seconds:.0f} s, once.")
        print(
            f"A shot takes {statistics.mean(per_shot) / budget:.2f} times that; at most {max(per_shot) / budget:.2f}."
        )


if __name__ == "__main__":
    main()
