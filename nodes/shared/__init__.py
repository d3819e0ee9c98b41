"""What the nodes share: socket types, ComfyUI's folders and memory, and conversions of pictures."""
