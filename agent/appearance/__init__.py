"""The questions to the reasoner about how a thing looks when it comes back into view."""
