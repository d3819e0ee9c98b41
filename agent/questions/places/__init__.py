"""The main question about a shot, "What ends up where?", and the readers of its answer. Start at `question.py`."""
