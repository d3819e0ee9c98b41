"""A custom node file that adjusts the tests' ComfyUI.

The default reasoner takes minutes on a CPU to read its examples, and gigabytes to hold. So the server never loads it,
and asks the one in the test's own process, which `support.comfy.lending` lends to it.
"""

import gc
import sys
from pathlib import Path
from xmlrpc.client import ServerProxy

import folder_paths
from server import PromptServer

_NOT_LENT = (
    "This workflow needs the real reasoner, which the tests' server does not load. "
    "Wire TestOpener to the node, or ask for the `smollm` fixture if the test is about reasoning."
)


class BorrowedReasoner:
    """Passes each question on to the reasoner of the test that is running."""

    def write(self, prompt, question, form, monitor, attempt=0):
        with self._lender() as lender:
            return lender.write(prompt.instructions, prompt.examples, question, form, attempt)

    def choose(self, prompt, question, options, monitor):
        with self._lender() as lender:
            return lender.choose(prompt.instructions, prompt.examples, question, list(options))

    def _lender(self):
        address_file = Path(folder_paths.base_path) / "reasoner.url"
        if not address_file.exists():
            raise RuntimeError(_NOT_LENT)
        return ServerProxy(address_file.read_text())


class TestBorrower:
    """A node for a lent reasoner that is scripted. Its answers are cached apart from the real one's."""

    RETURN_TYPES = ("WORLDSTATE_REASONER",)
    FUNCTION = "borrow"
    CATEGORY = "tests"

    @classmethod
    def INPUT_TYPES(cls):
        return {"required": {}}

    def borrow(self):
        reasoner = BorrowedReasoner()
        reasoner.name = reasoner.identity = "scripted"
        return (reasoner,)


NODE_CLASS_MAPPINGS = {"TestBorrower": TestBorrower}


def _borrow_named_reasoners():
    """Makes the pack borrow a reasoner of the catalogue. One in a folder, such as the tiny one, still loads here."""
    (module,) = (module for name, module in list(sys.modules.items()) if name.endswith(".vlm.local_reasoner"))
    open_here = module.TransformersReasoner.open

    def open_or_borrow(model, *arguments, **options):
        if isinstance(model, Path):
            return open_here(model, *arguments, **options)
        return BorrowedReasoner()

    module.TransformersReasoner.open = open_or_borrow


async def _after_every_pack_has_loaded(app):
    _borrow_named_reasoners()
    # ComfyUI collects garbage every ten seconds, and would walk through everything that it has imported each time.
    gc.freeze()


PromptServer.instance.app.on_startup.append(_after_every_pack_has_loaded)
