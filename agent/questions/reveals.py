"""The questions about what comes into view in a shot: from a hiding place, or from out of the picture."""

from ...backends.prompts import literal
from ...state.changes import Close, Move, Open, Show, Turn
from ...state.inflection import is_plural
from ...state.state import CONCEALING, Entity, State
from ...state.words import capitalised, joined, preposition, sentence
from ..reading.labels import Labels
from ..reading.session import ReadingSession

_SHOWING = ("opened", "uncovered", "lifted", "removed", "tilted", "emptied", "turned over", "looked into")
_ANSWERS = (*_SHOWING, "closed", "moved", "reached into", "added to", "not touched")
"""The reasoner puts what a shot does to a hiding place into one of these words, whatever words the shot uses."""
_LOOKING_IN = ("tilted", "emptied", "turned over", "looked into")
"""These show the inside of a thing that has no lid, such as a mug. It would be odd to call that open."""
MIN_SHOWING = 0.35
"""The least probability of a reveal. A small model keeps some belief in 'not touched' whatever happens."""
MIN_UNNAMED = 0.5
"""The same, for a hiding place that the shot does not name."""


def _premise(state: State, host: Entity) -> str:
    labels, contents = Labels(state), state.concealed_by(host.id)
    if not contents:
        return sentence(f"{labels.spoken(host)} is shut")
    verb = "are" if len(contents) > 1 or is_plural(contents[0].name) else "is"
    hidden = joined([labels.spoken(each) for each in contents])
    return sentence(f"{hidden} {verb} {preposition(_hides_by(state, host))} {labels.spoken(host)}")


def _hides_by(state: State, host: Entity) -> str:
    return next((each.predicate for each in state.contents(host.id) if each.predicate in CONCEALING), "inside")


def _weigh(session: ReadingSession, shot: str, host: Entity, premise: str) -> dict[str, float]:
    name = Labels(session.state).spoken(host)
    question = f"{premise}\nShot: {shot}\nWhat happens to {name} in the end?"
    return session.weigh("reveal", question, f"{capitalised(name)} is", _ANSWERS)


def uncovering(session: ReadingSession, shot: str, thing: Entity) -> str | None:
    """How the shot would show what this thing hides, if it hid anything, such as 'lifted'. None if it would not."""
    odds = _weigh(session, shot, thing, f"Something may be hidden by {Labels(session.state).spoken(thing)}.")
    if sum(odds[answer] for answer in _SHOWING) < MIN_SHOWING:
        return None
    return max(_SHOWING, key=odds.__getitem__)


def look_into(session: ReadingSession, shot: str, host: Entity, is_named: bool) -> bool:
    """Asks what happens to a hiding place, and opens or closes it. Returns whether its contents can now be seen."""
    state = session.state
    name, predicate = Labels(state).spoken(host), _hides_by(state, host)
    odds = _weigh(session, shot, host, _premise(state, host))
    # What is behind a thing does not travel with it.
    showing = [*_SHOWING, "moved"] if predicate == "behind" else _SHOWING
    if sum(odds[answer] for answer in showing) < (MIN_SHOWING if is_named else MIN_UNNAMED):
        if odds["closed"] > 0.5:
            session.apply(Close(entity=host.id))
        return False
    answer = max(showing, key=odds.__getitem__)
    if answer in ("removed", "moved") and predicate in ("under", "behind") and host.closure is None:
        for each in state.concealed_by(host.id):
            place = each.location or host.location or ("" if each.type == "person" else f"where {name} was")
            session.apply(Move(entity=each.id, location=place, visible=True))
    elif predicate == "on_back_of":
        session.apply(Turn(entity=host.id))
    elif answer in _LOOKING_IN and host.closure is None:
        session.apply(*(Show(entity=each.id) for each in state.concealed_by(host.id)))
    else:
        session.apply(Open(entity=host.id))
        # An editor that read 'behind the door' would go on hiding whatever stands there.
        for each in state.concealed_by(host.id):
            if predicate == "behind" and (answer == "opened" or each.type == "person"):
                session.apply(Move(entity=each.id, location=host.location, visible=True))
    return True


def bring_back(session: ReadingSession, shot: str, entity: Entity) -> None:
    """Asks whether one that is out of the picture is seen again."""
    name = Labels(session.state).spoken(entity)
    earlier = sentence(f"{name} is {entity.location or 'out of the picture'}")
    if entity.unseen_shots:
        earlier = " ".join(entity.unseen_shots)
    form = rf"{literal(capitalised(name))} is (seen again|still away)\."
    readers = {".+ seen again": lambda: session.apply(Show(entity=entity.id)), ".+ still away": lambda: None}
    session.ask("returning", f"Before: {earlier}\nShot: {shot}\nIs {name} seen again?", form, readers)
