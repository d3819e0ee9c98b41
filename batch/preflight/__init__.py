"""What can be told about an evaluation before any model is downloaded or loaded."""
