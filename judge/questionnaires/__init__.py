"""Puts all of a case's questions to a judge in one request, in the form that a benchmark's official tool uses."""
