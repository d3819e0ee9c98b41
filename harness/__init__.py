"""The Stateful Harness: world files, the rules that settle each turn, and what is built on them."""
