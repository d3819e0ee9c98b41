"""The errors that WorldState raises on purpose. Their messages are written for the user, and need no traceback."""


class WorldStateError(Exception):
    """The base class of every error that this package raises on purpose."""


class InputError(WorldStateError):
    """A file, text or setting is wrong. The message names it and gives the remedy."""


class ModelError(WorldStateError):
    """A model failed, or its reply could not be used."""


class CheckFailed(WorldStateError):
    """Every attempt failed its check, and the settings ask to stop."""


class Unavailable(ModelError):
    """A model's server cannot be reached or used, so no other request would fare better."""


class ServiceFault(ModelError):
    """A service lost or failed one request, for a reason that says nothing about the model or what it was asked."""


class UnreadableAnswer(ModelError):
    """A model answered, but with none of the options that it was given."""


class FolderInUse(InputError):
    """Another command or node is writing in a result folder."""


class WriteError(WorldStateError, OSError):
    """A folder is full or cannot be written, so no other work in it would fare better."""
