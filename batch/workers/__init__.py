"""The workers that perform a task in this process, on a ComfyUI server or on Ray, and the pool that shares it out."""
