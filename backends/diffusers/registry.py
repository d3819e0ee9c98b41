"""Finds the diffusers recipes in this folder, by the catalogue name of the model that each runs."""

from ..discovery import find_recipes
from .base import DiffusersEditor, DiffusersRenderer

EDITORS = find_recipes(__package__, DiffusersEditor)
RENDERERS = find_recipes(__package__, DiffusersRenderer)
