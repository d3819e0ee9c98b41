"""Splits a script into parts, with one file for each format."""
