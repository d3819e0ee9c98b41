"""The immutable values that travel between stages, and the logic that needs no model."""
