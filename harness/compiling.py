"""Compiles a settled turn into a Transition. Only looks and narration reach the prompt, never a value or a rule."""

from contextlib import suppress

from ..state.scene import Staging
from ..state.state import State, new_id
from ..state.transition import Cue, Opening, Sight, Transition, Watch
from ..state.words import sentence
from .scope import RuleError
from .stagecraft import REST
from .turns import Beat, Settlement
from .variables import Ledger
from .world import World

MAX_SIGHTS = 12
MAX_RIVALS = 5
MAX_KEYS = 16
WHICH = "Which is true of the image?"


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


def _cues(world: World, state: State, *ledgers: Ledger) -> tuple[Cue, ...]:
    ids = cast_ids(world)
    names = dict.fromkeys(name for ledger in ledgers for name in world.present(ledger))
    entities = [entity for name in names if (entity := state.get(ids[name]))]
    return tuple(Cue(entity=e.id, label=f"the {e.name}", frame=r.frame) for e in entities for r in e.references[:1])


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
        scene=world.scene.scene(world.scope(ledger), view) if world.scene else None,
        references=_cues(world, state, ledger),
    )


def view_after(settlement: Settlement, view: str) -> str:
    """The camera stays where a move left it, until the next move or cut."""
    moves = [part.camera for beat in settlement.beats for part in (beat.action, beat.outcome) if part and part.camera]
    return moves[-1] if moves else REST if settlement.cut else view


def as_filmed(settlement: Settlement, ledger: Ledger) -> Ledger:
    """A turn that changes place is filmed wholly in the new one."""
    return {**ledger, "place": settlement.after["place"]} if settlement.cut else ledger


def _staging(world: World, settlement: Settlement, view: str) -> Staging | None:
    if world.scene is None:
        return None
    start, end = REST if settlement.cut else view, view_after(settlement, view)
    previous = world.scope(as_filmed(settlement, settlement.before))
    keys = [world.scene.scene(previous, start)]
    for beat in settlement.beats:
        poses = {name: pose for part in (beat.action, beat.outcome) if part for name, pose in part.pose.items()}
        settled = world.scope(as_filmed(settlement, beat.after))
        # The pose is struck, the outcome lands while it is held, and then it is let go.
        for scope, held in ((previous, poses), (settled, poses), (settled, None)):
            scene = world.scene.scene(scope, start, held)
            keys += [scene] if scene != keys[-1] else []
        previous = settled
    keys = keys[: MAX_KEYS - 1] + keys[MAX_KEYS - 1 :][-1:]
    return Staging(keys=(keys[0], *keys[1:-1], world.scene.scene(previous, end)))


def _untaken(world: World, settlement: Settlement, beat: Beat) -> list[tuple[str, Ledger]]:
    """What each other outcome of an action would have shown, and left in the ledger."""
    branches: list[tuple[str, Ledger]] = []
    for outcome in beat.action.outcomes if beat.action else ():
        if outcome is not beat.outcome:
            scope = world.scope(beat.fork)
            with suppress(RuleError):  # A branch that could not have run shows nothing.
                scope.run(outcome.do)
                branches.append((outcome.shows, {**scope.ledger, "place": settlement.after.get("place", "")}))
    return branches


def _in_passing(phrase: str, narration: bool) -> Sight:
    question = f"Is this true at any moment of the video: {phrase.rstrip('.')}?"
    return Sight(phrase=phrase, question=question, scope="clip", narration=narration)


def _to_hold(world: World, end: Ledger, others: list[Ledger]) -> list[Sight]:
    """The looks that the turn changed, and those that another branch would have."""
    sights = []
    for path, looks in world.looks(end).items():
        variable = world.state[path]
        for phrase in looks:
            instead = [other for ledger in others if phrase not in (other := variable.phrases(ledger[path]))]
            rivals = () if variable.type == "set" else tuple(dict.fromkeys(p for other in instead for p in other))
            question = WHICH if rivals else f"Is this true of the image: {phrase.rstrip('.')}?"
            sights += [Sight(phrase=phrase, question=question, rivals=rivals[:MAX_RIVALS])] if instead else []
    return sights


def _watches(world: World, ledger: Ledger) -> tuple[Watch, ...]:
    watches = []
    for path, variable in world.state.items():
        options = {looks[0]: value for value in variable.domain(0) if (looks := variable.phrases(value))}
        here = not variable.place or ledger.get("place") in variable.place
        shared = {"path": path, "observed": variable.observed}
        if here and variable.type == "int" and variable.ask and not variable.hidden:
            watches.append(Watch(question=variable.ask, limits=(variable.min, variable.max), **shared))
        elif here and len(options) > 1:
            watches.append(Watch(question=variable.ask or WHICH, options=options, **shared))
    return tuple(sorted(watches, key=lambda watch: not watch.observed))[:MAX_SIGHTS]


def compile_turn(world: World, settlement: Settlement, before: State, after: State, view: str = REST) -> Transition:
    first = as_filmed(settlement, settlement.before)
    at_first = phrases(world, first)
    branches = [branch for beat in settlement.beats for branch in _untaken(world, settlement, beat)]
    must_see = _to_hold(world, settlement.after, [first, *(ledger for _, ledger in branches)])
    held = [sight.phrase for sight in must_see]

    story = _sentences(*(words for beat in settlement.beats for words in beat.words))
    ending = _listed("the shot ends on this, held for its last second", held)
    prompt = _sentences(_setting(world, first), _listed("at first", at_first), story, ending)
    passing = [phrase for beat in settlement.beats for phrase in phrases(world, as_filmed(settlement, beat.after))]
    told = " ".join([prompt, *passing]).casefold()
    wrong = [phrase for shows, ledger in branches for phrase in (*phrases(world, ledger), shows)]
    forbidden = [phrase for phrase in dict.fromkeys(wrong) if phrase and phrase.rstrip(".").casefold() not in told]

    # Narration is checked only where no variable tells the outcomes apart.
    shows = [] if held or not branches else [phrase for beat in settlement.beats for phrase in beat.shows]
    staging = _staging(world, settlement, view)
    edit = f"edit Picture 1 to be the moment right after this: {story}"
    return Transition(
        before=before,
        after=after,
        action=story,
        must_see=(*must_see, *(_in_passing(phrase, True) for phrase in shows))[:MAX_SIGHTS],
        never_see=tuple(_in_passing(phrase, phrase in dict(branches)) for phrase in forbidden[:MAX_SIGHTS]),
        references=_cues(world, before, settlement.after),
        edit_instruction=_sentences(edit, _listed("show", held), "keep the style and every identity"),
        video_prompt=prompt,
        camera_moves=bool(staging and staging.keys[0].camera != staging.keys[-1].camera),
        cut=settlement.cut,
        staging=staging,
        watch=_watches(world, settlement.after),
    )
