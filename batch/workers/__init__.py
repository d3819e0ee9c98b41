"""The scheduler, and the workers that perform a task in this process, on a ComfyUI server or on Ray."""
