"""Scripted models that share one pretend GPU, whose log is kept apart from the product's own count."""

from itertools import pairwise

import pytest

from support.pictures import with_spot
from support.reasoner import ScriptedReasoner
from support.scripted import ScriptedEditor, ScriptedRenderer, ScriptedVLM
from support.stories import painted
from worldstate.media.files import digest
from worldstate.media.images import image_hash
from worldstate.pipeline.cache import Cache, CachedVLM
from worldstate.pipeline.loop import Backends

FORBIDDEN = ("be seen?", "ever more than", "nothing inside")
"""Words of the questions that a good picture answers with no."""


class Gpu:
    """The models of one run. The VLM fails about `failing` of the pictures, always the same ones.

    With `in_order` it is on a server, so nothing waits for it and the shots are made one after another.
    """

    def __init__(self, folder, answers=None, failing=0.0, in_order=False):
        self.folder = folder / "out"
        self.calls = []
        self.editor = ScriptedEditor(self.logged("editor", painted))
        self.renderer = self.new_renderer("renderer")
        self.failing = failing
        vlm = ScriptedVLM(belief=self.logged("vlm", self._belief))
        vlm.reasoner = ScriptedReasoner(answers)
        vlm.reasoner.name = vlm.name
        vlm.reasoner._answer = self.logged("vlm", vlm.reasoner._answer)
        vlm.remote = vlm.reasoner.remote = in_order
        cache = Cache(folder / "cache")
        self.backends = Backends(cache, CachedVLM(vlm, cache), self.editor, self.renderer)

    def new_renderer(self, name, **canvas):
        def end(request):
            return with_spot(request.last or request.first, (request.seed * 37 % 256, len(name), 9), radius=3)

        renderer = ScriptedRenderer(self.logged(name, end))
        renderer.name = renderer.identity = name
        renderer.canvas = renderer.canvas.but(**{"width": 96, "height": 64, "length": 5, **canvas})
        return renderer

    def logged(self, model, function):
        def call(*arguments):
            self.calls.append(model)
            return function(*arguments)

        return call

    @property
    def changes(self):
        return sum(earlier != later for earlier, later in pairwise(self.calls))

    def _belief(self, pictures, question):
        is_good = int(digest(image_hash(pictures[0]))[:4], 16) / 0x10000 >= self.failing
        expects_yes = not any(words in question for words in FORBIDDEN)
        return 0.9 if is_good == expects_yes else 0.1


@pytest.fixture
def new_gpu(tmp_path):
    return lambda name, **options: Gpu(tmp_path / name, **options)
