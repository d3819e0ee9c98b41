"""What several commands share: their options, their output, and a game in progress."""
