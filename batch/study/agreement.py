"""Measures of agreement on categories. Each is None where it is undefined."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence


def pairwise_agreement(units: Iterable[Sequence[Hashable]]) -> float | None:
    """Returns how often two votes on one unit are the same. Each vote counts once, as in Krippendorff's alpha.

    A unit is the votes that one thing got. One with a single vote is left out.
    """
    shared_units = [votes for votes in units if len(votes) > 1]
    if not shared_units:
        return None
    agreeing = sum(len(votes) * _share_of_equal_pairs(votes) for votes in shared_units)
    return agreeing / sum(len(votes) for votes in shared_units)


def krippendorff_alpha(units: Sequence[Sequence[Hashable]]) -> float | None:
    """Returns Krippendorff's alpha for nominal data, which allows any number of votes on each unit."""
    observed = pairwise_agreement(units)
    if observed is None:
        return None
    pooled_votes = [vote for votes in units if len(votes) > 1 for vote in votes]
    return _beyond_chance(observed, _share_of_equal_pairs(pooled_votes))


def share_agreeing(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Returns the share of the pairs whose two votes are the same."""
    if not pairs:
        return None
    return sum(first == second for first, second in pairs) / len(pairs)


def cohen_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Returns Cohen's kappa, between the first and the second vote of each pair."""
    observed = share_agreeing(pairs)
    if observed is None:
        return None
    first_counts = Counter(first for first, _second in pairs)
    second_counts = Counter(second for _first, second in pairs)
    equal_by_chance = sum(count * second_counts[vote] for vote, count in first_counts.items())
    return _beyond_chance(observed, equal_by_chance / len(pairs) ** 2)


def _share_of_equal_pairs(votes: Sequence[Hashable]) -> float:
    equal_pairs = sum(count * (count - 1) for count in Counter(votes).values())
    return equal_pairs / (len(votes) * (len(votes) - 1))


def _beyond_chance(observed: float, by_chance: float) -> float | None:
    """Scales agreement so that chance is 0 and full agreement is 1. If all votes are the same, chance explains all."""
    if by_chance == 1:
        return None
    return (observed - by_chance) / (1 - by_chance)
