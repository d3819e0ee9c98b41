"""Models that do as a test tells them, for logic that needs correct or deliberately wrong replies."""

from support.pictures import room, with_spot
from support.reasoner import ScriptedReasoner
from worldstate.agent.writing.transition import build_transition
from worldstate.backends.catalogue import catalogue
from worldstate.backends.protocols import Rendering
from worldstate.errors import ModelError
from worldstate.state.apply import apply_changes
from worldstate.state.changes import Add, Move, Open
from worldstate.state.state import State


class ScriptedVLM:
    """A VLM that gives `replies` in turn, and notes the pictures and text of each question in `asked`.

    `belief(pictures, question)` gives the probability of a question's first option. `script` is for its reasoner.
    `rewrites` are its descriptions for a retry. Without one left, it fails to give any.
    """

    name = identity = "scripted"

    def __init__(self, *replies, belief=None, small=False, script=None, rewrites=()):
        self.replies = list(replies)
        self.rewrites = list(rewrites)
        self.belief = belief
        self.small = small
        self.asked = []
        self.reasoner = ScriptedReasoner(script)

    def as_reasoner(self):
        return self.reasoner

    def view(self, context, monitor):
        return _View(self, list(context))


class _View:
    def __init__(self, vlm, context):
        self.vlm = vlm
        self.context = context

    def _note(self, question):
        parts = self.context + list(question)
        pictures = [part for part in parts if not isinstance(part, str)]
        text = " ".join(part for part in question if isinstance(part, str))
        self.vlm.asked.append((pictures, text))
        return pictures, text

    def choose(self, question, options):
        pictures, text = self._note(question)
        p_first = self.vlm.belief(pictures, text)
        other_count = len(options) - 1
        p_other = (1 - p_first) / other_count
        return [p_first] + [p_other] * other_count

    def reply(self, question, schema, max_tokens):
        self._note(question)
        if "fault" not in schema.model_fields:
            return schema.model_validate(self.vlm.replies.pop(0))
        if not self.vlm.rewrites:
            raise ModelError("The test has no rewrite.")
        return schema(fault="", description=self.vlm.rewrites.pop(0))


class ScriptedEditor:
    """An editor that returns whatever `paint` makes of each request, and notes the requests."""

    name = identity = "scripted-editor"
    max_references = 2
    draft = False

    def __init__(self, paint=lambda request: with_spot(request.frame)):
        self.paint = paint
        self.requests = []

    def edit(self, request, monitor):
        self.requests.append(request)
        return self.paint(request)


class ScriptedRenderer:
    """A renderer that holds the first frame, ends on whatever `end` paints, and notes the requests."""

    name = identity = "scripted-renderer"
    draft = False
    takes_control = False
    canvas = catalogue().model("wan2.2-flf-14b").canvas.but(width=320, height=208, length=9)

    def __init__(self, end=lambda request: request.last or request.first):
        self.end = end
        self.requests = []

    def render(self, request, monitor):
        self.requests.append(request)
        held_frames = [request.first] * (request.length - 1)
        return Rendering([*held_frames, self.end(request)])


def shut_box(store, boundary=None, references=None):
    """Returns a state with things shut in a box. `references` gives each thing's picture, by name."""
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
    """Returns the transition in which the box of `shut_box` opens."""
    before = shut_box(store, **options)
    after = apply_changes(before, [Open(entity="box")], "inferred")
    return build_transition(before, after, "The box opens.")
