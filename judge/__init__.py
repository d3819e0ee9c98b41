"""Checks of stills and clips."""
