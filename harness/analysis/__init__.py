"""Explores a world's states, finds its counterfactual twins, and exchanges them with WorldState-Bench."""
