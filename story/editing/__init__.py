"""Edits a story's script and directions as text, for the storyboard panel. Nothing here writes a file."""
