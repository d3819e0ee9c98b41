"""The benchmarks that the evaluator can run.

`benchmark.py` has the interface, `registry.py` the list, and each benchmark a file of its own. To add one, write a
file that sets `BENCHMARK` to an instance of a `Benchmark` subclass, and add the file's name to the registry.
"""
