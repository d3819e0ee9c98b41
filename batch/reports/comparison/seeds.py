"""Groups runs into the seeds of one method, and refuses to average runs whose mean would mean nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....errors import InputError
from ..results import Results
from ..tables import Note, WorkingNote
from .differences import (
    case_ids,
    condition_facts,
    describe_differences,
    differences,
    generation_facts,
    judging_facts,
    unseeded_facts,
)
from .named_runs import NamedRun


@dataclass(frozen=True)
class SeedGroup:
    """One row of a table, or one side of a comparison. Its runs share their cases, condition, judge and protocol."""

    name: str
    runs: Sequence[NamedRun]
    notes: Sequence[Note] = ()
    """What is unusual about its seeds."""

    @property
    def results(self) -> list[Results]:
        """Returns the results of each seed."""
        return [run.results for run in self.runs]

    @property
    def first(self) -> Results:
        """Returns the first seed's results, which stand for all in what the seeds share."""
        return self.runs[0].results


def group_seeds(runs: Sequence[NamedRun]) -> list[SeedGroup]:
    """Returns a group for each name, and for each set of unnamed runs that differ only in their seeds."""
    return _with_distinct_names([_make_group(members) for members in _partition(runs)])


def group_named_seeds(runs: Sequence[NamedRun]) -> list[SeedGroup]:
    """Returns a group for each name, and one for each unnamed run by itself."""
    return _with_distinct_names([_make_group(members) for members in _partition(runs, joins_unnamed=False)])


def two_sides(runs: Sequence[NamedRun]) -> tuple[SeedGroup, SeedGroup]:
    """Returns the groups to compare. Two arguments are the two sides, whatever their names. More are grouped."""
    if runs[-1].argument == 1:
        sides = [[run for run in runs if run.argument == index] for index in (0, 1)]
        groups = _with_distinct_names([_make_group(members) for side in sides for members in _partition(side)])
    else:
        groups = group_seeds(runs)
    if len(groups) != 2:
        names = "; ".join(group.name for group in groups)
        raise InputError(
            f"A comparison is between two methods, and these runs make {len(groups)}: {names}. "
            "Give each side's runs one name, as in 'Base=runs/base-*' 'Ours=runs/ours-*'."
        )
    return groups[0], groups[1]


def _partition(runs: Sequence[NamedRun], *, joins_unnamed: bool = True) -> list[list[NamedRun]]:
    """Divides the runs into groups, in the order of their first runs."""
    groups: list[list[NamedRun]] = []
    for run in runs:
        group = next((members for members in groups if _belongs_with(run, members)), None)
        if group is None or (run.name is None and not joins_unnamed):
            groups.append([run])
        else:
            group.append(run)
    return groups


def _belongs_with(run: NamedRun, members: Sequence[NamedRun]) -> bool:
    if run.name is not None or members[0].name is not None:
        return run.name == members[0].name
    if any(run.is_same_run(member) for member in members):
        return True
    seeds = [member.results.seed for member in members]
    if run.results.seed is None or None in seeds or run.results.seed in seeds:
        return False
    pair = [members[0].results, run.results]
    if any(differences(pair, facts_of) for facts_of in (judging_facts, condition_facts, generation_facts)):
        return False
    return case_ids(pair[0]) == case_ids(pair[1])


def _make_group(members: Sequence[NamedRun]) -> SeedGroup:
    runs: list[NamedRun] = []
    notes: list[Note] = []
    for run in members:
        if any(run.is_same_run(earlier) for earlier in runs):
            notes.append(WorkingNote(f"{run.path} was given more than once, and counts once."))
        else:
            runs.append(run)
    name = runs[0].name or runs[0].results.setup.generation.method
    for run in runs[1:]:
        _check_comparable(name, runs[0], run)
    _check_seeds_differ(name, runs)
    if runs[0].name is None and len(runs) > 1:
        # The clips of two models may have been in folders of one name, and then nothing else tells them apart.
        paths = ", ".join(str(run.path) for run in runs)
        notes.append(WorkingNote(f"These runs were taken for its seeds: {paths}. To part them, give NAME=RUN."))
    return SeedGroup(name, runs, [*notes, *_seed_notes([run.results for run in runs])])


def _check_comparable(name: str, first: NamedRun, other: NamedRun) -> None:
    pair = [first.results, other.results]
    refusal = f"{first.path} and {other.path} cannot be seeds of {name}"
    judging = differences(pair, judging_facts)
    if judging:
        raise InputError(
            f"{refusal}: they differ in {describe_differences(judging)}. "
            "Judge them in the same way, which makes no clip again, or give them different names."
        )
    conditions = differences(pair, condition_facts)
    if conditions:
        raise InputError(f"{refusal}: they differ in {describe_differences(conditions)}. Give them different names.")
    unshared = case_ids(first.results) ^ case_ids(other.results)
    if unshared:
        raise InputError(
            f"{refusal}: they are not of the same cases, and only one has {min(unshared)}. Run both on the same "
            "cases, or give --dataset to count a missing case as having no clip."
        )


def _check_seeds_differ(name: str, runs: Sequence[NamedRun]) -> None:
    """Refuses a repeated seed, unless something else differs too, as with checkpoints that were trained apart."""
    for index, run in enumerate(runs):
        for earlier in runs[:index]:
            is_same_seed = run.results.seed is not None and run.results.seed == earlier.results.seed
            if is_same_seed and not differences([earlier.results, run.results], generation_facts):
                raise InputError(
                    f"{earlier.path} and {run.path} are both seed {run.results.seed} of {name}, which would make "
                    "its standard deviation too small. Leave one out, or run it with another --seed."
                )


def _seed_notes(runs: Sequence[Results]) -> list[str]:
    if len(runs) == 1:
        return []
    notes = []
    found = differences(runs, generation_facts)
    if "method" not in differences(runs, unseeded_facts):
        found.pop("method", None)
    if found:
        notes.append(f"Its seeds differ in {describe_differences(found)}.")
    seeds = [run.seed for run in runs]
    if None in seeds:
        notes.append(f"No seed is recorded for {seeds.count(None)} of its {len(runs)} runs.")
    elif len(set(seeds)) < len(seeds):
        notes.append(f"Its runs repeat a seed: {', '.join(str(seed) for seed in seeds)}.")
    clip_sets = [frozenset((row.id, row.clip) for row in run.rows if row.clip) for run in runs]
    made = [clips for clips in clip_sets if clips]
    if len(set(made)) < len(made):
        notes.append("Different seeds have identical clips, so the seed may have had no effect.")
    return notes


def _with_distinct_names(groups: Sequence[SeedGroup]) -> list[SeedGroup]:
    """Adds its first path to a name that several groups have. Among them, a name that the user gave is kept."""
    counts = Counter(group.name for group in groups)
    given_counts = Counter(group.runs[0].name for group in groups)
    renamed = []
    for group in groups:
        is_given_once = group.runs[0].name is not None and given_counts[group.name] == 1
        if counts[group.name] == 1 or is_given_once:
            renamed.append(group)
        else:
            renamed.append(replace(group, name=f"{group.name} ({group.runs[0].path})"))
    return renamed
