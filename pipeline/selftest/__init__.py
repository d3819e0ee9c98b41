"""The self-test, which runs each stage once on a bundled case, and writes a report that is fit to be published."""
