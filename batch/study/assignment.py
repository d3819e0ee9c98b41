"""Decides which pairs each rater is shown, in which order, and on which side.

Raters are dealt into panels. All the raters of a panel get the same pairs, so that their agreement can be measured.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from random import Random
from typing import NamedTuple

from ...errors import InputError
from ..reports.results import Row
from ..reports.tallies import group_rows
from .formats import Side

DEFAULT_RATERS = 15
DEFAULT_COMPARISONS = 30
DEFAULT_VOTES = 5
MAX_RATERS = 200
MAX_COMPARISONS = 200

_OTHER_SIDE: dict[Side, Side] = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class Design:
    """The size of a study, and the seed of its random choices."""

    raters: int = DEFAULT_RATERS
    comparisons: int | None = None
    """For each rater. None is `DEFAULT_COMPARISONS`, or as many as the cases allow if that is fewer."""
    votes: int = DEFAULT_VOTES
    """The fewest raters in a panel, unless there are fewer in all."""
    repeat_cases: bool = False
    """Whether a rater may see a case again with another baseline, and so see our clip twice."""
    seed: int = 0


class Showing(NamedTuple):
    """A case and a baseline that a rater is shown, with the side of our clip."""

    case: str
    baseline: str
    our_side: Side


def assign(cases: Sequence[Row], baselines: Sequence[str], design: Design) -> list[list[Showing]]:
    """Returns each rater's showings, in order.

    For each rater, the counts of the baselines differ by at most one. So do the counts of the two sides: for each
    rater, for each rater and baseline, and for each pair in a panel.
    """
    random = Random(design.seed)
    count = _comparison_count(cases, baselines, design)
    ordered_cases = _shuffle_with_categories_in_turn(cases, random)
    ordered_baselines = random.sample(baselines, len(baselines))

    panel_count = max(1, design.raters // design.votes)
    earlier_uses: Counter[tuple[str, str]] = Counter()
    panels = []
    for panel in range(panel_count):
        slots = [_slot(number, ordered_baselines) for number in range(panel * count, (panel + 1) * count)]
        random.shuffle(slots)  # Otherwise a baseline could fall in step with a category.
        showings = _fill_slots(slots, ordered_cases, earlier_uses)
        earlier_uses.update((showing.case, showing.baseline) for showing in showings)
        panels.append(showings)

    showings_by_rater = []
    for rater in range(design.raters):
        seat, panel = divmod(rater, panel_count)
        showings = panels[panel]
        if seat % 2:
            showings = [showing._replace(our_side=_OTHER_SIDE[showing.our_side]) for showing in showings]
        showings_by_rater.append(random.sample(showings, count))
    return showings_by_rater


def _comparison_count(cases: Sequence[Row], baselines: Sequence[str], design: Design) -> int:
    """Returns how many comparisons each rater gets. Raises InputError if the cases are too few for those asked for."""
    pair_count = len(cases) * len(baselines)
    # A method that ignores the hidden state makes one clip for both twins, so twins count as one case here.
    unit_count = len({case.unit for case in cases})
    most = pair_count if design.repeat_cases else unit_count
    if design.comparisons is None:
        return min(DEFAULT_COMPARISONS, most)
    if design.comparisons <= most:
        return design.comparisons
    if design.repeat_cases or pair_count == unit_count:
        raise InputError(
            f"These runs give {pair_count} pairs of clips, which is too few for {design.comparisons} comparisons. "
            f"Run more cases, or give --comparisons {pair_count}."
        )
    raise InputError(
        f"A rater sees each case or pair of twins once, since a clip that came again would give its method away. These "
        f"runs share {unit_count}, which is too few for {design.comparisons} comparisons. Run more cases, give "
        f"--comparisons {unit_count}, or allow up to {pair_count} with --repeat-cases."
    )


def _shuffle_with_categories_in_turn(cases: Sequence[Row], random: Random) -> list[Row]:
    """Returns the cases in a random order whose first few, however many are taken, cover the categories evenly."""
    shuffled = random.sample(sorted(cases, key=lambda case: case.id), len(cases))
    categories = group_rows(shuffled, lambda case: case.category).values()
    return [case for turn in zip_longest(*categories) for case in turn if case is not None]


def _slot(number: int, baselines: Sequence[str]) -> tuple[str, Side]:
    """Returns a place in the endless sequence in which baselines take turns, and each changes side at every turn."""
    turn, index = divmod(number, len(baselines))
    side: Side = "right" if (turn + index) % 2 else "left"
    return baselines[index], side


def _fill_slots(
    slots: Sequence[tuple[str, Side]], cases: Sequence[Row], earlier_uses: Counter[tuple[str, str]]
) -> list[Showing]:
    """Gives each of a panel's slots the first case that is new to the panel, and that no panel has with that baseline.

    Taking the first keeps the baselines on the same few cases. If no case is new, the least used one is taken.
    """
    unit_uses: Counter[str] = Counter()
    taken: set[tuple[str, str]] = set()
    showings = []
    for baseline, side in slots:
        free_cases = [case for case in cases if (case.id, baseline) not in taken]
        uses = [(unit_uses[case.unit], earlier_uses[case.id, baseline]) for case in free_cases]
        chosen = free_cases[uses.index(min(uses))]
        unit_uses[chosen.unit] += 1
        taken.add((chosen.id, baseline))
        showings.append(Showing(chosen.id, baseline, side))
    return showings
