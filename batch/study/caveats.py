"""Words what a researcher must know about a study before sending it out, or quoting its scores."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ..conditions import condition_notes
from ..reports.comparison.seeds import SeedGroup
from .assignment import DEFAULT_COMPARISONS, Design, Showing
from .formats import Pair, StudyClip
from .pages import Screen
from .videos import are_same_clip, differ_in_length, differ_in_shape

_PAIR_FINDINGS = {
    "raters can see that one clip is the shorter": differ_in_length,
    "raters can see that the clips differ in shape": differ_in_shape,
    "both methods made the very same clip": are_same_clip,
}


def method_notes(methods: Sequence[SeedGroup], pairs: Sequence[Pair]) -> list[str]:
    """Says which methods were told the ending, and which have drafts among the clips that are shown."""
    clips: dict[str, dict[str, StudyClip]] = {method.name: {} for method in methods}
    for pair in pairs:
        clips[methods[0].name][pair.case] = pair.our_clip
        clips[pair.baseline][pair.case] = pair.baseline_clip

    notes: list[str] = []
    for method in methods:
        for run in method.results:
            is_probe = bool(run.setup.generation.probe)
            notes.extend(f"{method.name}: {note}" for note in condition_notes(run.condition, is_probe))
        notes.extend(f"{method.name}: {note}" for note in method.notes)
        shown = clips[method.name].values()
        drafts = sum(clip.draft for clip in shown)
        if drafts:
            notes.append(
                f"{method.name}: {drafts} of its {len(shown)} clips are drafts, which no video model made. "
                "Raters can see their DRAFT label."
            )
        if not shown:
            notes.append(f"{method.name}: No rater is shown it, since there are too few comparisons.")
    return list(dict.fromkeys(notes))


def judge_notes(methods: Sequence[SeedGroup]) -> list[str]:
    """Says who judged the runs. The scores of two judges cannot be compared, so a difference is pointed out."""
    runs = [run for method in methods for run in method.results]
    judges = dict.fromkeys(f"{run.judge} ({run.setup.protocol_name} protocol)" for run in runs)
    notes = [f"Judged by {' and '.join(judges)}."]
    if len(judges) > 1:
        notes.append("The runs differ in judge or protocol, so a preference may come from that and not from the clips.")
    if any(run.judge_chose for run in runs):
        notes.append("The judge is also the model that chose among a method's attempts.")
    return notes


def design_notes(design: Design, comparisons: int) -> list[str]:
    """Says where the study is smaller than usual."""
    notes = []
    if design.comparisons is None and comparisons < DEFAULT_COMPARISONS:
        notes.append(f"The runs share so few cases that each rater gets {comparisons}, and not {DEFAULT_COMPARISONS}.")
    if min(design.raters, design.votes) == 1:
        notes.append("A pair may get only one vote, and agreement among raters needs two.")
    return notes


def blindness_notes(showings: Mapping[str, Sequence[Showing]], screens: Mapping[str, Sequence[Screen]]) -> list[str]:
    """Says what is in the clips themselves by which a rater might tell the methods apart, or could not.

    Both mappings are by rater, and in the same order.
    """
    pairs: dict[tuple[str, str], Screen] = {}
    repeating_raters = 0
    for rater, assigned in showings.items():
        shown_clips: list[str] = []
        for showing, screen in zip(assigned, screens[rater], strict=True):
            pairs[showing.case, showing.baseline] = screen
            shown_clips.extend({screen.left.path.stem, screen.right.path.stem})
        repeating_raters += len(set(shown_clips)) < len(shown_clips)

    notes = []
    if repeating_raters:
        notes.append(f"{repeating_raters} of {len(showings)} raters see a clip more than once, and may recognise it.")
    totals = Counter(baseline for _case, baseline in pairs)
    for finding, applies in _PAIR_FINDINGS.items():
        counts = Counter(baseline for (_case, baseline), screen in pairs.items() if applies(screen.left, screen.right))
        if not counts:
            continue
        note = f"In {counts.total()} of {len(pairs)} pairs, {finding}."
        if len(totals) > 1:
            shares = [f"{count} of the {totals[name]} with {name}" for name, count in sorted(counts.items())]
            note += f" They are {', and '.join(shares)}."
        notes.append(note)
    return notes


def reference_notes(screens: Sequence[Screen], show_expected: bool) -> list[str]:
    """Says where raters are shown more than in the paper, or too little to tell what the state should be."""
    references = {screen.reference.row.id: screen.reference for screen in screens}.values()
    notes = []
    bare = sum(not entry.reference_paths for entry in references)
    if bare:
        notes.append(f"No run has a history or a first frame for {bare} of the {len(references)} cases that are shown.")
    if show_expected:
        notes.append("Raters are told how each clip should end.")
    elif any(entry.row.pair for entry in references):
        notes.append("Raters cannot see the hidden state of a twin. To tell them its ending, give --show-expected.")
    return notes
