"""Scores how well a long video remembers what it has shown, on MBench's twelve dimensions and the three of a story.

`scoring.score_video` is the way in. `dimensions` lists what can be measured, and `measures` holds the measuring code.
"""
