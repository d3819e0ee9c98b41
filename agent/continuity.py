"""Carries a state through a shot list. It reads only the words, so a shot's state never depends on a seed."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..backends.protocols import SILENT, Monitor, Reasoner
from ..state.apply import apply_changes, concealer, propagate_hiding
from ..state.changes import Show
from ..state.state import CONCEALING, Entity, State, name_words
from .appearance.looks import change_look
from .questions.things import find_things
from .reading.answer_forms import CLAUSE, naming, sentences
from .reading.labels import Labels
from .reading.session import Readers, ReadingSession
from .reading.shot import ShotOutcome, read_shot, relevant

MAX_REMEMBERED = 150


@dataclass
class Continuity:
    """A story's state, shot after shot."""

    state: State
    reasoner: Reasoner
    monitor: Monitor = SILENT
    _recent: list[str] = field(default_factory=list)
    """Ids, the last seen first."""
    _offstage: set[str] = field(default_factory=set)
    """Those that only a cut took out of view."""
    _named: list[str] | None = None
    """Those that the coming shot names, if its cut has asked already."""
    _found: list[str] = field(default_factory=list)
    """Those of them that come into view only during it."""
    _place: str = ""
    """Where it is set."""

    def cut_to(self, action: str, opening: str = "") -> State:
        """The state in a new view, where only that shot's entities are visible."""
        shot = f"{opening} {action}".strip()
        session = ReadingSession(self.reasoner, self.state, self.monitor)
        self._named = find_things(session, shot, relevant(self.state, shot, self._recent))
        if known := [key for key in self._named if self.state.get(key)]:
            _ask_opening(session, shot, known)
        self._found, self._place = session.found, session.place
        state, later = session.state, session.found
        was_seen = self._offstage | {entity.id for entity in state.entities if entity.visible}
        self._offstage = was_seen - set(later)
        hidden = [e.with_facts("inferred", visibility="hidden") if e.visible else e for e in state.entities]
        present = [key for key in self._named if key not in later]
        return self.accept(self._shown(state.but(entities=tuple(hidden)), present, was_seen))

    @staticmethod
    def _shown(state: State, keys: Iterable[str], was_seen: set[str]) -> State:
        """A thing that was put away stays hidden though it is named. Any other brings what bears it."""
        for key in keys:
            chain = [key]
            while (placed := state.placement(chain[-1])) and (
                placed.predicate not in CONCEALING or chain[-1] in was_seen
            ):
                chain.append(placed.object)
            if placed is None and state.entity(key).visibility == "hidden":
                for shown in reversed(chain):
                    lying_open = [r.subject for r in state.contents(shown) if r.subject in was_seen]
                    for each in (shown, *lying_open):
                        state = (
                            state if concealer(state, each) else apply_changes(state, [Show(entity=each)], "inferred")
                        )
        return state

    def play(self, action: str) -> ShotOutcome:
        """What is true when the action ends."""
        named, found, place = self._named, self._found, self._place
        self._named, self._found, self._place = None, [], ""
        return read_shot(
            self.reasoner, self.state, action, self.monitor, named, self._offstage, self._recent, found, place
        )

    def accept(self, state: State) -> State:
        """Go on from this state. Past a limit, the plain props that were seen longest ago are forgotten."""
        visible = [entity.id for entity in state.entities if entity.visible]
        self._offstage -= set(visible)
        self._recent = list(dict.fromkeys([*visible, *self._recent, *(entity.id for entity in state.entities)]))
        related = {end for relation in state.relations for end in (relation.subject, relation.object)}
        plain = {e.id for e in state.entities if e.type != "person" and "user" not in e.sources.values()} - related
        excess = max(0, len(state.entities) - MAX_REMEMBERED)
        forgotten = set([key for key in reversed(self._recent) if key in plain and key not in visible][:excess])
        self.state = propagate_hiding(state.but(entities=tuple(e for e in state.entities if e.id not in forgotten)))
        self._recent = [key for key in self._recent if self.state.get(key)]
        return self.state

    def steps(self, action: str, count: int) -> list[str]:
        """The action as so many steps, or fewer."""
        found: list[str] = []
        form = rf"{CLAUSE}\.(\n{CLAUSE}\.){{{count - 1}}}"
        session = ReadingSession(self.reasoner, self.state, self.monitor)
        session.ask("steps", f"Action: {action}\nSteps: {count}", form, {r"(?:\d[.)] )?(.+)": found.append})
        steps = [f"{step}." for step in found] or [action]
        return [*steps[: count - 1], " ".join(steps[count - 1 :])] if len(steps) > count else steps


def _ask_opening(session: ReadingSession, shot: str, known: list[str]) -> None:
    """Gives known things the look that they have after the cut."""
    labels = Labels(session.state)
    form = sentences([f"{naming(labels.of(known))} (is|are) already {CLAUSE}"], 2)
    readers: Readers = {
        ".+ (?:is|are) already (?:there|here|in view|(?:in|on|at|by|with) the|inside|under|behind).*": lambda: None,
        "(.+?) (?:is|are) already (.+)": lambda name, look: _look_after_cut(session, shot, labels.find(name), look),
    }
    question = f"Names: {', '.join(labels.of(known))}\nShot: {shot}\nWhat is true at the start?"
    session.ask("opening", question, form, readers)


def _look_after_cut(session: ReadingSession, shot: str, entity: Entity, look: str) -> None:
    """A look must come from the shot's own words. Whether a thing is open is left to the shot's action."""
    if look not in ("open", "closed") and name_words(look)[-1:] and name_words(look)[-1] in name_words(shot):
        change_look(session, entity, look)
