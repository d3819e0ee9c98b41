"""Films the turns of a game, and writes its replay and its twins."""
