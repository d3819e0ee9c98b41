"""Joins clips into a film, and holds their colour steady across each join."""
