"""The evaluator: benchmark formats, runs on one machine or many, scores and their report."""
