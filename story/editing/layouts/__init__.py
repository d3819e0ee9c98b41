"""The ways in which shots are laid out in a script's text, each with its own ways to edit it."""
