"""An editor, a VLM and a renderer that tell of each call, for the tests of the order in which models are used."""

import random
from types import SimpleNamespace

from PIL import Image


class LoggedEditor:
    name = identity = "logged editor"
    max_references = 2
    draft = False

    def __init__(self, on_call):
        self.on_call = on_call

    def edit(self, request, monitor):
        self.on_call("editor")
        picture = request.frame.copy()
        noise = Image.frombytes("RGB", (4, 4), random.Random(request.instruction).randbytes(48))
        picture.paste(noise.resize((20, 20), Image.Resampling.NEAREST), (30, 20))
        return picture


class LoggedRenderer:
    draft = False
    takes_control = False

    def __init__(self, on_call, name, canvas):
        self.on_call = on_call
        self.name = self.identity = name
        self.canvas = canvas

    def render(self, request, monitor):
        self.on_call(self.name)
        return SimpleNamespace(frames=[request.first] * request.length, carry=None, sound=None)


class UndecidedVLM:
    """It fails nothing, so nothing is tried again. It has the name of the reasoner that it carries."""

    small = False

    def __init__(self, on_call, reasoner):
        self.on_call = on_call
        self.name = self.identity = reasoner.name
        self.reasoner = reasoner

    def view(self, context, monitor):
        return self

    def choose(self, question, options):
        self.on_call("vlm")
        return [1 / len(options)] * len(options)

    def reply(self, question, schema, max_tokens):
        """Reads a clip, in which it sees nothing happen."""
        self.on_call("vlm")
        return schema.model_validate({"events": [], "sightings": []})
