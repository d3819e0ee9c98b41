"""The source of every workflow that ships. `make workflows` writes the workflow files and help pages from it.

`templates.py` lists the workflows, and is the place to start.
"""
