"""VLMs and language models that answer only in text, such as those on an OpenAI-compatible server."""
