"""Compiles a settled turn into a Transition. Only looks and narration reach the prompt, never a value or a rule."""

from collections.abc import Iterator
from contextlib import suppress

from ...state.checklist import WHICH
from ...state.state import State, new_id
from ...state.transition import MAX_EXPECTATIONS, Expectation, Opening, ReferenceImage, Transition, Watch
from ...state.words import sentence
from ..rules.evaluation import RuleError
from ..schema.scene_schema import REST
from ..schema.variables import Ledger, absent
from ..schema.world import Action, Outcome, World
from ..turns import TurnResult
from .scene_keyframes import as_filmed, staging_of

MAX_RIVALS = 5


def phrases(world: World, ledger: Ledger) -> list[str]:
    return [phrase for looks in world.looks(ledger).values() for phrase in looks]


def _sentences(*parts: str) -> str:
    return " ".join(sentence(part) for part in parts if part.strip())


def _listed(lead: str, items: list[str]) -> str:
    return f"{lead}: {'; '.join(item.rstrip('.') for item in items)}" if items else ""


def _setting(world: World, ledger: Ledger) -> str:
    place = world.places.get(str(ledger.get("place")))
    cast = [member.looks or name for name, member in world.present(ledger).items()]
    return _sentences(world.style, place.looks if place else "", _listed("in the picture", cast))


def cast_ids(world: World) -> dict[str, str]:
    ids: dict[str, str] = {}
    for name in world.cast:
        ids[name] = new_id(name, ids.values())
    return ids


def _cues(world: World, state: State, *ledgers: Ledger) -> tuple[ReferenceImage, ...]:
    ids = cast_ids(world)
    names = dict.fromkeys(name for ledger in ledgers for name in world.present(ledger))
    entities = [entity for name in names if (entity := state.get(ids[name]))]
    return tuple(
        ReferenceImage(entity=e.id, label=f"the {e.name}", frame=r.frame) for e in entities for r in e.references[:1]
    )


def opening(world: World, state: State, ledger: Ledger, view: str = REST) -> Opening:
    """How to make a first frame for this ledger."""
    place = str(ledger.get("place"))
    at_first = world.start.get("place") == ledger.get("place")
    image = (world.places[place].image if place in world.places else "") or (world.image if at_first else "")
    shown = phrases(world, ledger)
    as_drawn = shown == phrases(world, {**world.start, "place": place})
    return Opening(
        description=_sentences(world.description if at_first and as_drawn else "", _setting(world, ledger), *shown),
        image=str(world.image_path(image)) if image else None,
        image_is_current=as_drawn,
        scene=world.staged(ledger, view) if world.scene else None,
        references=_cues(world, state, ledger),
    )


def _untaken(world: World, turn_result: TurnResult) -> list[tuple[str, Ledger]]:
    """What each other outcome, and each other move of an opponent, would have shown and left in the ledger."""
    others: list[tuple[str, Action | Outcome, Ledger]] = []
    before = turn_result.before
    for beat in turn_result.beats:
        outcomes = beat.action.outcomes if beat.action else ()
        others += [(outcome.shows, outcome, beat.fork) for outcome in outcomes if outcome is not beat.outcome]
        if beat.place[0] == "opponents":
            moves = world.opponents[str(beat.place[1])].actions.values()
            others += [("", move, before) for move in moves if move is not beat.action]
        before = beat.after
    branches: list[tuple[str, Ledger]] = []
    for shows, branch, ledger in others:
        scope = world.scope(ledger)
        with suppress(RuleError):  # A branch that could not have run shows nothing.
            scope.run(branch.do)
            branches.append((shows, {**scope.ledger, "place": turn_result.after.get("place", "")}))
    return branches


def _in_passing(phrase: str, narration: bool) -> Expectation:
    question = f"Is this true at any moment of the video: {phrase.rstrip('.')}?"
    return Expectation(phrase=phrase, question=question, scope="clip", narration=narration)


def _either(phrase: str, rivals: list[str]) -> Expectation:
    remedy = sentence(f"above all, at the end, {phrase}")
    return Expectation(phrase=phrase, question=WHICH, remedy=remedy, rivals=tuple(dict.fromkeys(rivals))[:MAX_RIVALS])


def _to_hold(world: World, first: Ledger, end: Ledger, branches: list[Ledger]) -> Iterator[Expectation]:
    """What the turn changed, and what another branch would have."""
    at_first, at_end = world.looks(first), world.looks(end)
    for path, variable in world.state.items():
        for phrase in at_end.get(path, ()):
            instead = [
                looks for ledger in (first, *branches) if phrase not in (looks := variable.phrases(ledger[path]))
            ]
            rivals = [] if variable.type == "set" else [rival for looks in instead for rival in looks]
            if instead:
                yield _either(phrase, rivals or [absent(phrase)])
        # A look can end with none to take its place: a fire goes out, an item is dropped.
        if variable.type == "set" or path not in at_end:
            yield from (
                _either(absent(lost), [lost]) for lost in at_first.get(path, ()) if lost not in at_end.get(path, ())
            )
    before, after = world.present(first), world.present(end)
    for name, member in world.cast.items():
        if (name in before) != (name in after):
            present, gone = (f"{member.looks or name} is {word} the picture" for word in ("in", "not in"))
            yield _either(present, [gone]) if name in after else _either(gone, [present])


def _watches(world: World, ledger: Ledger) -> tuple[Watch, ...]:
    watches = []
    for path, variable in world.in_view(ledger).items():
        options = {looks[0]: value for value in variable.domain(0) if (looks := variable.phrases(value))}
        shared = {"path": path, "observed": variable.observed}
        if variable.type == "int" and variable.ask and not variable.hidden:
            watches.append(Watch(question=variable.ask, limits=(variable.min, variable.max), **shared))
        elif len(options) > 1:
            watches.append(Watch(question=variable.ask or WHICH, options=options, **shared))
    return tuple(sorted(watches, key=lambda watch: not watch.observed))[:MAX_EXPECTATIONS]


def compile_turn(world: World, turn_result: TurnResult, before: State, after: State, view: str = REST) -> Transition:
    first = as_filmed(turn_result, turn_result.before)
    at_first = phrases(world, first)
    branches = _untaken(world, turn_result)
    must_see = list(_to_hold(world, first, turn_result.after, [ledger for _, ledger in branches]))
    held = [sight.phrase for sight in must_see]

    story = turn_result.story
    ending = _listed("the shot ends on this, held for its last second", held)
    prompt = _sentences(_setting(world, first), _listed("at first", at_first), story, ending)
    passing = [phrase for beat in turn_result.beats for phrase in phrases(world, as_filmed(turn_result, beat.after))]
    told = " ".join([prompt, *passing]).casefold()
    wrong = [phrase for shows, ledger in branches for phrase in (*phrases(world, ledger), shows)]
    forbidden = [phrase for phrase in dict.fromkeys(wrong) if phrase and phrase.rstrip(".").casefold() not in told]

    # Narration is checked only where no variable tells the outcomes apart.
    shows = [] if held or not branches else [phrase for beat in turn_result.beats for phrase in beat.shows]
    staging = staging_of(world, turn_result, view)
    edit = f"edit Picture 1 to be the moment right after this: {story}"
    return Transition(
        before=before,
        after=after,
        action=story,
        must_see=(*must_see, *(_in_passing(phrase, True) for phrase in shows))[:MAX_EXPECTATIONS],
        never_see=tuple(_in_passing(phrase, phrase in dict(branches)) for phrase in forbidden[:MAX_EXPECTATIONS]),
        references=_cues(world, before, turn_result.after),
        ends_on=_sentences(*held),
        edit_instruction=_sentences(edit, _listed("show", held), "keep the style and every identity"),
        video_prompt=prompt,
        camera_moves=bool(staging and staging.keys[0].camera != staging.keys[-1].camera),
        cut=turn_result.cut,
        staging=staging,
        watch=_watches(world, turn_result.after),
    )
