"""Runs a user's own Python function as an editor, a renderer or a benchmark's method."""
