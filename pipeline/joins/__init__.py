"""Joins clips into a film, and carries their colour and motion across each join."""
