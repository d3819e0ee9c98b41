"""The takes of a story's shots: those that are filmed, the one that is chosen, and the user's own clips."""
