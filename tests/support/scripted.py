"""Models that do as a test tells them, for logic that needs correct or deliberately wrong replies."""

from support.pictures import room, with_spot
from support.reasoner import ScriptedReasoner
from worldstate.agent.writing.transition import ground
from worldstate.backends.catalogue import catalogue
from worldstate.backends.protocols import Rendering
from worldstate.state.apply import apply_changes
from worldstate.state.changes import Add, Move, Open
from worldstate.state.state import State


class ScriptedVLM:
    name = identity = "scripted"

    def __init__(self, *replies, belief=None, small=False, script=None):
        """`belief(pictures, question)` is the probability of the first option. `script` is its reasoner's."""
        self.replies, self.belief, self.small = list(replies), belief, small
        self.asked, self.reasoner = [], ScriptedReasoner(script)

    def as_reasoner(self):
        return self.reasoner

    def view(self, context, monitor):
        return _View(self, list(context))


class _View:
    def __init__(self, vlm, context):
        self.vlm, self.context = vlm, context

    def _note(self, question):
        parts = self.context + list(question)
        pictures = [part for part in parts if not isinstance(part, str)]
        self.vlm.asked.append((pictures, " ".join(part for part in question if isinstance(part, str))))
        return self.vlm.asked[-1]

    def choose(self, question, options):
        first = self.vlm.belief(*self._note(question))
        return [first] + [(1 - first) / (len(options) - 1)] * (len(options) - 1)

    def reply(self, question, schema, max_tokens):
        self._note(question)
        return schema.model_validate(self.vlm.replies.pop(0))


class ScriptedEditor:
    name = identity = "scripted-editor"
    max_references = 2
    draft = False

    def __init__(self, paint=lambda request: with_spot(request.frame)):
        self.paint, self.requests = paint, []

    def edit(self, request, monitor):
        self.requests.append(request)
        return self.paint(request)


class ScriptedRenderer:
    """Holds the first frame, and ends on whatever `end` paints."""

    name = identity = "scripted-renderer"
    draft = takes_control = False
    canvas = catalogue().model("wan2.2-flf-14b").canvas.but(width=320, height=208, length=9)

    def __init__(self, end=lambda request: request.last or request.first):
        self.end, self.requests = end, []

    def render(self, request, monitor):
        self.requests.append(request)
        return Rendering([request.first] * (request.length - 1) + [self.end(request)])


def shut_box(store, boundary=None, references=None):
    """A state with things shut in a box. `references` gives each thing's picture, by name."""
    state = apply_changes(
        State(last_frame=store.put(boundary or room()), turn=1),
        [Add(entity="box", name="box", type="container", appearance="cardboard", closure="closed")],
        "observed",
    )
    for name, picture in (references or {"apple": room(1)}).items():
        changes = [
            Add(entity=name, name=name, type="object", appearance="small"),
            Move(entity=name, relation="inside", host="box", visible=False),
        ]
        state = apply_changes(state, changes, "observed")
        state = state.with_entity(state.entity(name).shown_in(store.put(picture)))
    return state


def reveal(store, **options):
    state = shut_box(store, **options)
    return ground(state, apply_changes(state, [Open(entity="box")], "inferred"), "The box opens.")
