"""The functions that measure one dimension each. Each takes `Footage` and returns a `DimensionScore`."""
