"""Carries a state through the shots of a story. It reads only the words, so a shot's state never depends on a seed."""

from collections.abc import Collection, Sequence

from ..backends.protocols import SILENT, Monitor, Reasoner
from ..state.apply import apply_changes
from ..state.changes import Show
from ..state.concealment import concealing_host, propagate_hiding
from ..state.state import CONCEALING, State, name_words
from .appearance.looks import change_look
from .questions.things import find_things
from .reading.answer_forms import CLAUSE, label_form, sentences_form
from .reading.queries import relevant_ids, visible_ids
from .reading.session import Readers, ReadingSession, ignore
from .reading.shot import CutReading, ShotOutcome, read_shot

MAX_REMEMBERED = 150
"""Past this many entities, a story forgets some of the things that it no longer shows."""

_STEP = r"(?:\d[.)] )?(.+)"
"""Matches a step with or without its number, such as '1. He lifts the lid', and captures its text."""
_ALREADY_PLACED = ".+ (?:is|are) already (?:there|here|in view|(?:in|on|at|by|with) the|inside|under|behind).*"
"""Matches a sentence that gives a place and no look, such as 'Elena is already at the door'."""
_ALREADY_LOOKS = "(.+?) (?:is|are) already (.+)"
"""Matches 'Elena is already in a red dress', and captures the name and the look."""


class Continuity:
    """A story's state, shot after shot.

    For each shot, call `cut_to` if it begins with a cut, then `play`, and then `accept` with the state to go on from.
    """

    def __init__(self, state: State, reasoner: Reasoner, monitor: Monitor = SILENT) -> None:
        self.state = state
        self.reasoner = reasoner
        self.monitor = monitor
        self._recent_ids: list[str] = []
        """Every entity, the last seen first."""
        self._offstage_ids: set[str] = set()
        """The entities that only a cut took out of view."""
        self._cut: CutReading | None = None
        """What the cut to the coming shot has asked already."""

    def cut_to(self, action: str, opening: str = "") -> State:
        """Cuts to a new view, in which only the entities of that shot are visible. Returns the state at its start.

        `opening` describes the shot's first frame.
        """
        shot = f"{opening} {action}".strip()
        session = ReadingSession(self.reasoner, self.state, self.monitor)
        named_ids = find_things(session, shot, relevant_ids(self.state, shot, self._recent_ids))
        known_ids = [entity_id for entity_id in named_ids if self.state.get(entity_id)]
        if known_ids:
            _ask_looks_after_cut(session, shot, known_ids)
        self._cut = CutReading(named_ids, session.latecomer_ids, session.setting)

        unconcealed_ids = self._offstage_ids.union(visible_ids(session.state))
        self._offstage_ids = unconcealed_ids.difference(session.latecomer_ids)
        state = _hide_everything(session.state)
        for entity_id in named_ids:
            if entity_id not in session.latecomer_ids:
                state = _show_after_cut(state, entity_id, unconcealed_ids)
        return self.accept(state)

    def play(self, action: str) -> ShotOutcome:
        """Returns what is true when the action ends. The story stays where it is until `accept` is called."""
        cut = self._cut
        self._cut = None
        return read_shot(
            self.reasoner,
            self.state,
            action,
            self.monitor,
            offstage_ids=self._offstage_ids,
            recent_ids=self._recent_ids,
            cut=cut,
        )

    def accept(self, state: State) -> State:
        """Makes this the state that the story goes on from, and returns it, less any entities that are forgotten."""
        in_view_ids = visible_ids(state)
        all_ids = [entity.id for entity in state.entities]
        self._offstage_ids.difference_update(in_view_ids)
        recent_ids = list(dict.fromkeys([*in_view_ids, *self._recent_ids, *all_ids]))

        forgotten_ids = _ids_to_forget(state, recent_ids)
        kept = tuple(entity for entity in state.entities if entity.id not in forgotten_ids)
        self.state = propagate_hiding(state.but(entities=kept))
        self._recent_ids = [entity_id for entity_id in recent_ids if self.state.get(entity_id)]
        return self.state

    def steps(self, action: str, count: int) -> list[str]:
        """Asks the reasoner to divide an action into `count` steps, and returns them. There may be fewer."""
        steps: list[str] = []
        form = rf"{CLAUSE}\.(\n{CLAUSE}\.){{{count - 1}}}"
        session = ReadingSession(self.reasoner, self.state, self.monitor)
        session.ask("steps", f"Action: {action}\nSteps: {count}", form, {_STEP: lambda step: steps.append(f"{step}.")})
        if not steps:
            return [action]
        if len(steps) <= count:
            return steps
        last_step = " ".join(steps[count - 1 :])
        return [*steps[: count - 1], last_step]


def _ask_looks_after_cut(session: ReadingSession, shot: str, known_ids: Sequence[str]) -> None:
    """Asks how known entities look when the shot begins, since a cut may skip a change of clothes."""
    labels = session.labels

    def read_look(name: str, look: str) -> None:
        entity = labels.find(name)
        # A look must come from the shot's own words. Whether a thing is open is left to the shot's action.
        words = name_words(look)
        if look not in ("open", "closed") and words and words[-1] in name_words(shot):
            change_look(session, entity, look)

    names = labels.of(known_ids)
    question = f"Names: {', '.join(names)}\nShot: {shot}\nWhat is true at the start?"
    form = sentences_form(f"{label_form(names)} (is|are) already {CLAUSE}", max_sentences=2)
    readers: Readers = {_ALREADY_PLACED: ignore, _ALREADY_LOOKS: read_look}
    session.ask("opening", question, form, readers)


def _hide_everything(state: State) -> State:
    entities = []
    for entity in state.entities:
        if entity.visible:
            entity = entity.with_facts("inferred", visibility="hidden")
        entities.append(entity)
    return state.but(entities=tuple(entities))


def _show_after_cut(state: State, entity_id: str, unconcealed_ids: Collection[str]) -> State:
    """Shows an entity with its hosts, and with whatever lay openly in or on those. One that was put away stays hidden.

    `unconcealed_ids` are the entities that were in view when their scene was last shown.
    """
    if _is_put_away(state, entity_id, unconcealed_ids) or state.entity(entity_id).visibility != "hidden":
        return state
    outermost_first = [*reversed(state.hosts(entity_id)), entity_id]
    for host_id in outermost_first:
        content_ids = [relation.subject for relation in state.contents(host_id) if relation.subject in unconcealed_ids]
        for shown_id in (host_id, *content_ids):
            if not concealing_host(state, shown_id):
                state = apply_changes(state, [Show(entity=shown_id)], "inferred")
    return state


def _is_put_away(state: State, entity_id: str, unconcealed_ids: Collection[str]) -> bool:
    """Returns whether the entity, or one of its hosts, is in a hiding place and could not be seen there."""
    for inner_id in (entity_id, *state.hosts(entity_id)):
        placement = state.placement(inner_id)
        if placement and placement.predicate in CONCEALING and inner_id not in unconcealed_ids:
            return True
    return False


def _ids_to_forget(state: State, recent_ids: Sequence[str]) -> list[str]:
    """Returns as many ids as the state is over its limit, of the things that were seen longest ago.

    People are never forgotten, and nor is a thing that is in view, has a relation, or was corrected by the user.
    """
    related_ids: set[str] = set()
    for relation in state.relations:
        related_ids.update((relation.subject, relation.object))
    expendable_ids = set()
    for entity in state.entities:
        was_corrected = "user" in entity.sources.values()
        if entity.type != "person" and not entity.visible and not was_corrected and entity.id not in related_ids:
            expendable_ids.add(entity.id)
    oldest_first = [entity_id for entity_id in reversed(recent_ids) if entity_id in expendable_ids]
    excess = max(0, len(state.entities) - MAX_REMEMBERED)
    return oldest_first[:excess]
