"""Checks stills and clips: by asking a VLM a checklist of questions, and by comparing pixels."""
