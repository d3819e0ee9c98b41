"""Tells one model from another, for the scheduler. A model that takes no room on this computer's GPU has no key."""

from ...backends.protocols import VLM, Editor, Reasoner, Renderer


def reader_key(model: VLM | Reasoner | None) -> str | None:
    """Returns the key of a VLM or a reasoner. A VLM that does its own reasoning has one key for both."""
    if model is None or getattr(model, "remote", False):
        return None
    return model.name


def painter_key(model: Editor | Renderer | None) -> str | None:
    """Returns the key of an editor or a renderer, which tells it even from itself with other LoRAs."""
    if model is None or model.draft or getattr(model, "remote", False):
        return None
    return model.identity
