"""Reads one shot's prompt into a state, and holds what every question to the reasoner shares."""
