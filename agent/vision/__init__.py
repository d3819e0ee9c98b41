"""Checks a history prompt against the clip's frames with the VLM, and crops a picture of each entity."""
