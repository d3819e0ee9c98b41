"""What the editor's game panel shows and does. Nothing here imports ComfyUI: a workflow comes as the API's JSON."""
