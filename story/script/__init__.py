"""Reads a story's script, in the forms that people write, into a list of shots. No model is involved."""

from .reading import EXAMPLE, MAX_SCRIPT_BYTES, MAX_SHOTS, load_script, read_script
from .shots import Script, ScriptShot

__all__ = ["EXAMPLE", "MAX_SCRIPT_BYTES", "MAX_SHOTS", "Script", "ScriptShot", "load_script", "read_script"]
