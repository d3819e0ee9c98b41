"""The questions to the reasoner about who and what is in a shot, and where each ends up."""
