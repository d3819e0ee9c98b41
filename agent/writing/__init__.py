"""Writes what the editor, the renderer and the judge are told about a change of state."""
