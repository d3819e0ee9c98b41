"""Failures whose message is written for the user and needs no traceback."""


class WorldStateError(Exception):
    """Base of every error that this package raises on purpose."""


class InputError(WorldStateError):
    """A file, text or setting is wrong. The message names it and gives the remedy."""


class ModelError(WorldStateError):
    """A model failed, or its reply could not be used."""


class CheckFailed(WorldStateError):
    """Every attempt failed its check, and the settings ask to stop."""


class Unavailable(ModelError):
    """A server cannot be reached or used, so no other request would fare better."""


class UnreadableAnswer(ModelError):
    """A model answered, but with none of the options that it was given."""
