"""Carries a state through a shot list. It reads only the words, so a shot's state never depends on a seed."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pydantic import Field

from ..backends.protocols import SILENT, VLM, Monitor
from ..state.apply import apply_changes, concealer, settle
from ..state.changes import Add, Change, Phrase, Show
from ..state.state import ENCLOSING, Id, State
from ..state.values import Value
from .english import mentions, words
from .replies import MAX_TOKENS, Prediction, ask_until_possible, known, vocabulary
from .small_story import named_in, split_action
from .small_update import camera_moves, read_action

MAX_LISTED = 30
"""Entities that a VLM is told of for one shot."""
MAX_REMEMBERED = 150

_NOTES = (
    "You keep the continuity notes for a film. These are true, including what they say of unseen things:\n{known}\n\n"
)
_CAST = """The film cuts to a new view for this shot: "{action}"
{opening}
Answer in JSON. "new": an add for each person or thing that matters in the shot's first frame and is not in the notes, \
with a specific appearance. "present": the ids, known or new, of all that its first frame shows. Leave out whatever \
is inside, under or behind something else, even if the shot goes on to reveal it."""
_CHANGES = """The next shot: "{action}"

Work out what is true when it ends. Hidden things stay where the notes put them until something moves them, and come \
into view when their hiding place is opened, whether or not the shot names them. Add a person or thing that enters, \
with a specific appearance.

Answer in JSON: "reasoning" (two or three sentences), "changes" (in time order; leave out what stays the same), \
"camera_moves" (whether the view itself moves) and "relights" (whether the light or the picture's colour changes).

{vocabulary}"""
_STEPS = """Split this action into {count} consecutive steps of about equal length: "{action}"
Answer in JSON: "steps", one sentence each, which together add nothing to it."""


class _Cast(Value):
    new: tuple[Add, ...] = Field(max_length=8)
    present: tuple[Id, ...] = Field(max_length=12)


class _Foresight(Prediction):
    relights: bool


class _Steps(Value):
    steps: tuple[Phrase, ...] = Field(min_length=2, max_length=4)


@dataclass
class Continuity:
    """Without a VLM, or with a small one, code reads the prompts."""

    state: State
    vlm: VLM | None = None
    monitor: Monitor = SILENT
    _recent: list[str] = field(default_factory=list)
    """Ids, the last seen first."""
    _offstage: set[str] = field(default_factory=set)
    """Those that only a cut took out of view."""

    @property
    def _reasoner(self) -> VLM | None:
        return self.vlm if self.vlm and not self.vlm.small else None

    def cut_to(self, action: str, opening: str = "") -> State:
        """The state in a new view, where only that shot's entities are visible."""
        if vlm := self._reasoner:
            first = f'Its first frame: "{opening}"\n' if opening else ""
            task = self._notes(f"{action} {opening}") + _CAST.format(action=action, opening=first)
            state = ask_until_possible(
                vlm.view([], self.monitor), task, _Cast, lambda c: self._staged(c.new, c.present)
            )
        else:
            state = self._staged(*named_in(self.state, action, self._recent))
        self._offstage |= {entity.id for entity in self.state.entities if entity.visible}
        return self.accept(state)

    def _staged(self, new: Iterable[Change], present: Iterable[str]) -> State:
        state = apply_changes(self.state, new, "inferred")
        was_seen = self._offstage | {entity.id for entity in state.entities if entity.visible}
        hidden = [
            entity.told("inferred", visibility="hidden") if entity.visible else entity for entity in state.entities
        ]
        state = state.but(entities=tuple(hidden))
        return self._shown(state, [state.entity(key).id for key in present], was_seen)

    @staticmethod
    def _shown(state: State, keys: Iterable[str], was_seen: set[str]) -> State:
        """A thing that was put away stays hidden though it is named. Any other brings what bears it."""
        for key in keys:
            chain = [key]
            while (placed := state.placement(chain[-1])) and (
                placed.predicate not in ENCLOSING or chain[-1] in was_seen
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

    def play(self, action: str) -> tuple[State, bool, bool]:
        """The state when the action ends, whether the camera moves, and whether the light changes."""
        if vlm := self._reasoner:

            def use(reply: _Foresight) -> tuple[State, bool, bool]:
                return apply_changes(self.state, reply.changes, "inferred"), reply.camera_moves, reply.relights

            task = self._notes(action) + _CHANGES.format(action=action, vocabulary=vocabulary())
            return ask_until_possible(vlm.view([], self.monitor), task, _Foresight, use)
        new, named = named_in(self.state, action, self._recent)
        state = self._shown(apply_changes(self.state, new, "inferred"), named, self._offstage)
        return apply_changes(state, read_action(state, action), "inferred"), camera_moves(action), False

    def accept(self, state: State) -> State:
        """Go on from this state. Past a limit, the plain props that were seen longest ago are forgotten."""
        visible = [entity.id for entity in state.entities if entity.visible]
        self._offstage -= set(visible)
        self._recent = list(dict.fromkeys([*visible, *self._recent, *(entity.id for entity in state.entities)]))
        related = {end for relation in state.relations for end in (relation.subject, relation.object)}
        plain = {e.id for e in state.entities if e.type != "person" and "user" not in e.sources.values()} - related
        excess = max(0, len(state.entities) - MAX_REMEMBERED)
        forgotten = set([key for key in reversed(self._recent) if key in plain and key not in visible][:excess])
        self.state = settle(state.but(entities=tuple(e for e in state.entities if e.id not in forgotten)))
        self._recent = [key for key in self._recent if self.state.get(key)]
        return self.state

    def _notes(self, text: str) -> str:
        """Those that the text names, and whatever they hold; then the last seen."""
        state = self.state
        chosen = [entity.id for _, entity in mentions(words(text), state.entities)]
        chosen += [entity.id for entity in state.entities if entity.visible]
        for key in chosen:
            chosen += [r.subject for r in state.contents(key) if r.subject not in chosen]
        kept = set(list(dict.fromkeys([*chosen, *self._recent]))[:MAX_LISTED])
        relations = [r for r in state.relations if r.subject in kept]
        kept |= {relation.object for relation in relations}
        entities = tuple(entity for entity in state.entities if entity.id in kept)
        return _NOTES.format(known=known(state.but(entities=entities, relations=tuple(relations))))

    def steps(self, action: str, count: int) -> list[str]:
        """The action as so many steps, or fewer."""
        if vlm := self._reasoner:
            task = _STEPS.format(count=count, action=action)
            found = vlm.view([], self.monitor).reply([task], _Steps, MAX_TOKENS).steps
            return [*found[: count - 1], " ".join(found[count - 1 :])] if len(found) >= count else list(found)
        return split_action(action, count)
