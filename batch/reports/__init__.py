"""A run's results, and the scores, tables and pages that are made from them."""
