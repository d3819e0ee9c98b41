"""Tracks the state of a video's world from its prompts and frames, and says what the next shot must show.

`parse` reads history clips into a state, `update` predicts the next state from a prompt, and `continuity` does the same
for each shot of a story. All three read a prompt with `reading.shot.read_shot`, which is the place to start. The
reasoner is the language model that answers its questions, and `prompts/` has the instructions and examples for each.
"""
