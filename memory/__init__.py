"""Scores of what a long video remembers: MBench's twelve dimensions, and the three of a story."""
