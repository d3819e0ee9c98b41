"""Works out what a turn's clip must show, what it must never show, and which variables to read from it.

The checks come from comparing the turn with its alternatives: the outcomes and opponents' actions that did not happen.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...state.checklist import WHICH_IS_TRUE, FrameCheck
from ...state.inflection import is_plural, plural_name, singular_name
from ...state.transition import MAX_EXPECTATIONS, Expectation, Watch
from ...state.words import as_sentence, singular_words
from ..rules.evaluation import Effect, RuleError
from ..schema.variables import Ledger, Variable, negate
from ..schema.world import World
from ..turns import TurnResult
from .scene_keyframes import in_filmed_place

MAX_RIVALS = 5

_PUTS_AWAY = re.compile(
    r"\b(?:hides|conceals|stows|tucks|swallows|pockets (?:it|them|an?|the|some))\b"
    r"|\b(?:puts|slips|drops|stuffs)\b[^.;]*\b(?:away|in(?:to|side)? (?:his|her|their|your))\b",
    re.IGNORECASE,
)
"""Matches narration that takes a thing out of sight, such as 'pockets it' or 'slips the key into her bag'."""


@dataclass(frozen=True)
class Alternative:
    """Another way in which a turn could have gone."""

    narration: str
    """What it would have shown, which is empty for an opponent's action."""
    ledger: Ledger
    """The ledger that it would have left."""


def find_alternatives(world: World, turn_result: TurnResult) -> list[Alternative]:
    """Returns each outcome that was not chosen, and each action that an opponent did not take."""
    alternatives = []

    def add(narration: str, effects: Sequence[Effect], ledger: Ledger) -> None:
        scope = world.scope(ledger)
        try:
            scope.apply(effects)
        except RuleError:
            return  # An alternative that could not have run shows nothing.
        filmed_place = turn_result.after.get("place", "")
        alternatives.append(Alternative(narration, {**scope.ledger, "place": filmed_place}))

    ledger_before = turn_result.before
    for fired in turn_result.fired_rules:
        if fired.action:
            for outcome in fired.action.outcomes:
                if outcome is not fired.outcome:
                    add(outcome.shows, outcome.do, fired.before_outcome)
        if fired.opponent:
            for action in fired.opponent.actions.values():
                if action is not fired.action:
                    add("", action.do, ledger_before)
        ledger_before = fired.after
    return alternatives


def expected_at_end(world: World, start: Ledger, end: Ledger, alternatives: list[Alternative]) -> list[Expectation]:
    """Returns what the last frame must show: whatever the turn changed, or an alternative would have."""
    start_phrases = world.phrases_by_variable(start)
    end_phrases = world.phrases_by_variable(end)
    other_ledgers = [start, *(alternative.ledger for alternative in alternatives)]

    expectations: list[Expectation] = []
    for path, variable in world.state.items():
        at_end = end_phrases.get(path, [])
        other_looks = [variable.phrases(ledger[path]) for ledger in other_ledgers]
        expectations.extend(_distinctive_looks(variable, at_end, other_looks))
        # A look can end with none to take its place: a fire goes out, an item is dropped.
        if variable.type == "set" or not at_end:
            lost_phrases = [phrase for phrase in start_phrases.get(path, []) if phrase not in at_end]
            expectations.extend(_at_end(negate(phrase), rivals=[phrase]) for phrase in lost_phrases)
    expectations.extend(_entrances_and_exits(world, start, end))
    return expectations


def _distinctive_looks(variable: Variable, phrases: list[str], other_looks: list[list[str]]) -> Iterator[Expectation]:
    """Yields an expectation for each of a variable's phrases that would not be true in some other ledger."""
    for phrase in phrases:
        differing_looks = [look for look in other_looks if phrase not in look]
        if not differing_looks:
            continue
        rivals: list[str] = []
        if variable.type != "set":  # The items of a set do not exclude one another.
            for look in differing_looks:
                rivals.extend(look)
        yield _at_end(phrase, rivals or [negate(phrase)])


def _entrances_and_exits(world: World, start: Ledger, end: Ledger) -> Iterator[Expectation]:
    present_at_start = world.cast_present(start)
    present_at_end = world.cast_present(end)
    for name, member in world.cast.items():
        description = member.looks or name
        is_present = f"{description} is in the picture"
        is_absent = f"{description} is not in the picture"
        if name in present_at_end and name not in present_at_start:
            yield _at_end(is_present, rivals=[is_absent])
        elif name in present_at_start and name not in present_at_end:
            yield _at_end(is_absent, rivals=[is_present])


def expected_finds(world: World, turn_result: TurnResult) -> list[Expectation]:
    """Returns an expectation that the last frame shows each thing that the turn finds.

    That is an item which a set gains and which has no look of its own. The narration must name it. An item that it
    does not name may be a secret, or nothing that can be seen. Nor can one be seen that is put away again.
    """
    if _PUTS_AWAY.search(turn_result.story):
        return []
    told_words = set(singular_words(turn_result.story))
    names = []
    for path, variable in world.variables_in_view(turn_result.after).items():
        if variable.type != "set" or variable.hidden:
            continue
        for item in _gained_items(turn_result, path):
            name = item.replace("_", " ")
            words = singular_words(name)
            if words and told_words.issuperset(words) and not variable.phrases([item]):
                names.append(name)
    return [_found_thing(name) for name in dict.fromkeys(names)]


def _gained_items(turn_result: TurnResult, path: str) -> list[str]:
    before = turn_result.before[path]
    after = turn_result.after[path]
    assert isinstance(before, tuple) and isinstance(after, tuple)  # The variable is a set.
    return [item for item in after if item not in before]


def _found_thing(name: str) -> Expectation:
    verb = "are" if is_plural(name) else "is"
    phrase = f"the {name} {verb} in plain view"
    singular = singular_name(name)
    return Expectation(
        phrase=phrase,
        question=f"Can you see the {name}?",
        remedy=_remedy_at_end(phrase),
        narration=True,
        glances=(FrameCheck(ask="seen", one=singular, many=plural_name(singular)),),
    )


def looks_like_an_alternative(world: World, turn_result: TurnResult, alternatives: list[Alternative]) -> bool:
    """Returns whether another outcome would have left the same looks, so that only narration tells the two apart."""
    end_phrases = world.phrases(turn_result.after)
    other_outcomes = [alternative for alternative in alternatives if alternative.narration]
    return any(world.phrases(outcome.ledger) == end_phrases for outcome in other_outcomes)


def expected_narration(turn_result: TurnResult) -> list[Expectation]:
    """Returns an expectation that each of the turn's `shows` texts is true at some moment of the clip."""
    expectations = []
    for fired in turn_result.fired_rules:
        for text in fired.narration:
            remedy = as_sentence(f"above all, show this: {text}")
            expectations.append(_at_any_moment(text, is_narration=True).but(remedy=remedy))
    return expectations


def forbidden_in_clip(
    world: World, turn_result: TurnResult, alternatives: list[Alternative], video_prompt: str
) -> list[Expectation]:
    """Returns what only an alternative would show, and so must not be seen at any moment of the clip."""
    # Whatever the prompt asks for, or the turn passes through on its way, is allowed.
    allowed_texts = [video_prompt]
    for fired in turn_result.fired_rules:
        allowed_texts.extend(world.phrases(in_filmed_place(turn_result, fired.after)))
    allowed_text = " ".join(allowed_texts).casefold()

    candidates = []
    for alternative in alternatives:
        candidates.extend(world.phrases(alternative.ledger))
        candidates.append(alternative.narration)

    narrations = {alternative.narration for alternative in alternatives}
    expectations = []
    for phrase in dict.fromkeys(candidates):
        if phrase and phrase.rstrip(".").casefold() not in allowed_text:
            expectations.append(_at_any_moment(phrase, is_narration=phrase in narrations))
    return expectations


def watched_variables(world: World, ledger: Ledger) -> tuple[Watch, ...]:
    """Returns a question for each variable that can be read from the last frame, with the observed ones first."""
    watches = []
    for path, variable in world.variables_in_view(ledger).items():
        watch = _watch_for(path, variable)
        if watch:
            watches.append(watch)
    watches.sort(key=lambda watch: not watch.observed)
    return tuple(watches[:MAX_EXPECTATIONS])


def _watch_for(path: str, variable: Variable) -> Watch | None:
    if variable.type == "int" and variable.ask and not variable.hidden:
        limits = (variable.min, variable.max)
        return Watch(path=path, observed=variable.observed, question=variable.ask, limits=limits)

    value_by_phrase = {}
    for value in variable.possible_values():
        phrases = variable.phrases(value)
        if phrases:
            value_by_phrase[phrases[0]] = value
    if len(value_by_phrase) < 2:
        return None
    return Watch(path=path, observed=variable.observed, question=variable.ask or WHICH_IS_TRUE, options=value_by_phrase)


def _at_end(phrase: str, rivals: list[str]) -> Expectation:
    """Returns an expectation that the judge checks by choosing between the phrase and its rivals."""
    distinct_rivals = tuple(dict.fromkeys(rivals))
    remedy = _remedy_at_end(phrase)
    return Expectation(phrase=phrase, question=WHICH_IS_TRUE, remedy=remedy, rivals=distinct_rivals[:MAX_RIVALS])


def _remedy_at_end(phrase: str) -> str:
    return as_sentence(f"above all, at the end, {phrase}")


def _at_any_moment(phrase: str, is_narration: bool) -> Expectation:
    question = f"Is this true at any moment of the video: {phrase.rstrip('.')}?"
    return Expectation(phrase=phrase, question=question, scope="clip", narration=is_narration)
