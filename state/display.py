"""Puts the values of a ledger into words for people."""


def display_value(value: object) -> str:
    """Returns a value as a person reads it, such as `yes` or `bell, old book`."""
    if isinstance(value, tuple):
        return ", ".join(display_value(item) for item in value) or "nothing"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value).replace("_", " ")
