"""Lets `python -m worldstate.cli` run the `worldstate` command."""

from . import main

main()
