"""The `worldstate bench` commands."""
