"""Everything that runs a model: the protocols, the back ends that implement them, and the model catalogue.

Start with `protocols.py`, which says what the rest of the package asks of a VLM, a reasoner, an editor and a renderer.
"""
