"""The rule language: how an expression is checked, and how it is evaluated."""
