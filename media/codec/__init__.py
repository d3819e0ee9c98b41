"""The decoders and the encoder under `video` and `sound`. Code outside `media` uses those two, not this."""
