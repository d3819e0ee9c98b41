"""VLMs and language models that run on this computer, through transformers."""
