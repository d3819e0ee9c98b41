"""Plays and films the turns of a game, and writes its save, its replay film and its twins."""
