"""The VLM, Editor and Renderer protocols, their back ends, and the model catalogue."""
