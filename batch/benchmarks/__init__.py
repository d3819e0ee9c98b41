"""The benchmarks that the evaluator can run, each in a file of its own."""
