"""The one source of every workflow. `make workflows` writes the editor and API forms from it."""
