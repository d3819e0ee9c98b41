"""Counts the paid calls that a run will make to a hosted editor or renderer, before it makes any."""
