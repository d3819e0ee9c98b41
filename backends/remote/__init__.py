"""VLMs and language models that answer in text, such as those on an OpenAI-compatible server."""
