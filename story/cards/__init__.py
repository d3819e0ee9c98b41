"""Turns a story into the JSON that the storyboard panel draws. `web/storyboard/` has the drawing."""
