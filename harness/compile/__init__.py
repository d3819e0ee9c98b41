"""Turns the result of a turn into the transition that the models film."""
