"""StateAgent: a VLM reads a state from video, predicts the next one, and grounds it for painting."""
