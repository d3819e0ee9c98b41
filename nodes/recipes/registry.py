"""Finds the nodes of all the recipes in this folder."""

from ...backends.discovery import find_recipes
from .node import RecipeNode

RECIPE_NODES = find_recipes(__package__, RecipeNode)
"""Each recipe's node class, by the catalogue name of the model that it runs."""
