"""What a story has that a single shot does not: places, cuts, story time, a cast with looks, and dialogue.

`agent.continuity` uses these to carry a state from one shot to the next.
"""
