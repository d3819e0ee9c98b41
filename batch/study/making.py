"""Makes a study from finished runs: plans who sees what, saves that as the key, and writes a folder for each rater."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ...backends.protocols import Monitor
from ...errors import InputError
from ...media.files import digest, make_folder
from ...media.store import Store
from ...pipeline.earlier_results import keep_copy
from ...pipeline.result_folder import hold_folder
from ..reports.comparison.seeds import SeedGroup
from .assignment import Design, Showing, assign
from .candidates import Candidate, find_candidates
from .caveats import blindness_notes, design_notes, judge_notes, method_notes, reference_notes
from .formats import KEY_FILE, PAGES_FOLDER, RATINGS_FOLDER, Comparison, Key, Pair
from .pages import PageWriter, Screen
from .videos import SourceClip

_ENCODED_FOLDER = "encoded"


@dataclass(frozen=True)
class Plan:
    """A study before any of it is written."""

    key: Key
    screens: dict[str, list[Screen]]
    """What each rater sees, in the order of the key's comparisons."""
    show_expected: bool


def plan_study(methods: Sequence[SeedGroup], design: Design, monitor: Monitor, *, show_expected: bool = False) -> Plan:
    """Plans a study of the first method against each of the others. The same runs and design give the same plan."""
    candidates, case_notes = find_candidates(methods, design.seed, monitor)
    ours, *baselines = [method.name for method in methods]
    cases = [candidate.reference.row for candidate in candidates.values()]
    assignments = assign(cases, baselines, design)
    showings = {f"rater-{number:02}": assigned for number, assigned in enumerate(assignments, start=1)}

    monitor.report("Measuring the clips")
    screens = _screens(showings, candidates, ours)
    all_screens = [screen for rater_screens in screens.values() for screen in rater_screens]
    shown_pairs = sorted({(showing.case, showing.baseline) for assigned in assignments for showing in assigned})
    pairs = [_pair(candidates[case], ours, baseline) for case, baseline in shown_pairs]
    pair_index = {case_and_baseline: index for index, case_and_baseline in enumerate(shown_pairs)}
    raters = {}
    for rater, assigned in showings.items():
        raters[rater] = [
            Comparison(pair=pair_index[case, baseline], our_side=side) for case, baseline, side in assigned
        ]

    notes = [
        *case_notes,
        *method_notes(methods, pairs),
        *design_notes(design, len(assignments[0])),
        *blindness_notes(showings, screens),
        *reference_notes(all_screens, show_expected),
    ]
    key = Key(
        study=_study_id(showings, screens, show_expected),
        seed=design.seed,
        ours=ours,
        baselines=baselines,
        pairs=pairs,
        raters=raters,
        notes=notes,
        judge_notes=judge_notes(methods),
    )
    return Plan(key, screens, show_expected)


def write_study(plan: Plan, folder: Path, monitor: Monitor) -> None:
    """Writes the key and then the raters' folders, so that no page exists without its key. Repeating it resumes."""
    with hold_folder(folder, "study"):
        _save_key(plan.key, folder)
        make_folder(folder / RATINGS_FOLDER)
        writer = PageWriter(plan.key.study, folder / _ENCODED_FOLDER, plan.show_expected)
        for rater, screens in plan.screens.items():
            writer.write(folder / PAGES_FOLDER / rater, rater, screens, monitor)


def describe_study(key: Key, folder: Path) -> dict[str, Any]:
    """Returns a study's size and the paths of its parts."""
    votes = Counter(comparison.pair for comparisons in key.raters.values() for comparison in comparisons)
    return {
        "study": key.study,
        "ours": key.ours,
        "baselines": list(key.baselines),
        "key": str(folder / KEY_FILE),
        "pages": {rater: str(folder / PAGES_FOLDER / rater) for rater in key.raters},
        "ratings": str(folder / RATINGS_FOLDER),
        "comparisons": votes.total() // len(key.raters),
        "cases": len({pair.case for pair in key.pairs}),
        "pairs": len(key.pairs),
        "fewest_votes": min(votes.values()),
        "notes": list(key.notes),
    }


def _screens(
    showings: dict[str, list[Showing]], candidates: dict[str, Candidate], ours: str
) -> dict[str, list[Screen]]:
    read_once = cache(SourceClip.read)
    screens: dict[str, list[Screen]] = {rater: [] for rater in showings}
    for rater, assigned in showings.items():
        for showing in assigned:
            candidate = candidates[showing.case]
            names = (ours, showing.baseline) if showing.our_side == "left" else (showing.baseline, ours)
            left, right = (read_once(candidate.entries[name].clip_path) for name in names)
            screens[rater].append(Screen(candidate.reference, left, right))
    return screens


def _pair(candidate: Candidate, ours: str, baseline: str) -> Pair:
    row = candidate.reference.row
    return Pair(
        case=row.id,
        twins=row.pair,
        category=row.category,
        baseline=baseline,
        our_clip=candidate.entries[ours].for_key(),
        baseline_clip=candidate.entries[baseline].for_key(),
    )


def _study_id(showings: dict[str, list[Showing]], screens: dict[str, list[Screen]], show_expected: bool) -> str:
    """Hashes all that the ratings depend on. The methods' names, the runs' paths and the verdicts are not among it."""
    shown = []
    for rater, assigned in showings.items():
        for showing, screen in zip(assigned, screens[rater], strict=True):
            clips = [screen.left.path.stem, screen.right.path.stem]
            shown.append([rater, showing.case, screen.reference.row.prompt, showing.our_side, clips])
    return digest(shown, show_expected)


def _save_key(key: Key, folder: Path) -> None:
    """Saves the key, unless the folder has another study, for which ratings may exist."""
    path = folder / KEY_FILE
    if path.is_file():
        earlier = Key.read(path)
        if earlier.study != key.study:
            raise InputError(
                f"{folder} holds another study, and its key is needed to score any ratings of it. Give --out another "
                "folder, or delete this one if none of its pages was sent."
            )
        if earlier != key:
            keep_copy(path)
    elif any((folder / PAGES_FOLDER).glob("*")):
        raise InputError(
            f"{folder} has raters' pages but no {KEY_FILE}. Put the key back, or give --out another folder."
        )
    key.save(path, Store(folder))
