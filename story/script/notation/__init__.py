"""Reads the notation inside a line of a script: labels, marks, headings, lengths, dialogue and names."""
